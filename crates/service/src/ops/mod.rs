//! The operations' handlers, one file a family.

mod activity;
mod case;
mod defect;
mod feature;
mod media;
mod member;
mod release;
mod review;
mod run;
mod story;
mod token;
mod verdict;
mod wording;
mod work;
mod workspace;

pub(crate) use self::{
    activity::full_id,
    media::{FindBlob, NoteBlob},
    member::keep_an_owner,
    token::issue_token,
};
pub(crate) use self::{defect::close_fixed_defects, release::open_release};
