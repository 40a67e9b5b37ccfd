//! Tries a profile with the smallest real requests, a tool call and its follow-up, and says what to mend.

use belay_engine::Secrets;
use belay_engine::model::{Message, ModelReply, ModelRequest, Stop, Tool, ToolCall, Wants};
use belay_ir::text;
use belay_ir::time::Duration;
use serde::Deserialize;
use serde_json::json;

use crate::profile::Choice;
use crate::{Asking, Error, Models, Profile, Rejection, exchange, transport};

const TOOL: &str = "get_weather";
/// For each request, unless the profile allows more.
const TIMEOUT: Duration = Duration::seconds(60);
const LISTING_TIMEOUT: Duration = Duration::seconds(5);

/// What came of trying a profile.
#[derive(Debug)]
pub struct Checkup {
    /// What worked, or else what went wrong.
    pub finding: String,
    pub works: bool,
    /// What to change. A profile that works may have some too.
    pub advice: Vec<String>,
}

impl Models {
    /// Calls no action: the tool that the model is offered is made up, and so is its result.
    pub async fn check_up(&self, profile: &str, secrets: &Secrets) -> Checkup {
        let mut checkup = match self.asking(profile, secrets) {
            Ok(asking) => self.examine(asking).await,
            Err(error) => Checkup { finding: error.to_string(), works: false, advice: Vec::new() },
        };
        for text in checkup.advice.iter_mut().chain([&mut checkup.finding]) {
            secrets.blank(text);
        }
        checkup
    }

    async fn examine(&self, asking: Asking<'_>) -> Checkup {
        let profile = &asking.model.profile;
        if let Err(error) = profile.check() {
            return failed(asking, error).await;
        }
        let outcome = match self.converse(asking).await {
            // Nothing in a profile says that it is for embeddings, so that is tried next.
            Err(error) if may_be_for_embeddings(&error) => self.embed(asking).await.map_err(|_| error),
            outcome => outcome,
        };
        match outcome {
            Ok(mut checkup) => {
                // A provider refuses a name that it lacks, but a local server may answer with whatever it has loaded.
                if profile.base_url.is_some()
                    && profile.provider() != "azure"
                    && let Some(listed) = unlisted(asking).await
                {
                    checkup.advice.push(format!("{listed}. It answered all the same, perhaps with another model"));
                }
                checkup
            }
            Err(error) => failed(asking, error).await,
        }
    }

    async fn try_one(&self, asking: Asking<'_>, request: &ModelRequest) -> Result<ModelReply, Error> {
        let limit = asking.model.profile.timeout.map_or(TIMEOUT, |own| own.max(TIMEOUT));
        self.ask(&asking.model.name, request, limit, asking.host).await
    }

    async fn converse(&self, asking: Asking<'_>) -> Result<Checkup, Error> {
        let mut request = ModelRequest {
            system: "Use the tool to answer. Be brief.".into(),
            messages: vec![Message::User("What is the weather in Paris?".into()).into()],
            wants: Wants::Call { tools: vec![weather()], or_text: false },
        };
        let first = self.try_one(asking, &request).await?;
        if let Some(checkup) = not_whole(asking, &first) {
            return Ok(checkup);
        }
        let has_called = first.calls.iter().any(|call| call.name == TOOL);
        request.messages.push(answered(&first, has_called).into());
        request.messages.push(Message::User("Answer in five words.".into()).into());
        request.wants = Wants::Call { tools: vec![weather()], or_text: true };
        let second = self.try_one(asking, &request).await?;
        if let Some(checkup) = not_whole(asking, &second) {
            return Ok(checkup);
        }
        let mut advice = Vec::new();
        if !has_called {
            advice.push(format!("it did not call the tool that it was offered; {}", for_poor_calls(asking)));
        }
        let what = if has_called { "called a tool and took its result" } else { "answered twice" };
        let tokens = first.tokens.saturating_add(second.tokens);
        let finding = format!("{what} ({}, {tokens} tokens)", exchange::manner(asking.model));
        Ok(Checkup { finding, works: true, advice })
    }

    async fn embed(&self, asking: Asking<'_>) -> Result<Checkup, Error> {
        let wants = Wants::Nearest { query: vec![("weather".into(), 1)], documents: [].into() };
        self.try_one(asking, &ModelRequest { system: String::new(), messages: Vec::new(), wants }).await?;
        Ok(Checkup { finding: "gave an embedding, and cannot chat".into(), works: true, advice: Vec::new() })
    }
}

fn weather() -> Tool {
    Tool {
        name: TOOL.into(),
        description: "Gives the weather in a city.".into(),
        parameters: json!({
            "type": "object",
            "properties": { "city": { "type": "string", "enum": ["Paris", "Rome"] } },
            "required": ["city"],
            "additionalProperties": false,
        }),
    }
}

/// The model's call with its result. If it made none, one is put in its mouth, so that a result is still tried.
fn answered(reply: &ModelReply, has_called: bool) -> Message {
    let result = json!({ "weather": "sunny" }).to_string();
    let mut reply = reply.clone();
    if !has_called {
        let call = ToolCall { id: String::new(), name: TOOL.into(), arguments: json!({ "city": "Paris" }).to_string() };
        reply = ModelReply { calls: vec![call], ..ModelReply::default() };
    }
    let calls = reply.calls.into_iter().map(|call| (call, result.clone())).collect();
    Message::Assistant { text: reply.text, reasoning: None, opaque: reply.opaque, calls }
}

fn not_whole(asking: Asking<'_>, reply: &ModelReply) -> Option<Checkup> {
    let (what, advice) = match reply.stop {
        Stop::Complete => return None,
        Stop::CutOff => ("its reply was cut off", "raise `max_tokens`, or remove it, since thinking counts too"),
        Stop::Refused => ("it refused to speak of the weather", "check the provider's filters and guardrails"),
        Stop::Unreadable => ("its reply could not be used", for_poor_calls(asking)),
    };
    let finding = reply.stop_detail.as_ref().map_or(what.into(), |detail| format!("{what}: {detail}"));
    Some(Checkup { finding, works: false, advice: vec![advice.into()] })
}

fn for_poor_calls(asking: Asking<'_>) -> &'static str {
    match asking.model.profile.choice {
        Choice::Tools => "for a small model, set `choice = \"schema\"`",
        Choice::Schema => "use a larger model, or a server that holds replies to a schema",
    }
}

fn may_be_for_embeddings(error: &Error) -> bool {
    matches!(error, Error::Rejected(rejection) if matches!(rejection.status, 400 | 403 | 404 | 422 | 500 | 501))
}

async fn failed(asking: Asking<'_>, error: Error) -> Checkup {
    let profile = &asking.model.profile;
    let advice = match &error {
        Error::Unset(_) => Some("set it in the environment that Belay runs in".into()),
        Error::Unreachable { .. } if profile.base_url.is_some() || profile.provider() == "ollama" => {
            Some("check that the server is running, and the host and port in `base_url`".into())
        }
        Error::Unreachable { .. } => Some("check the network, and HTTPS_PROXY if this machine needs a proxy".into()),
        Error::Timeout(_) | Error::Silence(_) => Some("check `base_url`, or raise `timeout` for a slow server".into()),
        Error::BrokenOff(_) => Some("if this happens every time, set `stream = false`".into()),
        Error::NotJson(_) => Some(check_address(profile)),
        Error::Rejected(rejection) => for_rejection(asking, rejection).await,
        _ => None,
    };
    Checkup { finding: error.to_string(), works: false, advice: advice.into_iter().collect() }
}

async fn for_rejection(asking: Asking<'_>, rejection: &Rejection) -> Option<String> {
    let profile = &asking.model.profile;
    if rejection.is_out_of_money() {
        return Some("the account has no credit left; add some, or use another key".into());
    }
    // Gemini answers a wrong key with 400.
    let is_about_key = rejection.mentions(&["api key", "api_key", "api-key"]);
    let is_about_model = rejection.mentions(&["model", "deployment"]);
    Some(match rejection.status {
        401 => check_key(profile),
        400 | 403 if is_about_key => check_key(profile),
        403 if !is_about_model => check_key(profile),
        403 => format!("these credentials may not use `{}`; ask for access, or change `name`", profile.name),
        400 | 404 | 422 if is_about_model && rejection.mentions(UNKNOWN) => {
            unlisted(asking).await.unwrap_or_else(|| format!("it has no model `{}`; check `name`", profile.name))
        }
        300..400 | 404 | 405 => check_address(profile),
        400 | 422 if !profile.options.is_empty() || profile.temperature.is_some() => {
            "check that this model takes the profile's `options` and `temperature`".into()
        }
        400 | 422 | 500 if rejection.mentions(&["tool"]) => for_poor_calls(asking).into(),
        429 => "the key is being throttled; try again, or give the profile a `fallback`".into(),
        500.. => "the fault is the server's; try again, or give the profile a `fallback`".into(),
        _ => return None,
    })
}

/// How providers say that they have no such model.
const UNKNOWN: &[&str] = &["not found", "not_found", "notfound", "not exist", "invalid", "unknown", "not a valid"];

fn check_key(profile: &Profile) -> String {
    if !profile.credentials_command.is_empty() {
        return "it refused what `credentials_command` printed; sign in again, or check the account's rights".into();
    }
    let variable = profile.key_variable().filter(|name| crate::credentials::variable(name).is_ok());
    match variable {
        Some(name) => format!("it refused the key in {name}; put a valid one there"),
        None if profile.provider() == "bedrock" => "check the AWS credentials, their rights and `region`".into(),
        None => "it wants a key, and none was sent; name the variable that holds one with `api_key_env`".into(),
    }
}

fn check_address(profile: &Profile) -> String {
    let protocol = profile.protocol().name();
    format!("nothing speaks `{protocol}` at that path; check `provider` and `base_url`, which most servers end in /v1")
}

/// OpenAI and Anthropic list under `data`, and Gemini under `models`.
#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    data: Vec<Listed>,
    #[serde(default)]
    models: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    id: Option<String>,
    name: Option<String>,
}

/// What to say if the server lists its models, and the profile's is not among them.
async fn unlisted(asking: Asking<'_>) -> Option<String> {
    let profile = &asking.model.profile;
    let protocol = profile.protocol();
    let url = protocol.models_url(&profile.address(protocol).ok()?)?;
    let fetch = async { transport::read_text(transport::send(asking, protocol, url, None).await?).await };
    let listing: Listing = serde_json::from_str(&transport::within(LISTING_TIMEOUT, fetch).await.ok()?).ok()?;
    let listed = if listing.data.is_empty() { listing.models } else { listing.data };
    let plain = |name: &str| name.trim_start_matches("models/").trim_end_matches(":latest").to_owned();
    let names: Vec<String> =
        listed.into_iter().filter_map(|model| model.id.or(model.name)).map(|name| plain(&name)).collect();
    if names.contains(&plain(&profile.name)) {
        return None;
    }
    let fix = text::suggest(&profile.name, names.iter().map(String::as_str))?;
    Some(format!("the server lists no model `{}`, so check `name`: {fix}", profile.name))
}
