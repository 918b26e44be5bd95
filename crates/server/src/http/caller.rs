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
                let context = context(&parts.headers, app)?;
                let credential = Credential::Session { secret, space_id: context.space.clone() };
                Ok(Self { connection: app.service.connect(credential), context })
            }
            None => Ok(Self::with_token(&parts.headers, app)?),
        }
    }
}

impl Caller {
    pub fn with_token(headers: &HeaderMap, app: &App) -> Result<Self> {
        let Some(token) = bearer(headers) else {
            return Err(ErrorCode::Unauthorized
                .because("The request has no token.")
                .hint("Send it in the header `Authorization: Bearer grn_…`."));
        };
        let connection = app.service.connect(Credential::Token(Token::new(token.trim())));
        Ok(Self { connection, context: context(headers, app)? })
    }

    pub fn anonymous(headers: &HeaderMap, app: &App) -> Result<Self> {
        Ok(Self { connection: app.service.connect_anonymously(), context: context(headers, app)? })
    }
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

fn context(headers: &HeaderMap, app: &App) -> Result<Context> {
    let fields = headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
    Ok(Context { server: Some(app.site.address(headers)), ..Context::from_headers(fields)? })
}
