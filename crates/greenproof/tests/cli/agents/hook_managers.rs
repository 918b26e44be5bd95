//! The user's own git hooks run beside ours, however they were installed.

use std::{env, fs, os::unix::fs::symlink};

use crate::support::{Outcome, Project, provided};

const NOTE: &str = "echo own >> ../ran";

/// Both hooks run with `init`, and only the user's after `uninit`.
#[track_caller]
fn both_run(project: &Project) {
    let (ran, token) = (project.outside("ran"), project.read("../my shop/.env.greenproof"));
    let commit = |file| {
        let _ = fs::remove_file(&ran);
        project.try_commit(file, &["-m", "Work"]).succeeds();
        assert_eq!(fs::read_to_string(&ran).unwrap(), "own\n");
        project.last_message()
    };
    project.run(&["init"]).succeeds();
    project.run(&["init"]).succeeds().says("All was in place already.");
    assert_eq!(commit("a"), "Work\n\nSpec-Ref: US-0001");
    project.run(&["uninit"]).succeeds();
    project.write("../my shop/.env.greenproof", token);
    project.write("../my shop/.git/info/exclude", ".env.greenproof\nnode_modules\n");
    assert_eq!(commit("b"), "Work");
}

fn run(project: &Project, program: &str, args: &[&str]) {
    Outcome::of(project.command(program).args(args)).succeeds();
}

#[test]
fn a_shell_hook_that_ends_with_exit() {
    let project = Project::shop();
    let hook = format!("#!/bin/bash\nset -eu\n{NOTE}\nexit 0");
    project.script(".git/hooks/commit-msg", &hook);
    both_run(&project);
    assert_eq!(project.read(".git/hooks/commit-msg"), hook);
}

#[test]
fn a_hook_in_another_language_which_can_still_refuse() {
    let project = Project::shop();
    let hook = "#!/usr/bin/env python3\nimport sys\nopen('../ran', 'a').write('own\\n')\n\
                sys.exit('Bad' in open(sys.argv[1]).read())\n";
    project.script(".git/hooks/commit-msg", hook);
    project.run(&["init"]).succeeds();
    project.try_commit("a", &["-m", "Bad"]).exits(1);
    both_run(&project);
    assert_eq!(project.read(".git/hooks/commit-msg"), hook);
}

#[test]
fn a_hook_stays_on_when_init_is_killed_before_it_writes_its_own() {
    let project = Project::shop();
    let hook = "#!/usr/bin/env python3\nopen('../ran', 'a').write('own\\n')\n";
    project.script(".git/hooks/commit-msg", hook);
    // `init` notes where the program is after it has made room for its hook.
    let git = "#!/bin/sh\ncase $* in *greenproof.program*) kill -KILL $PPID; exit;; esac\n\
               PATH=${PATH#*:} exec git \"$@\"\n";
    project.script("../bin/git", git);
    let path = format!("{}:{}", project.outside("bin").display(), env::var("PATH").unwrap());
    project.with_env("PATH", &path).run(&["init"]).exits(-1);
    assert!(project.root.join(".git/hooks/commit-msg.before-greenproof").exists());

    project.try_commit("c", &["-m", "Work"]).succeeds();
    assert_eq!(project.read("../ran"), "own\n");
    both_run(&project);
    assert_eq!(project.read(".git/hooks/commit-msg"), hook);
}

/// An older `init` moved a hook aside by a link, a rename and then its own hook.
#[test]
fn a_hook_whose_move_was_cut_short() {
    let hook = "#!/usr/bin/env python3\nopen('../ran', 'a').write('own\\n')\n";
    for (is_renamed, next) in [(false, "init"), (false, "uninit"), (true, "init"), (true, "uninit")]
    {
        let project = Project::shop();
        let name = if is_renamed { "commit-msg.before-greenproof" } else { "commit-msg" };
        project.script(&format!(".git/hooks/{name}"), hook);
        let links = project.root.join(".git/hooks.before-greenproof");
        fs::create_dir(&links).unwrap();
        symlink("../hooks/commit-msg.before-greenproof", links.join("commit-msg")).unwrap();

        match next {
            "init" => both_run(&project),
            _ => drop(project.run(&[next]).succeeds()),
        }

        assert_eq!(project.read(".git/hooks/commit-msg"), hook, "{name}, then {next}");
        assert!(!links.exists(), "{name}, then {next}");
    }
}

#[test]
fn a_linked_hook_that_goes_by_its_name() {
    let project = Project::shop();
    let hook = format!("#!/bin/sh\n[ \"${{0##*/}}\" = commit-msg ] && {NOTE}\n");
    project.script("tools/hook", &hook);
    symlink("../../tools/hook", project.root.join(".git/hooks/commit-msg")).unwrap();
    both_run(&project);
    assert_eq!(project.read("tools/hook"), hook);
}

#[test]
fn a_hooks_path_from_a_linked_worktree() {
    let project = Project::shop();
    project.script("hooks/commit-msg", &format!("#!/bin/sh\n{NOTE}\n"));
    project.commit("Add hooks");
    project.git(&["config", "core.hooksPath", "hooks"]);
    project.git(&["worktree", "add", "--quiet", "../linked"]);
    let linked = project.at(project.outside("linked"));
    linked.start("US-1");
    both_run(&linked);
}

#[test]
fn a_hooks_path_for_all_repositories_is_left_alone() {
    let project = Project::shop();
    project.write("../shared/README", "");
    project.git(&[
        "config",
        "--global",
        "core.hooksPath",
        project.outside("shared").to_str().unwrap(),
    ]);
    project.run(&["init"]).succeeds().says("greenproof hook commit-msg");
    assert_eq!(fs::read_dir(project.outside("shared")).unwrap().count(), 1);
}

#[test]
fn husky_even_when_it_installs_again() {
    let project = Project::shop();
    let husky = format!("{}/husky/bin.js", provided("GREENPROOF_TEST_NODE_MODULES"));
    run(&project, "node", &[&husky]);
    project.write(".husky/commit-msg", NOTE);
    project.run(&["init"]).succeeds();
    run(&project, "node", &[&husky]);
    both_run(&project);
}

#[test]
fn pre_commit_whichever_is_installed_first() {
    let config = format!(
        "repos:\n- repo: local\n  hooks:\n  - {{id: own, name: own, language: system, \
         entry: \"sh -c '{NOTE}'\", stages: [commit-msg]}}\n"
    );
    for ours_first in [false, true] {
        let project = Project::shop();
        let project =
            project.with_env("PRE_COMMIT_HOME", project.outside("cache").to_str().unwrap());
        project.write(".pre-commit-config.yaml", &config);
        if ours_first {
            project.run(&["init"]).succeeds();
        }
        run(&project, "pre-commit", &["install", "--hook-type", "commit-msg"]);
        both_run(&project);
    }
}

#[test]
fn lefthook_and_its_own_configuration_once_that_names_us() {
    let project = Project::shop();
    let config = format!("commit-msg:\n  commands:\n    own:\n      run: {NOTE}\n");
    project.write("lefthook.yml", &config);
    run(&project, "lefthook", &["install"]);
    project.run(&["init"]).succeeds().says("greenproof hook commit-msg {1}");
    both_run(&project);

    project.append("lefthook.yml", "    trace:\n      run: greenproof hook commit-msg {1}\n");
    let before = project.read(".git/hooks/commit-msg");
    project.run(&["init"]).succeeds();
    assert_eq!(project.read(".git/hooks/commit-msg"), before);
    project.try_commit("c", &["-m", "Work"]).succeeds();
    assert_eq!(project.last_message(), "Work\n\nSpec-Ref: US-0001");
}
