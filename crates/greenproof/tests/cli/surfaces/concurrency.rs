use std::{collections::BTreeSet, process::Command, thread};

use serde_json::json;

use crate::support::{Outcome, PROGRAM, Project};

#[test]
fn twenty_processes_write_to_one_workspace_and_lose_nothing() {
    let project = Project::shop();
    project.write("report.tap", "1..2\nok 1 - TC-0001\nok 2 - shipping\n");
    let command = |args: &[&str]| {
        let mut command = project.command(PROGRAM);
        command.args(args);
        command
    };
    let titles: BTreeSet<_> = (0..20).map(|number| format!("Story {number}")).collect();
    let writer = |title: &String| -> [Command; 3] {
        [
            command(&["call", "userstory.create", &json!({ "title": title }).to_string()]),
            command(&["results", "import", "report.tap"]),
            command(&[
                "call",
                "case.create_batch",
                &json!({ "cases": [{ "title": title }] }).to_string(),
            ]),
        ]
    };
    thread::scope(|scope| {
        for commands in titles.iter().map(writer) {
            scope.spawn(|| commands.map(|mut command| Outcome::of(&mut command).succeeds()));
        }
    });

    for list in ["feature.list", "case.search"] {
        let page = project.call(list, json!({}));
        // The first is the shop's own.
        let items = &page["items"].as_array().unwrap()[1..];
        let stored = items.iter().map(|item| item["title"].as_str().unwrap().to_owned());
        assert_eq!((items.len(), stored.collect()), (20, titles.clone()));
    }
    for id in 1..=20 {
        assert_eq!(project.call("run.get", json!({ "id": id }))["summary"]["passed"], 2);
    }
}
