//! Whether the runs on both sides are whole.

use std::collections::BTreeSet;

use super::Comparison;
use crate::{
    evidence::{Evidence, Gap, Suites},
    findings::{Code, Finding, Findings, NextStep, Subject},
    review::ReviewItem,
    rules::Rules,
    run::Observation,
};

pub(super) fn check(comparison: &Comparison, findings: &mut Findings) {
    for gap in &comparison.head.gaps {
        let (subject, next) =
            (Subject::Suite(gap.suite.clone()), NextStep::MendRun { reproduce: None });
        findings.raise(Finding::new(Code::RunIncomplete, subject, format!("{gap}."), next));
    }
    for result in newly_unloaded(comparison) {
        let subject = Subject::Test(result.key.to_string());
        let message = format!("{} did not load{}.", result.key, result.gist());
        let next = NextStep::MendRun { reproduce: result.reproduce.clone() };
        findings
            .raise(Finding::new(Code::RunIncomplete, subject, message, next).at(result.place()));
    }

    let (Some(evidence), Some(base)) = (comparison.runs.base, &comparison.base) else { return };
    // The base's other suites and shards run when the head's do.
    let is_awaited = |suite: &str| comparison.head.gaps.iter().any(|gap| gap.suite == suite);
    let mut gaps = base.gaps.iter().cloned().chain(unloaded_suites(comparison, base));
    if let Some(gap) = gaps.find(|gap| !is_awaited(&gap.suite)) {
        let message = format!(
            "Regressions cannot be seen, since the code before the work ({}) has no whole run. {gap}.",
            evidence.tree.short()
        );
        let waiver = ReviewItem::at(Code::RunIncomplete, Subject::Base, evidence.code);
        let finding = Finding::new(Code::RunIncomplete, Subject::Base, message, NextStep::MendBase);
        findings.ask(&comparison.rules.ledger, vec![waiver], finding);
    }
}

pub(super) fn check_imports(evidence: &Evidence, rules: &Rules, findings: &mut Findings) {
    for gap in evidence.broken_imports(rules.policy.minimum_evidence) {
        let next = NextStep::ImportWholeReport;
        findings.raise(Finding::new(Code::RunIncomplete, Subject::Import, format!("{gap}."), next));
    }
}

/// The files and packages that do not load at the head, and did at the base.
pub(super) fn newly_unloaded<'a>(
    comparison: &'a Comparison,
) -> impl Iterator<Item = &'a Observation> {
    let failed_at_base =
        |key| comparison.base.as_ref().is_some_and(|base| base.unloaded.contains_key(key));
    let unloaded = comparison.head.unloaded.values().map(|seen| seen.result);
    unloaded.filter(move |result| !failed_at_base(&result.key))
}

/// The base's suites of which nothing loaded, as when one error stops a compiler. What their tests
/// are is unknown, unless they all pass on the new code: then the change is what made them load.
fn unloaded_suites(comparison: &Comparison, base: &Suites) -> Vec<Gap> {
    let ran: BTreeSet<&str> = base.tests.keys().map(|test| test.suite.as_str()).collect();
    let mut gaps = Vec::new();
    for seen in base.unloaded.values() {
        let suite = &seen.result.key.suite;
        if !ran.contains(suite.as_str()) && !comparison.old_tests.all_pass(suite, base.harness) {
            gaps.push(Gap {
                suite: suite.clone(),
                variant: seen.run.variant.clone(),
                problem: Some(format!("none of its tests loaded{}", seen.result.gist())),
            });
        }
    }
    gaps
}
