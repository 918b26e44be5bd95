//! `init` and `verify` with each real test runner, and the private checkout that they run in.

mod borrowing;
mod checkout;
pub mod compiled;
mod javascript;
mod processes;
mod python;
mod scenario;
