//! Greenproof's model and rules. No I/O, no async, no clock.
//!
//! This crate is internal to Greenproof: its Rust API may change in any release.

mod keyword;
pub mod report;
pub mod text;

pub use keyword::{Keyword, ParseError};
