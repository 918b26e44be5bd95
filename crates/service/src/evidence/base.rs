//! Tells a clone what has been run on a base already.

use greenproof_api::exchange::BaseQuestion;
use greenproof_core::evidence::KnownBase;

use super::Origin;
use crate::{
    call::{Call, Handle},
    fault::Result,
    grading::Grader,
};

impl Handle for BaseQuestion {
    type Answer = KnownBase;

    async fn handle(self, call: &mut Call) -> Result<KnownBase> {
        let mut grader = Grader::new(call).await?;
        // A caller whose runs do not count would otherwise run the base for ever.
        let own = Origin::Executed.recorded_by(call.actor.role);
        let policy = &mut grader.rules.policy;
        policy.minimum_evidence = policy.minimum_evidence.min(own);
        let base = grader.trees.load(call, &self.tree).await?;
        Ok(KnownBase::of(&base.evidence, &self.variant, self.shard, &grader.rules))
    }
}
