use std::collections::{BTreeMap, BTreeSet};

use greenproof_api::{Error, ErrorCode, Page, ops::*};
use greenproof_core::{
    gate::{Gate, GateDecision, Part, Removal},
    id::{FlowId, PlanId, ReleaseId, SpecRef, StoryId},
    spec::Story,
    verdict::Code,
};
use greenproof_store::{Counter, ReleaseFilter, ReleaseRecord, ShipmentRecord};

use crate::{
    attestation::{self, GitDigest, Headline, Predicate, Signed},
    call::{Call, Handle, cursor},
    fault::{Result, found, refuse},
    grading::{Candidate, baseline, judge, settle},
    webhook::Event,
};

impl Handle for CreateRelease {
    type Answer = Release;

    async fn handle(self, call: &mut Call) -> Result<Release> {
        let release = ReleaseRecord {
            stories: existing_stories(call, self.stories.unwrap_or_default()).await?,
            plans: existing_plans(call, self.plans.unwrap_or_default()).await?,
            flows: existing_flows(call, self.flows.unwrap_or_default()).await?,
            id: ReleaseId(call.space.next(Counter::Release).await?),
            name: self.name.into(),
            removals: Vec::new(),
        };
        save(call, release).await
    }
}

impl Handle for ListReleases {
    type Answer = Page<Release>;

    async fn handle(self, call: &mut Call) -> Result<Page<Release>> {
        let limit = self.limit.unwrap_or_default();
        let filter = ReleaseFilter {
            id: None,
            shipped: self.status.map(|status| status == ReleaseStatus::Shipped),
            newest_first: self.newest_first == Some(true),
            after: cursor(self.cursor)?,
            limit: Some(limit.and_one()),
        };
        let mut releases = Vec::new();
        for release in call.space.releases(&filter).await? {
            releases.push(shown(call, release).await?);
        }
        Ok(Page::of(releases, limit, |release| release.id))
    }
}

impl Handle for GetRelease {
    type Answer = Release;

    async fn handle(self, call: &mut Call) -> Result<Release> {
        let release = release(call, self.release).await?;
        shown(call, release).await
    }
}

impl Handle for UpdateRelease {
    type Answer = Release;

    async fn handle(self, call: &mut Call) -> Result<Release> {
        let mut release = open_release(call, self.release).await?;
        release.name = self.name.map_or(release.name, String::from);
        let before = BTreeSet::from_iter(release.parts());
        if let Some(stories) = self.stories {
            release.stories = existing_stories(call, stories).await?;
        }
        if let Some(plans) = self.plans {
            release.plans = existing_plans(call, plans).await?;
        }
        if let Some(flows) = self.flows {
            release.flows = existing_flows(call, flows).await?;
        }
        let after = BTreeSet::from_iter(release.parts());
        note_removals(call, &mut release, &before, &after).await?;
        if call.actor.is_person() {
            // With a plan go the questions about its cases.
            let dropped =
                |plan| before.contains(&Part::Plan(plan)) && !after.contains(&Part::Plan(plan));
            release
                .removals
                .retain(|removal| !matches!(removal.what, Part::Case(plan, _) if dropped(plan)));
        }
        save(call, release).await
    }
}

/// What an agent takes out holds the gate until a person approves, or it is put back.
pub(super) async fn note_removals(
    call: &mut Call,
    release: &mut ReleaseRecord,
    before: &BTreeSet<Part>,
    after: &BTreeSet<Part>,
) -> Result<()> {
    release.removals.retain(|removal| !after.contains(&removal.what));
    if !call.actor.is_person() {
        for &what in before.difference(after) {
            release
                .removals
                .push(Removal { what, revision: call.space.next(Counter::Removal).await? });
        }
    }
    Ok(())
}

impl Handle for GateRelease {
    type Answer = Gate;

    async fn handle(self, call: &mut Call) -> Result<Gate> {
        let release = release(call, self.release).await?;
        let candidate = Candidate::of(call, self.tree, self.commit).await?;
        if let Some(shipment) = call.space.shipment(release.id).await? {
            return shipped_gate(&shipment, candidate);
        }
        let gate = judge(call, &release, candidate).await?.gate;
        // A person who asks sees the answer.
        if gate.decision == GateDecision::Hold && !call.actor.is_person() {
            call.tell(Event::GateHeld(&gate)).await?;
        }
        Ok(gate)
    }
}

/// A shipped release's gate is frozen with its evidence, and says nothing for other code.
fn shipped_gate(shipment: &ShipmentRecord, Candidate { tree, commit }: Candidate) -> Result<Gate> {
    let frozen = attestation::frozen(&shipment.statement)?.gate;
    if tree.as_ref().is_none_or(|tree| *tree == shipment.tree) {
        return Ok(frozen);
    }
    let (release, shipped) = (frozen.release, shipment.commit.short());
    let reason = Code::StaleCode
        .because(release, format!("{release} shipped as commit {shipped}, and this is other code."))
        .then("Ask about that commit, or create another release with release.create.");
    Ok(Gate {
        decision: GateDecision::Hold,
        release,
        tree,
        commit,
        reasons: vec![reason],
        stories: Vec::new(),
        plans: Vec::new(),
        flows: Vec::new(),
        approvals: Vec::new(),
    })
}

impl Handle for ShipRelease {
    type Answer = Release;

    async fn handle(self, call: &mut Call) -> Result<Release> {
        let override_reason = self.override_reason.map(String::from);
        if override_reason.is_some() && !call.actor.is_person() {
            return refuse(
                ErrorCode::Forbidden,
                "Only a person may ship against the gate.",
                ASK_INSTEAD,
            );
        }
        let release = open_release(call, self.release).await?;
        let Some(commit) = self.commit.or_else(|| call.context.commit.clone()) else {
            return Err(Error::invalid("Only a commit ships.")
                .hint("Commit the work, or give `commit`.")
                .into());
        };
        let commit = call.commit(&commit).await?;
        let candidate =
            Candidate { tree: Some(commit.tree.clone()), commit: Some(commit.id.clone()) };
        let judged = judge(call, &release, candidate).await?;
        let gate = &judged.gate;

        let override_reason = override_reason
            .filter(|reason| !reason.is_empty() && gate.decision == GateDecision::Hold);
        if let Some(first) = gate.reasons.first().filter(|_| override_reason.is_none()) {
            let more = match gate.reasons.len() - 1 {
                0 => String::new(),
                count => format!(" There are {count} more reasons."),
            };
            let message = format!(
                "The gate holds {} at commit {}. {}{more}",
                release.id,
                commit.id.short(),
                first.message
            );
            return refuse(ErrorCode::PolicyRefused, message, ASK_INSTEAD);
        }

        for verdict in &judged.verdicts {
            if let SpecRef::Story(id) = verdict.story {
                let story = Story { shipped: true, protected: true, ..call.story(id).await? };
                call.space.put_story(&story).await?;
            }
        }
        let predicate = Predicate {
            headline: Headline {
                workspace: call.actor.workspace.name.clone(),
                release: release.id.to_string(),
                decision: gate.decision.to_string(),
                override_reason: override_reason.clone(),
                shipped_at: call.now,
                shipped_by: format!("{} ({})", call.actor.name, call.actor.role),
            },
            since: baseline(call).await?.and_then(|baseline| baseline.commit),
            policy: call.space.policy().await?,
            judged,
        };
        let digest = GitDigest { git_commit: commit.id.clone(), git_tree: commit.tree.clone() };
        let secret = call.space.signing_key(hex::encode(crate::random::<32>()?), call.now).await?;
        let subject = attestation::Subject { name: release.name.clone(), digest };
        let Signed { statement, signature, public_key } =
            attestation::sign(subject, predicate, &secret)?;

        let against = override_reason
            .as_ref()
            .map_or(String::new(), |reason| format!(" against the gate: {reason}"));
        call.log(release.id, format!("Shipped {}{against}", commit.id)).await?;
        let (name, reason) = (&release.name, override_reason.as_deref());
        call.tell(Event::Shipped { release: release.id, name, override_reason: reason }).await?;
        let (at, by) = (call.now, call.actor.name.clone());
        let shipment = ShipmentRecord {
            at,
            by,
            commit: commit.id,
            tree: commit.tree,
            override_reason,
            statement,
            signature,
            public_key,
        };
        call.space.add_shipment(release.id, &shipment).await?;
        settle(call, release.id.into(), BTreeMap::new()).await?;
        shown(call, release).await
    }
}

const ASK_INSTEAD: &str = "release.gate lists every reason with its next step. If the spec and a test \
                           disagree, ask a person with review.ask.";

impl Handle for GetAttestation {
    type Answer = Attestation;

    async fn handle(self, call: &mut Call) -> Result<Attestation> {
        let id = release(call, self.release).await?.id;
        match call.space.shipment(id).await? {
            Some(ShipmentRecord { statement, signature, public_key, .. }) => {
                Ok(attestation::envelop(&Signed { statement, signature, public_key })?)
            }
            None => refuse(
                ErrorCode::Conflict,
                format!("{id} has not shipped."),
                format!("Ship it with `greenproof release ship {id}`."),
            ),
        }
    }
}

pub(super) async fn release(call: &mut Call, id: ReleaseId) -> Result<ReleaseRecord> {
    let filter = ReleaseFilter { id: Some(id), ..ReleaseFilter::default() };
    found(call.space.releases(&filter).await?.pop(), id, "release.list")
}

/// A release that has not shipped.
pub(crate) async fn open_release(call: &mut Call, id: ReleaseId) -> Result<ReleaseRecord> {
    match call.space.shipment(id).await? {
        Some(_) => refuse(
            ErrorCode::Conflict,
            format!("{id} has shipped, and is frozen."),
            "Create another with release.create.",
        ),
        None => release(call, id).await,
    }
}

async fn existing_stories(call: &mut Call, ids: Vec<StoryId>) -> Result<Vec<StoryId>> {
    let ids = Vec::from_iter(BTreeSet::from_iter(ids));
    for &id in &ids {
        call.story(id).await?;
    }
    Ok(ids)
}

/// From now on, an agent's change to one of their cases needs a review.
async fn existing_plans(call: &mut Call, ids: Vec<PlanId>) -> Result<Vec<PlanId>> {
    let ids = Vec::from_iter(BTreeSet::from_iter(ids));
    for &id in &ids {
        call.plan(id).await?;
        let cases = Vec::from_iter(call.space.plan_cases(id).await?.into_keys());
        call.space.protect_cases(&cases).await?;
    }
    Ok(ids)
}

async fn existing_flows(call: &mut Call, ids: Vec<FlowId>) -> Result<Vec<FlowId>> {
    let ids = Vec::from_iter(BTreeSet::from_iter(ids));
    for &id in &ids {
        call.flow(id).await?;
    }
    Ok(ids)
}

async fn save(call: &mut Call, release: ReleaseRecord) -> Result<Release> {
    call.space.put_release(&release).await?;
    let flows = release.flows.iter().map(FlowId::to_string);
    let plans = release.plans.iter().map(PlanId::to_string).chain(flows);
    let stories: Vec<_> = release.stories.iter().map(StoryId::to_string).chain(plans).collect();
    call.log(release.id, format!("{}: {}", release.name, stories.join(", "))).await?;
    shown(call, release).await
}

async fn shown(
    call: &mut Call,
    ReleaseRecord { id, name, stories, plans, flows, .. }: ReleaseRecord,
) -> Result<Release> {
    let shipment = call.space.shipment(id).await?;
    let shipped =
        shipment.map(|ShipmentRecord { at, by, commit, tree, override_reason, .. }| Shipment {
            at,
            by,
            commit,
            tree,
            override_reason,
        });
    let status = if shipped.is_some() { ReleaseStatus::Shipped } else { ReleaseStatus::Open };
    Ok(Release { id, name, status, stories, plans, flows, shipped })
}
