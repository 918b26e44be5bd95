//! The search index finds what reading every case would.

use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};

use crate::support::*;

const WORDS: [&str; 8] =
    ["Cart", "cartography", "größe", "合計金額", "add_item", "10%", "internationalisation", "art"];
const QUERIES: [&str; 12] = [
    "art",
    "CART größe",
    "計金",
    "d_i",
    "0%",
    "nationalis",
    "internationalization",
    "item7",
    "item",
    "tc-12",
    "%",
    "absent",
];

#[test]
fn the_index_agrees_with_a_plain_scan_after_edits() {
    for shop in shops() {
        let (agent, mut random) = (&shop.agent, TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]));
        let mut wording = |number: u32| {
            let [a, b] = [0; 2].map(|_| WORDS[random.random_range(0..WORDS.len())]);
            let priority = ["low", "high"][random.random_range(0..2)];
            json!({ "title": format!("{a} item{number} {b}"), "priority": priority })
        };
        let cases: Vec<_> = (1..=120).map(&mut wording).collect();
        agent.call("case.create_batch", json!({ "cases": cases }));
        for number in (1..=120).step_by(7) {
            let mut change = wording(number + 500);
            (change["id"], change["version"]) = (json!(format!("TC-{number}")), json!(1));
            agent.call("case.update", change);
        }

        let all = agent.call("case.search", json!({ "limit": 200 }))["items"].take();
        for (query, priority) in QUERIES.iter().flat_map(|q| [(q, None), (q, Some("high"))]) {
            let matches = |case: &&Value| {
                let number: u32 = case["id"].as_str().unwrap()[3..].parse().unwrap();
                let text = format!("tc-{number} {}", case["title"]).to_lowercase();
                query.to_lowercase().split(' ').all(|word| text.contains(word))
                    && priority.is_none_or(|priority| case["priority"] == priority)
            };
            let expected = all.as_array().unwrap().iter().filter(matches);
            let filter = json!({ "query": query, "priority": priority, "limit": 9 });
            let found = every_page(agent, "case.search", filter);
            assert_eq!(found, Vec::from_iter(expected.cloned()), "{query} {priority:?}");
        }
    }
}
