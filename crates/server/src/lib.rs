//! The operations over MCP and HTTP.
//!
//! This crate is internal to Greenproof: its Rust API may change in any release.

pub mod http;
pub mod mcp;
