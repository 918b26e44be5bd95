//! A story's review belongs to its branch, an approval stays given, and a chore is no way round either.

use serde_json::json;

use crate::support::{Project, codes, notes};

/// US-0001 is finished on the unmerged branch `discount`, and has made the old test fit.
fn waiting_on_a_branch() -> Project {
    let project = Project::shop();
    project.run(&["spec", "finish"]).succeeds();
    project.git(&["switch", "--quiet", "--create", "discount"]);
    project.run(&["spec", "start", "US-0001"]).succeeds();
    project.finish_discount();
    project.replace("cart.sh", "SHIPPING=5", "SHIPPING=6");
    project.replace("tests/shipping_test.sh", "\" 5", "\" 6");
    assert_eq!(codes(&project.verify(&[])), ["test_changed"]);
    project.commit("Give a discount");
    project
}

#[test]
fn verifying_on_another_branch_leaves_a_storys_review_alone() {
    let project = waiting_on_a_branch();
    let review = project.pending_reviews();
    project.git(&["switch", "--quiet", "main"]);
    project.append("cart.sh", "TAX=0\n");
    for args in [&[][..], &["US-0001"]] {
        let verdict = project.verify(args);
        assert_eq!(codes(&verdict), ["not_run"]);
        assert!(
            verdict["reasons"][0]["message"].as_str().unwrap().contains("on the branch discount")
        );
        assert_eq!(project.pending_reviews(), review);
    }

    // Another branch, which holds the story's tests, has a diff of its own.
    project.git(&["switch", "--quiet", "--discard-changes", "--create", "tax", "discount"]);
    let second = project.story(&["Tax is 2"]);
    project.run(&["spec", "start", &second]).succeeds();
    project.remove("tests/shipping_test.sh");
    assert_eq!(project.verify(&[])["story"], second);
    assert_eq!(project.pending_reviews()[0], review[0]);
}

#[test]
fn a_refactoring_is_approved_once() {
    let project = Project::shop();
    project.write("tests/discount_test.sh", "check 'TC-0001 no discount' \"$DISCOUNT\" 0\n");
    project.run(&["verify"]).exits(1).says("never_failed").says("If the work only adds tests");
    project.run_at_terminal(&["review", "approve", "1"]).succeeds();
    project.commit("Test the discount");

    project.replace("tests/discount_test.sh", "\"$DISCOUNT\"", "\"$((DISCOUNT))\"");
    let verdict = project.verify(&[]);
    assert_eq!((&verdict["verdict"], notes(&verdict)), (&json!("pass"), vec!["test_edited"]));
}

#[test]
fn an_accepted_failure_is_asked_about_again_once_the_test_has_passed() {
    let project = Project::shop();
    let database = project.outside("database");
    project.write(
        "tests/store_test.sh",
        format!("check 'stores' \"$(cat '{}')\" up\n", database.display()),
    );
    project.commit("Store orders");
    project.git(&["switch", "--quiet", "--create", "discount"]);
    project.finish_discount();
    assert_eq!(codes(&project.verify(&[])), ["failing_at_base"]);
    project.run_at_terminal(&["review", "approve", "1"]).succeeds();
    project.append("cart.sh", "TAX=0\n");
    assert_eq!(notes(&project.verify(&[])), ["failing_at_base"]);

    std::fs::write(&database, "up").unwrap();
    project.append("cart.sh", "TAX=1\n");
    assert_eq!(project.verify(&[])["verdict"], "pass");
    std::fs::remove_file(&database).unwrap();
    project.append("cart.sh", "TAX=2\n");
    assert_eq!(codes(&project.verify(&[])), ["failing_at_base"]);
}

#[test]
fn a_chore_needs_no_cases_but_sheds_no_lock() {
    let project = Project::shop();
    project.write_discount_test();
    assert_eq!(project.verify(&[])["verdict"], "fail");
    project.run(&["spec", "start", "--chore", "Tidy up"]).succeeds().says("US-0002 Tidy up");
    assert_eq!(codes(&project.verify(&[])), ["failed"]);
    project.remove("tests/discount_test.sh");
    project.append("cart.sh", "TAX=0\n");
    assert_eq!(codes(&project.verify(&[])), ["test_removed"]);
    project.finish_discount();
    assert_eq!(project.verify(&[])["verdict"], "pass");
}

#[test]
fn under_enforcement_a_new_version_needs_no_story_and_a_dependency_is_a_chore() {
    let project = Project::new();
    project.write_shop();
    project.write("package.json", r#"{ "version": "1.0.0", "dependencies": { "tea": "1" } }"#);
    project.commit("Open the shop");
    project.run(&["init", "--enforce"]).succeeds();
    project.git(&["add", "--all"]);
    project.git(&["commit", "--quiet", "--no-verify", "--message", "Set up Greenproof"]);

    project.replace("package.json", "1.0.0", "1.0.1");
    project.commit("1.0.1");
    project.replace("package.json", "\"tea\": \"1\"", "\"tea\": \"2\"");
    let commit = ["commit", "--all", "--message", "Use tea 2"];
    crate::support::Outcome::of(project.command("git").args(commit))
        .exits(1)
        .says("spec start --chore");
    project.run(&["spec", "start", "--chore", "Use tea 2"]).succeeds();
    project.git(&commit);
    assert_eq!(project.verify(&[])["verdict"], "pass");
}
