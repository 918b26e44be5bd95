//! Answers as people read them.

mod markdown;
mod progress;
mod review;
mod trace;
mod verdict;

pub use self::{
    markdown::markdown,
    progress::Progress,
    review::{review, review_list},
    trace::trace,
    verdict::{failures, gate, grade, plan, verdict},
};
