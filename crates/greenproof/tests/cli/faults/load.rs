//! Callers who keep writing while something happens to the server.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
    time::Duration,
};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Api, eventually};

const CASES: usize = 20;
const RESULTS: usize = 300;

/// A batch of cases, or a report. Its name is the cases' tag, or the run's variant.
pub struct Write {
    name: String,
    /// `ok`, an error's code, or `no answer`.
    pub outcome: String,
}

#[derive(Default)]
pub struct Load {
    started: AtomicUsize,
    stored: AtomicUsize,
    refused: AtomicUsize,
    ends: AtomicBool,
}

/// Ends the writers, also if the test fails.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

impl Load {
    pub fn during(&self, api: &Api, event: impl FnOnce()) -> Vec<Write> {
        self.ends.store(false, SeqCst);
        let next = || (!self.ends.load(SeqCst)).then(|| self.write(api));
        thread::scope(|scope| {
            let ending = Ending(&self.ends);
            let writers =
                [(); 3].map(|()| scope.spawn(|| Vec::from_iter(std::iter::from_fn(next))));
            event();
            drop(ending);
            writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
        })
    }

    pub fn await_success(&self) {
        // More than the writes that are under way, which may be from before a fault.
        let enough = self.stored.load(SeqCst) + 4;
        eventually(|| (self.stored.load(SeqCst) >= enough).then_some(()));
    }

    pub fn await_refusal(&self) {
        let before = self.refused.load(SeqCst);
        eventually(|| (self.refused.load(SeqCst) > before).then_some(()));
    }

    fn write(&self, api: &Api) -> Write {
        let number = self.started.fetch_add(1, SeqCst);
        let name = format!("write-{number}");
        let (operation, input) = if number.is_multiple_of(2) {
            let case =
                json!({ "title": "It adds up", "tags": [name], "steps": [{ "action": "Add" }] });
            ("case.create_batch", json!({ "cases": vec![case; CASES] }))
        } else {
            ("run.import", json!({ "report": report(RESULTS), "variant": name }))
        };
        let request = api.request(Method::POST, &format!("/api/v1/call/{operation}"));
        let outcome = match request.json(&input).send().and_then(|answer| answer.json::<Value>()) {
            Ok(answer) => answer["error"].as_str().unwrap_or("ok").to_owned(),
            Err(_) => "no answer".to_owned(),
        };
        if outcome == "ok" {
            self.stored.fetch_add(1, SeqCst);
        } else {
            self.refused.fetch_add(1, SeqCst);
            thread::sleep(Duration::from_millis(20));
        }
        Write { name, outcome }
    }
}

/// Only its last test fails, so that a run that has the failure has all.
pub fn report(tests: usize) -> String {
    let passes: String = (1..tests).map(|n| format!("ok {n} - t{n}\n")).collect();
    format!("1..{tests}\n{passes}not ok {tests} - the last\n")
}

/// Asserts that each run from `first` on is a whole [`report`], and gives their variants.
pub fn whole_runs(call: impl Fn(&str, Value) -> Value, first: u64, tests: usize) -> Vec<String> {
    let last = call("project.counts", json!({}))["runs"].as_u64().unwrap();
    let variant = |id| {
        let run = call("run.get", json!({ "id": id, "failuresOnly": true }));
        assert!(run["summary"]["total"] == tests && run.to_string().contains("the last"), "{run}");
        run["variant"].as_str().unwrap_or_default().to_owned()
    };
    (first..=last).map(variant).collect()
}

/// Asserts that each write is there whole or, unless it was acknowledged, not at all.
pub fn assert_kept(api: &Api, writes: &[Write]) {
    let runs = BTreeSet::from_iter(whole_runs(|name, input| api.call(name, input), 1, RESULTS));
    let mut batches = 0;
    for Write { name, outcome } in writes {
        let found = api.call("case.search", json!({ "tag": name }));
        let cases = found["items"].as_array().unwrap().len();
        assert!(cases == 0 || cases == CASES, "{name} has {cases} cases");
        assert!(outcome != "ok" || cases > 0 || runs.contains(name), "{name} was lost");
        batches += cases / CASES;
    }
    assert_eq!(api.call("project.counts", json!({}))["cases"], batches * CASES);
}
