use greenproof_api::{
    ErrorCode, Prose,
    ops::{CreateStory, Node, Readiness, RetireStory, StoryReadiness, UpdateStory},
};
use greenproof_core::{
    id::StoryId,
    spec::{Story, StoryKind},
};
use greenproof_store::Counter;

use super::{feature::story_node, wording::Rewording};
use crate::{
    call::{Call, Handle},
    fault::{Result, refuse},
    grading::{Grader, Subject},
};

impl Handle for CreateStory {
    type Answer = Node;

    async fn handle(self, call: &mut Call) -> Result<Node> {
        let kind = self.kind.unwrap_or(StoryKind::Feature);
        if kind == StoryKind::Chore && !call.space.policy().await?.allow_chores {
            return refuse(
                ErrorCode::PolicyRefused,
                "This workspace does not allow chores.",
                "Create a story with cases, or have a person set allowChores.",
            );
        }
        if let Some(feature) = self.feature {
            call.feature(feature).await?;
        }
        let story = Story {
            id: StoryId(call.space.next(Counter::Story).await?),
            feature: self.feature,
            kind,
            title: self.title.into(),
            description: Prose::or_empty(self.description),
            by_person: call.actor.is_person(),
            // A chore can pass on a run that never named it, so its first run may already be past.
            protected: call.actor.is_person() || kind == StoryKind::Chore,
            shipped: false,
            retired: false,
        };
        call.space.add_texts(&[story.wording()]).await?;
        call.log(story.id, &story.title).await?;
        save(call, story).await
    }
}

impl Handle for UpdateStory {
    type Answer = Node;

    async fn handle(self, call: &mut Call) -> Result<Node> {
        let old = call.live_story(self.id).await?;
        if let Some(feature) = self.feature {
            call.feature(feature).await?;
        }
        let mut new = Story {
            title: self.title.map_or(old.title.clone(), String::from),
            description: self.description.map_or(old.description.clone(), String::from),
            feature: self.feature.or(old.feature),
            ..old.clone()
        };
        if new != old {
            new.by_person = call.actor.is_person();
            new.protected |= new.by_person;
            let (id, protected) = (old.id.into(), old.protected);
            Rewording { owner: id, subject: id, protected, old: old.wording(), new: new.wording() }
                .note(call)
                .await?;
            call.log(id, &new.title).await?;
        }
        save(call, new).await
    }
}

impl Handle for StoryReadiness {
    type Answer = Readiness;

    async fn handle(self, call: &mut Call) -> Result<Readiness> {
        let subject = Subject::load(call, self.id.into()).await?;
        let mut grader = Grader::new(call).await?;
        let missing = grader.readiness_gaps(&subject);
        let (status, _) = grader.status(call, &subject).await?;
        Ok(Readiness {
            story: self.id,
            ready: missing.is_empty() && !subject.is_retired(),
            status,
            missing,
        })
    }
}

impl Handle for RetireStory {
    type Answer = Node;

    async fn handle(self, call: &mut Call) -> Result<Node> {
        let story = Story { retired: true, ..call.story(self.id).await? };
        call.log(story.id, Prose::or_empty(self.reason)).await?;
        save(call, story).await
    }
}

async fn save(call: &mut Call, story: Story) -> Result<Node> {
    call.space.put_story(&story).await?;
    let mut grader = Grader::new(call).await?;
    grader.refresh(call, story.id.into()).await?;
    story_node(call, &mut grader, story).await
}
