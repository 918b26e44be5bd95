Feature: Sign in

  Scenario: The right password opens the admin
    Given I am on "/admin/"
    When I fill in "Username" with "keeper"
    And I fill in "Password" with the secret PASSWORD
    And I press "Log in"
    Then I should see the heading "Site administration"
    When I click "Log out"
    Then the page title should contain "Logged out"

  Scenario: A wrong password is refused
    Given I visit /admin/
    When I sign in as "keeper" with password "wrong"
    Then I should see "Please enter the correct username and password"
    And I should be on "/admin/login/"
