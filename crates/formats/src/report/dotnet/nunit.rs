//! NUnit's XML: `test-run` since version 3, and `test-results` before, which Pester also writes.

use greenproof_core::report::{Outcome, Report, TestName, TestResult};

use crate::{
    report::{text, totals},
    xml::Element,
};

pub(super) fn read(run: &Element, report: &mut Report) {
    let before = report.results.len();
    children(run, "", report);
    if run.name() == "test-run" {
        let held = report.results[before..].iter().filter(|result| !result.load_failure).count();
        report.warnings.extend(totals(run.attribute("total").parse().ok(), held));
    }
    if run.attribute("label") == "Cancelled" {
        report.problems.push("the run was interrupted".into());
    }
}

fn children(parent: &Element, fixture: &str, report: &mut Report) {
    for child in &parent.children {
        match child.name() {
            "results" => children(child, fixture, report),
            "test-suite" => suite(child, fixture, report),
            "test-case" => report.results.push(case(child, fixture)),
            _ => {}
        }
    }
}

fn suite(suite: &Element, fixture: &str, report: &mut Report) {
    let (before, problems) = (report.results.len(), report.problems.len());
    let (kind, full_name) = (suite.attribute("type"), suite.attribute("fullname"));
    // Unlike `classname`, a fixture's full name holds its parameters.
    children(suite, if kind == "TestFixture" { &full_name } else { fixture }, report);
    let inside = &mut report.results[before..];
    if matches!(&*kind, "ParameterizedMethod" | "ParameterizedTest" | "GenericMethod" | "Theory") {
        // The attributes of a method with rows are written here, not on the rows.
        let labels = labels(suite);
        inside.iter_mut().for_each(|row| row.labels.extend(labels.iter().take(32).cloned()));
    }
    if !outcome(suite).is_failure() {
        return;
    }
    let name = text::holder(&suite.attribute("name"));
    let explained =
        inside.iter().any(|result| result.outcome.is_failure()) || report.problems.len() > problems;
    if inside.is_empty() && !explained {
        let test = TestName { file: String::new(), class: name.clone(), name };
        report.results.push(TestResult {
            load_failure: true,
            message: super::message(suite),
            ..TestResult::new(test, Outcome::Errored)
        });
    } else if !explained || suite.attribute("site") == "TearDown" {
        report.problems.push(super::failed_outside(&name, suite));
    }
}

fn case(case: &Element, fixture: &str) -> TestResult {
    let [name, class, method] = ["name", "classname", "methodname"].map(|key| case.attribute(key));
    // Version 2 has only the full name, in whose arguments there may be dots.
    let path = name.split('(').next().and_then(|path| path.rsplit_once('.'));
    let class = [fixture, &class].into_iter().find(|class| !class.is_empty());
    let class = class.or(path.map(|(class, _)| class)).unwrap_or_default();
    let mut result = super::result(class, &name, &method, outcome(case));
    result.duration_ms =
        ["duration", "time"].iter().find_map(|k| super::duration(&case.attribute(k)));
    result.message = super::message(case).filter(|_| result.outcome != Outcome::Passed);
    result.labels.extend(labels(case));
    result
}

fn outcome(element: &Element) -> Outcome {
    let [result, label, success, executed] =
        ["result", "label", "success", "executed"].map(|key| element.attribute(key).to_lowercase());
    match (result.as_str(), success.as_str()) {
        ("failed", _) if !label.is_empty() => Outcome::Errored,
        ("error" | "notrunnable" | "cancelled", _) => Outcome::Errored,
        ("failed" | "failure", _) => Outcome::Failed,
        _ if executed == "false" => Outcome::Skipped,
        ("passed" | "success", _) | ("", "true") => Outcome::Passed,
        ("", "false") => Outcome::Failed,
        _ => Outcome::Skipped,
    }
}

fn labels(element: &Element) -> Vec<String> {
    let (properties, categories) =
        (element.all("properties/property"), element.all("categories/category"));
    // NUnit's own properties start with an underscore.
    let properties = properties.iter().filter(|p| !p.attribute("name").starts_with('_'));
    let values = properties.map(|property| property.attribute("value"));
    let labels = super::labels(values.chain(categories.iter().map(|c| c.attribute("name"))));
    labels.map(|label| text::holder(&label)).collect()
}
