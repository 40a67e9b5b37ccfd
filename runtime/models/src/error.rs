//! Why a call gave no reply, and what a provider means by its errors.

use std::fmt;

use belay_engine::Secrets;
use belay_engine::model::ModelError;
use belay_ir::text;
use belay_ir::time::Duration;
use belay_net::BodyError;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::reply::Ending;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("it is not configured")]
    NotConfigured,
    #[error(transparent)]
    Unset(#[from] belay_net::Unset),
    #[error("it needs {0}")]
    Needs(&'static str),
    #[error("the header {0:?} has a name or a value that HTTP cannot carry")]
    Header(String),
    #[error("its `credentials_command` failed: {0}")]
    Command(String),
    #[error("the request cannot be made: {0}")]
    Unsendable(String),
    #[error("{offered} tools were offered and it takes {most}; narrow them with `recall`, or set `max_tools`")]
    TooManyTools { offered: usize, most: usize },
    #[error(
        "the prompt is about {tokens} tokens and the context holds {room}; enlarge the server's context, and set \
         `context_tokens` to match"
    )]
    PromptTooLong { tokens: u64, room: u64 },
    #[error("cannot reach {origin}: {cause}")]
    Unreachable { origin: String, cause: String },
    #[error("no reply within {0}")]
    Timeout(Duration),
    #[error("its reply fell silent for {0}")]
    Silence(Duration),
    #[error("it broke off its reply: {0}")]
    BrokenOff(String),
    #[error("the reply is larger than the result size limit of {} MiB", belay_net::MAX_RESULT >> 20)]
    TooLarge,
    #[error("its reply is not JSON: {0:?}")]
    NotJson(String),
    #[error("its reply has no message; check `provider` and `base_url` ({cause}): {reply}")]
    Unexpected { cause: String, reply: String },
    #[error("its reply does not have one vector for each text; check `name` and `base_url`")]
    NoVectors,
    #[error(transparent)]
    Rejected(Box<Rejection>),
}

impl Error {
    pub(crate) fn unexpected(cause: impl ToString, reply: &Json) -> Self {
        // Only the shape is shown, since the values may hold reasoning.
        let reply = match reply {
            Json::Object(fields) => format!("an object with {}", text::list(fields.keys(), 8)),
            _ => "not an object".into(),
        };
        Self::Unexpected { cause: text::clip(&cause.to_string(), 120), reply }
    }

    pub(crate) fn ended_early() -> Self {
        Self::BrokenOff("the stream ended before its last event".into())
    }

    /// Whether trying again could help.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::Timeout(_) | Self::Silence(_) | Self::BrokenOff(_) => true,
            Self::Rejected(rejection) => rejection.is_transient(),
            _ => false,
        }
    }

    pub(crate) fn for_engine(self, profile: &str, secrets: &Secrets) -> ModelError {
        let mut error = ModelError::new(format!("profile `{profile}`: {self}"), self.is_transient());
        secrets.blank(&mut error.message);
        match self {
            Self::PromptTooLong { .. } => error.overflow = true,
            Self::Rejected(rejection) => {
                error.retry_after = rejection.retry_after;
                error.overflow = rejection.is_overflow();
                error.prompt_tokens = rejection.prompt_tokens.filter(|_| error.overflow);
            }
            _ => {}
        }
        error
    }
}

impl From<BodyError> for Error {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLarge => Self::TooLarge,
            BodyError::Broken(cause) => Self::BrokenOff(cause),
        }
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(Box::new(rejection))
    }
}

/// An error that the provider itself reported.
#[derive(Debug, Default, thiserror::Error)]
pub struct Rejection {
    /// The HTTP status or, for an error inside a 200, the status that it stands for.
    pub status: u16,
    /// The provider's names for it, the most exact first.
    pub codes: Vec<String>,
    pub message: String,
    pub(crate) retry_after: Option<Duration>,
    /// About how long the prompt was.
    pub(crate) prompt_tokens: Option<u64>,
    /// Qwen says `insufficient_quota` for a passing throttle, where others mean an empty account.
    pub(crate) quota_passes: bool,
}

/// The fields that providers put in an error.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reported {
    #[serde(alias = "Message", alias = "detail")]
    message: Json,
    code: Json,
    #[serde(rename = "type", alias = "__type")]
    kind: Json,
    status: Json,
    status_code: Json,
}

impl Rejection {
    /// `status` is `None` for an error that came after a 200.
    pub(crate) fn read(status: Option<u16>, body: &Json) -> Self {
        // Gemini puts some errors in a list.
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
        let reported = Reported::deserialize(error).unwrap_or_default();
        let names = [&reported.code, &reported.kind, &reported.status];
        let codes: Vec<String> = names.into_iter().filter_map(Json::as_str).map(str::to_owned).collect();
        let message = match (&reported.message, error) {
            (Json::String(message), _) | (_, Json::String(message)) => message.clone(),
            _ => error.to_string(),
        };
        let numbered = as_status(&reported.code).or(as_status(&reported.status_code));
        let status = status.or(numbered).unwrap_or_else(|| status_of(&codes));
        Self { status, codes, message, ..Self::default() }
    }

    fn is(&self, code: &str) -> bool {
        self.codes.iter().any(|own| own == code)
    }

    /// Whether its codes or its words hold one of these, which are in lower case.
    pub(crate) fn mentions(&self, signs: &[&str]) -> bool {
        let said = format!("{} {}", self.codes.join(" "), self.message).to_lowercase();
        // Gateways speak of their upstream, which has nothing to do with streaming.
        let said = said.replace("upstream", "");
        signs.iter().any(|sign| said.contains(sign))
    }

    pub(crate) fn is_out_of_money(&self) -> bool {
        self.status == 402 || self.is("Arrearage") || (self.is("insufficient_quota") && !self.quota_passes)
    }

    fn is_transient(&self) -> bool {
        matches!(self.status, 408 | 409 | 429 | 500..) && !self.is_out_of_money()
    }

    /// Providers have no code in common for it, so their words are read as well.
    pub(crate) fn is_overflow(&self) -> bool {
        const SIGNS: &[&str] = &[
            "context_length",
            "context length",
            "context size",
            "context_size",
            "context window",
            "prompt is too long",
            "input is too long",
            "input length",
            "input token count",
        ];
        self.status == 413 || (matches!(self.status, 400 | 422 | 500) && self.mentions(SIGNS))
    }

    /// Some providers report as an error what others report as the way that a reply ended.
    pub(crate) fn as_ending(&self) -> Option<Ending> {
        const REFUSALS: &[&str] = &[
            "content_filter",
            "content_policy_violation",
            "image_content_policy_violation",
            "misalignment_policy_violation",
            "bio_policy",
            "invalid_prompt",
            "data_inspection_failed",
        ];
        const MALFORMED: &[&str] = &["tool_use_failed", "json_validate_failed", "output_parse_failed"];
        let detail = text::clip(&self.message, 400);
        if REFUSALS.iter().any(|code| self.is(code)) {
            return Some(Ending::Refused(detail));
        }
        MALFORMED.iter().any(|code| self.is(code)).then_some(Ending::Unusable(detail))
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HTTP {}", self.status)?;
        if let Some(code) = self.codes.first() {
            write!(f, " ({})", text::clip(code, 60))?;
        }
        write!(f, ": {}", text::clip(&self.message, 400))
    }
}

fn as_status(code: &Json) -> Option<u16> {
    let number = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
    u16::try_from(number).ok().filter(|status| (400..600).contains(status))
}

/// The status that an error would have had, had it come before the reply began.
fn status_of(codes: &[String]) -> u16 {
    const STATUSES: &[(&str, u16)] = &[
        ("rate_limit", 429),
        ("throttling", 429),
        ("quota", 429),
        ("authentication", 401),
        ("api_key", 401),
        ("permission", 403),
        ("not_found", 404),
        ("invalid", 400),
        ("validation", 400),
        ("context", 400),
    ];
    let said = codes.join(" ").to_lowercase();
    // A request that was accepted and then failed is otherwise the provider's fault.
    STATUSES.iter().find(|(sign, _)| said.contains(sign)).map_or(502, |(_, status)| *status)
}
