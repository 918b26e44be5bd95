//! All of Greenproof's SQL, in one text for SQLite and PostgreSQL.
//!
//! A [`Space`] is a transaction within one workspace, and binds that workspace to every query.
//!
//! This crate is internal to Greenproof: its Rust API may change in any release.

mod accounts;
mod activity;
mod cases;
mod commits;
mod database;
mod defects;
mod details;
mod error;
mod folders;
mod migrate;
mod proofs;
mod releases;
mod results;
mod reviews;
mod run_details;
mod runs;
mod search;
mod space;
mod sql;
mod stories;
mod tallies;
mod texts;
mod work;
mod workspace;

pub use self::{
    accounts::{Accounts, TokenRecord, User, Workspace, WorkspaceKey},
    activity::ActivityRecord,
    cases::Authorship,
    database::{Access, Database, Location},
    defects::DefectFilter,
    error::{Error, Result},
    proofs::ProofRecord,
    releases::{ReleaseFilter, ReleaseRecord, ShipmentRecord},
    results::{PastOutcome, ResultRecord},
    reviews::{ReviewFilter, ReviewRecord},
    run_details::{Checklist, RunDigest, RunFilter},
    runs::{Among, BaseRecord, LastRun, RunHead},
    search::CaseFilter,
    space::{Counter, Space},
    stories::FeatureFilter,
    tallies::FlakeRecord,
    work::WorkRecord,
};
