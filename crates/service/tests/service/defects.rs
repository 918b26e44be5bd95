use serde_json::{Value, json};

use crate::support::*;

fn report(shop: &Shop, severity: &str, cases: &[&str]) {
    let defect = json!({ "title": "Wrong", "severity": severity, "story": "US-1", "cases": cases });
    shop.agent.call("defect.create", defect);
}

fn statuses(shop: &Shop) -> Vec<Value> {
    each(&shop.agent.call("defect.list", json!({})), "status")
}

#[test]
fn only_a_grave_defect_fails_its_story() {
    for shop in shops() {
        shop.finish_first_story();
        report(&shop, "medium", &[]);
        assert_eq!(shop.agent.verdict("US-1"), "pass");
        let on_case = json!({ "title": "Slow", "severity": "high", "cases": ["TC-1"] });
        shop.agent.call("defect.create", on_case);
        assert_eq!(shop.agent.verdict("US-1"), "open_defect");

        shop.agent.call("defect.update", json!({ "id": "D-1", "status": "closed" }));
        let list = |filter| each(&shop.agent.call("defect.list", filter), "id");
        assert_eq!(list(json!({ "story": "US-1" })), ["D-0001", "D-0002"]);
        assert_eq!(list(json!({ "status": "closed" })), ["D-0001"]);
        assert_eq!(list(json!({ "severity": "high" })), ["D-0002"]);
    }
}

#[test]
fn a_defect_closes_itself_on_a_red_and_a_green_since_it_was_opened() {
    for shop in shops() {
        shop.finish_first_story();
        report(&shop, "critical", &["TC-1"]);
        shop.agent.verify("D-1", "same fault", &[passes("tc_1")]);
        shop.agent.on("claimed").record("TC-1", "failed");
        shop.agent.verify("D-1", "same fault", &[passes("tc_1")]);
        assert_eq!(statuses(&shop), ["open"]);

        shop.agent.verify("D-1", "shown", &[fails("tc_1")]);
        shop.agent.on("shown").record("TC-1", "passed");
        assert_eq!(statuses(&shop), ["open"]);
        shop.agent.verify("D-1", "fixed", &[passes("tc_1")]);
        assert_eq!(statuses(&shop), ["closed"]);
        assert_eq!(shop.agent.verdict("US-1"), "pass");
    }
}

#[test]
fn an_agents_weakening_of_a_grave_defect_waits_for_approval() {
    for shop in shops() {
        shop.finish_first_story();
        shop.agent.story(0);
        report(&shop, "critical", &["TC-1"]);
        for (field, value) in [
            ("severity", json!("high")),
            ("story", json!("US-2")),
            ("cases", json!([])),
            ("status", json!("closed")),
        ] {
            let answer = shop.agent.call("defect.update", json!({ "id": "D-1", field: value }));
            let kept = json!({
                "severity": "critical", "story": "US-0001", "cases": ["TC-0001"], "status": "open",
            });
            assert_has(&answer, kept);
            assert_eq!(
                each(&json!(shop.agent.pending_reviews()), "id"),
                [answer["pendingReview"].clone()]
            );
        }
        shop.person.decide("reject");
        assert_eq!(shop.agent.verdict("US-1"), "open_defect");

        shop.agent.call("defect.update", json!({ "id": "D-1", "status": "closed" }));
        shop.person.decide("approve");
        assert_eq!(shop.agent.verdict("US-1"), "pass");
    }
}

#[test]
fn a_persons_change_holds_at_once_and_ends_an_agents_request() {
    for shop in shops() {
        shop.finish_first_story();
        report(&shop, "high", &[]);
        shop.agent.call("defect.update", json!({ "id": "D-1", "status": "closed" }));
        let changed = shop.person.call("defect.update", json!({ "id": "D-1", "severity": "low" }));
        assert_has(&changed, json!({ "severity": "low", "status": "open", "pendingReview": null }));
        assert_eq!(shop.agent.pending_reviews(), NOTHING);
    }
}

#[test]
fn a_defect_cannot_borrow_a_pass_from_a_case() {
    for shop in shops() {
        shop.finish_first_story();
        report(&shop, "low", &[]);
        shop.agent.call("defect.update", json!({ "id": "D-1", "cases": ["TC-1"] }));
        assert_eq!(shop.agent.verdict("D-1"), "no_cases");

        // A case that has yet to prove anything is the honest way, and does not wait.
        shop.agent.call("case.create_batch", json!({ "cases": [{ "title": "Rounds" }] }));
        shop.agent.call("defect.update", json!({ "id": "D-1", "cases": ["TC-2"] }));
        assert_eq!(shop.agent.verdict("D-1"), "not_run");
        assert_eq!(shop.agent.pending_reviews(), NOTHING);

        shop.agent.call("defect.update", json!({ "id": "D-1", "cases": ["TC-1", "TC-2"] }));
        shop.agent.call("case.archive", json!({ "id": "TC-2" }));
        assert_eq!(shop.agent.verdict("D-1"), "no_cases");
    }
}

#[test]
fn a_defect_blocks_through_its_life_until_a_run_or_a_person_ends_it() {
    for shop in shops() {
        let agent = &shop.agent;
        shop.finish_first_story();
        agent.verify("US-1", "broken", &[fails("tc_1")]);
        agent.call(
            "defect.create",
            json!({ "title": "Off", "severity": "high", "cases": ["TC-1"], "assignee": "Ada" }),
        );
        let set = |status| agent.call("defect.update", json!({ "id": "D-1", "status": status }));
        agent.call("run.import", json!({ "report": "1..1\nok 1 - other\n" }));
        for status in ["in_progress", "fixed"] {
            assert_has(&set(status), json!({ "status": status, "pendingReview": null }));
            assert_eq!(agent.on("green").verdict("US-1"), "open_defect");
        }
        for status in ["wont_fix", "duplicate"] {
            assert!(set(status)["pendingReview"].is_number());
        }
        let active = || {
            each(&agent.call("defect.list", json!({ "active": true, "assignee": "ada" })), "status")
        };
        assert_eq!(active(), ["fixed"]);
        agent.verify("US-1", "mended", &[passes("tc_1")]);
        assert_eq!(active(), NOTHING);
    }
}
