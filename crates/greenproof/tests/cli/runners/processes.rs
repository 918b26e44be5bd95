//! A suite's processes: what they see, and that none outlives `verify`.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::support::{PROGRAM, Project, codes};

/// Starts a child, a daemon, one that ignores SIGTERM and one without an environment.
const SPAWN: &str = r#"
sleep 600 & echo $! >>"$NOTES.new"
setsid sh -c 'sleep 600 & echo $! >>"$NOTES.new"'
(trap '' TERM; exec sleep 600) & echo $! >>"$NOTES.new"
env -i sleep 600 & echo $! >>"$NOTES.new"
cp "$NOTES.new" "$NOTES.all"; mv "$NOTES.all" "$NOTES"
"#;

#[test]
fn a_time_limit_leaves_no_process_behind() {
    let project = shop_whose_test_runs(&format!("{SPAWN}wait\n"));
    project.append(".greenproof.toml", "timeout = \"3s\"\n");
    project.run(&["verify"]).exits(1).says("run_incomplete").says("timed out after 3s");
    assert_all_ended(&project);
}

#[test]
fn a_suite_that_ends_leaves_no_process_behind() {
    let project = shop_whose_test_runs(SPAWN);
    project.run(&["verify"]).succeeds();
    assert_all_ended(&project);
}

#[test]
fn an_interruption_leaves_no_process_behind_and_records_nothing() {
    let interruptions =
        [("verify", Signal::SIGINT), ("verify", Signal::SIGTERM), ("check", Signal::SIGINT)];
    for (command, signal) in interruptions {
        let project = shop_whose_test_runs(&format!("{SPAWN}wait\n"));
        let running = start(&project, command);
        wait_for(&project.outside("notes"));
        kill(Pid::from_raw(running.id().cast_signed()), signal).unwrap();

        let output = running.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains("Interrupted."));
        assert_all_ended(&project);
        assert_eq!(codes(&project.verdict("US-0001")), ["not_run"]);
    }
}

#[test]
fn a_suite_ends_when_verify_is_killed() {
    let within_its_group = SPAWN.replace("setsid ", "");
    let project = shop_whose_test_runs(&format!("{within_its_group}wait\n"));
    let mut verify = start(&project, "verify");
    wait_for(&project.outside("notes"));
    verify.kill().and_then(|()| verify.wait()).unwrap();
    assert_all_ended(&project);
}

#[test]
fn a_suite_sees_ci_and_its_env_but_no_token() {
    let project = shop_whose_test_runs("env >\"$NOTES\"\n");
    project.append(".greenproof.toml", "env = { REGION = \"north\" }\n");
    let token = project.token("agent");
    let holding = project.with_env("GREENPROOF_TOKEN", &token).with_env("A_COPY", &token);
    holding.with_env("CI", "").run(&["verify"]).says("2 passed");

    let seen = fs::read_to_string(project.outside("notes")).unwrap();
    assert!(["CI=1", "REGION=north"].iter().all(|wanted| seen.lines().any(|l| l == *wanted)));
    assert!(!seen.contains(&token) && !seen.contains("GREENPROOF_TOKEN"));
}

#[test]
fn a_second_verify_waits_for_the_first() {
    let project =
        shop_whose_test_runs("touch \"$NOTES\"; until [ -e \"$NOTES.go\" ]; do sleep 0.05; done\n");
    let first = start(&project, "verify");
    wait_for(&project.outside("notes"));

    let mut second = start(&project, "verify");
    let (mut progress, mut line) = (BufReader::new(second.stderr.take().unwrap()), String::new());
    progress.read_line(&mut line).unwrap();
    fs::write(project.outside("notes.go"), "").unwrap();

    let ended = [first, second].map(|verify| verify.wait_with_output().unwrap().status.code());
    assert!(line.starts_with("Waiting for another"), "{line}");
    assert_eq!(ended, [Some(0); 2]);
}

/// The story is finished, and its test runs `script` too, with a path to write to in `$NOTES`.
fn shop_whose_test_runs(script: &str) -> Project {
    let project = Project::shop();
    project.finish_discount();
    project.append("tests/discount_test.sh", script);
    project.with_env("NOTES", project.outside("notes").to_str().unwrap())
}

fn start(project: &Project, name: &str) -> Child {
    let mut command = project.command(PROGRAM);
    command.arg(name).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
fn wait_for(path: &Path) {
    eventually(|| path.exists(), &format!("{} was not written", path.display()));
}

#[track_caller]
fn assert_all_ended(project: &Project) {
    let ids = fs::read_to_string(project.outside("notes")).unwrap();
    assert!(ids.lines().count() >= 4, "{ids}");
    for id in ids.lines() {
        // A process that has ended and that nobody has reaped has no command line.
        let command = || fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
        eventually(|| command().is_empty(), &format!("process {id} of {ids:?} still runs"));
    }
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool, otherwise: &str) {
    let pause = |_: &u32| thread::sleep(Duration::from_millis(20));
    assert!((0..3000).inspect(pause).any(|_| holds()), "{otherwise}");
}
