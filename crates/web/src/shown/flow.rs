//! A flow's kind, and the state of its run.

use axum::response::{IntoResponse, Redirect, Response};
use greenproof_api::ops::{FlowState, FlowStatus};
use greenproof_core::flow::FlowKind;
use maud::Markup;

use crate::ui::*;

/// Its name, and what it is for.
pub(crate) fn kind(kind: FlowKind) -> (&'static str, &'static str) {
    match kind {
        FlowKind::Playtest => {
            ("Playtest", "Uses the application in a browser, and watches for errors.")
        }
        FlowKind::ApiTest => ("API test", "Sends requests in order, and checks the answers."),
        FlowKind::A11yScan => ("Accessibility scan", "Checks pages against WCAG with axe-core."),
        FlowKind::LoadTest => ("Load test", "Sends many requests at once, and measures."),
    }
}

pub(crate) fn state(state: FlowState, failed: u32, issues: u32) -> Markup {
    match state {
        FlowState::Completed if failed == 0 && issues > 0 => pill(Tone::Wary, "Has issues"),
        FlowState::Completed if failed == 0 => pill(Tone::Good, "Passed"),
        FlowState::Completed => pill(Tone::Bad, "Failed"),
        FlowState::Regressed | FlowState::Error => pill(Tone::Bad, &label(state)),
        _ => pill(Tone::Plain, &label(state)),
    }
}

pub(crate) fn to_report(status: &FlowStatus) -> Response {
    Redirect::to(&format!("/r/{}", status.share_slug)).into_response()
}
