//! The operations, one file a family.

mod case;
mod defect;
mod evidence;
mod feature;
mod folder;
mod release;
mod review;
mod run;
mod story;
mod trace;
mod verdict;
mod work;
mod workspace;

pub use self::{
    case::*, defect::*, evidence::*, feature::*, folder::*, release::*, review::*, run::*,
    story::*, trace::*, verdict::*, work::*, workspace::*,
};
