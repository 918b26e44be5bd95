Feature: Edit todos

  Background:
    Given I type "Buy milk" and press Enter

  Scenario: A double click edits
    When I double-click "Buy milk"
    And I replace the text with "Buy oat milk" and press Enter
    Then I should see "Buy oat milk"
    And I should not see "Buy milk"

  Scenario: An edit outlives a reload
    When I double-click on "Buy milk"
    And I type "Buy tea" in the "Buy milk" item and press Enter
    And I reload the page
    Then I see "Buy tea"
