//! Whether the story's passing tests show anything: they can fail, they check, and they are steady.

use std::collections::BTreeSet;

use super::{CaseStatus, Code, cases::CheckedCase, findings::Findings};
use crate::{
    evidence::{Evidence, Seen},
    id::SpecRef,
    policy::{Policy, RedProofRule},
    report::Outcome,
    review::Item,
    run::{RecordedBy, RedProof, RunKind},
    spec::Execution,
    text::Fingerprint,
};

pub(super) fn check_tests(
    cases: &[CheckedCase],
    evidence: &Evidence,
    policy: &Policy,
    findings: &mut Findings,
) {
    for case in cases {
        for seen in case.deciding.iter().filter(|seen| seen.run.kind != RunKind::Stated) {
            check_assertions(seen, evidence, findings);
            check_configuration(seen, findings);
        }
        check_steadiness(case, evidence, policy, findings);
    }
}

pub(super) fn check_red(
    subject: SpecRef,
    cases: &[CheckedCase],
    policy: &Policy,
    findings: &mut Findings,
) {
    // A test that fails now is about to be its own red proof.
    if cases.iter().any(|case| case.verdict.status == CaseStatus::Failed) {
        return;
    }
    // A generated spec says what its Gherkin says. It needs no proof, and is none for other tests.
    let is_generated =
        |case: &CheckedCase| case.deciding.iter().all(|seen| seen.run.kind == RunKind::Browser);
    let passed = cases.iter().filter(|case| case.verdict.status == CaseStatus::Passed);
    let passed: Vec<_> = passed.filter(|case| !is_generated(case)).collect();
    match policy.require_red_proof {
        RedProofRule::Story => require_red(subject.to_string(), &passed, findings),
        RedProofRule::Case => {
            passed
                .iter()
                .for_each(|case| require_red(case.verdict.id.to_string(), &[case], findings));
        }
        RedProofRule::Off => {}
    }
}

fn require_red(subject: String, cases: &[&CheckedCase], findings: &mut Findings) {
    let results = || cases.iter().flat_map(|case| &case.deciding);
    let proven = cases.iter().any(|case| case.verdict.red_proof != RedProof::None)
        || results().any(|seen| seen.run.recorded_by == RecordedBy::Person);
    if cases.is_empty() || proven {
        return;
    }
    // An approval holds for these texts, so that it survives work on other stories.
    let mut texts: Vec<Fingerprint> = results().map(|seen| seen.result.proof_key()).collect();
    texts.sort();
    texts.dedup();
    let message = format!(
        "No test of {subject} has been seen to fail on other code, so none shows that the work was done."
    );
    findings.ask(Item::at(Code::NeverFailed, subject, Fingerprint::of(texts)), message);
}

fn check_assertions(Seen { run, result }: &Seen, evidence: &Evidence, findings: &mut Findings) {
    if result.outcome != Outcome::Passed {
        return;
    }
    let test = result.key.definition();
    match result.text {
        Some(text) if findings.ledger.shape(Some(text)).is_some_and(|s| s.checks_nothing) => {
            let message = format!("{test} has no check that can fail.");
            findings.ask(Item::at(Code::NoAssertion, test, text), message);
        }
        // Otherwise a test could escape its lock by living where no glob looks.
        None if run.kind == RunKind::Verify => {
            let message =
                format!("The text of {test} was not found, so what it checks is unknown.");
            let next = "Keep the test in a file that `tests` in .greenproof.toml matches. \
                        Otherwise a person can approve it with `greenproof review`.";
            let state = Fingerprint::of([evidence.code, result.key.digest()]);
            findings.ask_then(Item::at(Code::NoAssertion, test, state), message, next.to_owned());
        }
        _ => {}
    }
}

/// A browser run's harness holds the configuration files that an agent wrote. They are code that
/// can change what any assertion means.
fn check_configuration(Seen { run, result }: &Seen, findings: &mut Findings) {
    if run.kind == RunKind::Browser && result.outcome == Outcome::Passed {
        for (path, text) in &run.harness {
            let message = format!("The browser ran with {path}, which an agent wrote.");
            findings.ask(Item::at(Code::HarnessChanged, path, *text), message);
        }
    }
}

fn check_steadiness(
    case: &CheckedCase,
    evidence: &Evidence,
    policy: &Policy,
    findings: &mut Findings,
) {
    let wavering = evidence.of_case(case.verdict.id).filter(|Seen { run, result }| {
        run.kind != RunKind::Stated
            && run.recorded_by.counts(run.kind, Execution::Automated, policy.minimum_evidence)
            && (result.flaky || result.outcome.is_failure())
    });
    let wavered: BTreeSet<_> = wavering.map(|seen| &seen.result.key).collect();
    for Seen { result, .. } in &case.deciding {
        if result.outcome == Outcome::Passed && wavered.contains(&result.key) {
            let message = format!("{} both failed and passed on this same code.", result.key);
            findings.ask(Item::at(Code::Flaky, &result.key, evidence.code), message);
        }
    }
}
