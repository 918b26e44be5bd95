//! TRX, which `dotnet test --logger trx` and Visual Studio write.

use std::{borrow::Cow, collections::HashMap};

use greenproof_core::report::{Outcome, Report, TestResult};

use crate::{
    report::{text, totals},
    xml::Element,
};

type Definitions<'a> = HashMap<Cow<'a, str>, &'a Element<'a>>;

pub(super) fn read(run: &Element, report: &mut Report) {
    let definitions = run.all("TestDefinitions").into_iter().flat_map(|list| &list.children);
    let definitions: Definitions = definitions.map(|test| (test.attribute("id"), test)).collect();
    let mut results = Vec::new();
    let mut parents = 0;
    for entry in run.all("Results").into_iter().flat_map(|list| &list.children) {
        add(entry, &definitions, &mut results);
        parents += usize::from(entry.first("InnerResults").is_some());
    }
    match run.first("ResultSummary") {
        Some(summary) => {
            // Versions differ in whether they count a test that has rows, its rows or both.
            let counters = summary.first("Counters").filter(|_| parents == 0);
            let claimed = counters.and_then(|counters| counters.attribute("total").parse().ok());
            report.warnings.extend(totals(claimed, results.len()));
            report.problems.extend(problem(summary, &results));
        }
        None => report.problems.push("the run has no summary, so it did not finish".into()),
    }
    report.results.extend(results);
}

fn add(entry: &Element, definitions: &Definitions, results: &mut Vec<TestResult>) {
    let before = results.len();
    for row in entry.all("InnerResults").into_iter().flat_map(|list| &list.children) {
        add(row, definitions, results);
    }
    let outcome = match &*entry.attribute("outcome") {
        "Passed" => Outcome::Passed,
        "Failed" => Outcome::Failed,
        "NotExecuted" | "Inconclusive" | "Pending" | "Warning" | "Completed" => Outcome::Skipped,
        // Timeout, Aborted, NotRunnable and the like. Error is the default, and so is left out.
        _ => Outcome::Errored,
    };
    let rows = &results[before..];
    let explained = !outcome.is_failure() || rows.iter().any(|row| row.outcome.is_failure());
    if !rows.is_empty() && explained {
        return;
    }

    let definition = definitions.get(&*entry.attribute("testId"));
    let method = definition.and_then(|test| test.first("TestMethod"));
    let [class, method] =
        ["className", "name"].map(|name| method.map(|m| m.attribute(name)).unwrap_or_default());
    // Old versions add the assembly: `Shop.CartTests, Shop, Version=1.0.0.0`.
    let class =
        class.split_once(", ").filter(|_| class.contains("Version=")).map_or(&*class, |c| c.0);
    let mut result = super::result(class, &entry.attribute("testName"), &method, outcome);
    result.duration_ms = duration(&entry.attribute("duration"));
    if outcome != Outcome::Passed {
        let [said, trace] = ["Message", "StackTrace"]
            .map(|part| entry.text_of(&format!("Output/ErrorInfo/{part}")));
        let word = entry.attribute("outcome");
        let unexplained = said.is_empty() && outcome == Outcome::Errored;
        result.message = text::message(if unexplained { &word } else { said }, trace);
    }
    if let Some(test) = definition {
        let categories = test.all("TestCategory/TestCategoryItem");
        let values = test.all("Properties/Property/Value");
        result.labels.extend(super::labels(categories.iter().map(|c| c.attribute("TestCategory"))));
        result.labels.extend(super::labels(values.iter().map(|value| &value.text)));
    }
    results.push(result);
}

/// When the test host crashes, the results so far are kept and only the summary tells.
fn problem(summary: &Element, results: &[TestResult]) -> Option<String> {
    let infos = summary.all("RunInfos/RunInfo");
    let errors = infos.iter().filter(|info| info.attribute("outcome") == "Error");
    // xUnit.net also logs each failed test as an error.
    let mut errors =
        errors.map(|info| info.text_of("Text")).filter(|text| !text.ends_with("[FAIL]"));
    let crash = errors.clone().find(|text| text.contains("run was aborted"));
    let outcome = summary.attribute("outcome");
    let whole = match &*outcome {
        "Completed" | "Passed" | "Warning" | "Inconclusive" | "NotExecuted" => true,
        "Failed" => results.iter().any(|result| result.outcome.is_failure()),
        _ => false,
    };
    (crash.is_some() || !whole).then(|| {
        let cause = crash.or_else(|| errors.next()).unwrap_or(&outcome);
        format!("the run failed outside its tests: {}", text::gist(cause))
    })
}

/// As in `00:01:02.5000000`.
fn duration(span: &str) -> Option<u32> {
    let seconds =
        span.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?));
    text::millis(seconds? * 1000.0)
}
