//! The smell checker and the knowledge base, as operations.

use serde_json::json;

use crate::support::*;

#[test]
fn a_finding_leads_to_its_entry_and_advice_has_its_costs() {
    let agent = shops().next().unwrap().agent;
    let source = "\n\ndef test_cart():\n    total()\n";
    let findings =
        agent.call("quality.smell_check", json!({ "path": "test_cart.py", "source": source }));
    assert_has(&findings["findings"][0], json!({ "smell": "no-assertion", "line": 3 }));
    assert_eq!(
        agent.call("kb.get", json!({ "id": findings["findings"][0]["smell"] }))["kind"],
        "test_smell"
    );
    agent.is_refused(
        "invalid_request",
        "quality.smell_check",
        json!({ "path": "a.cob", "source": "" }),
    );

    let advice =
        agent.call("architecture.advise", json!({ "problem": "transient network errors" }));
    assert_eq!(advice["patterns"][0]["id"], "retry");
    assert!(advice["patterns"][0]["costs"][0].is_string());
    let all = every_page(&agent, "kb.search", json!({ "limit": 25 }));
    assert_eq!(json!(all), agent.call("kb.search", json!({ "limit": 200 }))["items"]);
    assert!(all.len() >= 60);
}
