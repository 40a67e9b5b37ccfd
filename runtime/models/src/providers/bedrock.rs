//! Amazon Bedrock, with an API key or with AWS credentials that sign each request.

use std::time::SystemTime;

use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use reqwest::{Request, Url};
use serde::Deserialize;

use super::{Provider, Quirks, mistral};
use crate::credentials::{self, Credentials, set_header, variable};
use crate::protocols::{Converse, Protocol};
use crate::{Error, Profile};

const SECRET_KEY: &str = "AWS_SECRET_ACCESS_KEY";
const SESSION_TOKEN: &str = "AWS_SESSION_TOKEN";

#[derive(Debug)]
pub(super) struct Bedrock;

impl Provider for Bedrock {
    fn name(&self) -> &'static str {
        "bedrock"
    }

    fn usual_address(&self) -> Option<&'static str> {
        None
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("AWS_BEARER_TOKEN_BEDROCK")
    }

    fn protocol(&self, _: &Profile) -> &'static dyn Protocol {
        &Converse
    }

    fn quirks(&self, profile: &Profile) -> Quirks {
        let is = |maker: &str| profile.name.contains(maker);
        let quirks = Quirks {
            // The names of Claude 3, which has no cache there, begin with its version.
            takes_cache_points: is("anthropic.claude-") && !is("claude-3") && !is("claude-v"),
            no_user_after_results: is("meta.") || is("writer."),
            ..Quirks::default()
        };
        if mistral::made(&profile.name) { mistral::with_its_tokenizer(quirks) } else { quirks }
    }

    fn address(&self, profile: &Profile, _: &dyn Protocol) -> Result<Url, Error> {
        if let Some(url) = profile.base_url() {
            return Ok(url.clone());
        }
        super::address_or(profile, Some(&format!("https://bedrock-runtime.{}.amazonaws.com", region(profile)?)))
    }

    fn credentials(&self, profile: &Profile) -> Result<Credentials, Error> {
        let key = credentials::key(profile);
        if profile.api_key_env.is_some() || matches!(key, Ok(Credentials::Key(_))) {
            return key;
        }
        // A signature holds only for its own host, so any address may be given one.
        match (variable("AWS_ACCESS_KEY_ID"), variable(SECRET_KEY)) {
            (Ok(access_key_id), secret_access_key) => {
                region(profile)?;
                let session_token = variable(SESSION_TOKEN).ok();
                Ok(Keys { access_key_id, secret_access_key: secret_access_key?, session_token }.into())
            }
            _ if profile.base_url.is_some() => Ok(Credentials::None),
            _ => Err(Error::Needs(
                "AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID with AWS_SECRET_ACCESS_KEY, or a `credentials_command`",
            )),
        }
    }

    /// `aws configure export-credentials` prints keys for any role or profile. Anything else is an API key.
    fn printed_credentials(&self, printed: &str) -> Result<Credentials, Error> {
        if !printed.starts_with('{') {
            return Ok(Credentials::Bearer(printed.into()));
        }
        let keys = serde_json::from_str::<Keys>(printed);
        Ok(keys.map_err(|_| Error::Command("its JSON lacks `AccessKeyId` or `SecretAccessKey`".into()))?.into())
    }

    fn secret_variables(&self, _: &Profile) -> Vec<String> {
        vec![SECRET_KEY.into(), SESSION_TOKEN.into()]
    }

    fn authorize(
        &self,
        profile: &Profile,
        _: &dyn Protocol,
        credentials: &Credentials,
        request: &mut Request,
    ) -> Result<(), Error> {
        let Credentials::Aws(keys) = credentials else { return super::authorize(request, credentials, None) };
        let headers =
            signature(request, keys, &region(profile)?).map_err(|cause| Error::Unsendable(cause.to_string()))?;
        for (name, value) in headers {
            set_header(request.headers_mut(), name, &value)?;
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Keys {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
}

impl From<Keys> for Credentials {
    fn from(Keys { access_key_id, secret_access_key, session_token }: Keys) -> Self {
        Self::Aws(aws_credential_types::Credentials::new(
            access_key_id,
            secret_access_key,
            session_token,
            None,
            "belay",
        ))
    }
}

fn region(profile: &Profile) -> Result<String, Error> {
    let from_environment = || variable("AWS_REGION").or_else(|_| variable("AWS_DEFAULT_REGION")).ok();
    // It becomes part of a host's name.
    let is_name = |region: &String| !region.is_empty() && region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let region = profile.region.clone().or_else(from_environment).filter(is_name);
    region.ok_or(Error::Needs("a `region` such as \"us-east-1\", or AWS_REGION"))
}

/// The headers that sign a request with SigV4.
fn signature(
    request: &Request,
    keys: &aws_credential_types::Credentials,
    region: &str,
) -> Result<Vec<(&'static str, String)>, Box<dyn std::error::Error>> {
    let identity = keys.clone().into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("bedrock")
        .time(SystemTime::now())
        .settings(SigningSettings::default())
        .build()?;
    let headers = request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let body = SignableBody::Bytes(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default());
    let signable = SignableRequest::new(request.method().as_str(), request.url().as_str(), headers, body)?;
    let (instructions, _) = sign(signable, &parameters.into())?.into_parts();
    let (headers, _) = instructions.into_parts();
    Ok(headers.iter().map(|header| (header.name(), header.value().to_owned())).collect())
}
