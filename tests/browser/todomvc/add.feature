Feature: Add todos

  Scenario: A new todo joins the list
    Given I am on the home page
    When I type "Buy milk" into "What needs to be done?" and press Enter
    Then I should see "Buy milk" in the todo list
    And the "What needs to be done?" field should be empty
    And I should see "1 item left"

  Scenario: A blank todo is refused
    Given I open the app
    When I enter "Buy milk" and press Enter
    And I enter "   " and press Enter
    Then the "todo" list should have 1 item
