//! Sentences of the step language.

#![no_main]

use greenproof_browser::steps;

libfuzzer_sys::fuzz_target!(|sentence: &str| {
    // One that was understood does something.
    assert_ne!(steps::parse(sentence), Ok(Vec::new()));
});
