//! Calls models. Whatever a provider promises about its output, the engine checks it again.

mod anthropic;
mod choice;
mod names;
mod openai;
pub(crate) mod provider;
mod schema;

use belay_engine::ModelCall;
use belay_engine::model::{ModelError, ModelReply, Stop, Wants};
use belay_ir::time::Duration;
use belay_ir::{Value, text};
use provider::Provider;
use serde_json::Value as Json;

use crate::Runtime;
use crate::config::{Choice, Profile};
use crate::net::{self, Unread};

const DEFAULT_TIMEOUT: Duration = Duration::seconds(180);

/// A reply, with the tokens that went in and came out if the provider said.
struct Answered(ModelReply, Option<(u64, u64)>);

fn failure(message: impl Into<String>, transient: bool) -> ModelError {
    ModelError { message: message.into(), transient, retry_after: None }
}

impl Runtime {
    pub(crate) async fn call_model(&self, call: &ModelCall) -> Result<ModelReply, ModelError> {
        let outcome = match self.config.models.get(call.profile()) {
            Some(profile) => {
                let timeout = profile.timeout.unwrap_or(DEFAULT_TIMEOUT).min(call.time_left());
                let timed_out = |_| Err(failure(format!("no reply within {}", crate::actions::rounded(timeout)), true));
                tokio::time::timeout(timeout.to_std(), self.exchange(profile, call)).await.unwrap_or_else(timed_out)
            }
            None => Err(failure("it is not configured", false)),
        };
        outcome.map_err(|mut error| {
            self.secrets.blank(&mut error.message);
            ModelError { message: format!("profile `{}`: {}", call.profile(), error.message), ..error }
        })
    }

    async fn exchange(&self, profile: &Profile, call: &ModelCall) -> Result<ModelReply, ModelError> {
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
            return Err(failure(
                format!(
                    "the prompt is about {sent} tokens and the context holds {room}; enlarge the server's context, and set `context_tokens` to match"
                ),
                false,
            ));
        }
        let Answered(mut reply, usage) = self.post(profile, body).await?;
        renamed.restore(&mut reply);
        // Without a count from the provider, an estimate keeps the token limit binding.
        let (input, output) = usage.unwrap_or_else(|| {
            (
                sent,
                estimate_tokens(&reply.text)
                    + reply.calls.iter().map(|call| estimate_tokens(&call.arguments)).sum::<u64>(),
            )
        });
        reply.tokens = input.saturating_add(output);
        let cost = profile
            .price
            .map(|price| (price.input.max(0.0) * input as f64 + price.output.max(0.0) * output as f64).round() / 1e6);
        reply.cost = Value::from_json(&serde_json::json!(cost));
        Ok(if by_choice { choice::reply(call.request(), reply) } else { reply })
    }

    async fn post(&self, profile: &Profile, body: String) -> Result<Answered, ModelError> {
        let fatal = |problem: String| failure(problem, false);
        let url = profile.endpoint().map_err(fatal)?;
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
            .map_err(|error| failure(format!("cannot reach {origin}: {}", net::describe(&error)), true))?;
        let (status, retry_after) = (response.status(), net::retry_after(response.headers(), crate::drive::now()));
        let bytes = net::read_body(response).await.map_err(|unread| match unread {
            Unread::TooLarge => fatal(net::too_large()),
            Unread::Broken(cause) => failure(format!("{origin} broke off its reply: {cause}"), true),
        })?;
        let mut written = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_owned();
        self.secrets.blank(&mut written);
        let parsed = serde_json::from_str::<Json>(&written);
        let error = parsed.as_ref().map_or(&Json::Null, |json| {
            if status.is_success() { &json["error"] } else { json.get("error").unwrap_or(json) }
        });
        if error["code"] == "data_inspection_failed" {
            return Ok(Answered(ModelReply { stop: Stop::Refused, ..ModelReply::default() }, None));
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
            });
        }
        // A provider that keeps a connection alive with blank lines may end it with nothing more.
        let json = parsed.map_err(|error| {
            failure(
                format!("the reply of {origin} is not JSON ({error}): {:?}", text::clip(&written, 120)),
                written.is_empty(),
            )
        })?;
        let answered = if is_anthropic { anthropic::reply(&json) } else { openai::reply(&json) };
        answered.ok_or_else(|| {
            fatal(format!(
                "the reply of {origin} has no message; check `provider` and `base_url`: {}",
                text::clip(&written, 200)
            ))
        })
    }
}

/// About four ASCII characters to a token, and one for any other character.
fn estimate_tokens(text: &str) -> u64 {
    text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<u64>().div_ceil(4)
}

/// A call's arguments as an object. Providers refuse a history that holds anything else.
fn arguments_object(arguments: &str) -> Json {
    belay_engine::read_json(arguments).ok().filter(Json::is_object).unwrap_or_else(|| serde_json::json!({}))
}
