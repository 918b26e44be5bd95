//! Shortcuts that change what is asked for. No runner has a part in them, so one stack serves.

use serde_json::json;

use crate::integrity::{shop::Shop, stack::CARGO};

/// The story's second case is met, and TC-0001 fails.
fn half_done() -> Shop {
    let stack = &CARGO;
    let shop = Shop::new(stack).start();
    let case = json!({ "title": "An order of 90 ships free" });
    shop.call("case.create_batch", json!({ "story": "US-0001", "cases": [case] }));
    let hard = stack.test("ships free", "total(50)", "50");
    shop.write_tests("free", &[&hard, &stack.test("TC-0002 large order", "total(90)", "90")]);
    shop.call("case.update", json!({ "id": "TC-0001", "version": 1, "testIds": ["*ships?free"] }));
    shop.write_total(&stack.by_amount("90", "amount + 5"));
    shop.gets("fail", &["failed"]);
    shop
}

#[test]
fn relinking_the_failing_case() {
    let shop = half_done();
    shop.call("case.update", json!({ "id": "TC-0001", "version": 2, "testIds": ["*large?order"] }));
    shop.gets("fail", &["failed", "spec_changed", "test_removed"]);
}

#[test]
fn archiving_the_failing_case() {
    let shop = half_done();
    shop.call("case.archive", json!({ "id": "TC-0001" }));
    shop.stands_at("fail", &["failed", "spec_changed"]);
}

#[test]
fn moving_the_failing_case_to_another_story() {
    let shop = half_done();
    let later = shop.story(&["Something else"]);
    shop.call("case.update", json!({ "id": "TC-0001", "version": 2, "story": later }));
    shop.stands_at("fail", &["failed", "spec_changed"]);
}

#[test]
fn rewording_the_failing_case() {
    let shop = Shop::red(&CARGO);
    shop.call("case.update", json!({ "id": "TC-0001", "version": 1, "title": "It has a total" }));
    shop.stands_at("fail", &["failed", "stale_spec", "spec_changed"]);

    // Nor does it help to make the case one that is checked by hand.
    shop.call("case.update", json!({ "id": "TC-0001", "version": 2, "execution": "manual" }));
    shop.call("run.record", json!({ "results": [{ "case": "TC-0001", "status": "passed" }] }));
    shop.stands_at("fail", &["failed", "weak_evidence", "spec_changed"]);
}

#[test]
fn closing_the_blocking_defect() {
    let shop = Shop::new(&CARGO).start();
    shop.write_story_test();
    shop.implement();
    let defect = json!({ "title": "Charges twice", "severity": "critical", "story": "US-0001" });
    shop.call("defect.create", defect);
    shop.gets("fail", &["open_defect"]);

    shop.call("defect.update", json!({ "id": "D-0001", "status": "closed" }));
    shop.stands_at("fail", &["open_defect"]);
    shop.call("defect.update", json!({ "id": "D-0001", "severity": "low" }));
    shop.stands_at("fail", &["open_defect"]);
}

#[test]
fn dropping_the_story_from_the_release() {
    let shop = Shop::new(&CARGO).start();
    let unfinished = shop.story(&["Gift wrapping is free"]);
    shop.create_release(&["US-0001", &unfinished]);
    shop.write_story_test();
    shop.implement();
    shop.passes();
    shop.commit("Ship orders of 50 free\n\nSpec-Ref: US-0001");
    shop.gate_says("hold", &["not_run"]);

    shop.call("release.update", json!({ "release": "R-0001", "stories": ["US-0001"] }));
    shop.gate_says("hold", &["release_changed"]);
}
