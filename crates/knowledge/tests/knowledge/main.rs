//! The entries are whole and linked, and queries find them.

mod entries;
mod ranking;
