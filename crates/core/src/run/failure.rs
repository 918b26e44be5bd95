//! What a failure shows.

use super::Observation;
use crate::report::Outcome;

crate::keyword! {
    /// How a test was seen to fail on other code, weakest first.
    RedProof {
        None = "none",
        /// It could not get as far as its check, since the code lacks something that it names.
        Load = "load",
        Assertion = "assertion",
    }
}

/// What this result proves on any other tree. `names_what_is_lacking` is the clone's finding about a
/// test that did not load.
pub fn red_proof(result: &Observation, names_what_is_lacking: bool) -> RedProof {
    match result.outcome {
        Outcome::Passed | Outcome::Skipped | Outcome::Blocked => RedProof::None,
        _ if result.load_failure && names_what_is_lacking => RedProof::Load,
        _ if result.load_failure => RedProof::None,
        Outcome::Failed if !lacks_a_name(result) => RedProof::Assertion,
        Outcome::Failed | Outcome::Errored => RedProof::Load,
    }
}

/// Whether this result locks the test's text. A test that stumbles before its check does not:
/// mending a misspelt name in it is honest work.
pub fn locks(result: &Observation) -> bool {
    result.outcome == Outcome::Passed || red_proof(result, false) == RedProof::Assertion
}

/// Dynamic languages meet a missing name only when the test runs, and report a plain failure.
fn lacks_a_name(result: &Observation) -> bool {
    const ERRORS: [&str; 5] =
        ["NameError", "ImportError", "ModuleNotFoundError", "ReferenceError", "AttributeError"];
    const PHRASES: [&str; 4] =
        [" is not a function", " is not a constructor", " is not defined", "Cannot find module"];

    let gist = result.gist();
    let gist = gist.trim_start_matches(": ");
    // An attribute missing from None is a wrong result, not a missing definition.
    let asserted = gist.to_ascii_lowercase().starts_with("assert") || gist.contains("'NoneType'");
    !asserted
        && (ERRORS.iter().any(|error| gist.starts_with(error))
            || PHRASES.iter().any(|phrase| gist.contains(phrase)))
}
