//! The pages outside any workspace. They are about a person, so they ask the service itself.

mod account;
mod join;
mod pass;
mod sign_in;

use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use maud::Markup;

pub use self::pass::one_time_link;
pub(crate) use self::sign_in::turn_away;
use crate::{App, form::Form, ui::layout};

pub(crate) fn routes() -> Router<App> {
    Router::new()
        .route("/", get(account::home))
        .route("/w/{space}/", get(async |Path(id): Path<String>| Redirect::to(&overview(&id))))
        .route("/workspaces", get(account::workspaces))
        .route("/account", get(account::show).post(account::change_password))
        .route("/sign-in", get(sign_in::show).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/join/{secret}", get(join::show).post(join::accept))
}

fn overview(space_id: &str) -> String {
    format!("/w/{}", form_urlencoded::byte_serialize(space_id.as_bytes()).collect::<String>())
}

/// A page that holds `form`, with the status of its refusal.
fn page(title: &str, form: &Form, content: Markup) -> Response {
    (form.status(), layout::bare(title, content)).into_response()
}
