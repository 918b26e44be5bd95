//! Features, the cases that they become, and their steps.

#![no_main]

use greenproof_browser::steps;
use greenproof_formats::{cases::scenario_cases, gherkin};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(feature) = gherkin::parse(text) else { return };
    assert_eq!(scenario_cases(&feature).len(), feature.scenarios.len());
    // Sentences alone have a target of their own.
    let steps = feature.scenarios.iter().flat_map(|scenario| scenario.steps_to_run());
    for step in steps.filter(|step| !step.table.is_empty() || step.doc_string.is_some()).take(3) {
        let _ = steps::parse_step(step);
    }
});
