//! Gathers the facts for a plan's verdict.

use greenproof_core::{
    git::TreeId,
    id::{PlanId, SpecRef},
    spec::Case,
    verdict::{CasesOf, GradedPlan, SpecFacts, Wording},
};

use super::Grader;
use crate::{call::Call, fault::Result};

impl Grader {
    /// `cases` include the archived ones, since an agent's archiving must not pass unseen.
    pub async fn grade_plan(
        &mut self,
        call: &mut Call,
        plan: PlanId,
        cases: &[Case],
        tree: Option<&TreeId>,
    ) -> Result<GradedPlan> {
        let subjects: Vec<SpecRef> = cases.iter().map(|case| case.id.into()).collect();
        let kept = call.space.wordings_kept_of_any(&subjects).await?;
        let wording = |case: &Case| Wording {
            subject: case.id.into(),
            current: case.wording().fingerprint,
            protected: kept.get(&case.id.into()).copied(),
            needs_first_review: !case.by_person && !case.archived,
        };
        let active: Vec<_> = cases.iter().filter(|case| !case.archived).cloned().collect();
        let ids: Vec<_> = active.iter().map(|case| case.id).collect();
        let now = match tree {
            Some(tree) => Some(self.trees.load_for(call, tree, &ids).await?),
            None => None,
        };
        let spec = SpecFacts {
            wordings: cases.iter().map(wording).collect(),
            ..SpecFacts::new(CasesOf::Plan(plan), active)
        };
        let locks = call.space.locks(&ids, &[]).await?;
        let runs = self.load_runs(call, &spec, now, None, locks).await?;
        Ok(GradedPlan::new(plan, self.findings(call, &spec, &runs).await?))
    }
}

/// All its cases, the archived ones too.
pub(crate) async fn cases_of_plan(call: &mut Call, plan: PlanId) -> Result<Vec<Case>> {
    let ids = Vec::from_iter(call.space.plan_cases(plan).await?.into_keys());
    call.cases(&ids).await
}
