//! Files of cases of every format.

#![no_main]

use greenproof_formats::cases;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for case in cases::read(bytes, &[]).map(|import| import.cases).unwrap_or_default() {
        assert!(!case.title.is_empty() && !case.title.contains(char::is_control), "{case:?}");
    }
});
