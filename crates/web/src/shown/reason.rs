//! Why a story does not pass, or a gate holds.

use greenproof_api::ops::Review;
use greenproof_core::{
    id::{FlowId, Owner, PlanId, SpecRef},
    verdict::{Code, Grade, Reason},
};
use maud::{Markup, html};

use crate::{ui::*, visit::Visit};

pub(crate) const MOST: usize = 40;

/// Each leads to where it is settled. `story_of` names the story to fall back on.
pub(crate) fn list(
    visit: &Visit,
    reasons: &[Reason],
    reviews: &[Review],
    story_of: impl Fn(&Reason) -> Option<SpecRef>,
) -> Markup {
    html! {
        ul.rows.reasons {
            @for reason in reasons.iter().take(MOST) {
                @let review = reviews.iter().find(|review| asks_about(review, reason));
                li {
                    span { (badge(reason.code)) }
                    div.grow {
                        p { (marked(&clip(&reason.message, 700))) }
                        // What needs a review is for the reader to decide, and its advice is for agents.
                        @if reason.code.grade() != Grade::NeedsReview { p.muted { (advice(&reason.next)) } }
                    }
                    @if let Some(review) = review {
                        a.button.small href=(visit.to(review.id)) { "Review" span.unseen { " " (review.id) } }
                    } @else {
                        (lead(visit, reason, story_of(reason)))
                    }
                }
            }
            @if reasons.len() > MOST { li.muted { "And " (count(reasons.len() - MOST, "more reason")) "." } }
        }
    }
}

fn asks_about(review: &Review, reason: &Reason) -> bool {
    review.reasons.iter().any(|asked| asked.code == reason.code && asked.subject == reason.subject)
}

fn lead(visit: &Visit, reason: &Reason, story: Option<SpecRef>) -> Markup {
    let named = reason.subject.parse::<Owner>().ok().or(story.map(Owner::Spec));
    let link = |path: &str, words| html! { a href=(visit.to(path)) { (words) } };
    match (named, reason.code) {
        (Some(Owner::Release(id)), Code::EmptyRelease) => {
            link(&format!("/releases/{id}/edit"), "Add stories")
        }
        (None, _) if reason.subject.parse::<PlanId>().is_ok() => {
            link(&format!("/plans/{}", reason.subject), "Plan")
        }
        (None, _) if reason.subject.parse::<FlowId>().is_ok() => {
            link(&format!("/flows/{}", reason.subject), "Flow")
        }
        (Some(Owner::Spec(id)), _) if visit.to(id) != visit.query.action => visit.link(id),
        (_, Code::Regression) => link("/runs?show=failing", "Runs"),
        (_, Code::RunIncomplete | Code::NotRun) => link("/runs", "Runs"),
        (_, Code::Rejected) => link("/reviews?status=rejected", "Reviews"),
        (_, code) if code.grade() == Grade::NeedsReview => link("/reviews", "Reviews"),
        _ => html! {},
    }
}
