//! Bad input gets a sentence with the cause and the next step, and stores nothing.

use serde_json::json;

use crate::support::Project;

#[test]
fn a_wrong_call_prints_its_error_as_json() {
    let project = Project::shop();
    let before = project.call("activity.list", json!({}));
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (operation, input, code, cause) in [
        ("userstory.creat", "{}", "not_found", "userstory.create"),
        (
            "userstory.create",
            r#"{"title": "a", "titel": "b"}"#,
            "invalid_request",
            "unknown argument `titel`",
        ),
        ("userstory.create", "{}", "invalid_request", "missing argument `title`"),
        ("userstory.create", r#"{"title": " "}"#, "invalid_request", "blank"),
        ("userstory.create", "{title}", "invalid_request", "not JSON"),
        ("userstory.create", "[]", "invalid_request", "object"),
        ("userstory.create", &deep, "too_large", "128"),
        ("pdlc_verify", r#"{"story": "us-9"}"#, "not_found", "US-0009"),
        ("pdlc.verify", r#"{"story": "F-1"}"#, "invalid_request", "like US-0001"),
        ("run.record", r#"{"results": [{"case": "TC-1"}]}"#, "invalid_request", "`status`"),
        (
            "run.record",
            r#"{"results": [], "commit": "nowhere"}"#,
            "invalid_request",
            "no commit `nowhere`",
        ),
        ("review.decide", r#"{"id": 1, "decision": "approve"}"#, "forbidden", "terminal"),
    ] {
        let error = project.run(&["call", operation, input]).exits(2).says(cause).json();
        assert_eq!(
            (&error["error"], &error["retryable"]),
            (&json!(code), &json!(false)),
            "{error}"
        );
    }
    assert_eq!(project.call("activity.list", json!({})), before);
}

#[test]
fn a_broken_configuration_is_named_with_its_line() {
    let project = Project::shop();
    project.replace(".greenproof.toml", "name = \"unit\"", "name = unit");
    project.run(&["verify"]).exits(2).says(".greenproof.toml, line 4");
    project.run(&["init"]).exits(2).says(".greenproof.toml, line 4");
    project.run(&["call", "run.get", r#"{"id": 1}"#]).exits(2).says("not_found");
}

#[test]
fn verify_says_what_it_lacks() {
    let project = Project::shop();
    project.run(&["verify", "US-7"]).exits(2).says("no US-0007");
    project.run(&["verify", "--suite", "e2e"]).exits(2).says("Choose from: unit.");
    project.run(&["verify", "--shard", "3/2"]).exits(2).says("like 2/4");
    project.run(&["verify", "-t", &project.token("read")]).exits(2).says("`read` token");
    project.remove(".greenproof.toml");
    project.run(&["verify"]).exits(2).says("greenproof init");
}

#[test]
fn outside_a_repository_or_a_workspace_the_next_step_is_named() {
    let project = Project::without_git();
    for command in ["init", "verify"] {
        project.run(&[command]).exits(2).says("not in a git repository").says("git init");
    }
    let error = project.run(&["status", "--json"]).exits(2).says("greenproof init").json();
    assert_eq!(error["error"], "unauthorized");
}

#[test]
fn a_database_password_is_never_printed() {
    let url = crate::support::provided("GREENPROOF_TEST_POSTGRES")
        .replacen(':', ":X", 2)
        .replacen(":X", ":", 1);
    let password = url.split([':', '@']).nth(2).unwrap();
    let outcome = Project::new().with_env("GREENPROOF_DATABASE_URL", &url).run(&["init"]);
    let outcome = outcome.exits(2).says("GREENPROOF_DATABASE_URL");
    assert!(password.len() > 8 && !outcome.to_string().contains(password), "{outcome}");
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let project = Project::shop().with_env("CLICOLOR_FORCE", "1");
    project.call("userstory.create", json!({ "title": "Hidden\u{1b}[8m\u{202e}" }));
    project.run(&["status"]).succeeds().says("\u{1b}[1m").says("Hidden\u{fffd}[8m\u{fffd}");
    assert!(!project.with_env("NO_COLOR", "1").run(&["status"]).stdout.contains('\u{1b}'));
}

#[test]
fn a_hint_that_names_an_operation_says_how_a_shell_calls_it() {
    let project = Project::shop();
    project.run(&["verify", "US-9"]).exits(2).says("`greenproof call feature.list`");
}
