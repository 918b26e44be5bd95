//! Runs held against a baseline, and the ranking of flaky tests.

use serde_json::json;

use crate::support::*;

/// Each test is `name:seconds`, with `!` in front if it fails and `-` if it is skipped.
fn import(caller: &Caller, tests: &str) {
    let case = |test: &str| {
        let (name, time) = test
            .trim_start_matches(['!', '-'])
            .split_once(':')
            .unwrap_or((test.trim_start_matches(['!', '-']), "0"));
        let inner = match &test[..1] {
            "!" => "<failure/>",
            "-" => "<skipped/>",
            _ => "",
        };
        format!(r#"<testcase name="{name}" time="{time}">{inner}</testcase>"#)
    };
    let report =
        format!("<testsuite>{}</testsuite>", tests.split(' ').map(case).collect::<String>());
    caller.call("run.import", json!({ "report": report }));
}

#[test]
fn a_comparison_sorts_each_changed_test_into_one_kind() {
    for shop in shops() {
        let agent = &shop.agent;
        import(agent, "same breaks !mends !stays goes pauses drags:0.2 jitters:0.01 long:10");
        agent.is_refused("not_found", "regression.compare", json!({}));
        agent.call("regression.set_baseline", json!({ "name": "Nightly" }));
        import(
            agent,
            "same !breaks mends !stays -pauses drags:0.35 jitters:0.09 long:11 fresh !born",
        );
        let changes = agent.call("regression.compare", json!({ "baseline": "nightly" }));
        let kinds =
            ["newlyFailing", "fixed", "stillFailing", "gone", "newlySkipped", "slower", "new"];
        let expected = json!([
            ["born", "breaks"],
            ["mends"],
            ["stays"],
            ["goes"],
            ["pauses"],
            ["drags"],
            ["fresh"]
        ]);
        assert_eq!(json!(kinds.map(|kind| each(&changes[kind], "test"))), expected);

        let few = agent.call("regression.compare", json!({ "runId": 2, "against": 1, "limit": 1 }));
        assert_eq!(
            (&few["counts"]["newlyFailing"], each(&few["newlyFailing"], "test").len()),
            (&json!(2), 1)
        );
    }
}

#[test]
fn a_baseline_changes_no_verdict() {
    for shop in shops() {
        shop.finish_first_story();
        shop.agent.verify("US-1", "worse", &[passes("tc_1"), fails("shipping")]);
        let before = shop.agent.call("pdlc.verify", json!({ "story": "US-1" }));
        shop.agent.call("regression.set_baseline", json!({}));
        assert_eq!(codes(&before), "regression");
        assert_eq!(shop.agent.call("pdlc.verify", json!({ "story": "US-1" })), before);
    }
}

#[test]
fn the_test_that_wavered_most_often_ranks_first() {
    for shop in shops() {
        for tests in ["often once", "!often once", "often once", "often !once"] {
            import(&shop.agent.on("green"), tests);
        }
        let ranked = every_page(&shop.agent, "regression.flaky", json!({ "limit": 1 }));
        assert_eq!(each(&json!(ranked), "test"), ["often", "once"]);
    }
}
