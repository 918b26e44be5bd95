//! Keeps the workspace's ids apart from those that its repository used before.

use greenproof_api::exchange::{CaseCreation, CreationQuestion};
use greenproof_core::used_ids::{HIGHEST_NUMBER, Mention, UsedIds};
use greenproof_store::Counter;

use crate::{
    call::{Call, Handle},
    fault::Result,
};

pub(super) async fn number_above(call: &mut Call, used: UsedIds) -> Result<()> {
    let mut skipped = Vec::new();
    for (counter, number) in [
        (Counter::Feature, used.feature),
        (Counter::Story, used.story),
        (Counter::Case, used.case),
        (Counter::Plan, used.plan),
        (Counter::Flow, used.flow),
        (Counter::Defect, used.defect),
        (Counter::Release, used.release),
    ] {
        if number <= HIGHEST_NUMBER && call.space.skip_past(counter, number).await? {
            skipped.push(format!("{counter} {number}"));
        }
    }
    if !skipped.is_empty() {
        let summary = format!("Numbering above what the repository uses: {}", skipped.join(", "));
        call.log(call.actor.workspace.space_id.clone(), summary).await?;
    }
    Ok(())
}

/// A case that a test has been credited to keeps its tests.
pub(super) async fn note_older_mentions(call: &mut Call, mut mentions: Vec<Mention>) -> Result<()> {
    let cases = Vec::from_iter(mentions.iter().map(|mention| mention.case));
    let open = call.space.case_creations(&cases).await?;
    mentions.retain(|mention| open.iter().any(|(case, ..)| *case == mention.case));
    Ok(call.space.add_older_mentions(&mentions).await?)
}

impl Handle for CreationQuestion {
    type Answer = Vec<CaseCreation>;

    async fn handle(self, call: &mut Call) -> Result<Vec<CaseCreation>> {
        let mut creations = Vec::new();
        for (case, at, commit) in call.space.case_creations(&self.cases).await? {
            creations.push(CaseCreation { case, age_ms: call.now.millis() - at.millis(), commit });
        }
        Ok(creations)
    }
}
