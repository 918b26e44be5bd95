//! The operations, one file a family.

mod activity;
mod browser_run;
mod flow;
mod gherkin;
mod project;
mod project_file;
mod trigger;
mod case;
mod case_file;
mod defect;
mod evidence;
mod exploration;
mod feature;
mod folder;
mod media;
mod metric;
mod plan;
mod product;
mod quality;
mod regression;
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
    activity::*, browser_run::*, flow::*, gherkin::*, project::*, project_file::*, trigger::*, case::*, case_file::*, defect::*, evidence::*, exploration::*, feature::*,
    folder::*, media::*, metric::*, plan::*, product::*, quality::*, regression::*, release::*,
    review::*, run::*, story::*, team::*, trace::*, verdict::*, webhook::*, work::*, workspace::*,
};
