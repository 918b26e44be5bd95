//! What git does to a clone's files, and what it hides, is so in the checkout too.

use std::net::TcpListener;

use super::{expect_output, playwright_package, shell};
use crate::support::{Project, codes};

#[test]
fn it_has_the_clones_filters() {
    let project = Project::shop_on_a_branch(|project| {
        for step in ["clean", "smudge"] {
            project.git(&["config", &format!("filter.cipher.{step}"), "tr a-z n-za-m"]);
        }
        project.write(".gitattributes", "*.dat filter=cipher\n");
        project.write("rates.dat", "ten\n");
        expect_output(project, "cat rates.dat", "ten");
    });
    assert_eq!(project.git(&["show", "HEAD:rates.dat"]), "gra");
    project.write("rates.dat", "nine\n");
    project.check(&[], "fail", &["regression"]);
}

#[test]
fn each_file_has_the_line_endings_that_it_has_in_the_clone() {
    let project = Project::shop_on_a_branch(|project| {
        project.git(&["config", "core.autocrlf", "true"]);
        project.write("windows.csv", "a\r\n");
        expect_output(project, "wc -c <windows.csv", "3");
    });
    // The scripts, which git has not written, still end their lines as sh needs it.
    project.finish_discount();
    project.run(&["check"]).succeeds().says("on the base: 2 passed").says("unit: 3 passed");
}

#[test]
fn it_has_the_clones_tags_branch_and_empty_folders() {
    let project = Project::shop_on_a_branch(|project| {
        let command = "git describe --abbrev=0; git branch --show-current; git remote get-url origin; ls -d logs var/mail";
        expect_output(project, command, "v1.0\nwork\nhttps://example.com/shop\nlogs\nvar/mail");
    });
    project.git(&["remote", "add", "origin", "https://ann:word@example.com/shop"]);
    shell(&project, "git tag --message One v1.0; mkdir -p logs var/mail");
    project.finish_discount();
    project.check(&[], "pass", &[]);
}

#[test]
fn a_file_that_git_is_told_not_to_look_at_is_tested_as_it_is() {
    for mark in ["--assume-unchanged", "--skip-worktree"] {
        let project = Project::shop_on_a_branch(|_| {});
        project.git(&["update-index", mark, "cart.sh"]);
        project.check(&[], "incomplete", &["no_change"]);
        project.replace("cart.sh", "SHIPPING=5", "SHIPPING=6");
        project.check(&[], "fail", &["regression"]);
    }
}

#[test]
fn a_sparse_checkout_lacks_nothing() {
    let project = Project::shop_on_a_branch(|project| {
        project.write("rates/north", "5");
        expect_output(project, "cat rates/north", "5");
    });
    project.git(&["sparse-checkout", "set", "tests"]);
    project.finish_discount();
    project.check(&[], "pass", &[]);
}

/// A clone of the shop with `work` checked out.
fn clone_of(origin: &Project, options: &str) -> Project {
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.git(&["switch", "--quiet", "main"]);
    shell(origin, &format!("git clone --quiet --branch work {options} \"file://$PWD\" ../clone"));
    origin.at(origin.outside("clone"))
}

fn files_of_git(project: &Project) -> String {
    shell(project, "find .git -type f -size +0 | sort")
}

#[test]
fn a_partial_clone_fetches_what_the_base_needs() {
    let origin = Project::shop_on_a_branch(|_| {});
    origin.finish_discount();
    origin.commit("Give a discount");
    let clone = clone_of(&origin, "--filter=blob:none");
    let before = files_of_git(&clone);
    assert_eq!(clone.check(&[], "pass", &[])["tests"]["failWithoutChange"], 1);
    assert_eq!(files_of_git(&clone), before);
}

#[test]
fn each_side_has_its_own_large_files() {
    let origin = Project::shop_on_a_branch(|project| {
        shell(project, "git lfs install --skip-repo; git lfs track '*.bin'");
        project.write("rates.bin", "5");
        project.replace("cart.sh", "SHIPPING=5", "SHIPPING=$(cat rates.bin)");
    });
    origin.write("rates.bin", "6");
    origin.commit("Raise the rate");
    let clone = clone_of(&origin, "");
    clone.check(&[], "fail", &["regression"]);

    // With the filter set for this clone alone, and a version that no commit has.
    shell(&clone, "git lfs uninstall --skip-repo; git lfs install --local");
    clone.write("rates.bin", "5\n");
    let before = files_of_git(&clone);
    clone.check(&[], "pass", &[]);
    assert_eq!(files_of_git(&clone), before);
}

#[test]
fn a_clone_of_one_branch_does_not_take_another_base() {
    let origin = Project::shop_on_a_branch(|_| {});
    origin.replace("cart.sh", "SHIPPING=5", "SHIPPING=6");
    origin.replace("tests/shipping_test.sh", "\" 5", "\" 6");
    origin.commit("Make the test agree");
    let clone = clone_of(&origin, "--single-branch");
    clone.run(&["init", "--no-hooks"]).succeeds();
    let story = clone.story(&["The discount is 10"]);
    clone.finish_discount();
    for args in [&["check"][..], &["verify", &story]] {
        clone.run(args).exits(2).says("git fetch origin main:refs/remotes/origin/main");
    }
    clone.git(&["fetch", "--quiet", "origin", "main:refs/remotes/origin/main"]);
    assert_eq!(clone.verify(&[&story])["verdict"], "needs_review");
}

#[test]
fn a_submodule_is_tested_with_its_edits_and_not_excused_when_it_is_missing() {
    let project = Project::shop_on_a_branch(|project| {
        let origin = project.at(project.outside("rates"));
        origin.write("rates.sh", "SHIPPING=5\n");
        origin.git(&["init", "--quiet"]);
        origin.commit("Set the rates");
        shell(project, "git -c protocol.file.allow=always submodule add --quiet \"$PWD/../rates\"");
        project.replace("cart.sh", "SHIPPING=5", "[ ! -f rates/rates.sh ] || . rates/rates.sh");
    });
    project.write("rates/rates.sh", "SHIPPING=6\n");
    let before = files_of_git(&project);
    project.check(&[], "fail", &["regression"]);
    project.check(&["--no-run"], "fail", &["regression"]);
    assert_eq!(files_of_git(&project), before);

    project.git(&["submodule", "deinit", "--quiet", "--force", "rates"]);
    project.finish_discount();
    project.run(&["check"]).exits(1).says("incomplete").says("git submodule update --init");
}

#[test]
fn code_that_changes_while_the_tests_run_gets_no_pass() {
    let project = Project::shop();
    let project = project.with_env("CLONE", project.root.to_str().unwrap());
    project.finish_discount();
    project.append("tests/discount_test.sh", "echo '#' >>\"$CLONE/$EDITED\"\n");
    // A log of this very command is no code.
    project.with_env("EDITED", "verify.txt").run(&["verify"]).succeeds();

    let project = project.with_env("EDITED", "cart.sh");
    assert_eq!(codes(&project.verify(&[])), ["stale_code"]);
    let checked = project.run(&["check"]).exits(1).says("not_run");
    checked.says("changed while the tests ran, so their results are for other code: cart.sh.");
}

#[test]
fn playwright_does_not_test_a_site_that_is_running_already() {
    let site = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = site.local_addr().unwrap().port();
    let project = playwright_package("playwright test");
    let server =
        format!("{{ command: 'node server.js', port: {port}, reuseExistingServer: true }}");
    project.write("playwright.config.js", format!("module.exports = {{ webServer: {server} }};\n"));
    project.write(
        "server.js",
        format!("require('net').createServer().listen({port}, '127.0.0.1');\n"),
    );
    let test = "const { test, expect } = require('@playwright/test');\ntest('is up', () => expect(process.pid).toBeTruthy());\n";
    project.write("test/site.test.js", test);
    project.commit("Open the shop");
    project.write("server.js", "throw new Error('broken');\n");
    project.run(&["check"]).exits(1).says("run_incomplete").says("is already used");
}

#[test]
fn a_suite_gets_the_variables_that_npm_sets() {
    let project = Project::shop_on_a_branch(|project| {
        project.write("package.json", r#"{"version": "1.2.0", "config": {"port": 80}}"#);
    });
    expect_output(&project, "echo $npm_package_version $npm_package_config_port", "1.2.0 80");
    project.check(&[], "pass", &[]);
}
