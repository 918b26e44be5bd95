Feature: Filter todos

  Scenario Outline: The <filter> filter
    Given I type "Buy milk" and press Enter
    And I type "Walk the dog" and press Enter
    And I check the checkbox in the "Buy milk" item
    When I follow "<filter>"
    Then the URL should contain "<route>"
    And I should see "<shown>"
    And I should not see "<hidden>"

    Examples:
      | filter    | route     | shown        | hidden       |
      | Active    | active    | Walk the dog | Buy milk     |
      | Completed | completed | Buy milk     | Walk the dog |
