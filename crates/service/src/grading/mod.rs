//! Gathers what the rules in `greenproof_core` need, and keeps reviews in step with their answers.

mod branch;
mod gate;
mod grader;
pub(crate) mod history;
mod latest;
mod plan;
mod reviews;
mod status;
mod subject;
mod texts;
mod trees;

pub(crate) use self::{
    gate::{Candidate, Judged, baseline, blocking_defects, judge, release_subjects},
    grader::Grader,
    plan::cases_of_plan,
    reviews::{lapse, pending_reviews, raise, settle},
    subject::Subject,
    trees::Trees,
};
