//! Joins a runner's results with the texts of their tests.

use std::collections::BTreeSet;

use greenproof_api::exchange::{ResultUpload, RunUpload, SuiteUpload};
use greenproof_core::report::TestResult;

use super::select::Selection;
use crate::{config::Suite, inventory::Inventory, sandbox::Execution};

/// Adds a suite to the run: its results if it was executed, else only that it exists.
pub(super) fn add_suite(
    run: &mut RunUpload,
    suite: &Suite,
    execution: Option<Execution>,
    inventory: &Inventory,
) {
    let mut upload = SuiteUpload {
        name: suite.name.clone(),
        ran: execution.is_some(),
        ..SuiteUpload::default()
    };
    let tests = inventory.tests(suite);
    let mut sent = BTreeSet::new();
    if let Some(Execution { report, problem, output, .. }) = execution {
        (upload.problem, upload.output) = (problem, output);
        run.warnings
            .extend(report.warnings.iter().map(|warning| format!("{}: {warning}", suite.name)));
        for result in report.results {
            let found = tests
                .and_then(|tests| tests.index.locate(&result.test))
                .filter(|_| !result.load_failure);
            let text = found.map(|found| found.text);
            run.texts.extend(text.filter(|text| sent.insert(text.fingerprint)).cloned());
            let reproduce =
                |result: &TestResult| Selection::of([result], tests).reproduction(suite);
            let reproduce = result.outcome.is_failure().then(|| reproduce(&result));
            upload.results.push(ResultUpload {
                text: text.map(|text| text.fingerprint),
                reproduce,
                ..result.into()
            });
        }
    }
    run.suites.push(upload);
}

pub(super) fn add_harness(run: &mut RunUpload, inventory: &Inventory) {
    run.harness =
        inventory.harness.iter().map(|(path, text)| (path.clone(), text.fingerprint)).collect();
    run.texts.extend(inventory.harness.values().cloned());
}
