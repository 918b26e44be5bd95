//! A review is never edited: when what it asks about moves on, it lapses and another is raised.

use std::collections::BTreeMap;

use greenproof_core::{
    git::TreeId,
    id::{Owner, ReviewId, SpecRef},
    review::{Item, ReviewStatus},
    verdict::{Code, Graded, Undecided},
};
use greenproof_store::{ReviewFilter, ReviewRecord};

use super::{Grader, Subject};
use crate::{call::Call, fault::Result};

impl Grader {
    /// Grades the subject on `tree`, and brings its review up to date.
    pub async fn grade_and_settle(
        &mut self,
        call: &mut Call,
        subject: &Subject,
        tree: Option<&TreeId>,
    ) -> Result<Graded> {
        let graded = self.grade(call, subject, tree).await?;
        // The review follows the latest evidence, so that looking at another tree does not disturb it.
        let latest = self.latest_tree(call, subject, None).await?;
        let same_code = match (tree, &latest) {
            (Some(tree), Some(latest)) => self.trees.load(call, tree).await?.alike.contains(latest),
            (tree, _) => tree.is_none(),
        };
        let items = if same_code {
            to_decide(subject, &graded.undecided)
        } else {
            self.items_of(call, subject).await?
        };
        settle(call, subject.id.into(), items).await?;
        Ok(graded)
    }

    /// Brings the subject's review up to date, and returns it.
    pub async fn refresh(&mut self, call: &mut Call, subject: SpecRef) -> Result<Option<ReviewId>> {
        let subject = Subject::load(call, subject).await?;
        let items = self.items_of(call, &subject).await?;
        settle(call, subject.id.into(), items).await
    }

    /// What a person would be asked about the subject now.
    pub async fn items_of(
        &mut self,
        call: &mut Call,
        subject: &Subject,
    ) -> Result<BTreeMap<Item, String>> {
        Ok(to_decide(subject, &self.grade(call, subject, None).await?.undecided))
    }
}

/// A question puts what was rejected before a person again.
fn to_decide(subject: &Subject, undecided: &Undecided) -> BTreeMap<Item, String> {
    let mut items = undecided.pending.clone();
    if items.keys().any(|item| item.code == Code::OpenQuestion) {
        let again = |(item, why): (&Item, &String)| {
            (item.clone(), format!("{why} It was rejected before."))
        };
        items.extend(undecided.rejected.iter().map(again));
    }
    items.retain(|_, _| !subject.is_retired());
    items
}

/// Makes `items` the owner's one pending review, which is none if there are no items.
pub(crate) async fn settle(
    call: &mut Call,
    owner: Owner,
    items: BTreeMap<Item, String>,
) -> Result<Option<ReviewId>> {
    let mut standing = None;
    for review in pending_reviews(call, Some(owner)).await? {
        if review.items.keys().eq(items.keys()) {
            standing = Some(review.id);
        // A change to a defect is an agent's request, and does not follow from any verdict.
        } else if review.items.keys().all(|item| item.code != Code::DefectChanged) {
            lapse(call, review).await?;
        }
    }
    if standing.is_some() || items.is_empty() {
        return Ok(standing);
    }
    call.must_write()?;
    raise(call, owner, &items).await.map(Some)
}

pub(crate) async fn raise(
    call: &mut Call,
    owner: Owner,
    items: &BTreeMap<Item, String>,
) -> Result<ReviewId> {
    let review = call.space.add_review(owner, items, call.now).await?;
    call.log(owner, format!("Review {review} raised")).await?;
    let why = items.values().next().map_or("", String::as_str);
    call.tell(crate::webhook::Event::ReviewRaised { review, owner, why }).await?;
    Ok(review)
}

pub(crate) async fn lapse(call: &mut Call, review: ReviewRecord) -> Result<()> {
    call.must_write()?;
    let review = ReviewRecord { status: ReviewStatus::Lapsed, ..review };
    call.space.end_review(&review).await?;
    call.log(review.owner, format!("Review {} lapsed", review.id)).await
}

pub(crate) async fn pending_reviews(
    call: &mut Call,
    owner: Option<Owner>,
) -> Result<Vec<ReviewRecord>> {
    let filter =
        ReviewFilter { status: Some(ReviewStatus::Pending), owner, ..ReviewFilter::default() };
    Ok(call.space.reviews(&filter).await?)
}
