//! The release gate: a pure function of the stories' verdicts and what happened since the last release.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    defect::Defect,
    evidence::Evidence,
    git::{CommitId, TreeId},
    id::{CaseId, FlowId, PlanId, ReleaseId, RunId, SpecRef, StoryId},
    review::Item,
    spec::StoryKind,
    text::Fingerprint,
    trace::Untraced,
    verdict::{
        Approval, CaseStatus, Code, Grade, Graded, GradedPlan, Reason, Rules, Undecided,
        compare::Comparison, findings::Findings, open_defect,
    },
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gate {
    pub decision: GateDecision,
    pub release: ReleaseId,
    pub tree: Option<TreeId>,
    /// The commit up to which the history was checked.
    pub commit: Option<CommitId>,
    pub reasons: Vec<Reason>,
    /// The release's stories, and those that its commits name.
    pub stories: Vec<GateStory>,
    #[serde(default)]
    pub plans: Vec<GatePlan>,
    #[serde(default)]
    pub flows: Vec<GateFlow>,
    pub approvals: Vec<Approval>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GateStory {
    pub story: SpecRef,
    pub kind: StoryKind,
    pub verdict: Grade,
    pub digest: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GatePlan {
    pub plan: PlanId,
    pub verdict: Grade,
    pub cases: u32,
    pub passed: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GateFlow {
    pub flow: FlowId,
    pub name: String,
    /// The last run of its current version on the tree, which is the caller's claim.
    pub run: Option<RunId>,
    /// Steps, pages or thresholds.
    pub failed: u32,
    /// It found a new issue, which no person has accepted.
    pub regressed: bool,
}

crate::keyword! {
    GateDecision {
        Ship = "ship",
        Hold = "hold",
    }
}

#[derive(Debug)]
pub struct GateFacts<'a> {
    pub release: ReleaseId,
    /// It holds no plan, no flow, and no story that is not retired.
    pub empty: bool,
    pub stories: &'a [Graded],
    pub plans: &'a [GradedPlan],
    pub flows: Vec<GateFlow>,
    pub removals: Vec<Removal>,
    pub blocking_defects: Vec<Defect>,
    pub evidence: Option<&'a Evidence>,
    /// The last shipped tree or, before the first release, the workspace's first base.
    pub baseline: Option<&'a Evidence>,
    pub commit: Option<CommitId>,
    pub untraced: Vec<Untraced>,
    pub missing_commits: Vec<CommitId>,
}

/// Something that an agent took out of the release.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Removal {
    pub what: Part,
    /// Tells this removal from an earlier one of the same thing.
    pub revision: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Story(StoryId),
    Plan(PlanId),
    /// A case of one of its plans.
    Case(PlanId, CaseId),
    Flow(FlowId),
}

pub fn decide(facts: &GateFacts, rules: &Rules) -> (Gate, Undecided) {
    let release = facts.release;
    let mut findings = Findings::new(&rules.ledger);
    if facts.empty {
        findings.raise(Code::EmptyRelease.because(release, format!("{release} has no stories.")));
    }
    for Graded { verdict, undecided } in facts.stories {
        findings.take_over(&verdict.reasons, &verdict.approvals, undecided);
    }
    for GradedPlan { verdict, approvals, undecided } in facts.plans {
        findings.take_over(&verdict.reasons, approvals, undecided);
    }
    facts.flows.iter().filter_map(flow_fault).for_each(|reason| findings.raise(reason));
    facts.blocking_defects.iter().for_each(|defect| findings.raise(open_defect(defect)));
    for Removal { what, revision } in &facts.removals {
        let (subject, from) = match what {
            Part::Story(story) => (story.to_string(), release.to_string()),
            Part::Plan(plan) => (plan.to_string(), release.to_string()),
            Part::Flow(flow) => (flow.to_string(), release.to_string()),
            Part::Case(plan, case) => (case.to_string(), format!("{plan}, a plan of {release}")),
        };
        let state = Fingerprint::of([release.to_string(), revision.to_string()]);
        let message = format!("An agent removed {subject} from {from}.");
        findings.ask(Item::at(Code::ReleaseChanged, subject, state), message);
    }
    check_suites(facts, rules, &mut findings);
    check_history(facts, rules, &mut findings);

    let summary = |Graded { verdict, .. }: &Graded| GateStory {
        story: verdict.story,
        kind: verdict.kind,
        verdict: verdict.verdict,
        digest: verdict.digest.clone(),
    };
    let mut stories: Vec<_> = facts.stories.iter().map(summary).collect();
    stories.sort_by_key(|story| story.story);
    let summary = |GradedPlan { verdict, .. }: &GradedPlan| GatePlan {
        plan: verdict.plan,
        verdict: verdict.verdict,
        cases: verdict.cases.len() as u32,
        passed: verdict.cases.iter().filter(|case| case.status == CaseStatus::Passed).count()
            as u32,
    };
    let mut plans: Vec<_> = facts.plans.iter().map(summary).collect();
    plans.sort_by_key(|plan| plan.plan);
    let gate = Gate {
        decision: if findings.reasons.is_empty() { GateDecision::Ship } else { GateDecision::Hold },
        release,
        tree: facts.evidence.map(|evidence| evidence.tree.clone()),
        commit: facts.commit.clone(),
        reasons: findings.reasons.into_iter().collect(),
        stories,
        plans,
        flows: facts.flows.clone(),
        approvals: findings.approvals.into_iter().collect(),
    };
    (gate, findings.undecided)
}

fn flow_fault(GateFlow { flow, name, run, failed, regressed }: &GateFlow) -> Option<Reason> {
    let (code, message) = match run {
        Some(run) if *failed == 0 && *regressed => {
            (Code::Regression, format!("The flow {flow} ({name}) found a new issue in run {run}."))
        }
        Some(_) if *failed == 0 => return None,
        Some(run) => (Code::Failed, format!("The flow {flow} ({name}) failed in run {run}.")),
        None => (Code::NotRun, format!("The flow {flow} ({name}) has not run on this code.")),
    };
    let next = "With its site running this commit, start it by `greenproof trigger` or in the web app. A person can accept a new issue there.";
    Some(code.because(flow, message).then(next))
}

fn check_suites(facts: &GateFacts, rules: &Rules, findings: &mut Findings) {
    let Some(baseline) = facts.baseline else { return };
    let minimum = rules.policy.minimum_evidence;
    let now = facts.evidence.map(|evidence| evidence.suites(minimum)).unwrap_or_default();
    if now.last_run.is_none() {
        // Stories of manual cases pass without a run, but the older tests must still be run.
        if findings.reasons.iter().all(|reason| reason.code.grade() != Grade::Incomplete) {
            let release = facts.release;
            let reason = Code::NotRun.because(release, "The suites have not run on this code.");
            findings.raise(reason.then(format!("Run `greenproof verify --release {release}`.")));
        }
        return;
    }
    let before = baseline.suites_as_base(minimum, &now.variants);
    let cases = facts.stories.iter().flat_map(|story| &story.verdict.cases);
    let planned = facts.plans.iter().flat_map(|plan| &plan.verdict.cases);
    let own = cases.chain(planned).map(|case| case.id).collect();
    let comparison = Comparison { now: &now, before: Some(&before), own, rules };
    comparison.check_completeness(Some(baseline), findings);
    comparison.check_tests(findings);
    comparison.check_harness(findings);
}

fn check_history(facts: &GateFacts, rules: &Rules, findings: &mut Findings) {
    for commit in &facts.missing_commits {
        let message = format!("Commit {} leads to this code, but was never sent.", commit.short());
        findings.raise(Code::HistoryGap.because(commit, message));
    }
    if !rules.policy.spec_enforcement {
        return;
    }
    if facts.commit.is_none() {
        let message = "No commit is known for this tree, so its history cannot be checked.";
        let next = "Commit the work, then run `greenproof verify`.";
        findings.raise(Code::HistoryGap.because(facts.release, message).then(next));
    }
    for Untraced { sha, subject, reason } in &facts.untraced {
        let message = format!("Commit {} ({subject}) is not traced. {reason}", sha.short());
        findings.raise(Code::Untraced.because(sha, message));
    }
}
