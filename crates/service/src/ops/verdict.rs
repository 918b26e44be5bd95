use greenproof_api::ops::VerifyStory;
use greenproof_core::verdict::Verdict;

use crate::{
    call::{Call, Handle},
    fault::Result,
    grading::{Grader, Subject},
};

impl Handle for VerifyStory {
    type Answer = Verdict;

    async fn handle(self, call: &mut Call) -> Result<Verdict> {
        let subject = Subject::load(call, self.story).await?;
        let tree = self.tree.or_else(|| call.context.tree.clone());
        let mut grader = Grader::new(call).await?;
        Ok(grader.grade_and_settle(call, &subject, tree.as_ref()).await?.verdict)
    }
}
