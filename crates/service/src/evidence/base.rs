//! What has been run on a base already, so that the base run and each red proof are paid once.

use std::collections::BTreeSet;

use greenproof_api::exchange::{BaseAnswer, BaseQuestion};
use greenproof_core::{
    evidence::Evidence,
    report::Outcome,
    review::Item,
    run::{RunKind, Shard},
    verdict::Code,
};

use super::Origin;
use crate::{
    call::{Call, Handle},
    fault::Result,
    grading::{Grader, without_results},
};

impl Handle for BaseQuestion {
    type Answer = BaseAnswer;

    async fn handle(self, call: &mut Call) -> Result<BaseAnswer> {
        let mut grader = Grader::new(call).await?;
        // A caller whose runs do not count would otherwise run the base for ever.
        let own = Origin::Executed.recorded_by(call.actor.role);
        let minimum = grader.rules.policy.minimum_evidence.min(own);
        grader.rules.policy.minimum_evidence = minimum;
        let variants = BTreeSet::from([self.variant.as_str()]);

        let (code, _, heads) = grader.trees.outline(call, &self.tree).await?;
        let outline =
            Evidence::new(self.tree.clone(), code, heads.iter().map(without_results).collect());
        let waiver = grader.rules.ledger.ruling(&Item::at(Code::RunIncomplete, "base", code));
        let mut answer = BaseAnswer {
            settled: outline.suites_as_base(minimum, &variants).is_complete()
                || waiver.is_some_and(|w| w.approved),
            suites: Vec::new(),
            passed: Vec::new(),
            untried: Vec::new(),
        };
        let heard = heads.iter().filter(|run| run.recorded_by.is_heard(run.kind, minimum));
        for run in heard.clone().filter(|run| matches!(run.kind, RunKind::Verify | RunKind::Base)) {
            if run.variant == self.variant && [self.shard, Shard::WHOLE].contains(&run.shard) {
                let whole = run.suites.iter().filter(|suite| suite.ran && suite.problem.is_none());
                answer.suites.extend(whole.map(|suite| suite.name.clone()));
            }
        }

        // An earlier failure spares no text its trial: it may have been on this same code, or for
        // want of a snapshot.
        let mut untried = BTreeSet::from_iter(self.texts);
        if untried.is_empty() && self.failing.is_empty() {
            return Ok(answer);
        }

        let base = grader.trees.load(call, &self.tree).await?;
        let tests = base.evidence.suites_as_base(minimum, &variants).tests;
        let passed =
            |key: &_| tests.get(key).is_some_and(|seen| seen.result.outcome == Outcome::Passed);
        answer.passed = self.failing.into_iter().filter(passed).collect();
        let heard: BTreeSet<_> = heard.map(|run| run.id).collect();
        let trials =
            base.trials.iter().filter(|(run, _)| heard.contains(run)).map(|(_, result)| result);
        let ran = tests
            .values()
            .map(|seen| seen.result)
            .filter(|result| result.outcome != Outcome::Skipped);
        for text in ran.chain(trials).filter_map(|result| result.text) {
            untried.remove(&text);
        }
        answer.untried = untried.into_iter().collect();
        Ok(answer)
    }
}
