//! The one-time link by which the person of a local workspace signs in.

use std::sync::{Arc, Mutex, PoisonError};

use axum::{
    Router,
    extract::Path,
    http::HeaderMap,
    middleware,
    response::{IntoResponse, Redirect},
    routing::get,
};
use greenproof_api::{ErrorCode, Result};
use greenproof_server::http::session;
use greenproof_service::Token;

use crate::{failure::Failure, headers};

/// A path, and the route that gives `session` to the first browser that opens it. The path holds
/// a secret of its own, which is worth nothing once it stands in a history or a scrollback.
pub fn one_time_link(session: Token, space_id: &str) -> Result<(String, Router)> {
    let key = Token::random()?;
    let path = format!("/enter/{}", key.reveal());
    let (unused, overview) = (Arc::new(Mutex::new(Some(key))), super::overview(space_id));
    let enter = async move |Path(given): Path<String>, request: HeaderMap| {
        let mut unused = unused.lock().unwrap_or_else(PoisonError::into_inner);
        if unused.take_if(|key| *key == Token::new(given)).is_none() {
            let used = ErrorCode::NotFound.because("This link has been used.");
            return Failure(used.hint("Run `greenproof open` for a new one.")).into_response();
        }
        (session::set_for_port(&session, &request), Redirect::to(&overview)).into_response()
    };
    let route = Router::new().route("/enter/{key}", get(enter));
    Ok((path, route.layer(middleware::map_response(headers::protect))))
}
