//! The verdict: a pure function of spec, evidence, reviews and policy.

mod cases;
pub(crate) mod compare;
pub(crate) mod findings;
mod harness;
mod locks;
mod matching;
mod plan;
mod proof;
mod reason;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::findings::Findings;
pub use self::{
    cases::{CaseStatus, CaseVerdict, TestVerdict},
    findings::Undecided,
    locks::Lock,
    plan::{GradedPlan, PlanVerdict, grade_plan},
    reason::{Code, Grade, Reason},
    wording::{Question, Wording},
};
use crate::{
    defect::Defect,
    evidence::{Evidence, Suites},
    git::TreeId,
    id::{CaseId, Owner, ReviewId, SpecRef},
    link::TestGlob,
    policy::Policy,
    review::Ledger,
    run::{Harness, RedProof},
    spec::{Case, StoryKind},
    text::Fingerprint,
};

/// Raised whenever the same facts could get another verdict.
pub const RULES_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub verdict: Grade,
    pub story: SpecRef,
    pub kind: StoryKind,
    pub tree: Option<TreeId>,
    /// The tree of the code before the story.
    pub base: Option<TreeId>,
    pub rules_version: u32,
    pub reasons: Vec<Reason>,
    pub cases: Vec<CaseVerdict>,
    /// Tests that fail, but failed at the base too. They do not block.
    pub failing_at_base: Vec<String>,
    pub approvals: Vec<Approval>,
    /// `sha256:` and the hash of this document's compact JSON with an empty digest.
    pub digest: String,
}

/// A person's decision that a verdict rests on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub review: ReviewId,
    pub code: Code,
    pub subject: String,
}

/// What holds for every verdict of a workspace.
#[derive(Debug, Default)]
pub struct Rules {
    pub policy: Policy,
    pub ledger: Ledger,
    /// The tests that are in quarantine today.
    pub quarantined: Vec<TestGlob>,
    /// The first `.greenproof.toml` with which the suites ran whole.
    pub trusted_config: Option<Fingerprint>,
}

/// What is known about the cases that are graded together.
#[derive(Debug, Clone)]
pub struct Facts {
    /// Whose approvals move their locks. A plan has no reviews of its own.
    pub owner: Option<Owner>,
    /// Its active cases.
    pub cases: Vec<Case>,
    pub wordings: Vec<Wording>,
    pub locks: Vec<Lock>,
    /// The harness with which one of its tests first failed an assertion.
    pub harness_when_red: Option<Harness>,
    /// The best proof for each text that failed on other code.
    pub red_proofs: BTreeMap<Fingerprint, RedProof>,
    /// The texts that passed when they were tried on the base's code.
    pub passed_on_base: BTreeSet<Fingerprint>,
    /// The cases that have results for other trees.
    pub run_elsewhere: BTreeSet<CaseId>,
    pub blocking_defects: Vec<Defect>,
    pub open_questions: Vec<Question>,
}

/// A verdict, with what a person could decide to change it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Graded {
    pub verdict: Verdict,
    pub undecided: Undecided,
}

/// Grades a story on `evidence`, comparing it with `base` unless it has none or has shipped.
pub fn grade(
    (subject, kind): (SpecRef, StoryKind),
    facts: &Facts,
    evidence: Option<&Evidence>,
    base: Option<&Evidence>,
    rules: &Rules,
) -> Graded {
    let minimum = rules.policy.minimum_evidence;
    let now = evidence.map(|evidence| evidence.suites(minimum)).unwrap_or_default();
    let base = base.filter(|_| now.last_run.is_some());
    let before = base.map(|base| base.suites_as_base(minimum, &now.variants));
    let mut findings = Findings::new(&rules.ledger);

    let cases = cases::check(facts, evidence, &now, before.as_ref(), rules, &mut findings);
    if facts.cases.is_empty() {
        check_chore(subject, kind, &now, rules, &mut findings);
    }
    check_imports(evidence, rules, &mut findings);
    facts.blocking_defects.iter().for_each(|defect| findings.raise(open_defect(defect)));
    wording::check(facts, &rules.policy, &mut findings);
    if let Some(evidence) = evidence {
        proof::check_tests(&cases, evidence, &rules.policy, &mut findings);
        proof::check_red(subject, &cases, &rules.policy, &mut findings);
    }

    let own = facts.cases.iter().map(|case| case.id).collect();
    let comparison = compare::Comparison { now: &now, before: before.as_ref(), own, rules };
    comparison.check_completeness(base, &mut findings);
    let failing_at_base = comparison.check_tests(&mut findings);
    comparison.check_harness(&mut findings);
    if rules.policy.lock_tests {
        locks::check(facts, &comparison, &mut findings);
    }

    let Findings { reasons, approvals, undecided, .. } = findings;
    let mut verdict = Verdict {
        verdict: reasons.first().map_or(Grade::Pass, |reason| reason.code.grade()),
        story: subject,
        kind,
        tree: evidence.map(|evidence| evidence.tree.clone()),
        base: base.map(|base| base.tree.clone()),
        rules_version: RULES_VERSION,
        reasons: reasons.into_iter().collect(),
        cases: cases.into_iter().map(|case| case.verdict).collect(),
        failing_at_base,
        approvals: approvals.into_iter().collect(),
        digest: String::new(),
    };
    let json = serde_json::to_vec(&verdict).unwrap_or_default();
    verdict.digest = format!("sha256:{}", hex::encode(Sha256::digest(json)));
    Graded { verdict, undecided }
}

/// Only a chore can do without cases.
fn check_chore(
    subject: SpecRef,
    kind: StoryKind,
    now: &Suites,
    rules: &Rules,
    findings: &mut Findings,
) {
    if kind != StoryKind::Chore || !rules.policy.allow_chores {
        findings.raise(Code::NoCases.because(subject, format!("{subject} has no cases.")));
    } else if now.last_run.is_none() {
        let message = "A chore needs no cases, but the suites have not run on this code.";
        findings.raise(Code::NotRun.because(subject, message));
    }
}

fn check_imports(evidence: Option<&Evidence>, rules: &Rules, findings: &mut Findings) {
    for gap in evidence.iter().flat_map(|e| e.broken_imports(rules.policy.minimum_evidence)) {
        let reason = Code::RunIncomplete.because("import", format!("{gap}."));
        findings.raise(reason.then("Import the report of a whole run."));
    }
}

pub(crate) fn open_defect(Defect { id, title, standing, .. }: &Defect) -> Reason {
    Code::OpenDefect.because(id, format!("The {} defect {id} is open: {title}", standing.severity))
}
