//! How each case stands on the tree.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Code, Facts, Reason, Rules, findings::Findings};
use crate::{
    browser::CASE_TAG,
    evidence::{Evidence, Seen, Suites},
    id::CaseId,
    report::Outcome,
    run::{Link, RecordedBy, RedProof, RunKind},
    spec::{Case, Execution},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaseVerdict {
    pub id: CaseId,
    pub version: u32,
    pub title: String,
    pub status: CaseStatus,
    /// The weakest of those who recorded its deciding results.
    pub recorded_by: Option<RecordedBy>,
    pub red_proof: RedProof,
    /// Its tests passed before the story, so they show nothing about the story's work.
    pub passed_at_base: bool,
    /// It was tested on a deployed site. That the site ran this tree is the caller's claim.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tree_claimed: bool,
    pub tests: Vec<TestVerdict>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestVerdict {
    pub suite: String,
    pub name: String,
    pub status: Outcome,
    pub red_proof: RedProof,
}

crate::keyword! {
    CaseStatus {
        Passed = "passed",
        Failed = "failed",
        Skipped = "skipped",
        NotRun = "not_run",
        StaleCode = "stale_code",
        StaleSpec = "stale_spec",
        WeakEvidence = "weak_evidence",
    }
}

pub(super) struct CheckedCase<'a> {
    pub verdict: CaseVerdict,
    /// The result that decides each of its tests.
    pub deciding: Vec<Seen<'a>>,
}

pub(super) fn check<'a>(
    facts: &Facts,
    evidence: Option<&'a Evidence>,
    now: &Suites,
    before: Option<&Suites>,
    rules: &Rules,
    findings: &mut Findings,
) -> Vec<CheckedCase<'a>> {
    let minimum = rules.policy.minimum_evidence;
    let mut cases: Vec<&Case> = facts.cases.iter().collect();
    cases.sort_by_key(|case| case.id);

    // By text too, since linking an old test to a case usually renames it.
    let old = before.iter().flat_map(|before| before.tests.values()).map(|seen| seen.result);
    let passed_texts: BTreeSet<_> =
        old.filter(|old| old.outcome == Outcome::Passed).filter_map(|old| old.text).collect();

    let check_case = |case: &Case| {
        let linked: Vec<Seen> = evidence.iter().flat_map(|e| e.of_case(case.id)).collect();
        let deciding = evidence.map(|e| e.deciding_for(case, minimum)).unwrap_or_default();

        let reasons: Vec<Reason> = deciding.iter().filter_map(|seen| fault(case, seen)).collect();
        let status = if deciding.is_empty() {
            let (status, reason) = absence(case, &linked, now, facts, minimum);
            findings.raise(reason);
            status
        } else {
            match reasons.iter().map(|reason| reason.code).min() {
                None => CaseStatus::Passed,
                Some(Code::Failed) => CaseStatus::Failed,
                Some(_) => CaseStatus::Skipped,
            }
        };
        reasons.into_iter().for_each(|reason| findings.raise(reason));

        let tests: Vec<_> = deciding.iter().map(|seen| test_verdict(seen, facts, rules)).collect();
        let passed_before = |seen: &Seen| {
            let earlier = before.and_then(|before| before.tests.get(&seen.result.key));
            earlier.is_some_and(|earlier| earlier.result.outcome == Outcome::Passed)
                || passed_texts.contains(&seen.result.proof_key())
                || facts.passed_on_base.contains(&seen.result.proof_key())
        };
        let red_proof = tests.iter().map(|test| test.red_proof).max().unwrap_or(RedProof::None);
        let verdict = CaseVerdict {
            id: case.id,
            version: case.version,
            title: case.title.clone(),
            status,
            recorded_by: deciding.iter().map(|seen| seen.run.recorded_by).min(),
            red_proof,
            passed_at_base: red_proof == RedProof::None
                && !deciding.is_empty()
                && deciding.iter().all(passed_before),
            tree_claimed: deciding.iter().any(|seen| seen.run.kind == RunKind::Browser),
            tests,
        };
        CheckedCase { verdict, deciding }
    };
    cases.into_iter().map(check_case).collect()
}

fn is_current(seen: &Seen, case: &Case) -> bool {
    seen.result.links.contains(&Link { case: case.id, version: case.version })
}

fn fault(case: &Case, Seen { run, result }: &Seen) -> Option<Reason> {
    let code = match result.outcome {
        Outcome::Passed => return None,
        Outcome::Failed | Outcome::Errored => Code::Failed,
        Outcome::Skipped | Outcome::Blocked => Code::Skipped,
    };
    let verb = if code == Code::Skipped { "was " } else { "" };
    let place = if run.variant.is_empty() { String::new() } else { format!(" on {}", run.variant) };
    let message = format!("{} {verb}{}{place}{}.", result.key, result.outcome, result.gist());
    Some(code.because(case.id, message).reproduced_by(result.reproduce.as_deref()))
}

/// Says why a case has no result that counts.
fn absence(
    case: &Case,
    linked: &[Seen],
    now: &Suites,
    facts: &Facts,
    minimum: RecordedBy,
) -> (CaseStatus, Reason) {
    let Case { id, version, .. } = case;
    let manual = case.execution == Execution::Manual;
    let in_browser = case.tags.iter().any(|tag| tag == CASE_TAG) && !manual;
    // When the suites ran whole since and no test named the case, running them again will not help.
    let no_test = !(manual || in_browser)
        && now.is_complete()
        && now.unloaded.is_empty()
        && linked.last().map(|seen| seen.run.id) < now.last_run;

    let (status, code, message) = if let Some(weak) = linked.iter().rfind(|s| is_current(s, case)) {
        let how = if weak.run.kind == RunKind::Stated { "stated" } else { "recorded" };
        let by = weak.run.recorded_by;
        let message = format!(
            "{id} has only a result that was {how} by `{by}`, which does not count \
                               for {} cases while minimumEvidence is `{minimum}`.",
            case.execution
        );
        (CaseStatus::WeakEvidence, Code::WeakEvidence, message)
    } else if !no_test && !linked.is_empty() {
        let message =
            format!("{id} is at version {version}, and its results are for an older one.");
        (CaseStatus::StaleSpec, Code::StaleSpec, message)
    } else if facts.run_elsewhere.contains(id) && (manual || in_browser || now.last_run.is_none()) {
        let message = format!("The code has changed since {id} was last run.");
        (CaseStatus::StaleCode, Code::StaleCode, message)
    } else {
        (CaseStatus::NotRun, Code::NotRun, format!("{id} has no result: {}", case.title))
    };

    let reason = code.because(id, message);
    let reason = if manual {
        reason.then(Reason::CHECK_BY_HAND)
    } else if in_browser {
        reason.then(
            "With the project's site running this code, call run_feature for its Gherkin feature.",
        )
    } else if code == Code::NotRun && !(now.gaps.is_empty() && now.unloaded.is_empty()) {
        reason.then("Mend what keeps the tests from running, then run `greenproof verify`.")
    } else if code == Code::NotRun {
        let run = if now.last_run.is_some() {
            "then run `greenproof verify`"
        } else {
            "if you have not; then run `greenproof verify`, without --quick"
        };
        let spelt = id.to_string().to_lowercase().replace('-', "_");
        reason.then(format!(
            "Put {id} in the name of its test (as in test_{spelt}_…), {run}. Listing it in the \
             case's testIds works too, but once the story has run that takes a review."
        ))
    } else {
        reason
    };
    (status, reason)
}

fn test_verdict(Seen { run, result }: &Seen, facts: &Facts, rules: &Rules) -> TestVerdict {
    // A test that failed for want of a snapshot or a fixture, and with them passes on the old code,
    // says nothing about the code.
    let cured_by_harness = facts.passed_on_base.contains(&result.proof_key())
        && facts.harness_when_red.as_ref() != Some(&run.harness);
    // A test that failed, and has only gained statements at its end since, would have failed as it is.
    let texts = rules.ledger.earlier(result.text).iter().copied().chain([result.proof_key()]);
    let proofs = texts.filter_map(|text| facts.red_proofs.get(&text).copied());
    TestVerdict {
        suite: result.key.suite.clone(),
        name: result.key.to_string(),
        status: result.outcome,
        red_proof: proofs.max().filter(|_| !cured_by_harness).unwrap_or(RedProof::None),
    }
}
