use serde_json::{Value, json};

use super::client::Client;
use crate::support::{Outcome, PROGRAM, Project};

fn initialised() -> Project {
    let project = Project::new();
    project.run(&["init"]).succeeds();
    project
}

#[test]
fn the_official_sdk_plays_the_loop() {
    let project = Project::shop();
    project.finish_discount();
    project.verify(&[]);
    project.commit("Give a discount\n\nSpec-Ref: US-0001");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/surfaces/sdk_loop.py");
    let seen = Outcome::of(project.command("python3").args([script, PROGRAM])).succeeds().json();
    assert_eq!(
        seen,
        json!(["not_found", "incomplete", "incomplete", "fail", "hold", "pass", "ship"])
    );
}

#[test]
fn toolsets_choose_what_is_listed_and_not_what_can_be_called() {
    let project = initialised();
    for (toolsets, expected) in [
        ("core", [true, false, false]),
        ("manage", [false, true, false]),
        ("core,manage", [true, true, false]),
        ("all", [true, true, false]),
    ] {
        let mut client = Client::start(&project, &["--toolsets", toolsets]);
        let tools = client.tools();
        let lists = |name: &str| tools.iter().any(|tool| tool["name"] == name);
        assert_eq!(
            ["case_get", "release_list", "review_decide"].map(lists),
            expected,
            "{toolsets}"
        );
        for spelling in ["release_list", "release.list"] {
            assert_eq!(client.call(spelling, json!({})), json!({ "items": [] }));
        }
    }
    project
        .run(&["mcp", "--toolsets", "people"])
        .exits(2)
        .says("core, manage, product, quality, explore, browser, flows, all");
}

#[test]
fn what_is_for_people_is_refused() {
    let project = initialised();
    let mut client = Client::start(&project, &["--toolsets", "all"]);
    for (tool, arguments) in [
        ("policy_update", json!({ "lockTests": false })),
        ("review.decide", json!({ "id": 1, "decision": "approve" })),
        ("release_ship", json!({ "release": "R-1", "overrideReason": "Urgent" })),
    ] {
        let error = client.refusal(tool, arguments.clone());
        assert_eq!(error["error"], "forbidden");
        assert!(error["hint"].as_str().unwrap().contains("review_ask"), "{error}");
        let error = project.run(&["call", tool, &arguments.to_string()]).exits(2).json();
        assert_eq!(error["error"], "forbidden");
    }
}

#[test]
fn an_error_names_an_operation_as_its_caller_knows_it() {
    let project = initialised();
    let mut client = Client::start(&project, &[]);
    let mut expected = json!({
        "error": "not_found", "message": "There is no TC-0007 in this workspace.",
        "retryable": false, "hint": "Look it up with case_search.",
    });
    assert_eq!(client.refusal("case_get", json!({ "id": "tc-7" })), expected);
    expected["hint"] = json!("Look it up with case.search.");
    assert_eq!(project.run(&["call", "case_get", r#"{"id": "tc-7"}"#]).exits(2).json(), expected);

    assert_eq!(client.refusal("case_get", json!({ "colour": "red" }))["error"], "invalid_request");
    assert_eq!(
        client.refusal("run_import", json!({ "report": "x".repeat(4 << 20) }))["error"],
        "too_large"
    );
    let unknown = client.request("tools/call", json!({ "name": "case_delete" }));
    assert_eq!(unknown["error"]["data"]["error"], "not_found");
}

#[test]
fn a_large_answer_is_cut_with_a_note_and_a_large_page_is_made_smaller() {
    let project = initialised();
    let mut client = Client::start(&project, &[]);
    let cases = vec![json!({ "title": "It adds up", "preconditions": "é".repeat(500) }); 60];
    let created = client.call("case_create_batch", json!({ "cases": cases }));
    assert!(created["truncated"].as_str().unwrap().contains("do not repeat it"));

    let (mut count, mut cursor) = (0, Value::Null);
    while count == 0 || !cursor.is_null() {
        let mut page = client.call("case_search", json!({ "cursor": cursor }));
        assert_eq!(page["truncated"], Value::Null);
        count += page["items"].as_array().unwrap().len();
        cursor = page["nextCursor"].take();
    }
    assert_eq!(count, 60);

    let long = "é".repeat(30_000);
    client.call("feature_create", json!({ "title": "Cart", "description": long }));
    let cut = client.call("feature_get", json!({ "id": "F-1" }));
    assert!(cut["truncated"].as_str().unwrap().contains("greenproof call feature.get"));
    assert_eq!(project.call("feature.get", json!({ "id": "F-1" }))["description"], long);
}

#[test]
fn a_running_server_follows_the_credentials_file() {
    let project = Project::new();
    let mut client = Client::start(&project, &[]);
    assert_eq!(client.refusal("project_whoami", json!({}))["error"], "unauthorized");
    project.run(&["init"]).succeeds();
    client.call("feature_create", json!({ "title": "Cart" }));

    project.write(".env.greenproof", format!("GREENPROOF_TOKEN={}\n", project.token("read")));
    assert_eq!(client.call("project_whoami", json!({}))["role"], "read");
    let log = client.call("activity_list", json!({ "subject": "F-0001" }));
    assert_eq!(log["items"][0]["agent"], "tester");
}
