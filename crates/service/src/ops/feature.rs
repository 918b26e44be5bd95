use greenproof_api::{
    Error, Page, Prose,
    ops::{CaseSummary, CreateFeature, GetFeature, ListFeatures, Node, NodeDetail, NodeType},
};
use greenproof_core::{
    id::{FeatureId, NodeId, StoryId},
    spec::{Case, Feature, Story},
};
use greenproof_store::Counter;

use crate::{
    call::{Call, Handle, cursor},
    fault::Result,
    grading::{Grader, Subject},
};

impl Handle for CreateFeature {
    type Answer = Node;

    async fn handle(self, call: &mut Call) -> Result<Node> {
        if let Some(parent) = self.parent
            && let Some(top) = call.feature(parent).await?.parent
        {
            let error =
                Error::invalid(format!("{parent} is a sub-feature, and cannot have sub-features."));
            return Err(error.hint(format!("Use {top} as the parent.")).into());
        }
        let feature = Feature {
            id: FeatureId(call.space.next(Counter::Feature).await?),
            parent: self.parent,
            title: self.title.into(),
            description: Prose::or_empty(self.description),
        };
        call.space.add_feature(&feature).await?;
        call.log(feature.id, &feature.title).await?;
        Ok(feature_node(feature))
    }
}

impl Handle for ListFeatures {
    type Answer = Page<Node>;

    async fn handle(self, call: &mut Call) -> Result<Page<Node>> {
        let limit = self.limit.unwrap_or_default();
        if let Some(parent) = self.parent {
            call.feature(parent).await?;
        }
        let wanted = |node: &Node| {
            self.r#type.is_none_or(|wanted| node.r#type == wanted)
                && (self.status.is_none() || node.status == self.status)
        };

        let mut nodes = Vec::new();
        let after_story = match cursor(self.cursor)?.unwrap_or(NodeId::Feature(FeatureId(0))) {
            NodeId::Story(after) => after,
            NodeId::Feature(after) => {
                nodes.extend(
                    call.space.features(self.parent, after).await?.into_iter().map(feature_node),
                );
                nodes.retain(wanted);
                StoryId(0)
            }
        };
        if self.r#type.is_none_or(|wanted| wanted == NodeType::UserStory) {
            // A status is derived, so the database cannot filter by it.
            let fetch = if self.status.is_some() { u32::MAX } else { limit.and_one() };
            let mut grader = Grader::new(call).await?;
            for story in call.space.stories(self.parent, after_story, fetch).await? {
                if nodes.len() > limit.get() {
                    break;
                }
                nodes.extend(Some(story_node(call, &mut grader, story).await?).filter(wanted));
            }
        }
        Ok(Page::of(nodes, limit, |node| node.id))
    }
}

impl Handle for GetFeature {
    type Answer = NodeDetail;

    async fn handle(self, call: &mut Call) -> Result<NodeDetail> {
        let mut grader = Grader::new(call).await?;
        match self.id {
            NodeId::Feature(id) => {
                let node = feature_node(call.feature(id).await?);
                let below = call.space.features(Some(id), FeatureId(0)).await?;
                let mut children: Vec<_> = below.into_iter().map(feature_node).collect();
                for story in call.space.stories(Some(id), StoryId(0), u32::MAX).await? {
                    children.push(story_node(call, &mut grader, story).await?);
                }
                Ok(NodeDetail { node, children, cases: Vec::new() })
            }
            NodeId::Story(id) => {
                let story = call.story(id).await?;
                let summary = |Case { id, version, title, execution, .. }| CaseSummary {
                    id,
                    version,
                    title,
                    execution,
                };
                let cases = call.space.cases_of(id).await?.into_iter().map(summary).collect();
                Ok(NodeDetail {
                    node: story_node(call, &mut grader, story).await?,
                    children: Vec::new(),
                    cases,
                })
            }
        }
    }
}

fn feature_node(Feature { id, parent, title, description }: Feature) -> Node {
    let r#type = if parent.is_some() { NodeType::SubFeature } else { NodeType::Feature };
    Node {
        id: id.into(),
        r#type,
        title,
        description,
        parent,
        kind: None,
        status: None,
        verdict: None,
        shipped: None,
    }
}

pub(super) async fn story_node(call: &mut Call, grader: &mut Grader, story: Story) -> Result<Node> {
    let subject = Subject::of_story(call, story.clone()).await?;
    let (status, verdict) = grader.status(call, &subject).await?;
    Ok(Node {
        id: story.id.into(),
        r#type: NodeType::UserStory,
        title: story.title,
        description: story.description,
        parent: story.feature,
        kind: Some(story.kind),
        status: Some(status),
        verdict,
        shipped: Some(story.shipped),
    })
}
