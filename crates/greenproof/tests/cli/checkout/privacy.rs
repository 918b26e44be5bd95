//! Secrets stay out of what is stored, and nothing piles up in the clone or in the data folder.

use std::fs;

use super::shell;
use crate::support::{Outcome, Project};

#[test]
fn secrets_of_the_environment_and_of_copies_are_masked() {
    let project = Project::shop().with_env("PAYMENT_API_KEY", "kq83-hidden-value");
    let project = project.with_env("COMMENT_TOKEN", "posts-the-summary");
    project.append(".git/info/exclude", ".env\n");
    project.write(".env", "DB_PASSWORD=other-hidden-value\n");
    let test =
        ". ./.env; check \"TC-0001 $PAYMENT_API_KEY $DB_PASSWORD ${COMMENT_TOKEN-unset}\" 1 2\n";
    project.write("tests/discount_test.sh", test);
    let summary = project.outside("summary.md");
    for command in ["check", "verify"] {
        let run = project.run(&[command, "--summary", summary.to_str().unwrap()]).exits(1);
        let run = run.says("{{PAYMENT_API_KEY}} {{DB_PASSWORD}} unset");
        assert!(
            !format!("{run}{}", fs::read_to_string(&summary).unwrap()).contains("hidden-value")
        );
    }
    let holders = shell(&project, "cd \"$GREENPROOF_HOME\"; grep -rl hidden-value .");
    assert!(holders.lines().all(|path| path.ends_with("/.env")), "{holders}");
}

#[test]
fn snapshots_add_nothing_to_git_and_keep_one_version_of_a_large_file() {
    let project = Project::shop();
    let objects = || shell(&project, "find .git/objects -type f | sort");
    let before = objects();
    project.finish_discount();
    for version in 1..=3 {
        project.write("dump.bin", vec![version; 17 << 20]);
        project.run(&["status"]).succeeds();
    }
    project.verify(&[]);
    assert_eq!(objects(), before);
    assert_eq!(shell(&project, "find \"$GREENPROOF_HOME\" -name '*.pack'").lines().count(), 1);
}

#[test]
fn the_checkout_of_a_worktree_that_is_gone_is_removed() {
    let project = Project::shop_on_a_branch(|_| {});
    project.git(&["worktree", "add", "--quiet", "-b", "side", "../side"]);
    let checkouts = || fs::read_dir(project.outside("home/checkouts")).unwrap().count();
    for worktree in [project.at("../side"), project.clone()] {
        worktree.finish_discount();
        worktree.check(&[], "pass", &[]);
    }
    assert_eq!(checkouts(), 2);
    project.git(&["worktree", "remove", "--force", "../side"]);
    project.check(&[], "pass", &[]);
    assert_eq!(checkouts(), 1);
}

#[test]
fn output_past_the_limit_is_dropped_and_is_no_report() {
    let project = Project::shop_on_a_branch(|_| {});
    // Appending goes on from wherever the file ends, so this takes no room.
    let flood = "truncate --size 300M /dev/stdout; while [ -n \"$(find -L /dev/fd/9 -size +1M)\" ]; do sleep 0.1; done";
    project.append("cart.sh", &format!("exec 9>&1; {flood}\n"));
    project.run(&["check"]).exits(1).says("run_incomplete").says("within the limit of 256 MiB");
    assert_eq!(shell(&project, "find \"$GREENPROOF_HOME\" -size +1M"), "");
}

#[test]
fn a_run_that_fills_the_disk_is_kept_and_the_next_is_refused() {
    let project = Project::shop();
    project.finish_discount();
    let fill = "cat /dev/zero >\"$GREENPROOF_HOME/filler\" 2>/dev/null";
    project.verify(&[]);
    project.append("cart.sh", &format!("trap '{fill}; true' EXIT\n"));
    // In a mount namespace of its own, the data folder is a small disk.
    let script = r#"cp -r "$GREENPROOF_HOME" ../copy; mount -t tmpfs -o size=32m disk "$GREENPROOF_HOME"
        cp -r ../copy/* "$GREENPROOF_HOME"; greenproof verify
        cat /dev/zero >"$GREENPROOF_HOME/more" || truncate --size=-1M "$GREENPROOF_HOME/more"
        greenproof verify || greenproof doctor"#;
    let mut command = project.command("unshare");
    command.args(["--user", "--map-root-user", "--mount", "sh", "-ec", script]);
    let outcome = Outcome::of(&mut command).exits(1).says("US-0001  pass");
    assert_eq!(format!("{outcome}").matches("No run can be stored in").count(), 2, "{outcome}");
}

#[test]
fn the_secrets_of_an_encrypted_file_are_masked_on_both_sides() {
    let project = Project::shop_on_a_branch(|project| {
        for step in ["clean", "smudge"] {
            project.git(&["config", &format!("filter.cipher.{step}"), "tr a-z n-za-m"]);
        }
        project.write(".gitattributes", "vault filter=cipher\n");
        project.write("vault", "API_TOKEN=first-hidden-value\n");
        project.replace(".greenproof.toml", "command = \"", "command = \"cat vault; exit 1; ");
    });
    project.replace("vault", "first", "second");
    let checked = project.run(&["check"]).exits(1).says("API_TOKEN={{API_TOKEN}}");
    assert!(!checked.to_string().contains("hidden-value"), "{checked}");
}
