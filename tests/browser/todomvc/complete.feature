Feature: Complete todos

  Background:
    Given I go to the home page
    And I fill in "What needs to be done?" with "Buy milk" and press Enter
    And I fill in "What needs to be done?" with "Walk the dog" and press Enter

  Scenario: Completing one lowers the count
    When I tick "Buy milk"
    Then "Buy milk" should be checked
    But "Walk the dog" should not be checked
    And I should see "1 item left"

  Scenario: Completed todos are cleared
    When I mark "Walk the dog" as done
    And I click the "Clear completed" button
    Then I should not see "Walk the dog"
    But I should still see "Buy milk"
