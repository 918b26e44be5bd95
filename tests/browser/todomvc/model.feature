Feature: Steps that only a model can read

  Scenario: An action
    When I jot down "Buy milk" as a thing to do
    Then I should see "Buy milk"

  Scenario: An assertion
    Then the page is headed by the word todos
