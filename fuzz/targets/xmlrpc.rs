//! TestLink's answers.

#![no_main]

use greenproof_testlink::wire;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = wire::read_answer(bytes);
    let _ = str::from_utf8(bytes).map(wire::read_call);
});
