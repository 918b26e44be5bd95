//! Who a request says that it is from. The service checks that at each call.

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, header::AUTHORIZATION, request::Parts},
};
use greenproof_api::{Context, ErrorCode, Result};
use greenproof_service::{Connection, Credential, Token};

use super::{App, answer::Refusal, session};

pub(super) struct Caller {
    pub connection: Connection,
    pub context: Context,
}

/// By a token, or else by the cookie of a person.
impl FromRequestParts<App> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Refusal> {
        match session::read(&parts.headers).filter(|_| !parts.headers.contains_key(AUTHORIZATION)) {
            Some(secret) => {
                let context = context(&parts.headers)?;
                let credential = Credential::Session { secret, space_id: context.space.clone() };
                Ok(Self { connection: app.service.connect(credential), context })
            }
            None => Ok(Self::with_token(&parts.headers, app)?),
        }
    }
}

impl Caller {
    pub fn with_token(headers: &HeaderMap, app: &App) -> Result<Self> {
        let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let Some((_, token)) = header
            .and_then(|header| header.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        else {
            return Err(ErrorCode::Unauthorized
                .because("The request has no token.")
                .hint("Send it in the header `Authorization: Bearer grn_…`."));
        };
        let connection = app.service.connect(Credential::Token(Token::new(token.trim())));
        Ok(Self { connection, context: context(headers)? })
    }
}

fn context(headers: &HeaderMap) -> Result<Context> {
    Context::from_headers(headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())))
}
