//! The operations' handlers, one file a family.

mod case;
mod defect;
mod feature;
mod release;
mod review;
mod run;
mod story;
mod trace;
mod verdict;
mod wording;
mod work;
mod workspace;

pub(crate) use self::{defect::close_fixed_defects, release::open_release, run::stated_cases};
