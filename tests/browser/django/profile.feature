Feature: Change a user

  Scenario: Changes are kept
    Given I go to "/admin/auth/user/"
    And I sign in as "keeper" with the secret PASSWORD
    When I follow "clerk2"
    And I set the first name field to "Second"
    And I uncheck "Active"
    And I click "Save and continue editing"
    Then I should see "was changed successfully"
    And the form should have these values:
      | First name | Second |
      | Active     | no     |
