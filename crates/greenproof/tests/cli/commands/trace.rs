//! `spec check-range` and `spec trace`.

use serde_json::json;

use crate::support::Project;

/// The subjects of the untraced commits since the first one.
#[track_caller]
fn untraced(project: &Project) -> Vec<String> {
    let first = project.git(&["rev-list", "--max-parents=0", "HEAD"]);
    let outcome = project.run(&["spec", "check-range", "--json", &format!("{first}..HEAD")]);
    let answer = outcome.json();
    let subjects = answer["untraced"]
        .as_array()
        .unwrap()
        .iter()
        .map(|c| c["subject"].as_str().unwrap().to_owned());
    let mut subjects: Vec<_> = subjects.collect();
    outcome.exits(i32::from(!subjects.is_empty()));
    assert_eq!(
        answer["checked"].to_string(),
        project.git(&["rev-list", "--count", &format!("{first}..HEAD")])
    );
    subjects.sort();
    subjects
}

fn change(project: &Project, file: &str, message: &str) -> String {
    project.write(file, message);
    project.commit(message)
}

#[test]
fn a_commit_is_traced_by_a_line_that_names_something_real() {
    let project = Project::shop();
    change(&project, "a", "Story\n\nSpec-Ref: US-1\n\nCo-Authored-By: x");
    change(&project, "b", "Case\n\nspec-ref: tc-0001");
    change(&project, "c", "Unknown\n\nSpec-Ref: US-9");
    change(&project, "d", "Nothing, for US-1");
    project.write("e", "");
    project.git(&["add", "e"]);
    project.git(&["commit", "--author=dependabot[bot] <bot@example.com>", "--message=Robot"]);
    assert_eq!(untraced(&project), ["Nothing, for US-1", "Robot", "Unknown"]);
}

#[test]
fn only_a_commit_confined_to_exempt_paths_is_exempt() {
    let project = Project::shop();
    project.set_policy("exemptPaths=**/*.md,tests/**");
    change(&project, "docs/a b.md", "Docs");
    project.write("code", "");
    change(&project, "README.md", "Docs and code");
    change(&project, "tests/more_test.sh", "A test");
    project.git(&["mv", "code", "code.md"]);
    project.commit("Code renamed to docs");
    assert_eq!(untraced(&project), ["A test", "Code renamed to docs", "Docs and code"]);
}

#[test]
fn a_revert_inherits_only_when_it_is_exact() {
    let project = Project::shop();
    let traced = change(&project, "a", "Traced\n\nSpec-Ref: US-1");
    project.git(&["revert", "--no-edit", &traced]);
    project.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(untraced(&project), [""; 0]);

    change(&project, "b", "Revert \"Traced\"");
    project.remove("a");
    change(&project, "c", &format!("With more\n\nThis reverts commit {traced}."));
    let loose = change(&project, "d", "Loose");
    project.git(&["revert", "--no-edit", &loose]);
    assert_eq!(untraced(&project), ["Loose", "Revert \"Loose\"", "Revert \"Traced\"", "With more"]);
}

#[test]
fn a_merge_is_exempt_unless_it_adds_something() {
    let project = Project::shop();
    for (branch, smuggled) in [("clean", false), ("evil", true)] {
        project.git(&["switch", "--quiet", "--create", branch]);
        change(&project, branch, "Side\n\nSpec-Ref: US-1");
        project.git(&["switch", "--quiet", "main"]);
        project.git(&["merge", "--no-ff", "--no-commit", branch]);
        if smuggled {
            project.append("cart.sh", "# smuggled\n");
        }
        project.commit(&format!("Merge {branch}"));
    }
    assert_eq!(untraced(&project), ["Merge evil"]);
}

#[test]
fn a_merge_is_clean_only_if_it_is_what_git_would_make() {
    let project = Project::shop();
    let traced = |file: &str, text: &str| {
        project.write(file, text);
        project.commit("Work\n\nSpec-Ref: US-1");
    };
    let on_branch = |branch: &str, file: &str, text: &str| {
        project.git(&["switch", "--quiet", "--create", branch]);
        traced(file, text);
        project.git(&["switch", "--quiet", "main"]);
    };
    traced("a", "1\n2\n3\n4\n");
    on_branch("near", "a", "one\n2\n3\n4\n");
    traced("a", "1\n2\n3\nfour\n");
    project.git(&["merge", "-m", "Edits three lines apart", "near"]);

    on_branch("dropped", "b", "b");
    project.git(&["merge", "--no-ff", "-s", "ours", "-m", "Ours", "dropped"]);

    on_branch("old", "c", "c");
    traced("a", "mended\n");
    project.git(&["merge", "--no-commit", "old"]);
    project.git(&["checkout", "old", "--", "a"]);
    project.commit("Rolled back");

    for (name, strategy) in [("Octopus", "octopus"), ("Three of ours", "ours")] {
        let branches = [1, 2].map(|n| format!("{strategy}{n}"));
        for branch in &branches {
            on_branch(branch, branch, "new");
        }
        project.git(&["merge", "--no-ff", "-s", strategy, "-m", name, &branches[0], &branches[1]]);
    }
    assert_eq!(untraced(&project), ["Ours", "Rolled back", "Three of ours"]);
}

#[test]
fn a_person_can_trace_a_commit_afterwards() {
    let project = Project::shop();
    change(&project, "a", "Forgot");
    let input = json!({ "commit": "HEAD", "ref": "US-1" }).to_string();
    project.run(&["call", "commit.trace", &input]).exits(2).says("forbidden");
    assert_eq!(untraced(&project), ["Forgot"]);
    project.run_at_terminal(&["call", "commit.trace", &input]).succeeds();
    assert_eq!(untraced(&project), [""; 0]);
}

#[test]
fn the_first_commit_and_a_detached_head_are_checked_as_any_other() {
    let project = Project::shop();
    project.git(&["switch", "--quiet", "--detach"]);
    change(&project, "a", "Detached\n\nSpec-Ref: US-1");
    let range = format!("{}..HEAD", "0".repeat(40));
    project.run(&["spec", "check-range", &range]).exits(1).says("Open the shop").says("1 of 2");
    project.run(&["spec", "check-range", "HEAD"]).exits(2).says("origin/main..HEAD");
    project.run(&["spec", "check-range", "--", "--all..HEAD"]).exits(2).says("no commit");
}

#[test]
fn a_shallow_clone_cannot_hide_an_untraced_commit() {
    let project = Project::shop();
    let start = project.git(&["rev-parse", "HEAD"]);
    project.git(&["branch", "start"]);
    change(&project, "a", "Below the cut");
    change(&project, "b", "Traced\n\nSpec-Ref: US-1");
    let url = format!("file://{}", project.root.display());
    let token = project.token("read");
    for (name, flag) in [("one", "--single-branch"), ("both", "--no-single-branch")] {
        project.git(&["clone", "--quiet", "--depth=1", flag, &url, &format!("../{name}")]);
        let check = ["spec", "check-range", "-t", &token, &format!("{start}..HEAD")];
        project.at(project.outside(name)).run(&check).exits(2).says("git fetch --unshallow");
    }
}

#[test]
fn a_trace_goes_both_ways_and_follows_rewritten_history() {
    let project = Project::shop();
    let trace = |name| project.run(&["spec", "trace", "--json", name]).succeeds().json();
    project.finish_discount();
    project.verify(&[]);
    let first = project.commit("Give a discount\n\nSpec-Ref: TC-1");
    let story = trace("US-1");
    assert_eq!(story["commits"][0]["sha"], first);
    assert_eq!(story["files"], json!(["cart.sh", "tests/discount_test.sh"]));
    assert_eq!(story["tests"][0]["status"], "passed");
    assert_eq!(story["runs"][0]["recordedBy"], "verifier");
    project.run(&["spec", "trace", "HEAD"]).succeeds().says("US-0001 A story");
    project.run(&["spec", "trace", "HEAD^"]).exits(1).says("Not traced.");

    project.git(&["commit", "--amend", "--no-verify", "--message=Reworded\n\nSpec-Ref: US-1"]);
    project.git(&["revert", "--no-edit", "HEAD"]);
    let story = trace("US-1");
    let subjects = story["commits"].as_array().unwrap().iter().map(|commit| &commit["subject"]);
    assert_eq!(Vec::from_iter(subjects), ["Revert \"Reworded\"", "Reworded"]);
}
