//! What went wrong in a page, apart from any step.

use std::fmt;

use serde::Deserialize;

use crate::{secrets::Secrets, text::clip};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Problem {
    /// `url` is that of the script.
    ConsoleError {
        text: String,
        url: String,
    },
    /// One that nothing caught.
    Exception {
        message: String,
        stack: String,
    },
    /// It got a status of 400 or more, or no answer.
    FailedRequest {
        method: String,
        url: String,
        status: Option<u16>,
        cause: String,
    },
    BrokenImage {
        url: String,
    },
}

impl Problem {
    pub(crate) fn hiding(mut self, secrets: &Secrets) -> Self {
        let texts = match &mut self {
            Self::ConsoleError { text, url } => vec![text, url],
            Self::Exception { message, stack } => vec![message, stack],
            Self::FailedRequest { url, cause, .. } => vec![url, cause],
            Self::BrokenImage { url } => vec![url],
        };
        for text in texts {
            *text = clip(&secrets.hide(text), 4000);
        }
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConsoleError { text, .. } => write!(f, "Console error: {text}"),
            Self::Exception { message, stack } => {
                let place = stack.lines().map(str::trim).find(|line| line.starts_with("at "));
                write!(f, "Uncaught exception: {message}")?;
                place.map_or(Ok(()), |place| write!(f, ", {place}"))
            }
            Self::FailedRequest { method, url, status: Some(status), .. } => {
                write!(f, "Failed request: {method} {url} answered {status}")
            }
            Self::FailedRequest { method, url, cause, .. } => {
                write!(f, "Failed request: {method} {url}: {cause}")
            }
            Self::BrokenImage { url } => write!(f, "Broken image: {url}"),
        }
    }
}
