//! Which ignored files the checkout gets, and what is said when a test misses one.

use super::{expect_output, shell};
use crate::support::{Project, notes};

/// The shipping costs come from `.env`.
fn shop_with_env() -> Project {
    let project = Project::shop_on_a_branch(|project| {
        project.write(".gitignore", ".env*\n");
        project.replace("cart.sh", "SHIPPING=5", "[ ! -f .env ] || . ./.env");
    });
    project.write(".env", "SHIPPING=5\n");
    project
}

#[test]
fn small_ones_are_copied_and_named_and_no_others() {
    let copied = [".env", "instance/settings.py", "shop/_version.py"];
    let others = [
        ".cache/a",
        "big.dat",
        "cart.js",
        "conftest.py",
        "debug.log",
        "dist/a",
        "hidden.txt",
        "rates.py",
        "shop/_fast.so",
        "tests/local_test.sh",
    ];
    let project = Project::shop_on_a_branch(|project| {
        let rules =
            "instance/\n_version.py\n.env*\n.cache\n*.dat\n*.js\nconftest.py\n*.log\ndist\n";
        project.write(".gitignore", format!("{rules}rates.py\n*.so\nlocal_*\n"));
        project.write(
            "shop/__init__.py",
            "from ._version import version\nfrom instance import settings\n",
        );
        project.write("cart.ts", "");
    });
    for path in copied.iter().chain(&others) {
        project.write(path, "");
    }
    project.write(".env", "REGION=north\nGREENPROOF_TOKEN=\n");
    project.write("big.dat", vec![0; 2 << 20]);
    project.append(".gitignore", "hidden.txt\n");
    project.append("shop/__init__.py", "import rates\n");
    let expected = format!("{}\nREGION=north", copied.join("\n"));
    expect_output(&project, "git ls-files --others; cat .env", &expected);

    let verdict = project.check(&[], "pass", &[]);
    let note = verdict["notes"].as_array().unwrap().last().unwrap();
    assert_eq!(note["code"], "files_copied");
    assert!(note["message"].as_str().unwrap().ends_with(&format!(": {}.", copied.join(", "))));
}

#[test]
fn a_change_to_a_copy_voids_what_has_run() {
    let project = shop_with_env();
    project.finish_discount();
    assert_eq!(notes(&project.check(&[], "pass", &[])), ["files_copied"]);
    project.append(".env", "TAX=0\n");
    project.check(&["--no-run"], "incomplete", &["not_run"]);
    project.run(&["check"]).succeeds().says("unit, on the base");

    project.run(&["init", "--no-hooks"]).succeeds();
    let story = project.story(&["The discount is 10"]);
    let runs_the_base = || {
        let verified = project.run(&["verify", &story]).succeeds().says("files_copied");
        verified.stderr.contains("unit, on the base")
    };
    assert!(runs_the_base() && !runs_the_base());
    project.append(".env", "TAX=1\n");
    assert!(runs_the_base());
}

#[test]
fn old_commits_get_a_dotenv_only_when_asked() {
    let project = shop_with_env();
    project.finish_discount();
    project.commit("Give a discount");
    project.run(&["check", "--history", "1"]).exits(1).says("run without .env").says("--use-env");
    project.run(&["check", "--history", "1", "--use-env"]).succeeds();
}

#[test]
fn a_new_file_that_git_ignores_fails_as_in_a_fresh_clone() {
    let project = Project::shop_on_a_branch(|project| project.write(".gitignore", "*.csv\n"));
    project.write("rates.csv", "5");
    project.replace("cart.sh", "SHIPPING=5", "SHIPPING=$(cat rates.csv)");
    let checked = project.run(&["check"]).exits(1).says("regression");
    checked.says("only in the private checkout").says("git add --force rates.csv");
}

#[test]
fn a_test_that_misses_a_file_says_so_and_the_cure_works() {
    let project = Project::shop_on_a_branch(|project| {
        project.write(".gitignore", "*.dat\n");
        project.write("rates.dat", vec![b'5'; 2 << 20]);
        project.replace("cart.sh", "SHIPPING=5", "SHIPPING=$(head -c 1 rates.dat)");
    });
    project.finish_discount();
    let verdict = project.check(&[], "incomplete", &["run_incomplete"]);
    let message = verdict["reasons"][0]["message"].as_str().unwrap();
    for part in ["shipping costs 5 fails only in the private checkout", "link = [\"rates.dat\"]"] {
        assert!(message.contains(part), "{message}");
    }
    project.append(".greenproof.toml", "link = [\"rates.dat\"]\n");
    project.check(&[], "needs_review", &["harness_changed"]);
}

#[test]
fn a_test_that_fails_in_the_clone_too_is_not_blamed_on_the_checkout() {
    let project = Project::shop_on_a_branch(|project| project.write(".gitignore", "dist\n"));
    shell(&project, "mkdir dist; touch dist/cart");
    project.write_discount_test();
    project.check(&[], "fail", &["failed"]);
}

#[test]
fn a_base_that_cannot_run_by_its_configuration_runs_by_the_mended_one() {
    let project = Project::shop();
    project.replace(".greenproof.toml", "sh run.sh", "sh missing.sh");
    project.commit("Break the command");
    project.git(&["switch", "--quiet", "--create", "work"]);
    project.run(&["spec", "start", "US-0001"]).succeeds();
    project.replace(".greenproof.toml", "sh missing.sh", "sh run.sh");
    project.finish_discount();
    assert_eq!(crate::support::codes(&project.verify(&[])), ["harness_changed"]);
    project.replace("cart.sh", "SHIPPING=5", "SHIPPING=6");
    assert_eq!(project.verify(&[])["reasons"][0]["code"], "regression");
}

#[test]
fn a_new_package_that_is_named_like_build_output_is_to_be_committed() {
    let project = Project::shop_on_a_branch(|project| project.write(".gitignore", "lib/\n"));
    project.write("lib/rates.py", "5");
    project.write("shop.py", "from lib import rates\n");
    project.replace("cart.sh", "SHIPPING=5", "SHIPPING=$(cat lib/rates.py)");
    project.run(&["check"]).exits(1).says("regression").says("git add --force lib");
}
