use serde_json::json;

use crate::support::{Project, codes};

/// A story that is finished, but changed an older test.
fn with_a_changed_test() -> Project {
    let project = Project::shop();
    project.finish_discount();
    project.replace("cart.sh", "SHIPPING=5", "SHIPPING=6");
    project.replace("tests/shipping_test.sh", "\" 5", "\" 6");
    assert_eq!(codes(&project.verify(&[])), ["test_changed"]);
    project
}

#[test]
fn a_review_shows_why_and_the_diff_and_only_a_terminal_decides_it() {
    let project = with_a_changed_test();
    project.run(&["review", "list"]).succeeds().says("1  US-0001  test_changed");
    project.run(&["status"]).succeeds().says("Waiting for a person");
    let shown = project.run(&["review", "show", "1"]).succeeds().says("its old text does not pass");
    shown
        .says("-check 'shipping costs 5' \"$SHIPPING\" 5")
        .says("+check 'shipping costs 5' \"$SHIPPING\" 6");

    project.run(&["review", "approve", "1"]).exits(2).says("person at a terminal");
    assert_eq!(project.verdict("US-1")["verdict"], "needs_review");
    project.run_at_terminal(&["review", "approve", "1"]).succeeds();
    let verdict = project.verdict("US-1");
    assert_eq!(
        (&verdict["verdict"], &verdict["approvals"][0]["review"]),
        (&json!("pass"), &json!(1))
    );
    project.run(&["review", "show", "1"]).succeeds().says("tester@example.com");
}

#[test]
fn a_rejection_fails_the_story_and_carries_its_note() {
    let project = with_a_changed_test();
    project.run_at_terminal(&["review", "reject", "1", "--note", "Shipping stays 5"]).succeeds();
    project.run(&["verify"]).exits(1).says("rejected").says("Shipping stays 5");
    project.run_at_terminal(&["review", "approve", "1"]).exits(2).says("rejected already");
}

#[test]
fn a_person_records_a_manual_case_and_carries_it_forward() {
    let project = Project::shop();
    let steps = json!([{ "action": "Look", "expected": "It is green" }]);
    project.call(
        "case.update",
        json!({ "id": "TC-1", "version": 1, "execution": "manual", "steps": steps }),
    );
    let result = json!({ "results": [{ "case": "TC-1", "status": "passed" }] }).to_string();
    project.run(&["call", "run.record", &result, "--as-person"]).exits(2);
    project.run_at_terminal(&["call", "run.record", &result]).succeeds().says("\"agent\"");
    project
        .run_at_terminal(&["call", "run.record", &result, "--as-person"])
        .succeeds()
        .says("\"person\"");
    assert_eq!(project.verdict("US-1")["verdict"], "pass");

    project.append("cart.sh", "# later\n");
    assert_eq!(codes(&project.verdict("US-1")), ["stale_code"]);
    project.run_at_terminal(&["call", "run.carry_forward", r#"{"story": "US-1"}"#]).succeeds();
    assert_eq!(project.verdict("US-1")["verdict"], "pass");
}
