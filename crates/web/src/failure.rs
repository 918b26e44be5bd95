//! The page for a request that could not be answered.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use greenproof_api::{Error, ErrorCode};
use maud::{Markup, html};

use crate::ui::{self, layout};

/// What a handler returns.
pub(crate) type Answer = Result<Response, Failure>;

pub(crate) struct Failure(pub Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let title = match self.0.error {
            ErrorCode::Unauthorized => return (status(&self.0), signed_out()).into_response(),
            ErrorCode::NotFound => "Not found",
            ErrorCode::Forbidden | ErrorCode::WrongWorkspace => "Not allowed",
            ErrorCode::Internal | ErrorCode::Unavailable => "Something went wrong",
            _ => "That did not work",
        };
        let content = html! {
            p { (ui::sentence(&self.0)) }
            a.button href="/" { "Back to Greenproof" }
        };
        (status(&self.0), layout::bare(title, content)).into_response()
    }
}

/// Leading to the sign-in page would lose the form that was posted.
fn signed_out() -> Markup {
    let content = html! {
        p { "Nothing was saved. Sign in from a new tab, then reload this one to send the form again." }
        a.button.primary href="/sign-in" target="_blank" { "Sign in" }
    };
    layout::bare("You are signed out", content)
}

pub(crate) fn status(error: &Error) -> StatusCode {
    StatusCode::from_u16(error.error.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

pub(crate) fn no_such_page() -> Error {
    ErrorCode::NotFound.because("There is no page at this address.")
}
