//! Test reports of every format.

#![no_main]

use greenproof_formats::report;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = report::read(bytes);
});
