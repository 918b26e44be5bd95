//! Runs that are opened, recorded case by case, and finished.

use serde_json::{Value, json};

use crate::support::*;

fn result(status: &str, version: u32) -> Value {
    json!({ "runId": 1, "results": [{ "case": "TC-1", "status": status, "version": version }] })
}

fn open(shop: &Shop) -> Value {
    shop.agent.manual_story();
    shop.agent.announce(&[&root()]);
    shop.person
        .call("run.create", json!({ "title": "Smoke", "story": "US-1", "commit": root().id }))
}

#[test]
fn results_join_the_run_for_its_code_until_it_is_finished() {
    for shop in shops() {
        let (person, run) = (&shop.person, open(&shop));
        assert_has(&run["checklist"], json!({ "cases": 1, "openToCaller": true }));
        assert_eq!(person.on("base").verdict("US-1"), "not_run");
        person.call("run.record", result("failed", 1));
        person.call("run.record", result("passed", 1));
        assert_eq!(person.on("base").verdict("US-1"), "pass");
        let checks = person.call("run.get", json!({ "id": 1 }))["checks"].take();
        assert_has(&checks[0], json!({ "case": "TC-0001", "status": "passed", "position": 2 }));

        let unfinished = || each(&person.call("run.list", json!({ "unfinished": true })), "id");
        assert_eq!(unfinished(), [1]);
        person.call("run.finish", json!({ "id": 1 }));
        assert_eq!(unfinished(), NOTHING);
        person.is_refused("conflict", "run.record", result("failed", 1));
    }
}

#[test]
fn an_agent_can_neither_add_to_a_persons_run_nor_finish_it() {
    for shop in shops() {
        open(&shop);
        shop.agent.is_refused("conflict", "run.record", result("passed", 1));
        shop.agent.is_refused("conflict", "run.finish", json!({ "id": 1 }));
    }
}

#[test]
fn a_result_is_refused_if_the_case_changed_while_it_was_checked() {
    for shop in shops() {
        open(&shop);
        shop.agent.call("case.update", json!({ "id": "TC-1", "version": 1, "title": "It scans" }));
        shop.person.is_refused("conflict", "run.record", result("passed", 1));
        shop.person.call("run.record", result("passed", 2));
    }
}

#[test]
fn opening_a_run_for_other_code_leaves_a_verdict_as_it_was() {
    for shop in shops() {
        shop.finish_first_story();
        shop.person.on("other").call("run.create", json!({ "title": "Look", "cases": ["TC-1"] }));
        assert_eq!(shop.agent.verdict("US-1"), "pass");
        let empty = json!({ "title": "Look", "story": "US-1" });
        shop.person.is_refused("invalid_request", "run.create", empty);
    }
}
