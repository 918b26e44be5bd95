//! The branch that a subject's work is on, and what follows from it.

use std::collections::BTreeSet;

use greenproof_core::{id::SpecRef, lock::Lock, spec::StoryKind};

use super::Subject;
use crate::{call::Call, fault::Result};

impl Subject {
    /// Where work on it was last declared or, failing that, first verified.
    pub async fn home_branch(&self, call: &mut Call) -> Result<Option<String>> {
        match call.space.work_on(&self.refs()).await?.pop() {
            Some(work) => Ok(Some(work.branch)),
            None => Ok(call.space.first_branch_of(self.id).await?),
        }
    }

    /// For a chore, the other unshipped stories that were worked on on its branch. Calling their work
    /// a chore must not shed what they are held to.
    pub async fn unfinished_stories_beside(&self, call: &mut Call) -> Result<Vec<Self>> {
        if self.kind() != StoryKind::Chore || self.is_shipped() {
            return Ok(Vec::new());
        }
        let Some(branch) = self.home_branch(call).await? else { return Ok(Vec::new()) };
        let mut ids = BTreeSet::new();
        for id in call.space.subjects_of_branch(&branch).await? {
            match id {
                SpecRef::Story(story) => ids.extend([story]),
                SpecRef::Case(case) => ids.extend(call.case(case).await?.story),
                SpecRef::Defect(_) => {}
            }
        }
        let mut stories = Vec::new();
        for id in ids.into_iter().filter(|id| self.id != SpecRef::from(*id)) {
            let story = call.story(id).await?;
            if !story.shipped && !story.retired {
                stories.push(Self::of_story(call, story).await?);
            }
        }
        Ok(stories)
    }

    /// Its own locks, and those of the stories `beside` it.
    pub async fn locks(&self, call: &mut Call, beside: &[Self]) -> Result<Vec<Lock>> {
        let (mut cases, mut subjects) = (Vec::new(), Vec::new());
        for subject in beside.iter().chain([self]) {
            cases.extend(subject.case_ids());
            // Once it has shipped, such a test is one of the base's like any other.
            if !subject.is_shipped() {
                subjects.push(subject.id);
            }
        }
        Ok(call.space.locks(&cases, &subjects).await?)
    }
}
