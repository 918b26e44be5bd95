//! The operations' handlers, one file a family.

mod case;
mod case_history;
mod checklist;
mod defect;
mod diff;
mod evidence;
mod feature;
mod folder;
mod release;
mod review;
mod run;
mod run_reading;
mod story;
mod trace;
mod verdict;
mod wording;
mod work;
mod workspace;

pub(crate) use self::{defect::close_fixed_defects, release::open_release, run::stated_cases};
