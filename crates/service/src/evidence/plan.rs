//! What `verify` is to be run for.

use std::collections::BTreeSet;

use greenproof_api::{
    ErrorCode,
    exchange::{Plan, PlanRequest, PlannedCase, PlannedSubject},
};
use greenproof_core::id::{SpecRef, StoryId};
use greenproof_store::Counter;

use super::Brief;
use crate::{
    call::{Call, Handle},
    fault::{Result, refuse},
    grading::{Subject, release_subjects},
    ops::open_release,
};

impl Handle for PlanRequest {
    type Answer = Plan;

    async fn handle(self, call: &mut Call) -> Result<Plan> {
        let mut has_plans = false;
        let subjects = match self.release {
            Some(release) => {
                let release = open_release(call, release).await?;
                has_plans = !release.plans.is_empty();
                release_subjects(call, &release, call.context.commit.clone()).await?
            }
            None if self.subjects.is_empty() => current_work(call).await?,
            None => load_all(call, self.subjects).await?,
        };
        if subjects.is_empty() && !has_plans {
            let hint = match self.release {
                Some(_) => "Add stories to the release with release.update.",
                None => {
                    "Create one with userstory.create, and give it cases with case.create_batch."
                }
            };
            return refuse(ErrorCode::NotFound, "There is no story to verify.", hint);
        }

        let mut planned = Vec::new();
        for subject in subjects {
            planned.push(plan(call, subject).await?);
        }
        let revision = call.space.last(Counter::Revision).await?;
        Ok(Plan { briefing: Brief.handle(call).await?, revision, subjects: planned })
    }
}

/// The active work item, else every started story, else every story that has cases.
async fn current_work(call: &mut Call) -> Result<Vec<Subject>> {
    if let Some(branch) = &call.context.branch
        && let Some(work) = call.space.active_work(&call.actor.id, branch).await?
    {
        return load_all(call, [work.subject]).await;
    }
    let started = BTreeSet::from_iter(call.space.started_subjects().await?);
    let mut stories = Vec::new();
    for story in call.space.stories(None, StoryId(0), u32::MAX).await? {
        if !story.shipped && !story.retired {
            stories.push(Subject::of_story(call, story).await?);
        }
    }
    let is_started = |story: &Subject| story.refs().iter().any(|id| started.contains(id));
    let any_started = stories.iter().any(is_started);
    stories.retain(|story| if any_started { is_started(story) } else { !story.cases.is_empty() });
    Ok(stories)
}

async fn load_all(call: &mut Call, ids: impl IntoIterator<Item = SpecRef>) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for id in BTreeSet::from_iter(ids) {
        subjects.push(Subject::load(call, id).await?);
    }
    Ok(subjects)
}

async fn plan(call: &mut Call, subject: Subject) -> Result<PlannedSubject> {
    // Work on a story is work on each of its cases. A defect comes after the story that it is in.
    let mut refs = subject.refs();
    match subject.id {
        SpecRef::Case(_) => refs.extend(subject.story_id().map(SpecRef::from)),
        SpecRef::Defect(_) => refs.truncate(1),
        SpecRef::Story(_) => {}
    }
    let work = call.space.work_on(&refs).await?.into_iter().filter(|work| work.in_clone);
    let mut beginnings: BTreeSet<_> = work.map(|work| work.start_commit).collect();
    for &id in refs.iter().filter(|id| **id == subject.id || matches!(id, SpecRef::Story(_))) {
        beginnings.extend(call.space.bases_of(id).await?.into_iter().map(|(_, base)| base.commit));
    }
    Ok(PlannedSubject {
        subject: subject.id,
        refs,
        beginnings: beginnings.into_iter().collect(),
        shipped: subject.is_shipped(),
        cases: subject
            .cases
            .into_iter()
            .map(|case| PlannedCase { id: case.id, test_ids: case.test_ids })
            .collect(),
    })
}
