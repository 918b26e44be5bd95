use greenproof_api::{ErrorCode, ops::*};
use greenproof_core::{
    id::StoryId,
    policy::{Policy, path_globs},
};
use greenproof_store::{Counter, Workspace};

use super::wording::refresh_reviews;
use crate::{
    admin::repository_address,
    auth::Actor,
    call::{Call, Handle},
    fault::{Result, refuse},
};

impl Handle for WhoAmI {
    type Answer = Identity;

    async fn handle(self, call: &mut Call) -> Result<Identity> {
        Ok(call.actor.clone().into())
    }
}

impl From<Actor> for Identity {
    fn from(actor: Actor) -> Self {
        Self {
            space_id: actor.workspace.space_id,
            workspace: actor.workspace.name,
            user_id: actor.id,
            user: actor.name,
            role: actor.role,
        }
    }
}

impl Handle for GetWorkspace {
    type Answer = WorkspaceSettings;

    async fn handle(self, call: &mut Call) -> Result<WorkspaceSettings> {
        let Workspace { space_id, name, repository, .. } = call.actor.workspace.clone();
        Ok(WorkspaceSettings { space_id, name, repository, policy: call.space.policy().await? })
    }
}

impl Handle for UpdateWorkspace {
    type Answer = WorkspaceSettings;

    async fn handle(self, call: &mut Call) -> Result<WorkspaceSettings> {
        let mut settings = GetWorkspace {}.handle(call).await?;
        if let Some(name) = self.name {
            settings.name = name.into();
        }
        if let Some(url) = self.repository {
            settings.repository = repository_address(&url.to_string())?;
        }
        let WorkspaceSettings { space_id, name, repository, .. } = &settings;
        call.space.describe(name, repository).await?;
        let repository = repository.as_deref().unwrap_or("any repository");
        call.log(space_id, format!("{name}, for {repository}")).await?;
        Ok(settings)
    }
}

impl Handle for UpdatePolicy {
    type Answer = Policy;

    async fn handle(self, call: &mut Call) -> Result<Policy> {
        let old = call.space.policy().await?;
        let new = Policy {
            spec_enforcement: self.spec_enforcement.unwrap_or(old.spec_enforcement),
            require_acceptance_criteria: self
                .require_acceptance_criteria
                .unwrap_or(old.require_acceptance_criteria),
            require_review: self.require_review.unwrap_or(old.require_review),
            require_red_proof: self.require_red_proof.unwrap_or(old.require_red_proof),
            lock_tests: self.lock_tests.unwrap_or(old.lock_tests),
            minimum_evidence: self.minimum_evidence.unwrap_or(old.minimum_evidence),
            exempt_paths: self.exempt_paths.unwrap_or_else(|| old.exempt_paths.clone()),
            allow_chores: self.allow_chores.unwrap_or(old.allow_chores),
            default_branch: self
                .default_branch
                .map(String::from)
                .or_else(|| old.default_branch.clone()),
            retention_days: self.retention_days.unwrap_or(old.retention_days),
        };
        path_globs(&new.exempt_paths)?;
        if new == old {
            return Ok(new);
        }
        call.space.set_policy(&new).await?;
        call.log("policy", changes(&old, &new)).await?;
        if new.require_review && !old.require_review {
            let stories = call.space.stories(None, StoryId(0), u32::MAX).await?;
            let unshipped: Vec<_> = stories
                .iter()
                .filter(|story| !story.shipped)
                .map(|story| story.id.into())
                .collect();
            refresh_reviews(call, unshipped).await?;
        }
        Ok(new)
    }
}

/// The settings that differ, as `KEY=VALUE`.
fn changes(old: &Policy, new: &Policy) -> String {
    let (old, new) = (serde_json::json!(old), serde_json::json!(new));
    let changed = new.as_object().into_iter().flatten().filter(|(key, value)| old[key] != **value);
    changed.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
}

/// Clients cut what a hook adds to the context at about 10,000 characters.
const MAX_GUIDANCE: usize = 8_000;

impl Handle for UpdateGuidance {
    type Answer = Guidance;

    async fn handle(self, call: &mut Call) -> Result<Guidance> {
        let text = String::from(self.text).replace("\r\n", "\n");
        let length = text.chars().count();
        if length > MAX_GUIDANCE {
            return refuse(
                ErrorCode::TooLarge,
                format!("The guidance has {length} characters, and the limit is {MAX_GUIDANCE}."),
                "Keep the details in the repository, and name their file in the guidance.",
            );
        }
        if text != (GetGuidance { prompt: self.prompt }).handle(call).await?.text {
            match self.prompt {
                Some(prompt) => call.space.set_prompt_guidance(&prompt.to_string(), &text).await?,
                None => call.space.set_guidance(&text).await?,
            }
            let subject =
                self.prompt.map_or("guidance".into(), |prompt| format!("prompt {prompt}"));
            call.log(subject, if text.is_empty() { "Removed" } else { &text }).await?;
        }
        Ok(Guidance { text })
    }
}

impl Handle for GetGuidance {
    type Answer = Guidance;

    async fn handle(self, call: &mut Call) -> Result<Guidance> {
        let text = match self.prompt {
            Some(prompt) => call.space.prompt_guidance(&prompt.to_string()).await?,
            None => call.space.guidance().await?,
        };
        Ok(Guidance { text })
    }
}

impl Handle for CountThings {
    type Answer = Counts;

    async fn handle(self, Call { space, .. }: &mut Call) -> Result<Counts> {
        Ok(Counts {
            features: space.last(Counter::Feature).await?,
            stories: space.last(Counter::Story).await?,
            cases: space.last(Counter::Case).await?,
            plans: space.last(Counter::Plan).await?,
            runs: space.last(Counter::Run).await?,
            defects: space.last(Counter::Defect).await?,
            releases: space.last(Counter::Release).await?,
            media: space.last(Counter::Media).await?,
            explorations: space.last(Counter::Exploration).await?,
        })
    }
}
