//! The operations, one file a family.

mod case;
mod defect;
mod feature;
mod release;
mod review;
mod run;
mod story;
mod trace;
mod verdict;
mod work;
mod workspace;

pub use self::{
    case::*, defect::*, feature::*, release::*, review::*, run::*, story::*, trace::*, verdict::*,
    work::*, workspace::*,
};
