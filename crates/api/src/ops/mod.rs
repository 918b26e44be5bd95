//! The operations, one file a family.

mod activity;
mod case;
mod defect;
mod evidence;
mod feature;
mod folder;
mod media;
mod release;
mod review;
mod run;
mod story;
mod team;
mod trace;
mod verdict;
mod webhook;
mod work;
mod workspace;

pub use self::{
    activity::*, case::*, defect::*, evidence::*, feature::*, folder::*, media::*, release::*,
    review::*, run::*, story::*, team::*, trace::*, verdict::*, webhook::*, work::*, workspace::*,
};
