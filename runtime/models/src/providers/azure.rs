//! Azure OpenAI. The profile's `name` is that of a deployment.

use reqwest::{Request, Url};

use super::{Provider, Quirks};
use crate::credentials::{self, Credentials};
use crate::protocols::{Chat, Protocol, Responses};
use crate::{Error, Profile};

const DOMAINS: &[&str] = &[".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"];

#[derive(Debug)]
pub(super) struct Azure;

impl Provider for Azure {
    fn name(&self) -> &'static str {
        "azure"
    }

    fn usual_address(&self) -> Option<&'static str> {
        None
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("AZURE_OPENAI_API_KEY")
    }

    /// The older form of address, which names a deployment, has only chat completions.
    fn protocol(&self, profile: &Profile) -> &'static dyn Protocol {
        if profile.base_url().is_some_and(|url| url.path().contains("/deployments/")) { &Chat } else { &Responses }
    }

    fn quirks(&self, _: &Profile) -> Quirks {
        Quirks { limit_field: "max_completion_tokens", max_tools: Some(128), ..Quirks::default() }
    }

    /// Azure's portal shows a resource's address without a path.
    fn address(&self, profile: &Profile, _: &dyn Protocol) -> Result<Url, Error> {
        let address = match profile.base_url() {
            Some(url) => url.clone(),
            None => endpoint().ok_or(Error::Needs("a `base_url`, such as \"https://RESOURCE.openai.azure.com\""))?,
        };
        Ok(match address.path().trim_end_matches('/') {
            "" => belay_net::join(&address, "/openai/v1"),
            "/openai" => belay_net::join(&address, "/v1"),
            _ => address,
        })
    }

    fn is_own_address(&self, profile: &Profile) -> bool {
        let is_azure = |host: &str| DOMAINS.iter().any(|domain| host.ends_with(domain));
        profile.base_url().is_none_or(|url| url.scheme() == "https" && url.domain().is_some_and(is_azure))
    }

    fn authorize(
        &self,
        _: &Profile,
        _: &dyn Protocol,
        credentials: &Credentials,
        request: &mut Request,
    ) -> Result<(), Error> {
        super::authorize(request, credentials, Some("api-key"))
    }
}

/// The address that OpenAI's own library would use.
fn endpoint() -> Option<Url> {
    let url = Url::parse(&credentials::variable("AZURE_OPENAI_ENDPOINT").ok()?).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}
