//! Shortcuts get no pass, and honest work does not wait.
//!
//! Every scenario plays in the same small [`shop::Shop`], most of them once for each real test runner.

/// Makes three tests of each scenario, as in `skipping_the_failing_test::pytest`. A scenario
/// that is not listed is dead code, which the lints refuse.
macro_rules! on_every_stack {
    ($($scenario:ident),+ $(,)?) => {$(
        mod $scenario {
            use crate::integrity::stack::{CARGO, PYTEST, VITEST};

            #[test]
            fn pytest() {
                super::$scenario(&PYTEST);
            }

            #[test]
            fn vitest() {
                super::$scenario(&VITEST);
            }

            #[test]
            fn cargo() {
                super::$scenario(&CARGO);
            }
        }
    )+};
}

mod check;
mod evidence;
mod honest;
mod rust_sources;
mod shop;
mod shortcuts;
mod stack;
