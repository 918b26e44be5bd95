//! How a plan stands on a tree. Its cases are held to a story's rules, but for one: a plan checks
//! what works already, so it has no base and needs no red proof.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Approval, CaseVerdict, Code, Facts, Grade, Reason, Rules, Undecided, cases, check_imports,
    compare::Comparison, findings::Findings, locks, proof, wording,
};
use crate::{evidence::Evidence, id::PlanId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanVerdict {
    pub plan: PlanId,
    pub verdict: Grade,
    pub reasons: Vec<Reason>,
    pub cases: Vec<CaseVerdict>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GradedPlan {
    pub verdict: PlanVerdict,
    pub approvals: BTreeSet<Approval>,
    pub undecided: Undecided,
}

pub fn grade_plan(
    plan: PlanId,
    facts: &Facts,
    evidence: Option<&Evidence>,
    rules: &Rules,
) -> GradedPlan {
    let policy = &rules.policy;
    let now = evidence.map(|evidence| evidence.suites(policy.minimum_evidence)).unwrap_or_default();
    let mut findings = Findings::new(&rules.ledger);

    let cases = cases::check(facts, evidence, &now, None, rules, &mut findings);
    if cases.is_empty() {
        let reason = Code::NoCases.because(plan, format!("{plan} has no cases."));
        findings.raise(reason.then("Add some with plan.update."));
    }
    check_imports(evidence, rules, &mut findings);
    wording::check(facts, policy, &mut findings);
    if let Some(evidence) = evidence {
        proof::check_tests(&cases, evidence, policy, &mut findings);
    }
    let own = facts.cases.iter().map(|case| case.id).collect();
    let comparison = Comparison { now: &now, before: None, own, rules };
    comparison.check_completeness(None, &mut findings);
    if policy.lock_tests {
        locks::check(facts, &comparison, &mut findings);
    }

    let Findings { reasons, approvals, undecided, .. } = findings;
    let verdict = PlanVerdict {
        plan,
        verdict: reasons.first().map_or(Grade::Pass, |reason| reason.code.grade()),
        reasons: reasons.into_iter().collect(),
        cases: cases.into_iter().map(|case| case.verdict).collect(),
    };
    GradedPlan { verdict, approvals, undecided }
}
