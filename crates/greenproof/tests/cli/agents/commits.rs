//! git's `commit-msg` and `post-commit`.

use serde_json::json;

use crate::support::{Outcome, Project};

#[test]
fn the_trailer_is_added_once_and_the_commit_is_reported() {
    let project = Project::enforced();
    project.start("US-1");
    project.try_commit("a", &["-m", "#12 Fix it", "-m", "Co-Authored-By: X <x@y.z>"]).succeeds();
    let message = "#12 Fix it\n\nCo-Authored-By: X <x@y.z>\nSpec-Ref: US-0001";
    assert_eq!(project.last_message(), message);
    project.try_commit("b", &["--amend", "--no-edit"]).succeeds();
    assert_eq!(project.last_message(), message);
    project.try_commit("c", &["-m", "Own", "-m", "Spec-Ref: TC-1", "-m", "More."]).succeeds();
    assert_eq!(project.last_message(), "Own\n\nSpec-Ref: TC-1\n\nMore.");

    // Outside the clone, only what the hooks reported is known.
    let token = project.token("read");
    let trace = ["call", "spec.trace", r#"{"ref": "US-1"}"#, "--token", &token];
    let trace = project.at("..").run(&trace).succeeds().json();
    let subjects = trace["commits"].as_array().unwrap().iter().map(|commit| &commit["subject"]);
    assert_eq!(Vec::from_iter(subjects), ["Own", "#12 Fix it", "Set up"]);
    assert!(trace["files"].as_array().unwrap().contains(&json!("b")));
}

#[test]
fn a_message_from_an_editor_keeps_its_meaning() {
    let project = Project::enforced();
    project.start("US-1");
    project.script("../editor", "#!/bin/sh\nsed -i '1s/^/Typed/' \"$1\"\n");
    let typing = project.with_env("GIT_EDITOR", project.outside("editor").to_str().unwrap());
    project.write("notes", "Spec-Ref: TC-1\n");
    typing.try_commit("a", &["--verbose"]).succeeds();
    assert_eq!(project.last_message(), "Typed\n\nSpec-Ref: US-0001");
    project
        .with_env("GIT_EDITOR", "true")
        .try_commit("b", &[])
        .exits(1)
        .says("empty commit message");
}

#[test]
fn closing_the_editor_calls_a_commit_off_as_it_does_without_the_hook() {
    let project = Project::enforced();
    project.start("US-1");
    project.write("sub/template", "Subject\n\n# Say why.\nWhy:\n");
    let closing = project.with_env("GIT_EDITOR", "true");
    closing.try_commit("a", &["-s"]).exits(1).says("empty commit message");
    closing.at("sub").try_commit("a", &["-st", "template"]).exits(1).says("did not edit");
    project.git(&["config", "commit.template", "sub/template"]);
    closing.try_commit("a", &[]).exits(1).says("did not edit");

    let typing = project.with_env("GIT_EDITOR", "sed -i 's/^Why:/Why: tax/'");
    typing.try_commit("a", &["-s"]).succeeds();
    assert!(project.last_message().ends_with("Spec-Ref: US-0001"));
}

#[test]
fn each_clone_and_each_detached_worktree_has_its_own_trailer() {
    let project = Project::enforced();
    project.story(&["Tax is 2"]);
    project.start("US-1");
    Outcome::of(project.command("cp").args(["-R", ".", "../copy"])).succeeds();
    let mut places = vec![project.at(project.outside("copy"))];
    for name in ["one", "two"] {
        project.git(&["worktree", "add", "--quiet", "--detach", &format!("../{name}")]);
        places.push(project.at(project.outside(name)));
    }
    places[0].try_commit("a", &["-m", "Work"]).exits(1).says("not traced");
    for (place, id) in places.iter().zip(["US-2", "TC-1", "TC-2"]) {
        place.start(id);
    }
    std::fs::rename(&places[0].root, project.outside("moved")).unwrap();
    places[0] = project.at(project.outside("moved"));
    places.push(project);
    for (place, id) in places.iter().zip(["US-0002", "TC-0001", "TC-0002", "US-0001"]) {
        place.try_commit("a", &["-m", "Work"]).succeeds();
        assert_eq!(place.last_message(), format!("Work\n\nSpec-Ref: {id}"));
    }
}

#[test]
fn the_hook_refuses_what_the_range_check_would() {
    let project = Project::enforced();
    let start = project.git(&["rev-parse", "HEAD"]);
    project.try_commit("a", &["-m", "Loose"]).exits(1).says("not traced").says("spec start");
    project.try_commit("a", &["-m", "x", "-m", "Spec-Ref: US-9"]).exits(1).says("US-0009");
    // Only the named file is committed, from an index of git's own.
    project.try_commit("README.md", &["-m", "Docs", "README.md"]).succeeds();
    project.try_commit("a", &["-m", "Code", "-m", "Spec-Ref: us-1"]).succeeds();
    project.try_commit("README.md", &["--amend", "-m", "Docs, it seems"]).exits(1);
    project.git(&["reset", "--quiet", "--hard"]);

    project.git(&["revert", "--no-commit", "HEAD"]);
    project.git(&["commit", "--quiet", "--no-edit"]);
    project.git(&["switch", "--quiet", "--create", "side", &start]);
    project.try_commit("b", &["-m", "Side", "-m", "Spec-Ref: US-1"]).succeeds();
    project.git(&["merge", "--no-commit", "main"]);
    project.try_commit("smuggled", &["--no-edit"]).exits(1).says("merge with changes");
    project.git(&["rm", "--quiet", "--force", "smuggled"]);
    project.git(&["commit", "--quiet", "--no-edit"]);

    let check = || project.run(&["spec", "check-range", &format!("{start}..HEAD")]);
    check().succeeds().says("all 5 commits");
    project.try_commit("c", &["--no-verify", "-m", "Past the hook"]).succeeds();
    check().exits(1).says("Past the hook");

    project.set_policy("specEnforcement=false");
    project.try_commit("d", &["-m", "Loose"]).succeeds();
}

#[test]
fn a_first_commit_and_an_amend_during_a_rebase_are_checked_as_any_other() {
    let project = Project::new();
    project.run(&["init", "--enforce"]).succeeds();
    project.try_commit("a", &["-m", "First"]).exits(1).says("not traced");
    project.start(&project.story(&["It works"]));
    project.try_commit("a", &["-m", "First"]).succeeds();
    project.try_commit("b", &["-m", "Second"]).succeeds();

    let stopping = project.with_env("GIT_SEQUENCE_EDITOR", "sed -i 1s/pick/edit/");
    stopping.git(&["rebase", "--interactive", "--root"]);
    project.try_commit("a", &["--amend", "-m", "Reworded"]).succeeds();
    assert_eq!(project.last_message(), "Reworded\n\nSpec-Ref: US-0001");
    project.run(&["spec", "finish"]).succeeds();
    project.try_commit("a", &["--amend", "-m", "Loose"]).exits(1).says("not traced");
}

#[test]
fn a_git_without_the_users_path_finds_the_program_and_a_missing_one_blocks_nothing() {
    let project = Project::enforced().with_env("PATH", "/usr/local/bin:/usr/bin:/bin");
    let found = Outcome::of(project.command("sh").args(["-c", "command -v greenproof"]));
    assert_eq!(found.stdout, "", "This test needs a system without Greenproof in those folders.");
    project.try_commit("a", &["-m", "Loose"]).exits(1).says("not traced");
    project.git(&["config", "greenproof.program", "/moved/greenproof"]);
    project.try_commit("a", &["-m", "Loose"]).succeeds().says("not installed");
}
