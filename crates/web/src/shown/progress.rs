//! How a set of cases stands.

use greenproof_api::ops::Progress;
use maud::{Markup, html};

use crate::ui::*;

pub(crate) fn parts(progress: &Progress) -> [(&'static str, Tone, u32); 4] {
    [
        ("Passed", Tone::Good, progress.passed),
        ("Failed", Tone::Bad, progress.failed),
        ("Skipped", Tone::Wary, progress.skipped),
        ("Untested", Tone::Plain, progress.untested),
    ]
}

pub(crate) fn bar(progress: &Progress) -> Markup {
    let bar = meter(&parts(progress).map(|(_, tone, n)| (tone, n)));
    html! { span.progress { (bar) span { (number(progress.passed)) " of " (number(progress.total)) } } }
}

/// Four numbers over the bar that they make up.
pub(crate) fn figures(parts: [(&str, Tone, u32); 4]) -> Markup {
    html! {
        div.body {
            div.figures { @for (name, tone, n) in parts { div.(tone.class()) { span { (name) } strong { (number(n)) } } } }
            (meter(&parts.map(|(_, tone, n)| (tone, n))))
        }
    }
}
