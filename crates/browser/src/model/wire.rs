//! OpenAI's and Anthropic's HTTP APIs: a question in, the text of an answer out.

use std::time::Duration;

use reqwest::{RequestBuilder, StatusCode, header::RETRY_AFTER, redirect::Policy};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use greenproof_core::browser::Provider;

use super::{Model, choice};
use crate::{
    Error,
    text::{clip, one_line},
};

const PROMPT: &str = include_str!("prompt.md");
const MOST_TRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_ANSWER: Duration = Duration::from_secs(120);
const LARGEST_ANSWER: usize = 1 << 20;
/// A reasoning model's thoughts count too.
const MOST_TOKENS: u32 = 2000;

pub(super) struct Client {
    model: Model,
    endpoint: Url,
    http: reqwest::Client,
    /// The server has refused to be held to a schema. The prompt describes the answer too.
    plain: bool,
}

enum Failure {
    /// With the wait that the server asked for.
    Passing(String, Option<Duration>),
    Refused(String),
    Lasting(String),
}

impl Client {
    pub(super) fn new(model: Model) -> Result<Self, Error> {
        let url =
            Url::parse(&model.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut endpoint = url
            .ok_or_else(|| Error::Invalid("The model's URL is not an http or https URL.".into()))?;
        let route = match model.kind {
            Provider::OpenAi => "/chat/completions",
            Provider::Anthropic => "/messages",
        };
        let base = endpoint.path().trim_end_matches('/').trim_end_matches(route);
        let lacks_version =
            base.is_empty() || (model.kind == Provider::Anthropic && !base.ends_with("/v1"));
        endpoint.set_path(&format!("{base}{}{route}", if lacks_version { "/v1" } else { "" }));

        // A redirect could take the key elsewhere.
        let mut http = reqwest::Client::builder().redirect(Policy::none()).timeout(LONGEST_ANSWER);
        if endpoint.scheme() == "http" {
            http = http.tls_certs_only([]);
        }
        let is_local = endpoint.host_str().is_some_and(greenproof_core::reach::is_loopback);
        let http = if is_local { http.no_proxy() } else { http }.build();
        let http = http.map_err(|error| Error::Engine(error.to_string()))?;
        Ok(Self { model, endpoint, http, plain: false })
    }

    pub(super) async fn ask(&mut self, question: &str) -> Result<String, String> {
        let mut tries = 1;
        loop {
            match self.try_once(question).await {
                Ok(answer) => return Ok(self.without_key(&answer)),
                Err(Failure::Refused(_)) if !self.plain => self.plain = true,
                Err(Failure::Passing(_, wait)) if tries < MOST_TRIES => {
                    let wait = wait.unwrap_or(Duration::from_millis(250 << tries));
                    tokio::time::sleep(wait.min(LONGEST_WAIT)).await;
                    tries += 1;
                }
                Err(Failure::Passing(cause, _)) => {
                    return Err(format!("The model failed {MOST_TRIES} times: {cause}"));
                }
                Err(Failure::Refused(cause) | Failure::Lasting(cause)) => {
                    return Err(format!("The model failed: {cause}"));
                }
            }
        }
    }

    async fn try_once(&self, question: &str) -> Result<String, Failure> {
        let lost = |error: reqwest::Error| {
            let error = error.without_url();
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
            Failure::Passing(causes.last().map(ToString::to_string).unwrap_or_default(), None)
        };
        let mut response = self.request(question).send().await.map_err(lost)?;
        let wait =
            response.headers().get(RETRY_AFTER).and_then(|wait| wait.to_str().ok()?.parse().ok());
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend(chunk);
            if body.len() > LARGEST_ANSWER {
                return Err(Failure::Lasting("its answer is larger than 1 MiB.".into()));
            }
        }
        let status = response.status();
        let said = || clip(&one_line(&self.without_key(&String::from_utf8_lossy(&body))), 300);
        let cause = format!("it answered {status}: {}", said());
        match status {
            _ if status.is_success() => {
                let answer = serde_json::from_slice::<Reply>(&body).map(Reply::text);
                answer.map_err(|_| {
                    Failure::Lasting(format!("its answer is not that of a chat API: {}", said()))
                })
            }
            StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY => {
                Err(Failure::Refused(cause))
            }
            _ if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                Err(Failure::Passing(cause, wait.map(Duration::from_secs)))
            }
            _ => Err(Failure::Lasting(cause)),
        }
    }

    fn request(&self, question: &str) -> RequestBuilder {
        let mut request = self.http.post(self.endpoint.clone());
        let user = json!({ "role": "user", "content": question });
        let mut body = json!({ "model": self.model.name });
        match self.model.kind {
            Provider::OpenAi => {
                request = self.model.key.iter().fold(request, RequestBuilder::bearer_auth);
                body["messages"] = json!([{ "role": "system", "content": PROMPT }, user]);
                if self.plain {
                    body["max_tokens"] = MOST_TOKENS.into();
                } else {
                    let schema =
                        json!({ "name": "action", "strict": true, "schema": choice::schema() });
                    body["max_completion_tokens"] = MOST_TOKENS.into();
                    body["response_format"] =
                        json!({ "type": "json_schema", "json_schema": schema });
                }
            }
            Provider::Anthropic => {
                request = request.header("anthropic-version", "2023-06-01");
                request = self
                    .model
                    .key
                    .iter()
                    .fold(request, |request, key| request.header("x-api-key", key));
                body["system"] = PROMPT.into();
                body["messages"] = json!([user]);
                body["max_tokens"] = MOST_TOKENS.into();
                if !self.plain {
                    let about = "Do one action in the browser.";
                    body["tools"] = json!([{ "name": "act", "description": about, "input_schema": choice::schema() }]);
                    body["tool_choice"] = json!({ "type": "tool", "name": "act" });
                }
            }
        }
        request.json(&body)
    }

    /// Servers quote a key that they refuse.
    fn without_key(&self, text: &str) -> String {
        let key = self.model.key.as_deref().filter(|key| key.len() >= 8);
        key.map_or_else(|| text.to_owned(), |key| text.replace(key, "[the key]"))
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Reply {
    OpenAi { choices: Vec<Completion> },
    Anthropic { content: Vec<Block> },
}

#[derive(Deserialize)]
struct Completion {
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    content: Option<String>,
}

#[derive(Deserialize)]
struct Block {
    text: Option<String>,
    /// Of a tool call.
    input: Option<serde_json::Value>,
}

impl Reply {
    fn text(self) -> String {
        match self {
            Self::OpenAi { choices } => {
                choices.into_iter().find_map(|choice| choice.message.content)
            }
            Self::Anthropic { content } => {
                let call =
                    content.iter().find_map(|block| block.input.as_ref()).map(ToString::to_string);
                call.or_else(|| content.into_iter().find_map(|block| block.text))
            }
        }
        .unwrap_or_default()
    }
}
