//! Mending a model's reply never changes an object that was JSON already.

#![no_main]

libfuzzer_sys::fuzz_target!(|reply: &str| {
    let mended = belay_engine::read_json(reply);
    if let Ok(plain @ serde_json::Value::Object(_)) = serde_json::from_str(reply) {
        assert_eq!(mended.ok(), Some(plain));
    }
});
