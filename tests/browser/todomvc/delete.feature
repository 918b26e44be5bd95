Feature: Delete todos

  Scenario: Only the chosen todo goes
    Given I type "Buy milk" and press Enter
    And I type "Walk the dog" and press Enter
    When I click the delete button in the "Buy milk" row
    Then I should not see "Buy milk"
    And I should see "Walk the dog"
    When I delete "Walk the dog"
    Then I should no longer see "Walk the dog"
