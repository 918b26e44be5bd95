//! The command line against a server.

use std::{fs, process::Stdio};

use serde_json::json;

use crate::support::{PROGRAM, Project, Server, codes, eventually};

#[test]
fn the_loop_runs_against_a_server_and_a_person_decides_there() {
    let server = Server::start();
    let project = Project::shop_on(&server);
    fs::remove_dir_all(project.outside("home")).unwrap();
    project.write_discount_test();
    assert_eq!(project.verify(&[])["verdict"], "fail");
    project.finish_discount();
    assert_eq!(project.verify(&[])["verdict"], "pass");
    project.commit("Give a discount\n\nSpec-Ref: US-0001");
    project.run(&["spec", "check-range", "HEAD~..HEAD"]).succeeds();
    project.run(&["status"]).succeeds().says("US-0001");
    project.write("../report.tap", "1..1\nok 1 - other\n");
    project.run(&["results", "import", "../report.tap"]).succeeds();
    project.run_at_terminal(&["review", "approve", "1"]).exits(2).says(&server.url);

    project.call("release.create", json!({ "name": "1.0", "stories": ["US-0001"] }));
    project.run(&["release", "gate", "R-0001"]).succeeds();
    project.run(&["release", "ship", "R-0001"]).succeeds();
    assert!(!project.outside("home/greenproof.db").exists());
    assert!(!project.git(&["log", "--patch"]).contains("grn_"));
}

#[test]
fn whoami_names_the_first_place_that_has_a_token() {
    let server = Server::start();
    let [a, b, c, d] = ["A", "B", "C", "D"]
        .map(|name| server.token(&server.workspace(&format!("Team {name}")), "agent"));
    let project = Project::new();
    project.write(".env", format!("GREENPROOF_TOKEN={d}\nGREENPROOF_URL={}\n", server.url));
    project.run(&["whoami"]).succeeds().says("Team D").says("my shop/.env\n");
    let project = project.with_env("GREENPROOF_TOKEN", &c).with_env("GREENPROOF_URL", &server.url);
    project.run(&["whoami"]).succeeds().says("Team C").says("environment variable");
    project.use_token(&server, &b);
    project.run(&["whoami"]).succeeds().says("Team B").says(".env.greenproof");
    project.run(&["whoami", "--token", &a]).succeeds().says("Team A").says("--token");

    let refused = project.run(&["whoami", "--token", "grn_mistyped"]).exits(2).says("--token");
    assert!(!refused.stderr.contains("grn_mistyped"));
    project.run(&["token"]).succeeds().says(&format!("init TOKEN --url {}", server.url));
}

#[test]
fn a_checked_out_file_cannot_send_your_token_to_its_own_server() {
    let (yours, theirs) = (Server::start(), Server::start());
    let token = yours.token(&yours.workspace("Shop"), "agent");
    let project =
        Project::new().with_env("GREENPROOF_TOKEN", &token).with_env("GREENPROOF_URL", &yours.url);
    for line in
        ["", "GREENPROOF_TOKEN=${GREENPROOF_TOKEN}\n", "GREENPROOF_TOKEN=$GREENPROOF_TOKEN\n"]
    {
        project.write(".env.greenproof", format!("{line}GREENPROOF_URL={}\n", theirs.url));
        project.run(&["whoami"]).succeeds().says(&yours.url);
    }
}

#[test]
fn the_pin_refuses_another_workspace_and_another_repository() {
    let server = Server::start();
    let made = server.admin(&[
        "workspace",
        "create",
        "Shop",
        "--repo",
        "https://git.example.com/acme/shop",
    ]);
    let (shop, bank) = (made["spaceId"].as_str().unwrap(), server.workspace("Bank"));
    let project = Project::new();
    project.use_token(&server, &server.token(shop, "agent"));
    project.git(&["remote", "add", "origin", "none"]);
    for spelling in [
        "git@git.example.com:acme/shop.git",
        "ssh://git@git.example.com:2222/acme/shop.git",
        "https://me:hunter2@GIT.example.com/acme/shop/",
    ] {
        project.git(&["remote", "set-url", "origin", spelling]);
        project.run(&["status"]).succeeds();
    }
    project.git(&[
        "remote",
        "set-url",
        "origin",
        "https://me:hunter2@git.example.com/acme/bank.git",
    ]);
    let refused = project.run(&["call", "feature.list"]).exits(2).says("wrong_repository");
    assert!(
        !refused
            .says("is for https://git.example.com/acme/shop")
            .says("acme/bank")
            .stdout
            .contains("hunter2")
    );
    project.git(&["remote", "remove", "origin"]);

    let pinned_by_variable = project.with_env("GREENPROOF_SPACE_ID", &bank);
    pinned_by_variable.run(&["call", "feature.list"]).exits(2).says("wrong_workspace");
    project.write(".greenproof.toml", format!("space = \"{bank}\"\n"));
    for command in [&["status"][..], &["verify"], &["call", "feature.list"]] {
        let refused = project.run(command).exits(2);
        refused.says(&format!("pinned to the workspace {bank}")).says(&format!("“Shop” ({shop})"));
    }
}

#[test]
fn results_that_the_server_missed_are_sent_next_time_and_once() {
    let mut server = Server::start();
    let project = Project::shop_on(&server);
    let (started, go_on) = (project.outside("started"), project.outside("go-on"));
    project.write_discount_test();
    let wait = format!(
        "touch '{}'; until [ -e '{}' ]; do sleep 0.05; done\n",
        started.display(),
        go_on.display()
    );
    project.append("cart.sh", &wait);
    let verify = project.command(PROGRAM).arg("verify").stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| started.exists().then_some(()));
    server.stop();
    fs::write(go_on, "").unwrap();
    let ended = verify.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&ended.stderr);
    assert!(ended.status.code() == Some(2) && said.contains("results are kept"), "{said}");

    let only = |folder| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let kept = only(only(project.outside("home/outbox")));
    let content = fs::read(&kept).unwrap();
    assert!(!String::from_utf8_lossy(&content).contains("grn_"));
    server.resume();
    let workspace = server.admin(&["workspace", "list"])["items"][0]["spaceId"].take();
    project.use_token(&server, &server.token(workspace.as_str().unwrap(), "agent"));
    let first = project.run(&["status"]).says("Sent the results").stderr;
    assert_eq!(project.verdict("US-0001")["verdict"], "fail");
    // As if the first answer had been lost.
    fs::write(&kept, content).unwrap();
    assert_eq!(project.run(&["status"]).stderr, first);
    assert!(!kept.exists());
}

#[test]
fn shards_on_several_machines_give_one_verdict() {
    let server = Server::start();
    let project = Project::shop_on(&server);
    let workspace = project.space_id();
    server.admin(&["policy", "set", "--workspace", &workspace, "minimumEvidence=ci"]);
    project.story(&["Unfinished, and of another branch"]);
    project.git(&["switch", "--quiet", "--create", "discount"]);
    project.finish_discount();
    project.commit("Give a discount\n\nSpec-Ref: US-0001");

    let token = server.token(&workspace, "ci");
    let machine = || {
        let machine = Project::without_git();
        machine.git(&["clone", "--quiet", project.root.to_str().unwrap(), "."]);
        machine.git(&["switch", "--quiet", "--detach"]);
        machine.with_env("GREENPROOF_TOKEN", &token).with_env("GREENPROOF_URL", &server.url)
    };
    let in_range = |machine: &Project, more: &[&str]| {
        machine.verify(&[&["--range", "origin/main..HEAD"], more].concat())
    };
    let last = machine();
    assert_eq!(in_range(&machine(), &["--shard", "2/2"])["verdict"], "incomplete");
    assert!(codes(&in_range(&last, &["--no-run"])).contains(&"run_incomplete"));
    in_range(&machine(), &["--shard", "1/2"]);
    let verdict = in_range(&last, &["--no-run", "--summary", "../summary.md"]);
    assert_eq!(
        (&verdict["story"], &verdict["verdict"]),
        (&json!("US-0001"), &json!("pass")),
        "{verdict}"
    );
    assert!(last.read("../summary.md").contains("US-0001: `pass`"));

    last.write("README.md", "A shop.");
    last.commit("Say what it is");
    last.run(&["verify", "--range", "HEAD~..HEAD"]).succeeds().says("no tests were run");
    last.append("cart.sh", "TAX=1\n");
    last.commit("Slip in a tax");
    last.run(&["verify", "--range", "HEAD~..HEAD"])
        .exits(1)
        .says("Untraced commits in the range: 1");
}

#[test]
fn a_developer_joins_with_a_token_and_commits_only_the_pin() {
    let server = Server::start();
    let workspace = server.workspace("Shop");
    let (project, token) = (Project::new(), server.token(&workspace, "agent"));
    let joined = project.run(&["init", &token, "--url", &server.url]).succeeds();
    project.commit("Join the team");
    let committed = project.git(&["log", "--patch"]);
    assert!(
        !committed.contains(&token)
            && !joined.to_string().split_once("--- stdout").unwrap().1.contains(&token)
    );
    for file in [".greenproof.toml", ".mcp.json"] {
        assert!(project.read(file).contains(&workspace), "{file}");
    }
    assert!(!project.outside("home/greenproof.db").exists());
    project
        .run(&["init", &server.token(&server.workspace("Bank"), "agent"), "--url", &server.url])
        .exits(2)
        .says("pinned");
    project.run(&["whoami"]).succeeds().says("Shop");
}
