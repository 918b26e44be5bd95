//! The operations over MCP and HTTP. This is the only crate that knows MCP.
//!
//! This crate is internal to Greenproof: its Rust API may change in any release.

pub mod http;
pub mod mcp;
