//! No bundle gives a path outside itself. The input is the tar, since a fuzzer gets nowhere with gzip.

#![no_main]
#![expect(dead_code, reason = "only the server reads the rest")]

use std::io::Write;

#[path = "../../runtime/server/src/reload/bundle.rs"]
mod bundle;

/// As with no key, when a signature is not read.
mod signature {
    pub struct Trust;
    pub type SignatureError = std::convert::Infallible;

    impl Trust {
        pub fn verify<T>(&self, _: &T) -> Result<(), SignatureError> {
            Ok(())
        }
    }
}

mod fetch {
    pub type FetchError = std::fmt::Error;
}

libfuzzer_sys::fuzz_target!(|tar: &[u8]| {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    packer.write_all(tar).unwrap();
    for bytes in [tar, &packer.finish().unwrap()] {
        let paths = bundle::read(bytes, &signature::Trust).into_iter().flat_map(|bundle| bundle.files.into_keys());
        paths.for_each(|path| assert!(path.split(['/', '\\']).all(|name| !matches!(name, "" | "..")), "{path}"));
    }
});
