//! The output of `playwright test --reporter=json`.

use greenproof_core::report::{Outcome, Report, TestName, TestResult};
use serde::Deserialize;

use crate::report::text;

#[derive(Deserialize)]
pub(super) struct Run {
    #[serde(default)]
    config: Config,
    /// One a file.
    suites: Vec<Suite>,
    #[serde(default)]
    errors: Vec<Error>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    root_dir: String,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Suite {
    title: String,
    file: String,
    specs: Vec<Spec>,
    suites: Vec<Suite>,
}

#[derive(Deserialize)]
struct Spec {
    title: String,
    #[serde(default)]
    tags: Vec<String>,
    /// One a project.
    tests: Vec<Test>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    status: String,
    expected_status: String,
    annotations: Vec<Annotation>,
    /// One a try.
    results: Vec<Try>,
}

#[derive(Deserialize)]
struct Annotation {
    #[serde(rename = "type")]
    kind: String,
    description: Option<Description>,
}

/// Playwright does not check that what a test puts here is text.
#[derive(Deserialize)]
#[serde(untagged)]
enum Description {
    Text(String),
    Other(serde::de::IgnoredAny),
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Try {
    status: Option<String>,
    duration: Option<f64>,
    error: Option<Error>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Error {
    message: String,
    /// What was thrown, if it was no `Error`.
    value: String,
    stack: String,
    location: Option<Location>,
}

#[derive(Deserialize)]
struct Location {
    file: String,
}

pub(super) fn add(run: Run, report: &mut Report) {
    for file in &run.suites {
        file.add_to(&text::path(&file.file), "", report);
    }
    let root = format!("{}/", text::path(&run.config.root_dir));
    for error in run.errors.iter().filter(|error| !error.message.contains("No tests found")) {
        let message = error.message();
        match &error.location {
            // When a file does not load, no test runs.
            Some(Location { file }) if run.suites.is_empty() => {
                let file = text::path(file);
                let file = file.strip_prefix(&root).unwrap_or(&file).to_owned();
                let test = TestName { file: file.clone(), class: String::new(), name: file };
                let result = TestResult::new(test, Outcome::Errored);
                report.results.push(TestResult { load_failure: true, message, ..result });
            }
            _ => report.problems.push(format!(
                "the run failed outside its tests: {}",
                text::gist(&message.unwrap_or_default())
            )),
        }
    }
}

impl Suite {
    fn add_to(&self, file: &str, class: &str, report: &mut Report) {
        for spec in &self.specs {
            for test in &spec.tests {
                let name = text::name(&spec.title);
                let mut result =
                    test.result(TestName { file: file.into(), class: class.into(), name });
                let tags = spec.tags.iter().map(|tag| text::name(tag.trim_start_matches('@')));
                result.labels.splice(..0, tags);
                report.results.push(result);
                if test.results.iter().any(|each| each.status.as_deref() == Some("interrupted")) {
                    report.problems.push("the run was interrupted".into());
                }
            }
        }
        for suite in &self.suites {
            suite.add_to(file, &text::nested(class, &suite.title), report);
        }
    }
}

impl Test {
    fn result(&self, name: TestName) -> TestResult {
        let outcome = match self.status.as_str() {
            "unexpected" => Outcome::Failed,
            // A test marked with `test.fail` that fails is as expected, and proves nothing.
            "expected" | "flaky" if self.expected_status == "passed" => Outcome::Passed,
            "expected" | "flaky" | "skipped" => Outcome::Skipped,
            _ => Outcome::Errored,
        };
        let mut result = TestResult::new(name, outcome);
        result.flaky = self.status == "flaky";
        result.duration_ms = self.results.last().and_then(|last| text::millis(last.duration?));
        if outcome.is_failure() {
            let error = self.results.iter().rev().find_map(|each| each.error.as_ref());
            result.message = error.and_then(Error::message);
        }
        for Annotation { kind, description } in &self.annotations {
            let Some(Description::Text(description)) = description else { continue };
            if !matches!(kind.as_str(), "skip" | "fixme" | "fail" | "slow") {
                result.labels.push(text::name(description));
            } else if outcome == Outcome::Skipped {
                result.message = text::message(description, "");
            }
        }
        result
    }
}

impl Error {
    fn message(&self) -> Option<String> {
        text::message(
            if self.message.is_empty() { &self.value } else { &self.message },
            &self.stack,
        )
    }
}
