//! The Common Test Report Format.

use greenproof_core::report::{Outcome, Report, TestName, TestResult};
use serde::Deserialize;

use super::Texts;
use crate::report::{text, totals};

#[derive(Deserialize)]
pub(super) struct Document {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    summary: Option<Summary>,
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Summary {
    tests: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    name: String,
    status: String,
    duration: Option<f64>,
    suite: Option<Texts>,
    file_path: Option<String>,
    message: Option<String>,
    trace: Option<String>,
    flaky: Option<bool>,
    retries: Option<u32>,
    tags: Option<Vec<String>>,
}

pub(super) fn add(document: Document, report: &mut Report) {
    let Results { summary, tests } = document.results;
    report.warnings.extend(totals(summary.and_then(|summary| summary.tests), tests.len()));
    report.results.extend(tests.into_iter().map(result));
}

fn result(test: Test) -> TestResult {
    let name = TestName {
        file: text::path(&test.file_path.unwrap_or_default()),
        class: text::holder(&Texts::join(test.suite.as_ref(), " > ")),
        name: text::name(&test.name),
    };
    let outcome = match test.status.trim().to_lowercase().as_str() {
        "passed" => Outcome::Passed,
        "failed" => Outcome::Failed,
        "skipped" | "pending" | "other" => Outcome::Skipped,
        _ => Outcome::Errored,
    };
    let message = text::message(&test.message.unwrap_or_default(), &test.trace.unwrap_or_default());
    TestResult {
        flaky: test.flaky == Some(true) || test.retries > Some(0),
        duration_ms: test.duration.and_then(text::millis),
        message: message.filter(|_| outcome != Outcome::Passed),
        labels: test.tags.iter().flatten().map(|tag| text::name(tag)).collect(),
        ..TestResult::new(name, outcome)
    }
}
