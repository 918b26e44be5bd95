//! xUnit.net's XML: tests in a `collection` since version 2, and in a `class` before.

use greenproof_core::report::{Outcome, Report, TestResult};

use crate::{report::totals, xml::Element};

pub(super) fn read(root: &Element, report: &mut Report) {
    let assemblies = if root.name() == "assembly" { vec![root] } else { root.all("assembly") };
    for assembly in assemblies {
        let tests = [assembly.all("collection/test"), assembly.all("class/test")].concat();
        report.warnings.extend(totals(assembly.attribute("total").parse().ok(), tests.len()));
        report.results.extend(tests.into_iter().map(result));
        for error in assembly.all("errors/error") {
            let name = error.attribute("name");
            let holder = if name.is_empty() { "the run" } else { &name };
            report.problems.push(super::failed_outside(holder, error));
        }
        // Version 1 puts the failure of a class's fixture beside its tests.
        for class in assembly.all("class").into_iter().filter(|c| c.first("failure").is_some()) {
            report.problems.push(super::failed_outside(&class.attribute("name"), class));
        }
    }
}

fn result(test: &Element) -> TestResult {
    let [class, name, method] = ["type", "name", "method"].map(|key| test.attribute(key));
    let outcome = match &*test.attribute("result") {
        "Pass" => Outcome::Passed,
        "Fail" => Outcome::Failed,
        _ => Outcome::Skipped,
    };
    let mut result = super::result(&class, &name, &method, outcome);
    result.duration_ms = super::duration(&test.attribute("time"));
    result.message = super::message(test);
    let traits = test.all("traits/trait");
    result.labels.extend(super::labels(traits.iter().map(|each| each.attribute("value"))));
    result
}
