//! Any log is read to its end.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(belay::audit::log::Conversations::new(bytes).nth(bytes.len() + 1).is_none());
});
