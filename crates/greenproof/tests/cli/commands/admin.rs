use serde_json::json;

use crate::support::Project;

#[test]
fn a_policy_is_set_whole_or_not_at_all() {
    let project = Project::shop();
    let id = project.space_id();
    let set = |settings: &[&str]| {
        project.run(&[&["admin", "policy", "set", "--json", "--workspace", &id], settings].concat())
    };

    let policy = set(&["lockTests=False", "requireRedProof=case", "exemptPaths=*.{md,txt}, docs/"])
        .succeeds()
        .json();
    assert_eq!((&policy["lockTests"], &policy["requireRedProof"]), (&json!(false), &json!("case")));
    assert_eq!(policy["exemptPaths"], json!(["*.{md,txt}", "docs/"]));

    for (wrong, cause) in [
        ("lockTests=yes", "lockTests"),
        ("lock=true", "`lock`"),
        ("exemptPaths=a[", "glob"),
        ("x", "KEY=VALUE"),
    ] {
        set(&["allowChores=true", wrong]).exits(2).says(cause);
    }
    assert_eq!(project.call("spec.status", json!({}))["policy"], policy);
}

#[test]
fn a_token_is_stored_only_as_its_hash() {
    let project = Project::shop();
    let token = project.token("ci");
    assert!(token.starts_with("grn_"));
    let database = std::fs::read(project.outside("home/greenproof.db")).unwrap();
    let database = String::from_utf8_lossy(&database);
    assert!(database.contains(&project.space_id()) && !database.contains(&token[4..]));
    project
        .run(&["admin", "token", "create", "--workspace", &project.space_id(), "--role", "person"])
        .exits(2);
}

#[test]
fn work_starts_only_on_a_story_with_cases() {
    let project = Project::shop();
    project.call("userstory.create", json!({ "title": "Later" }));
    project.run(&["spec", "start", "us-2"]).exits(2).says("case.create_batch");
    project.run(&["spec", "status"]).succeeds().says("Spec-Ref: US-0001");
    project.set_policy("requireAcceptanceCriteria=false");
    project
        .run(&["spec", "start", "us-2", "--summary", "Why"])
        .succeeds()
        .says("Spec-Ref: US-0002");
    project.run(&["spec", "finish"]).succeeds().says("US-0002");
    assert_eq!(project.run(&["spec", "status", "--json"]).json()["workItem"], json!(null));
}
