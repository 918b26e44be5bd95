//! `mcp --verifier`, and the guidance in a server's instructions.

use serde_json::json;

use crate::{support::Project, surfaces::client::Client};

#[test]
fn only_the_verifiers_server_makes_a_manual_case_count() {
    let project = Project::shop();
    let case =
        json!({ "title": "It prints", "execution": "manual", "steps": [{ "action": "Print" }] });
    project.call("case.create_batch", json!({ "story": "US-1", "cases": [case] }));
    project.finish_discount();
    project.verify(&[]);
    let seen =
        |case| json!({ "results": [{ "case": case, "status": "passed", "notes": "Seen." }] });
    let mut coder = Client::start(&project, &["mcp"]);
    assert_eq!(coder.call("run_record", seen("TC-2"))["recordedBy"], "agent");
    assert_eq!(project.verdict("US-1")["verdict"], "incomplete");

    let mut verifier = Client::start(&project, &["mcp", "--verifier"]);
    let tools = verifier.tools();
    let writes = tools.iter().filter(|tool| tool["annotations"]["readOnlyHint"] != true);
    let mut writes = Vec::from_iter(writes.map(|tool| tool["name"].as_str().unwrap()));
    writes.sort();
    assert_eq!(writes, ["media_upload", "run_record"]);
    let (mut outdated, mut elsewhere) = (seen("TC-2"), seen("TC-2"));
    outdated["results"][0]["version"] = 2.into();
    elsewhere["commit"] = project.git(&["rev-parse", "HEAD"]).into();
    for (tool, input, code) in [
        ("case_archive", json!({ "id": "TC-2" }), "forbidden"),
        ("run_record", seen("TC-1"), "policy_refused"),
        ("run_record", outdated, "conflict"),
        ("run_record", elsewhere, "invalid_request"),
    ] {
        assert_eq!(verifier.refusal(tool, input)["error"], code);
    }
    assert_eq!(verifier.call("run_record", seen("TC-2"))["recordedBy"], "verifier");
    assert_eq!(verifier.call("pdlc_verify", json!({ "story": "US-1" }))["verdict"], "pass");
}

#[test]
fn the_guidance_reaches_the_instructions_however_its_file_was_saved() {
    let project = Project::shop();
    let plain = Client::start(&project, &[]).instructions.clone();
    let set = |bytes: &[u8]| {
        project.write("../guidance", bytes);
        project.run(&[
            "admin",
            "guidance",
            "set",
            "--workspace",
            &project.space_id(),
            "../guidance",
        ])
    };
    set("\u{feff}Count in ¢.\r\nNo floats.\r\n".as_bytes()).succeeds();
    set(b"Count in \xa2.").exits(2).says("not UTF-8");
    let guided = Client::start(&project, &[]).instructions.clone();
    assert!(
        guided.starts_with(&plain) && guided.ends_with("\nCount in ¢.\nNo floats."),
        "{guided}"
    );
    set(b"").succeeds();
    assert_eq!(Client::start(&project, &[]).instructions, plain);
}
