//! Blanks the values of secrets, wherever a server, a command or a person repeats them.

use percent_encoding::percent_decode_str;

/// Each is `name=value,…`, and is a secret with or without a configuration.
const HEADER_LISTS: [&str; 2] = ["OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"];

#[derive(Default)]
pub(crate) struct Secrets {
    /// The variables, which commands do not inherit.
    pub(crate) names: Vec<String>,
    pub(crate) values: belay_engine::Secrets,
}

impl Secrets {
    pub(crate) fn new(mut names: Vec<String>) -> Self {
        let read = |name: &str| std::env::var(name).unwrap_or_default();
        let mut given: Vec<String> = names.iter().map(|name| read(name)).collect();
        for name in HEADER_LISTS {
            let list = read(name);
            let is_credential = |name: &str| {
                ["auth", "key", "token", "secret", "team"].iter().any(|word| name.to_lowercase().contains(word))
            };
            let headers =
                list.split(',').filter_map(|header| header.split_once('=')).filter(|(name, _)| is_credential(name));
            given.extend(headers.map(|(_, value)| percent_decode_str(value).decode_utf8_lossy().into_owned()));
            names.push(name.into());
        }
        if reqwest::Url::parse(&read("BELAY_STORE")).is_ok_and(|url| url.password().is_some()) {
            given.push(read("BELAY_STORE"));
            names.push("BELAY_STORE".into());
        }
        // A header's credential may come back without its scheme. A very short value would blank ordinary words.
        let parts = given
            .iter()
            .map(|value| value.trim())
            .flat_map(|value| [value, value.split_once(' ').map_or("", |(_, rest)| rest)]);
        let values = belay_engine::Secrets::new(parts.map(str::to_owned));
        Self { names, values }
    }

    /// Gives whether there was any.
    pub(crate) fn blank(&self, text: &mut String) -> bool {
        self.values.blank(text)
    }
}
