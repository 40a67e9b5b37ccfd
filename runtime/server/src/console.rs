//! The console: served with the API, or written as one file with its data inside.

use axum::Router;
use axum::http::header;
use axum::routing::get;
use belay_engine::log::Event;
use belay_engine::{Audience, EventFeed, Run};
use belay_runtime::Error;
use belay_runtime::internal::Stored;
use serde_json::{Map, Value as Json, json};

macro_rules! scripts {
    ($($name:literal),*) => { concat!("\"use strict\";\n", $(include_str!(concat!("../console/", $name, ".js"))),*) };
}

/// They share one scope, so that the same text can be served or put in a file.
const SCRIPT: &str = scripts!(
    "chinese",
    "language",
    "dom",
    "values",
    "forms",
    "api",
    "source",
    "graph",
    "story",
    "timeline",
    "plan",
    "standing",
    "change",
    "evidence",
    "conversation",
    "aim",
    "answers",
    "request",
    "run",
    "runs",
    "inbox",
    "policies",
    "overview",
    "audit",
    "main"
);
const STYLE: &str = include_str!("../console/style.css");
const PAGE: &str = include_str!("../console/index.html");
/// With no policy for Trusted Types, no string can become markup.
const LOCKED: &str = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

/// Each state and prompt is made from the start of the log, so a file holds only this many of each.
const MOST_MOMENTS: usize = 40;

pub(crate) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let policy = format!("{LOCKED}; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'");
    let file = |kind: &str, text: String| {
        let headers = [
            (header::CONTENT_TYPE, format!("text/{kind}; charset=utf-8")),
            (header::CONTENT_SECURITY_POLICY, policy.clone()),
            (header::CACHE_CONTROL, "no-cache".into()),
            (header::REFERRER_POLICY, "no-referrer".into()),
        ];
        get(|| async { (headers, text) })
    };
    let page = PAGE.replace(
        "<!-- head -->",
        r#"<link rel="stylesheet" href="console.css"><script defer src="console.js"></script>"#,
    );
    Router::new()
        .route("/", file("html", page))
        .route("/console.js", file("javascript", SCRIPT.into()))
        .route("/console.css", file("css", STYLE.into()))
}

/// `data` has `run` or `audit`.
pub fn file(data: &Json) -> String {
    let data = data.to_string().replace('<', "\\u003c");
    // Nothing in the data can hold a hash of the data.
    let nonce = belay_ir::digest(&data);
    let head = format!(
        "<meta http-equiv=\"Content-Security-Policy\" content=\"{LOCKED}; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'\">\n\
         <style nonce=\"{nonce}\">{STYLE}</style>\n<script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script type=\"module\" nonce=\"{nonce}\">{SCRIPT}</script>"
    );
    PAGE.replace("<!-- head -->", &head)
}

pub fn file_of_run(stored: &Stored) -> Result<String, Error> {
    let (records, last) = (&stored.records, stored.fold()?.picture());
    let positions =
        |is_wanted: fn(&Event) -> bool| Vec::from_iter((0..records.len()).filter(|at| is_wanted(&records[*at].event)));
    let rounds = positions(|event| matches!(event, Event::Round { .. }));
    let state = |next: &usize| {
        Some(((next - 1).to_string(), json!(Run::fold(stored.catalog.clone(), &records[..*next]).ok()?.picture())))
    };
    let mut states: Map<_, _> =
        rounds.iter().step_by(rounds.len().div_ceil(MOST_MOMENTS).max(1)).filter_map(state).collect();
    let endings = positions(|event| matches!(event, Event::Ended { .. }));
    states.extend(endings.iter().rev().take(MOST_MOMENTS).filter_map(|at| state(&(at + 1))));
    states.insert((records.len() - 1).to_string(), json!(last));
    let prompt =
        |at: &usize| Some((at.to_string(), belay_engine::prompt_of(stored.catalog.clone(), &records[..=*at])?));
    let prompts: Map<_, _> = positions(asks_a_model).iter().rev().take(MOST_MOMENTS).filter_map(prompt).collect();
    let mut feed = EventFeed::new(stored.catalog.clone(), Audience::Admin);
    let records: Vec<_> = records.iter().map(|record| feed.render(record)).collect();
    Ok(file(&json!({ "run": { "id": stored.id, "records": records, "states": states, "prompts": prompts } })))
}

fn asks_a_model(event: &Event) -> bool {
    if let Event::Sub { event, .. } = event { asks_a_model(event) } else { matches!(event, Event::ModelAsked { .. }) }
}
