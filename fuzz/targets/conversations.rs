//! Any log is read to its end.

#![no_main]
#![expect(dead_code, reason = "only the command reads what is found")]

#[path = "../../cli/src/audit/messages.rs"]
mod messages;
#[path = "../../cli/src/audit/split.rs"]
mod split;
#[path = "../../cli/src/audit/utf16.rs"]
mod utf16;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let log = utf16::as_utf8(std::io::Cursor::new(bytes.to_vec())).unwrap();
    assert!(messages::Conversations::new(log).nth(bytes.len() + 1).is_none());
});
