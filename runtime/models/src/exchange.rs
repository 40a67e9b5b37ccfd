//! One request and its reply, from the engine's terms to a provider's and back.

use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};

use belay_engine::model::{ModelReply, ModelRequest, Stop, Wants};
use reqwest::Url;
use serde_json::{Value as Json, json};

use crate::markup::{self, Opening, Relay};
use crate::profile::{Choice, DEFAULT_MAX_TOKENS};
use crate::prompt::{Manner, Prompt, Turn};
use crate::protocols::{Chat, Protocol, Responses};
use crate::reply::{Ending, Maker, Piece, Reply, Usage};
use crate::{Asking, Cached, Error, Model, Profile, Rejection, choice, json, names, transport};

/// Tried in turn for a model that refuses the default limit on a reply.
const LOWER_LIMITS: [u32; 3] = [16_384, 8192, 4096];

/// What a profile leaves to Belay. No table of models stays true, so Belay starts from what suits most, and changes
/// what a provider refuses by name. Such a refusal costs nothing.
#[derive(Clone, Copy)]
struct Settings {
    protocol: &'static dyn Protocol,
    max_tokens: u32,
    streams: bool,
    returns_opaque: bool,
    opening: Opening,
}

/// The settings of the last call that was answered.
#[derive(Default)]
pub(crate) struct Learned(Mutex<Option<Settings>>);

impl Learned {
    fn lock(&self) -> MutexGuard<'_, Option<Settings>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Settings {
    fn of(model: &Model) -> Self {
        if let Some(learned) = *model.learned.lock() {
            return Self { returns_opaque: true, ..learned };
        }
        let profile = &model.profile;
        let context = profile.context_tokens().and_then(|tokens| u32::try_from(tokens).ok()).unwrap_or(u32::MAX);
        Self {
            protocol: profile.protocol(),
            max_tokens: profile.max_tokens.map_or(DEFAULT_MAX_TOKENS.min(context), NonZeroU32::get),
            streams: profile.stream.unwrap_or(true),
            returns_opaque: true,
            opening: Opening::guess(&profile.name),
        }
    }

    /// The settings to try next, if the provider named one that the profile leaves open. Each change goes one way
    /// only, so trying ends.
    fn after(self, rejection: &Rejection, profile: &Profile, sent: &Written) -> Option<Self> {
        if !matches!(rejection.status, 400 | 402 | 403 | 404 | 413 | 422 | 429) {
            return None;
        }
        if profile.protocol.is_none() && self.protocol.name() == Chat.name() && rejection.mentions(&["v1/responses"]) {
            return Some(Self { protocol: &Responses, ..self });
        }
        if profile.max_tokens.is_none()
            && is_about_the_limit(rejection, self.max_tokens)
            && let Some(lower) = LOWER_LIMITS.into_iter().find(|lower| *lower < self.max_tokens)
        {
            return Some(Self { max_tokens: lower, ..self });
        }
        if matches!(rejection.status, 402 | 429) {
            return None;
        }
        if sent.has_opaque && rejection.mentions(&["signature", "thinking", "reasoning", "encrypted"]) {
            return Some(Self { returns_opaque: false, ..self });
        }
        let is_about_streaming = rejection.status != 404 && rejection.mentions(&["stream"]);
        (is_about_streaming && self.may_stop_streaming(profile)).then_some(Self { streams: false, ..self })
    }

    fn may_stop_streaming(self, profile: &Profile) -> bool {
        self.streams && profile.stream.is_none()
    }

    fn maker(self, model: &Model) -> Maker<'_> {
        Maker { profile: &model.name, model: &model.profile.name, protocol: self.protocol.name() }
    }
}

fn is_about_the_limit(rejection: &Rejection, limit: u32) -> bool {
    const SIGNS: &[&str] = &[
        "max_tokens",
        "max_completion_tokens",
        "max_output_tokens",
        "max_new_tokens",
        "maxtokens",
        "maxoutputtokens",
        "maximum tokens",
        "request too large",
    ];
    rejection.mentions(SIGNS) || rejection.mentions(&[&format!("{limit} in the ")])
}

/// Some gateways pass a stream on under another content type.
fn is_events(text: &str) -> bool {
    text.starts_with("data:") || text.starts_with("event:")
}

/// A request as it is sent.
struct Written {
    url: Url,
    body: String,
    /// An estimate.
    tokens: u64,
    has_opaque: bool,
}

/// A reply, with the settings that got it.
struct Answered {
    reply: Reply,
    settings: Settings,
    is_cached: bool,
}

pub(crate) async fn exchange(asking: Asking<'_>, native: &ModelRequest) -> Result<ModelReply, Error> {
    let profile = &asking.model.profile;
    let (mut request, by_choice) = shaped(profile, native)?;
    let rules = names::Rules {
        plain_parameters: profile.protocol().needs_plain_parameters(),
        short_ids: profile.quirks().short_call_ids,
    };
    let renamed = names::rename(&mut request, rules);
    let is_for_user = matches!(request.wants, Wants::Text | Wants::Call { or_text: true, .. });
    let mut relay = is_for_user.then(|| Relay::new(asking.host, Settings::of(asking.model).opening));

    let answered = negotiate(asking, &request, relay.as_mut()).await?;
    let mut reply = for_engine(asking.model, answered);
    for call in &mut reply.calls {
        renamed.restore(call);
    }
    if let Wants::Call { or_text, .. } = native.wants
        && by_choice
    {
        reply = choice::reply(reply, or_text);
        relay = or_text.then(|| Relay::new(asking.host, Opening::Answer));
    }
    if let Some(relay) = relay.filter(|_| reply.stop == Stop::Complete) {
        relay.finish(&reply.text);
    }
    Ok(reply)
}

/// The request as this profile is asked it, and whether its tools became a JSON choice.
fn shaped(profile: &Profile, native: &ModelRequest) -> Result<(ModelRequest, bool), Error> {
    let mut request = native.clone();
    match &native.wants {
        Wants::Call { tools, or_text } => {
            if let Some(most) = profile.max_tools().filter(|most| tools.len() > *most) {
                return Err(Error::TooManyTools { offered: tools.len(), most });
            }
            if profile.choice == Choice::Schema {
                return Ok((choice::request(native, tools, *or_text), true));
            }
        }
        // Grammar-based servers do not show the schema to the model, and Qwen needs the word "json".
        Wants::Json(schema) => {
            request.system += "\n\nReply with one json object of this schema, and nothing else: ";
            request.system += &json::write(schema);
        }
        Wants::Text | Wants::Nearest { .. } => {}
    }
    Ok((request, false))
}

async fn negotiate(
    asking: Asking<'_>,
    request: &ModelRequest,
    mut relay: Option<&mut Relay<'_>>,
) -> Result<Answered, Error> {
    let model = asking.model;
    let mut settings = Settings::of(model);
    let mut is_lesson = true;
    loop {
        let written = write(asking, request, settings)?;
        let key = model.profile.cache.map(|_| belay_ir::digest(format!("{} {}", written.url, written.body)));
        if let Some(reply) = key.as_deref().and_then(|key| cached(asking, key)) {
            return Ok(Answered { reply, settings, is_cached: true });
        }
        let (url, body) = (written.url.clone(), written.body.clone());
        let mut reply = match transport::post(asking, settings.protocol, url, body, relay.as_deref_mut()).await {
            Ok(reply) => reply,
            Err(Error::Rejected(rejection)) if let Some(ending) = rejection.as_ending() => {
                Reply { ending, ..Reply::default() }
            }
            Err(Error::Rejected(mut rejection)) => {
                let has_begun = relay.as_ref().is_some_and(|relay| relay.has_begun());
                let Some(next) = settings.after(&rejection, &model.profile, &written).filter(|_| !has_begun) else {
                    rejection.prompt_tokens = Some(written.tokens);
                    return Err(Error::Rejected(rejection));
                };
                // One long prompt says nothing about the next.
                is_lesson &= !rejection.is_overflow();
                settings = next;
                continue;
            }
            Err(Error::NotJson(text)) if settings.may_stop_streaming(&model.profile) && is_events(&text) => {
                settings.streams = false;
                continue;
            }
            Err(other) => return Err(other),
        };
        // Without a count from the provider, an estimate keeps the token limit binding.
        let estimate = || Usage { input: written.tokens, output: reply.estimate_tokens(), ..Usage::default() };
        reply.usage = Some(reply.usage.unwrap_or_else(estimate));
        settings.opening = settings.opening.after(&reply);
        if is_lesson {
            *model.learned.lock() = Some(settings);
        }
        markup::drop_reasoning(&mut reply, settings.opening);
        if !matches!(request.wants, Wants::Json(_)) {
            markup::lift_calls(&mut reply, matches!(request.wants, Wants::Call { .. }));
        }
        reply.blank(asking.host.secrets());
        if let Some((key, lifetime)) = key.zip(model.profile.cache).filter(|_| is_worth_keeping(&reply)) {
            asking.host.keep(Cached::Reply, &key, json!(reply.pieces), lifetime);
        }
        return Ok(Answered { reply, settings, is_cached: false });
    }
}

fn write(asking: Asking<'_>, request: &ModelRequest, settings: Settings) -> Result<Written, Error> {
    let profile = &asking.model.profile;
    let maker = settings.returns_opaque.then(|| settings.maker(asking.model));
    let manner = Manner { maker, max_tokens: settings.max_tokens, streams: settings.streams };
    let prompt = Prompt::new(profile, request, manner, asking.host);
    let mut body = settings.protocol.body(&prompt);
    json::merge(&mut body, &Json::Object(settings.protocol.options(profile)));
    let body = json::write(&body);
    let tokens = prompt.estimate_tokens(&body);
    let has_opaque = prompt.turns.iter().any(|turn| match turn {
        Turn::Assistant(pieces) => pieces.iter().any(Piece::is_opaque),
        _ => false,
    });
    match profile.context_tokens().filter(|room| tokens > *room) {
        Some(_) if has_opaque => write(asking, request, Settings { returns_opaque: false, ..settings }),
        Some(room) => Err(Error::PromptTooLong { tokens, room }),
        None => {
            let url = settings.protocol.url(&profile.address(settings.protocol)?, &prompt);
            Ok(Written { url, body, tokens, has_opaque })
        }
    }
}

fn cached(asking: Asking<'_>, key: &str) -> Option<Reply> {
    let pieces = serde_json::from_value(asking.host.cached(Cached::Reply, key)?).ok()?;
    Some(Reply { pieces, ..Reply::default() })
}

fn is_worth_keeping(reply: &Reply) -> bool {
    let calls = reply.calls();
    let is_empty = calls.is_empty() && reply.text().trim().is_empty();
    let is_readable = |arguments: &str| arguments.is_empty() || json::parse_leniently(arguments).is_some();
    reply.ending == Ending::Whole && !is_empty && calls.iter().all(|call| is_readable(&call.arguments))
}

fn for_engine(model: &Model, Answered { reply, settings, is_cached }: Answered) -> ModelReply {
    let (stop, stop_detail) = match reply.ending.clone() {
        Ending::Whole => (Stop::Complete, None),
        Ending::Length => (Stop::CutOff, Some(format!("the reply reached `max_tokens` ({})", settings.max_tokens))),
        Ending::Refused(detail) => (Stop::Refused, Some(detail)),
        Ending::Unusable(detail) => (Stop::Unreadable, Some(detail)),
    };
    let mut for_engine = ModelReply {
        text: reply.text(),
        calls: reply.calls(),
        opaque: settings.maker(model).keep(&reply.pieces).filter(|_| stop == Stop::Complete),
        stop,
        stop_detail,
        cached: is_cached,
        ..ModelReply::default()
    };
    if let Some(usage) = reply.usage {
        for_engine.tokens = usage.input.saturating_add(usage.output);
        for_engine.prompt_tokens = usage.input;
        for_engine.cost = model.profile.cost(usage);
    }
    for_engine
}

/// In a few words, how a profile is being asked.
pub(crate) fn manner(model: &Model) -> String {
    let settings = Settings::of(model);
    format!("{}, {}", settings.protocol.name(), if settings.streams { "streamed" } else { "not streamed" })
}
