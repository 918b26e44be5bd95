//! Which code counts as the code before a story.

use serde_json::Value;

use crate::support::{Project, codes};

fn tree(project: &Project, commit: &str) -> Value {
    project.git(&["rev-parse", &format!("{commit}^{{tree}}")]).into()
}

#[test]
fn on_the_default_branch_committing_does_not_move_it() {
    let project = Project::shop();
    let start = tree(&project, "HEAD");
    project.finish_discount();
    project.commit("Add the discount, untraced");
    assert_eq!(project.verify(&[])["base"], start);
}

#[test]
fn without_a_work_item_it_is_the_parent_of_the_first_traced_commit() {
    let project = Project::shop();
    project.write("a.txt", "");
    let before = project.commit("Other work");
    let story = project.story(&["Gifts"]);
    for part in ["b.txt", "c.txt"] {
        project.write(part, "");
        project.commit("Gifts\n\nSpec-Ref: tc-2");
    }
    assert_eq!(project.verify(&[&story])["base"], tree(&project, &before));
}

#[test]
fn on_a_branch_it_is_the_merge_base_with_the_remotes_default_branch() {
    let project = Project::shop();
    let pushed = project.git(&["rev-parse", "HEAD"]);
    project.git(&["update-ref", "refs/remotes/origin/main", &pushed]);
    project.write("a.txt", "");
    project.commit("Not pushed");
    project.git(&["switch", "--quiet", "--create", "discount"]);
    project.finish_discount();
    assert_eq!(project.verify(&["US-1"])["base"], tree(&project, &pushed));
}

#[test]
fn a_shallow_clone_that_lacks_it_is_told_how_to_fetch() {
    let project = Project::shop();
    project.git(&["switch", "--quiet", "--create", "discount"]);
    project.finish_discount();
    project.commit("Add the discount");
    let url = format!("file://{}", project.root.display());
    project.git(&["clone", "--quiet", "--depth=1", &url, "../shallow"]);
    let shallow =
        project.at(project.outside("shallow")).with_env("GREENPROOF_TOKEN", &project.token("ci"));
    shallow.run(&["verify", "US-1"]).exits(2).says("git fetch --unshallow");
}

#[test]
fn a_base_that_cannot_run_is_waived_by_a_person() {
    let project = Project::shop();
    project.append("cart.sh", "exit 3\n");
    project.git(&["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    project.replace("cart.sh", "exit 3\n", "");
    project.write_discount_test();
    project.verify(&[]);
    project.finish_discount();
    assert_eq!(codes(&project.verify(&[])), ["run_incomplete"]);

    let review = project.pending_reviews()[0]["id"].to_string();
    project.run_at_terminal(&["review", "approve", &review]).succeeds();
    let outcome = project.run(&["verify"]).succeeds();
    assert!(!outcome.stderr.contains("on the base"), "{outcome}");
}
