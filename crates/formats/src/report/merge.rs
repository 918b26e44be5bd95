//! Folds repeated entries of a test into one.

use std::collections::{HashMap, HashSet};

use greenproof_core::report::{Outcome, Report, TestResult};

/// More warnings or problems than this are only counted.
const MAX_NOTES: usize = 20;

/// Joins reports into one, with one entry a test. The worst outcome of a test stands, so a
/// duplicate never cancels a failure.
pub fn merge(reports: Vec<Report>) -> Report {
    let mut reports = reports.into_iter();
    let mut all = reports.next().unwrap_or_default();
    for report in reports {
        all.results.extend(report.results);
        all.warnings.extend(report.warnings);
        all.problems.extend(report.problems);
    }
    Report {
        results: distinct(all.results),
        warnings: brief(all.warnings),
        problems: brief(all.problems),
    }
}

fn distinct(mut results: Vec<TestResult>) -> Vec<TestResult> {
    let mut seen = HashMap::with_capacity(results.len());
    let mut slots = Vec::with_capacity(results.len());
    for result in &results {
        let next = seen.len();
        slots.push(*seen.entry(&result.test).or_insert(next));
    }
    if seen.len() < results.len() {
        for (result, slot) in std::mem::take(&mut results).into_iter().zip(slots) {
            match results.get_mut(slot) {
                Some(kept) => absorb(kept, result),
                None => results.push(result),
            }
        }
    }
    for result in &mut results {
        result.flaky &= result.outcome == Outcome::Passed;
        drop_repeats(&mut result.labels);
    }
    results
}

fn absorb(kept: &mut TestResult, repeat: TestResult) {
    if repeat.outcome > kept.outcome {
        kept.outcome = repeat.outcome;
        kept.load_failure = repeat.load_failure;
        kept.message = repeat.message.or(kept.message.take());
    } else if repeat.outcome == kept.outcome {
        kept.message = kept.message.take().or(repeat.message);
    }
    kept.flaky |= repeat.flaky;
    kept.duration_ms = kept.duration_ms.max(repeat.duration_ms);
    kept.labels.extend(repeat.labels);
}

fn brief(mut notes: Vec<String>) -> Vec<String> {
    drop_repeats(&mut notes);
    if notes.len() > MAX_NOTES {
        let more = notes.drain(MAX_NOTES - 1..).count();
        notes.push(format!("and {more} more"));
    }
    notes
}

fn drop_repeats(texts: &mut Vec<String>) {
    if texts.len() > 1 {
        let mut seen = HashSet::new();
        texts.retain(|text| seen.insert(text.clone()));
    }
}
