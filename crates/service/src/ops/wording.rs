//! What follows when a story or case is reworded.

use greenproof_core::{id::SpecRef, text::Text};

use crate::{call::Call, fault::Result, grading::Grader};

pub(super) struct Rewording {
    /// The story whose verdict the change shows in or, for what has none, the subject itself.
    pub owner: SpecRef,
    pub subject: SpecRef,
    pub protected: bool,
    pub old: Text,
    pub new: Text,
}

impl Rewording {
    /// A person's wording is the agreed one. An agent's is held against what was agreed before.
    pub async fn note(self, call: &mut Call) -> Result<()> {
        let Self { owner, subject, protected, old, new } = self;
        if old == new {
            return Ok(());
        }
        if call.actor.is_person() {
            call.space.forget_wording(owner, subject).await?;
        } else if protected {
            call.space.keep_wording(owner, subject, old.fingerprint).await?;
        }
        Ok(call.space.add_texts(&[old, new]).await?)
    }
}

/// Raises or lapses the subjects' reviews at once, so that a person need not wait for a `verify`.
pub(crate) async fn refresh_reviews(
    call: &mut Call,
    subjects: impl IntoIterator<Item = SpecRef>,
) -> Result<()> {
    let subjects = std::collections::BTreeSet::from_iter(subjects);
    let mut grader = Grader::new(call).await?;
    for subject in subjects {
        grader.refresh(call, subject).await?;
    }
    Ok(())
}
