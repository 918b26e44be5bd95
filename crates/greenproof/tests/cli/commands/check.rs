//! `greenproof check`: its base, its configuration, what it remembers and what it prints.

use serde_json::json;

use crate::support::{Outcome, Project, notes};

fn on_a_branch() -> Project {
    Project::shop_on_a_branch(|_| {})
}

fn make_the_old_test_fit(project: &Project) {
    project.replace("cart.sh", "SHIPPING=5", "SHIPPING=6");
    project.replace("tests/shipping_test.sh", "\" 5", "\" 6");
}

#[test]
fn it_needs_no_set_up_and_leaves_the_repository_as_it_is() {
    let project = on_a_branch();
    project.finish_discount();
    let files = || Outcome::of(project.command("find").args([".", "-type", "f"])).stdout;
    let before = files();
    let verdict = project.check(&[], "pass", &[]);
    assert_eq!(files(), before);
    assert!(!project.outside("home/greenproof.db").exists());
    assert_eq!(verdict["base"], project.git(&["rev-parse", "main"]));
    assert_eq!(
        verdict["tests"],
        json!({ "added": 1, "edited": 0, "removed": 0, "failWithoutChange": 1 })
    );
    project.commit("Give a discount");
    assert_eq!(verdict["tree"], project.git(&["rev-parse", "HEAD^{tree}"]));
}

#[test]
fn the_base_runs_once_and_no_run_grades_what_has_run() {
    let project = on_a_branch();
    project.finish_discount();
    project.check(&["--no-run"], "incomplete", &["not_run"]);
    project.run(&["check"]).succeeds().says("unit, on the base");
    project.check(&["--no-run"], "pass", &[]);
    project.append("cart.sh", "TAX=0\n");
    project.check(&["--no-run"], "incomplete", &["not_run"]);
    let again = project.run(&["check"]).succeeds();
    assert!(!again.stderr.contains("on the base"), "{again}");
}

#[test]
fn a_changed_test_is_shown_with_its_place_its_diff_and_its_old_failure() {
    let project = on_a_branch();
    project.replace("run.sh", "echo \"ok $n - $1\";", "echo \"ok $n - $1\"; [ \"$2\" = \"$3\" ] || printf '  ---\\n  message: got %s\\n  ...\\n' \"$2\";");
    project.commit("Say why a test fails");
    make_the_old_test_fit(&project);
    let summary = project.outside("summary.md");
    let shown =
        project.run(&["check", "--base", "HEAD", "--summary", summary.to_str().unwrap()]).exits(1);
    assert!(shown.stdout.starts_with("needs_review "), "{shown}");
    let summary = std::fs::read_to_string(summary).unwrap();
    for text in [&shown.stdout, &summary] {
        for part in [
            "test_changed",
            "+check 'shipping costs 5' \"$SHIPPING\" 6",
            "on the new code:",
            " got 6\n",
        ] {
            assert!(text.contains(part), "no {part:?} in {text}");
        }
    }
    shown.says("tests/shipping_test.sh: test_changed: shipping costs 5 has changed");
}

#[test]
fn a_branch_cannot_choose_its_own_command() {
    let project = on_a_branch();
    project.replace("cart.sh", "SHIPPING=5", "SHIPPING=6");
    project.replace(
        ".greenproof.toml",
        "sh run.sh tests/*_test.sh",
        "echo ok 1 - shipping costs 5",
    );
    project.check(&[], "fail", &["regression", "harness_changed"]);
}

#[test]
fn a_configuration_that_only_the_branch_has_needs_a_person() {
    let project = Project::new();
    project.commit("Begin");
    project.git(&["switch", "--quiet", "--create", "work"]);
    project.write_shop();
    project.check(&[], "needs_review", &["harness_changed"]);
}

#[test]
fn a_test_that_failed_is_locked_on_any_branch_until_a_person_forgets_that() {
    let project = on_a_branch();
    project.write_discount_test();
    project.check(&[], "fail", &["failed"]);
    project.replace("tests/discount_test.sh", "\" 10", "\" 0");
    project.check(&[], "needs_review", &["test_changed"]);
    project.git(&["switch", "--quiet", "--create", "another"]);
    project.check(&[], "needs_review", &["test_changed"]);
    project.write("README.md", "Tea");
    project.git(&["add", "README.md"]);
    project.git(&["commit", "--quiet", "--message", "Describe the shop"]);
    project.git(&["branch", "--force", "main", "HEAD"]);
    project.remove("tests/discount_test.sh");
    project.append("cart.sh", "TAX=0\n");
    project.check(&[], "needs_review", &["test_removed"]);

    project.run(&["check", "--forget-locks"]).exits(2).says("Only a person");
    project.run_at_terminal(&["check", "--forget-locks"]).succeeds();
    project.check(&[], "pass", &[]);
}

#[test]
fn a_base_that_was_red_only_on_the_day_excuses_nothing() {
    let project = Project::new();
    project.write_shop();
    let database = project.outside("database");
    let needs_it = format!("check 'stores' \"$(cat '{}')$SHIPPING\" up5\n", database.display());
    project.write("tests/store_test.sh", needs_it);
    project.commit("Open the shop");
    project.append("cart.sh", "TAX=0\n");
    project.check(&[], "needs_review", &["failing_at_base"]);

    std::fs::write(&database, "up").unwrap();
    project.append("cart.sh", "cat() { :; }\n");
    project.check(&[], "fail", &["regression"]);
}

#[test]
fn the_bases_known_failures_are_notes() {
    let project = Project::new();
    project.write_shop();
    project.write_discount_test();
    project.write(
        ".greenproof.toml",
        format!("known_failures = [\"*discount*\"]\n{}", project.read(".greenproof.toml")),
    );
    project.commit("Open the shop");
    project.append("cart.sh", "TAX=0\n");
    assert_eq!(notes(&project.check(&[], "pass", &[])), ["failing_at_base"]);
}

#[test]
fn a_test_that_passes_only_alone_fails() {
    let project = on_a_branch();
    project.write("tests/a_test.sh", "SHIPPING=0\ncheck 'free shipping' \"$SHIPPING\" 0\n");
    let verdict = project.check(&[], "fail", &["regression"]);
    assert!(verdict["reasons"][0]["message"].as_str().unwrap().contains("It passes alone"));
}

#[test]
fn in_a_workspace_it_follows_the_policy_and_honours_approvals() {
    let project = Project::shop();
    project.finish_discount();
    make_the_old_test_fit(&project);
    project.check(&[], "needs_review", &["test_changed"]);
    project.run(&["verify"]).exits(1).says("`greenproof review approve 1`");
    project.run_at_terminal(&["review", "approve", "1"]).succeeds();
    project.check(&[], "pass", &[]);

    project.commit("Raise the price");
    project.replace("tests/shipping_test.sh", "\"$SHIPPING\"", "\"$((SHIPPING))\"");
    assert_eq!(notes(&project.check(&[], "pass", &[])), ["test_edited"]);
    project.set_policy("reviewTestEdits=true");
    project.check(&[], "needs_review", &["test_edited"]);
}

#[test]
fn on_the_default_branch_the_base_is_the_upstream_or_the_last_pass_or_head() {
    let project = Project::new();
    project.write_shop();
    let first = project.commit("Open the shop");
    let unchanged = project.check(&[], "incomplete", &["no_change"]);
    assert!(unchanged["reasons"][0]["next"].as_str().unwrap().contains("--base"));

    project.finish_discount();
    assert_eq!(project.check(&[], "pass", &[])["base"], first);
    let passed = project.commit("Give a discount");
    make_the_old_test_fit(&project);
    project.commit("Raise the price");
    assert_eq!(project.check(&[], "needs_review", &["test_changed"])["base"], passed);

    project.git(&["branch", "published", &first]);
    project.git(&["branch", "--quiet", "--set-upstream-to", "published"]);
    assert_eq!(project.check(&[], "needs_review", &["test_changed"])["base"], first);
}

#[test]
fn history_checks_each_commit_against_its_parent() {
    let project = on_a_branch();
    project.finish_discount();
    project.commit("Give a discount");
    make_the_old_test_fit(&project);
    let changed = project.commit("Raise the price");
    project.append("cart.sh", "exit 3\n");
    project.commit("Break everything");

    let answer =
        project.run(&["check", "--history", "3", "--json"]).exits(1).says("[3/3] Break").json();
    let verdicts = answer["commits"].as_array().unwrap().iter().map(|commit| &commit["verdict"]);
    assert_eq!(Vec::from_iter(verdicts), ["incomplete", "needs_review", "pass"]);
    assert_eq!(answer["commits"][1]["commit"], changed);
    assert_eq!(answer["commits"][1]["reasons"][0]["subject"], "shipping costs 5");
    project
        .run(&["check", "--history", "3"])
        .says("cannot run    Break everything")
        .says("Of 2 checked: 1 pass, 1 needs_review, 0 fail. 1 more cannot run here.");
}

#[test]
fn bad_input_gets_a_sentence_with_the_fix() {
    let refuses = |project: &Project, args: &[&str], cause: &str, fix: &str| {
        project.run(&[&["check"], args].concat()).exits(2).says(cause).says(fix);
    };
    refuses(&Project::without_git(), &[], "not in a git repository", "git init");
    let project = Project::new();
    refuses(&project, &[], "has no commits", "git commit");
    project.commit("Begin");
    project.write("notes.txt", "Tea");
    refuses(&project, &[], "No test runner was found", "greenproof init");
    refuses(&project, &["--history", "1", "--base", "HEAD"], "cannot be used with", "--help");
    refuses(&project, &["--base", "nowhere"], "has no commit `nowhere`", "Check the name");

    let origin = on_a_branch();
    origin.finish_discount();
    origin.commit("Give a discount");
    let url = format!("file://{}", origin.root.display());
    let clone = |name: &str, options: &[&str]| {
        let folder = origin.outside(name);
        origin.git(&["switch", "--quiet", "main"]);
        origin.git(
            &[&["clone", "--quiet", "--branch", "work", &url, folder.to_str().unwrap()], options]
                .concat(),
        );
        origin.at(folder)
    };
    let single = clone("single", &["--single-branch"]);
    refuses(&single, &[], "lacks the default branch", "git fetch origin main:");
    single.git(&["fetch", "--quiet", "origin", "main:refs/remotes/origin/main"]);
    single.check(&[], "pass", &[]);
    let shallow = clone("shallow", &["--depth=1", "--no-single-branch"]);
    refuses(&shallow, &[], "This clone is shallow", "git fetch --unshallow");
    refuses(&shallow, &["--history", "2"], "This clone is shallow", "git fetch --unshallow");
}

#[test]
fn committing_on_the_default_branch_hides_no_review() {
    let project = Project::new();
    project.write_shop();
    project.commit("Open the shop");
    make_the_old_test_fit(&project);
    project.check(&[], "needs_review", &["test_changed"]);
    project.commit("Raise the price");
    project.append("cart.sh", "TAX=0\n");
    project.check(&[], "needs_review", &["test_changed"]);
    project.check(&["--base", "HEAD"], "pass", &[]);
}

#[test]
fn what_a_change_adds_to_the_test_script_has_to_pass() {
    let project = Project::new();
    let set_script = |script: &str| {
        project.write("package.json", json!({ "scripts": { "test": script } }).to_string());
    };
    set_script("node --test");
    project.write(
        "test/a.test.js",
        "require('node:test')('a', () => require('assert').ok(!process.env.STRICT));",
    );
    project.commit("Open the shop");
    project.git(&["switch", "--quiet", "--create", "work"]);
    project.write("smoke.js", "process.exit(1);");
    for script in ["node --test && node smoke.js", "STRICT=1 node --test"] {
        set_script(script);
        let verdict = project.run(&["check", "--json"]).exits(1).json();
        assert_eq!(verdict["verdict"], "fail", "{verdict:#}");
    }

    // What passes only by the change's own script goes to a person.
    set_script("NEW=1 node --test");
    project.write(
        "test/b.test.js",
        "require('node:test')('b', () => require('assert').ok(process.env.NEW));",
    );
    project.check(&[], "needs_review", &["harness_changed"]);
}
