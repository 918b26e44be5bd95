//! Request bodies, within a limit.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::{Bytes, BytesMut};
use futures_util::StreamExt;
use greenproof_api::{Error, ErrorCode, Result, http::too_large};
use serde::de::DeserializeOwned;

/// Up to this, reading a body costs less than checking the credential a second time.
const SMALL: u64 = 64 << 10;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A body whose stated length, if it has one, is within the limit. Nothing of it is read yet.
pub(super) struct Limited {
    body: Body,
    limit: usize,
}

impl Limited {
    pub fn new(body: Body, limit: usize) -> Result<Self> {
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large("The request", limit));
        }
        Ok(Self { body, limit })
    }

    pub fn is_small(&self) -> bool {
        self.body.size_hint().upper().is_some_and(|length| length <= SMALL)
    }

    pub async fn bytes(self) -> Result<Bytes> {
        let broke_off = || Error::invalid("The request broke off before its end.");
        let (mut chunks, mut whole) = (self.body.into_data_stream(), BytesMut::new());
        while let Some(chunk) =
            tokio::time::timeout(LONGEST_PAUSE, chunks.next()).await.map_err(|_| broke_off())?
        {
            let chunk = chunk.map_err(|_| broke_off())?;
            if whole.len() + chunk.len() > self.limit {
                return Err(too_large("The request", self.limit));
            }
            whole.extend_from_slice(&chunk);
        }
        Ok(whole.freeze())
    }

    /// No body stands for an empty object.
    pub async fn json<T: DeserializeOwned>(self) -> Result<T> {
        let bytes = self.bytes().await?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        serde_json::from_slice(if text.is_empty() { b"{}" } else { text }).map_err(|error| {
            match error.to_string() {
                cause if cause.starts_with("recursion limit") => {
                    ErrorCode::TooLarge.because("The request is nested more than 128 deep.")
                }
                cause => {
                    Error::invalid(format!("The request is not the JSON that is wanted: {cause}."))
                }
            }
        })
    }
}
