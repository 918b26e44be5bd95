Feature: Find users

  Background:
    Given I go to "/admin/"
    And I sign in as "keeper" with the secret PASSWORD
    And I click the "Users" link

  Scenario: By search
    When I search for "north"
    Then the "result" table should have 1 row
    And I should see the following rows:
      | clerk1 | north@example.com |

  Scenario: By filter
    When I click "No" in the "By staff status" section
    Then I should see 2 rows in the "result" table
