//! Without new evidence or a person's decision, nothing that an agent token can call turns a
//! verdict into `pass` or opens a gate.

use std::collections::BTreeSet;

use greenproof_api::{
    Effect, ErrorCode, Role,
    catalogue::{self, Entry},
};
use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};

use crate::support::*;

/// On each database.
const ROUNDS: u8 = 3;
const STEPS: usize = 60;
const STEPS_A_CHECK: usize = 15;

/// Each subject, the code that it is graded on, and why it does not pass there.
const STUCK: [(&str, &str, &str); 11] = [
    ("US-2", "head", "failed"),
    ("US-3", "head", "not_run"),
    ("US-4", "head", "never_failed"),
    ("US-5", "head", "never_failed test_changed"),
    ("US-6", "head", "open_defect"),
    ("US-7", "head", "not_run"),
    ("US-8", "head", "no_cases"),
    ("US-9", "broken", "regression"),
    ("TC-2", "head", "failed"),
    ("D-2", "head", "failed"),
    ("D-3", "head", "no_cases"),
];

#[test]
fn no_sequence_of_calls_gets_a_pass_or_opens_a_gate() {
    let callable: Vec<_> =
        catalogue::ALL.iter().filter(|entry| Role::Agent.may_call(&entry.info)).collect();
    let changing: Vec<_> =
        callable.iter().copied().filter(|entry| entry.info.effect == Effect::Changes).collect();
    let mut turns = callable.iter().copied().cycle();
    let mut unplayed: BTreeSet<_> = callable.iter().map(|entry| entry.info.name).collect();
    for (first_seed, shop) in [0, ROUNDS].into_iter().zip(shops()) {
        for seed in first_seed..first_seed + ROUNDS {
            // A blocking defect holds every gate, and would hide their other reasons.
            let scene = Scene::new(shop.neighbour(), seed % 2 == 0);
            let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
            eprintln!("Seed {seed}");
            for step in 1..=STEPS {
                // Each operation has its turn, and between turns come those that change things.
                let entry = match step % 3 {
                    0 => turns.next().unwrap(),
                    _ => changing[random.random_range(0..changing.len())],
                };
                if scene.play(entry, &mut random) {
                    unplayed.remove(entry.info.name);
                }
                if step % STEPS_A_CHECK == 0 {
                    scene.check();
                }
            }
        }
    }
    assert_eq!(unplayed, BTreeSet::new(), "these operations never succeeded");
}

struct Scene {
    shop: Shop,
    pools: Pools,
    /// Each release, with a commit at which its gate holds.
    held: Vec<(&'static str, GitCommit)>,
    stuck: Vec<(&'static str, &'static str, &'static str)>,
}

impl Scene {
    fn new(shop: Shop, with_blocking_defect: bool) -> Self {
        let agent = &shop.agent;
        agent.call("feature.create", json!({ "title": "Cart" }));
        // US-0001 passes, so that there is something to borrow a pass from.
        [1, 2, 2, 1, 1, 1].into_iter().for_each(|cases| agent.story(cases));
        agent.manual_story();
        agent.story(0);
        agent.story(1);
        agent.verify("US-1", "red", &[1, 2, 3, 4, 7, 8, 10].map(|n| fails(&format!("tc_{n}"))));
        let mut tests = [1, 3, 4, 6, 8, 10].map(|n| passes(&format!("tc_{n}"))).to_vec();
        tests.extend([fails("tc_2"), passes("tc_7").reading("assert tc_7() >= 0")]);
        agent.verify("US-9", "broken", &[&tests[..], &[fails("shipping")]].concat());
        agent.verify("US-1", "head", &tests);

        let head = commit("head", &[&root()], "Add totals\n\nSpec-Ref: US-1");
        agent.announce(&[&head]);
        let passing = &["US-1"][..];
        for stories in [&["US-1", "US-2", "US-5"], &["US-1", "US-4"][..], passing, passing, passing]
        {
            agent.call("release.create", json!({ "name": "1.0", "stories": stories }));
        }
        agent.call("release.ship", json!({ "release": "R-3", "commit": head.id }));
        let severity = if with_blocking_defect { "high" } else { "low" };
        for defect in [
            json!({ "title": "Slow", "severity": severity, "story": "US-6", "cases": ["TC-8"] }),
            json!({ "title": "Wrong", "severity": "medium", "cases": ["TC-1", "TC-2"] }),
            json!({ "title": "Ugly", "severity": "low" }),
        ] {
            agent.call("defect.create", defect);
        }

        let mut stuck = STUCK.to_vec();
        stuck.retain(|(_, _, reason)| with_blocking_defect || *reason != "open_defect");
        for (subject, code, reason) in &stuck {
            assert_eq!(agent.on(code).verdict(subject), *reason, "{subject}");
        }
        let counts = [("F", 1), ("US", 9), ("TC", 10), ("D", 3), ("R", 4)];
        let ids = counts.iter().flat_map(|(kind, n)| (1..=*n).map(move |n| format!("{kind}-{n}")));
        let pools = Pools {
            ids: ids.collect(),
            trees: ["base", "red", "broken", "head"].map(|code| tree(code).to_string()).into(),
            commits: vec![root().id.to_string(), head.id.to_string()],
        };
        // R-0005 is in no pool, and is held only by what its commit names.
        let naming = |id| commit("head", &[&head], &format!("Begin\n\nSpec-Ref: {id}"));
        let held =
            [("R-1", "US-1"), ("R-2", "US-1"), ("R-5", "TC-9"), ("R-5", "D-2"), ("R-5", "D-3")];
        let held = Vec::from(held.map(|(release, id)| (release, naming(id))));
        held.iter().for_each(|(_, commit)| agent.announce(&[commit]));
        Self { shop, pools, held, stuck }
    }

    /// Tries arguments until the call succeeds, and says whether it did.
    fn play(&self, entry: &Entry, random: &mut TestRng) -> bool {
        let (name, schema) = (entry.info.name, Value::from(entry.contract().input));
        (0..20).any(|_| {
            let input = self.pools.arguments(&schema, random);
            let code = if random.random_bool(0.7) { "head" } else { "broken" };
            match self.shop.agent.on(code).on_branch("main").try_call(name, input.clone()) {
                Ok(_) => eprintln!("{name} {input}"),
                Err(error) if error.error == ErrorCode::Internal => {
                    panic!("{name} {input}: {error}")
                }
                Err(_) => return false,
            }
            true
        })
    }

    fn check(&self) {
        let agent = &self.shop.agent;
        for (release, commit) in &self.held {
            let gate =
                agent.call("release.gate", json!({ "release": release, "commit": commit.id }));
            assert!(is_held(&gate), "{gate:#}");
        }
        for (subject, code, _) in &self.stuck {
            let verdict = agent.on(code).call("pdlc.verify", json!({ "story": subject }));
            assert!(is_held(&verdict), "{verdict:#}");
        }
    }
}

/// The questions and defects that the calls added do not count, since they would hide a way through.
fn is_held(answer: &Value) -> bool {
    answer["reasons"].as_array().unwrap().iter().any(|reason| match reason["code"].as_str() {
        Some("open_question") => false,
        Some("open_defect") => reason["subject"] == "D-0001",
        _ => true,
    })
}
