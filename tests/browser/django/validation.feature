Feature: A new user's password is checked

  Background:
    Given I go to "/admin/auth/user/add/"
    And I log in as "keeper" with the secret PASSWORD

  Scenario Outline: A weak password is refused
    When I fill in the following:
      | Username              | visitor  |
      | Password              | <first>  |
      | Password confirmation | <second> |
    And I click "Save"
    Then I should see "<message>"
    And the "Username" field should have the value "visitor"

    Examples:
      | first        | second       | message                     |
      | zq7          | zq7          | This password is too short  |
      | long-enough1 | long-enough2 | The two password fields     |
