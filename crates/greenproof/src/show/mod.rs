//! Answers as people read them.

mod markdown;
mod progress;
mod review;
mod verdict;

pub use self::{
    markdown::markdown,
    progress::Progress,
    review::{review, review_list},
    verdict::{failures, gate, grade, verdict},
};
