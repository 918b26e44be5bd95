Feature: Groups

  Scenario: A group is added and deleted
    Given I go to "/admin/"
    And I sign in as "keeper" with the secret PASSWORD
    When I click "Add" in the "Groups" row
    And I enter "Editors" in the Name field
    And I click the Save button
    Then I should see "was added successfully"
    When I tick the checkbox in the "Editors" row
    And I select "Delete selected groups" from "Action"
    And I click "Go"
    And I click "Yes, I'm sure"
    Then I should see "Successfully deleted 1 group"
    And I should not see the "Editors" link
