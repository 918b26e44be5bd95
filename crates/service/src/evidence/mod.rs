//! The evidence route: what a clone asks before it runs tests, and what it reports.

mod base;
mod facts;
mod notes;
mod observed;
mod plan;
mod record;

pub(crate) use self::{
    facts::Brief,
    record::{Origin, append, record, record_job},
};
