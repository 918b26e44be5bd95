//! `init` and `verify` with each real test runner.
