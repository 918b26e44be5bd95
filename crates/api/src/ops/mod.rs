//! The operations, one file a family.

mod activity;
mod case;
mod defect;
mod feature;
mod media;
mod release;
mod review;
mod run;
mod story;
mod team;
mod verdict;
mod work;
mod workspace;

pub use self::{activity::*, media::*, team::*};
pub use self::{
    case::*, defect::*, feature::*, release::*, review::*, run::*, story::*, verdict::*, work::*,
    workspace::*,
};
