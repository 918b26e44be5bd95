//! Flows against servers that the tests start on loopback.

mod rules;
