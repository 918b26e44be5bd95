//! What the private checkout holds, and where a suite runs and reports in it.

use std::fs;

use super::scenario::{assert_proven, reproduce};
use crate::support::{Project, codes};

#[test]
fn the_users_index_files_and_branch_are_untouched() {
    let project = Project::shop();
    project.write("staged.txt", "staged");
    project.git(&["add", "staged.txt"]);
    project.write("staged.txt", "edited since");
    project.finish_discount();
    project.append("tests/discount_test.sh", "rm cart.sh; touch litter; git add -A; git tag t\n");

    let state = || {
        let index = fs::read(project.root.join(".git/index")).unwrap();
        let status = ["--no-optional-locks", "status", "--branch", "--short", "--ignored", "-uall"];
        let listings = [&status[..], &["for-each-ref"], &["reflog"], &["worktree", "list"]];
        (
            index,
            listings.map(|args| project.git(args)),
            ["cart.sh", "staged.txt"].map(|f| project.read(f)),
        )
    };
    let before = state();
    assert_proven(&project.verify(&[]));
    assert_eq!(state(), before);
}

#[test]
fn it_holds_new_files_and_no_deleted_ignored_or_left_over_ones() {
    let project = Project::shop();
    project.write(".gitignore", project.read(".gitignore") + "*.secret\n");
    project.write("deleted.txt", "");
    project.commit("Add notes");
    project.remove("deleted.txt");
    project.write("new.txt", "");
    project.write("key.secret", "");
    project.finish_discount();
    let test = "check files \"$(echo *.txt *.secret .env.*)\" 'new.txt *.secret .env.*'\n";
    project.append("tests/discount_test.sh", &format!("{test}touch left.txt\n"));
    for _ in 0..2 {
        project.run(&["verify"]).says(": 3 passed.");
    }
}

#[test]
fn a_nested_worktree_is_left_out() {
    let project = Project::shop();
    project.finish_discount();
    let before = project.verify(&[]);
    project.git(&["worktree", "add", "--quiet", "-b", "side", "trees/side"]);
    project.write("trees/side/cart.sh", "DISCOUNT=99\n");

    let after = project.verify(&[]);
    assert_proven(&after);
    assert_eq!(after["tree"], before["tree"]);
}

#[test]
fn a_submodule_is_at_the_commit_that_each_tree_names() {
    let project = shop_with_submodule();
    let rates = project.at("rates");
    rates.write("rates.sh", "DISCOUNT=10\n");
    rates.commit("Raise the discount");
    // The red proof needs the old commit of the submodule, and the pass the new one.
    assert_proven(&project.verify(&[]));

    rates.git(&["checkout", "--quiet", "HEAD~"]);
    assert_eq!(codes(&project.verify(&[])), ["failed"]);
}

/// US-0001 has its test, and the discount comes from the submodule `rates`.
fn shop_with_submodule() -> Project {
    let project = Project::shop();
    let origin = project.at(project.outside("rates"));
    origin.write("rates.sh", "DISCOUNT=0\n");
    origin.git(&["init", "--quiet"]);
    origin.commit("Set the rates");
    let url = origin.root.to_str().unwrap();
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "--quiet", url, "rates"]);
    project.replace("cart.sh", "DISCOUNT=0", ". ./rates/rates.sh");
    project.commit("Take the rates from a submodule");
    project.git(&["switch", "--quiet", "--create", "discount"]);
    project.run(&["spec", "start", "US-0001"]).succeeds();
    project.write_discount_test();
    project
}

#[test]
fn setup_runs_only_when_the_checkout_is_new_or_a_lock_file_changed() {
    let project = shop_with("setup = 'echo >>\"$NOTES\"; cp tools.lock installed'\n", |project| {
        project.write("tools.lock", "1");
        project.append(".git/info/exclude", "installed\n");
    });
    let project = project.with_env("NOTES", project.outside("notes").to_str().unwrap());
    let setups_after_verify = || {
        project.verify(&[]);
        fs::read(project.outside("notes")).unwrap().len()
    };
    project.write_discount_test();
    assert_eq!(setups_after_verify(), 1);
    project.finish_discount();
    assert_eq!(setups_after_verify(), 1);
    project.write("tools.lock", "2");
    assert_eq!(setups_after_verify(), 2);
    fs::remove_dir_all(project.outside("home/checkouts")).unwrap();
    assert_eq!(setups_after_verify(), 3);
}

#[test]
fn setup_runs_again_if_what_it_made_is_not_ignored_and_so_was_cleaned_away() {
    let project = shop_with("setup = 'mkdir tools; echo SHIPPING=5 >tools/rates'\n", |project| {
        project.replace("cart.sh", "SHIPPING=5", ". ./tools/rates");
    });
    project.finish_discount();
    assert_proven(&project.verify(&[]));
}

#[test]
fn a_setup_that_failed_is_shown_and_tried_again() {
    let project = shop_with("setup = 'echo no network; test -n \"$ONLINE\"'\n", |_| {});
    project.finish_discount();
    project.run(&["verify"]).exits(1).says("its setup ended with").says("| no network");
    assert_proven(&project.with_env("ONLINE", "1").verify(&[]));
}

#[test]
fn commands_run_in_dir_and_globs_start_at_the_root() {
    let project = shop_with("dir = \"the api\"\n", |project| {
        fs::create_dir(project.root.join("the api")).unwrap();
        project.git(&["mv", "run.sh", "cart.sh", "tests", "the api"]);
        project.replace(".greenproof.toml", "[\"", "[\"the api/");
        project.replace(
            "the api/run.sh",
            "printf 'not '",
            "{ printf 'not '; trap 'exit 1' EXIT; }",
        );
    });
    project.at("the api").write_discount_test();
    let failed = project.at("the api/tests").run(&["verify"]).exits(1);
    reproduce(&project, &failed).says("not ok 1 - TC-0001").says("1..1");

    project.at("the api").finish_discount();
    assert_proven(&project.verify(&[]));
}

#[test]
fn reports_are_read_where_the_globs_say_and_only_if_this_run_wrote_them() {
    let project = shop_with("reports = [\"out/**/*.tap\"]\n", |project| {
        let each =
            "for f in tests/*_test.sh; do mkdir -p out/tests; sh run.sh $f >out/$f.tap; done";
        let command = format!("$SKIP; {each}; echo Bail out! | tee out/other.txt");
        project.replace(".greenproof.toml", "sh run.sh tests/*_test.sh", &command);
        project.append(".git/info/exclude", "out/\n");
    });
    project.write_discount_test();
    project.run(&["verify"]).exits(1).says(": 1 passed, 1 failed.");
    project.finish_discount();
    assert_proven(&project.verify(&[]));

    project.write("unrelated.txt", "");
    let idle = project.with_env("SKIP", "exit").run(&["verify"]);
    idle.exits(1).says("it wrote no report that `reports` matches");
}

/// A shop whose suite has had these keys from before the story. `prepare` makes what they need.
pub fn shop_with(keys: &str, prepare: impl FnOnce(&Project)) -> Project {
    let project = Project::shop();
    project.append(".greenproof.toml", keys);
    prepare(&project);
    project.commit("Configure the suite");
    project.git(&["switch", "--quiet", "--create", "discount"]);
    project.run(&["spec", "start", "US-0001"]).succeeds();
    project
}

#[test]
fn a_clone_that_keeps_its_line_endings_is_tested_with_them() {
    let project = Project::shop();
    let settings = project.outside("converting.gitconfig");
    fs::write(&settings, "[core]\nautocrlf = true\n").unwrap();
    project.git(&["config", "core.autocrlf", "false"]);
    project.finish_discount();
    assert_proven(&project.with_env("GIT_CONFIG_GLOBAL", settings.to_str().unwrap()).verify(&[]));
}
