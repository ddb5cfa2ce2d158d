//! Fetches JSON from one host, and puts every failure in words that a person can act on.

use std::time::Duration;

use mcp_runtime::serde::de::DeserializeOwned;
use mcp_runtime::serde_json::{self, Map, Value};
use mcp_runtime::{Error, Explain, Result, tracing};
use reqwest::{Client, StatusCode, Url, redirect};

/// The environment variable that holds the key for Open-Meteo.
pub const API_KEY: &str = "WEATHER_API_KEY";
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BODY: usize = 16 << 20;
const MAX_REDIRECTS: usize = 5;
/// The National Weather Service refuses requests without this, and asks for a contact in it.
const USER_AGENT: &str = concat!("mcp-runtime-weather-example/", env!("CARGO_PKG_VERSION"));

/// An environment variable's value. Hosts pass a setting that was left blank as empty text.
pub fn setting(variable: &str) -> Option<String> {
    let value = std::env::var(variable).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub struct Service {
    name: &'static str,
    base: Url,
    key: Option<String>,
    client: Client,
}

/// Why there is no answer. It never holds a URL, because the key is part of that.
pub struct Failure {
    pub status: Option<StatusCode>,
    message: String,
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Error::new(failure.message)
    }
}

impl Service {
    /// The service at the address in the environment variable `variable`, or else at `default`.
    pub fn new(name: &'static str, variable: &str, default: &str) -> Result<Self> {
        let base = Url::parse(setting(variable).as_deref().unwrap_or(default))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.path() == "/")
            .explain(format!(
                "{variable} must be a scheme, host and port with no path, such as {default}"
            ))?;
        let origin = base.origin();
        let same_host_only = redirect::Policy::custom(move |attempt| {
            if attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS {
                attempt.follow()
            } else {
                attempt.stop()
            }
        });
        let client = Client::builder()
            .user_agent(USER_AGENT)
            .timeout(TIMEOUT)
            .redirect(same_host_only)
            .build()?;
        Ok(Self { name, base, key: None, client })
    }

    pub fn with_key(self, key: Option<String>) -> Self {
        Self { key, ..self }
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<T, Failure> {
        let mut url = self.base.clone();
        url.set_path(path);
        let mut request = self.client.get(url).query(query);
        if let Some(key) = &self.key {
            request = request.query(&[("apikey", key)]);
        }
        let mut response = request.send().await.map_err(|error| self.lost(error))?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.lost(error))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY {
                return Err(self.failure(&format!("sent over {} MiB", MAX_BODY >> 20)));
            }
        }
        // By way of a map, because serde would also fill a struct from an array.
        let object = serde_json::from_slice::<Map<String, Value>>(&body);
        if !response.status().is_success() {
            return Err(self.refusal(response.status(), &object.unwrap_or_default()));
        }
        object.and_then(T::deserialize).map_err(|_| self.unreadable())
    }

    /// For an answer that is not what the service documents.
    pub fn unreadable(&self) -> Failure {
        self.failure("sent an answer of an unexpected shape")
    }

    fn lost(&self, error: reqwest::Error) -> Failure {
        if error.is_timeout() {
            return self.failure(&format!("timed out after {} seconds", TIMEOUT.as_secs()));
        }
        tracing::warn!("{}: {:?}", self.name, error.without_url());
        self.failure("could not be reached (check the network connection)")
    }

    fn refusal(&self, status: StatusCode, body: &Map<String, Value>) -> Failure {
        let reason = ["detail", "reason"].iter().find_map(|field| body.get(*field)?.as_str());
        let detail = match (&self.key, reason) {
            (Some(_), _) if matches!(status.as_u16(), 400..=403) => format!(" (check {API_KEY})"),
            // A reason may quote the request, so it is shown only when that held no key.
            (None, Some(reason)) => format!(" ({reason:.300})"),
            _ => String::new(),
        };
        Failure { status: Some(status), ..self.failure(&format!("answered {status}{detail}")) }
    }

    fn failure(&self, what: &str) -> Failure {
        Failure {
            status: None,
            message: format!(
                "{} {what}, so the weather is unknown. Try again in a minute.",
                self.name
            ),
        }
    }
}
