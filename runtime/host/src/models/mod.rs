//! Calls models. Whatever a provider promises about its output, the engine checks it again.

mod anthropic;
mod choice;
mod embed;
mod names;
mod openai;
pub(crate) mod provider;
mod schema;

use belay_engine::ModelCall;
use belay_engine::model::{ModelError, ModelReply, Stop, Wants, estimate_tokens};
use belay_ir::text;
use belay_ir::time::Duration;
pub(crate) use embed::Vectors;
use provider::Provider;
use serde_json::Value as Json;

use crate::Runtime;
use crate::config::{Choice, Profile};
use crate::net::{self, Unread};
use crate::store::{Key, Kind};

const DEFAULT_TIMEOUT: Duration = Duration::seconds(180);
/// The batches that were done by then are kept for the next try.
const EMBEDDING_TIMEOUT: Duration = Duration::seconds(30);

/// A reply, with its tokens if the provider said.
struct Answered(ModelReply, Option<Used>);

#[derive(Clone, Copy, Default)]
struct Used {
    /// With those that were read from the provider's cache, or written to it.
    input: u64,
    cached: u64,
    written_to_cache: u64,
    output: u64,
}

impl Used {
    fn charge(self, profile: &Profile, reply: ModelReply) -> ModelReply {
        ModelReply {
            tokens: self.input.saturating_add(self.output),
            prompt_tokens: self.input,
            cost: profile.cost(self),
            ..reply
        }
    }
}

impl Runtime {
    pub(crate) async fn call_model(&self, call: &ModelCall) -> Result<ModelReply, ModelError> {
        let outcome = match self.config.models.get(call.profile()) {
            _ if let Some(model) = &self.stand_in => Ok(model(call)),
            Some(profile) => {
                let timeout = match call.request().wants {
                    // The run can go on without vectors, so it is left the time to.
                    Wants::Nearest { .. } => {
                        profile.timeout.unwrap_or(EMBEDDING_TIMEOUT).min(Duration(call.time_left().0 / 4))
                    }
                    _ => profile.timeout.unwrap_or(DEFAULT_TIMEOUT).min(call.time_left()),
                };
                let timed_out =
                    |_| Err(ModelError::new(format!("no reply within {}", crate::actions::rounded(timeout)), true));
                tokio::time::timeout(timeout.to_std(), Box::pin(self.exchange(profile, call)))
                    .await
                    .unwrap_or_else(timed_out)
            }
            None => Err(ModelError::new("it is not configured", false)),
        };
        outcome.map_err(|mut error| {
            self.secrets.blank(&mut error.message);
            ModelError { message: format!("profile `{}`: {}", call.profile(), error.message), ..error }
        })
    }

    async fn exchange(&self, profile: &Profile, call: &ModelCall) -> Result<ModelReply, ModelError> {
        if let Wants::Nearest { query, documents } = &call.request().wants {
            return self.nearest(profile, query, documents).await;
        }
        let by_choice = profile.choice == Choice::Schema && matches!(call.request().wants, Wants::Call { .. });
        let mut request = if by_choice { choice::request(call.request()) } else { call.request().clone() };
        if let (Wants::Json(schema), false) = (&request.wants, by_choice) {
            // Grammar-based servers do not show the schema to the model, and Qwen needs the word "json".
            request.system += &format!("\n\nReply with one json object of this schema, and nothing else: {schema}");
        }
        let renamed = names::rename(&mut request, profile.provider == Provider::Anthropic);
        let mut body = if profile.provider == Provider::Anthropic {
            anthropic::body(profile, &request)
        } else {
            openai::body(profile, &request)
        };
        let extras = profile
            .temperature
            .map(|temperature| ("temperature".to_owned(), temperature.into()))
            .into_iter()
            .chain(profile.options.clone());
        extras.for_each(|(name, value)| body[name] = value);
        let body = body.to_string();
        let sent = estimate_tokens(&body);
        if let Some(room) = profile.context_tokens().filter(|room| sent > *room) {
            let problem = format!(
                "the prompt is about {sent} tokens and the context holds {room}; enlarge the server's context, and set `context_tokens` to match"
            );
            return Err(ModelError { overflow: true, ..ModelError::new(problem, false) });
        }
        let place = profile.endpoint(false).map(String::from);
        let kept =
            profile.cache.map(|lifetime| (Key::new(Kind::Reply, &(&call.caller().principal, place, &body)), lifetime));
        let earlier = kept.as_ref().and_then(|(key, _)| self.store.cached::<ModelReply>(key));
        let mut reply = match earlier {
            Some((reply, _)) => ModelReply { cached: true, ..reply },
            None => {
                let sized = |error: ModelError| ModelError { prompt_tokens: error.overflow.then_some(sent), ..error };
                let Answered(reply, used) = self.chat(profile, body).await.map_err(sized)?;
                if let Some((key, lifetime)) = kept.filter(|_| is_worth_keeping(&reply)) {
                    self.store.keep(&key, &reply, lifetime);
                }
                // Without a count from the provider, an estimate keeps the token limit binding.
                let written = reply.calls.iter().map(|call| &call.arguments).chain([&reply.text]);
                let estimate =
                    Used { input: sent, output: written.map(|text| estimate_tokens(text)).sum(), ..Used::default() };
                used.unwrap_or(estimate).charge(profile, reply)
            }
        };
        renamed.restore(&mut reply);
        Ok(if by_choice { choice::reply(call.request(), reply) } else { reply })
    }

    async fn chat(&self, profile: &Profile, body: String) -> Result<Answered, ModelError> {
        let Some(json) = self.post(profile, false, body).await? else {
            return Ok(Answered(ModelReply { stop: Stop::Refused, ..ModelReply::default() }, None));
        };
        let answered =
            if profile.provider == Provider::Anthropic { anthropic::reply(&json) } else { openai::reply(&json) };
        answered.ok_or_else(|| {
            let shown = text::clip(&json.to_string(), 200);
            ModelError::new(format!("its reply has no message; check `provider` and `base_url`: {shown}"), false)
        })
    }

    /// `None` if the provider's moderation refused it.
    async fn post(&self, profile: &Profile, embeds: bool, body: String) -> Result<Option<Json>, ModelError> {
        let fatal = |problem: String| ModelError::new(problem, false);
        let url = profile.endpoint(embeds).map_err(fatal)?;
        let origin = url.origin().ascii_serialization();
        let mut request =
            self.clients.for_url(&url).map_err(fatal)?.post(url).header("content-type", "application/json").body(body);
        let is_anthropic = profile.provider == Provider::Anthropic;
        if let Some(key) = profile.key_env().map(|name| name.read()).transpose().map_err(fatal)? {
            let (name, value) =
                if is_anthropic { ("x-api-key", key) } else { ("authorization", format!("Bearer {key}")) };
            request = request.header(name, net::secret_header(&value).map_err(fatal)?);
        }
        request = if is_anthropic { request.header("anthropic-version", "2023-06-01") } else { request };
        let response = request
            .send()
            .await
            .map_err(|error| ModelError::new(format!("cannot reach {origin}: {}", net::describe(&error)), true))?;
        let (status, retry_after) = (response.status(), net::retry_after(response.headers(), crate::drive::now()));
        let bytes = net::read_body(response).await.map_err(|unread| match unread {
            Unread::TooLarge => fatal(net::too_large()),
            Unread::Broken(cause) => ModelError::new(format!("{origin} broke off its reply: {cause}"), true),
        })?;
        let mut written = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_owned();
        self.secrets.blank(&mut written);
        let parsed = serde_json::from_str::<Json>(&written);
        let error = parsed.as_ref().map_or(&Json::Null, |json| {
            if status.is_success() { &json["error"] } else { json.get("error").unwrap_or(json) }
        });
        if error["code"] == "data_inspection_failed" {
            return Ok(None);
        }
        if !status.is_success() || !error.is_null() {
            let code =
                error["code"].as_str().or(error["type"].as_str()).map(|code| format!(" ({code})")).unwrap_or_default();
            let message = format!(
                "HTTP {}{code}: {}",
                status.as_u16(),
                text::clip(error["message"].as_str().or(error.as_str()).unwrap_or(&written), 400)
            );
            return Err(ModelError {
                message,
                transient: profile.provider.is_transient(status.as_u16(), error),
                retry_after,
                overflow: provider::is_overflow(status.as_u16(), error),
                prompt_tokens: None,
            });
        }
        // A provider that keeps a connection alive with blank lines may end it with nothing more.
        parsed.map(Some).map_err(|error| {
            ModelError::new(
                format!("the reply of {origin} is not JSON ({error}): {:?}", text::clip(&written, 120)),
                written.is_empty(),
            )
        })
    }
}

fn is_worth_keeping(reply: &ModelReply) -> bool {
    reply.stop == Stop::Complete
        && !(reply.calls.is_empty() && reply.text.trim().is_empty())
        && reply.calls.iter().all(|call| call.arguments.is_empty() || belay_engine::read_json(&call.arguments).is_ok())
}

/// A call's arguments as an object. Providers refuse a history that holds anything else.
fn arguments_object(arguments: &str) -> Json {
    belay_engine::read_json(arguments).ok().filter(Json::is_object).unwrap_or_else(|| serde_json::json!({}))
}
