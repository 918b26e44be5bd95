//! What coding agents send to a hook, with the shell lines in it.

#![no_main]

use greenproof_checkout::hooks::{Edit, Request, guard};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(request) = Request::parse(bytes, "/nowhere".as_ref()) {
        let _ = (request.lack(), guard(&request), Edit::all(&request));
    }
});
