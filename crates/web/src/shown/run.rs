//! A run in a line.

use greenproof_api::ops::Run;
use greenproof_core::{
    report::Summary,
    run::{RecordedBy, RunKind},
};
use maud::{Markup, html};

use super::activity::actor;
use crate::{ui::*, visit::Visit};

pub(crate) fn name(run: &Run) -> &str {
    match (&run.checklist, run.kind) {
        (Some(checklist), _) => &checklist.title,
        (_, RunKind::Verify) => "Verification",
        (_, RunKind::Quick) => "Quick run",
        (_, RunKind::Base) => "Run of the base",
        (_, RunKind::RedProof) => "Red proof",
        (_, RunKind::OldTests) => "Old tests on new code",
        (_, RunKind::OldHarness) => "Run with the old harness",
        (_, RunKind::Rerun) => "Failures alone",
        (_, RunKind::Import) => "Imported report",
        (_, RunKind::Browser) => "Browser test",
        (_, RunKind::Flow) => "Flow",
        (_, RunKind::Stated) => "Stated results",
    }
}

pub(crate) fn state(run: &Run) -> Markup {
    let Summary { passed, failed, errored, .. } = run.summary;
    match &run.checklist {
        Some(checklist) if checklist.finished_at.is_none() => pill(Tone::Asks, "In progress"),
        // There, a failure is an answer and no fault.
        _ if failed + errored > 0
            && (run.kind == RunKind::RedProof || run.kind.is_experiment()) =>
        {
            pill(Tone::Plain, "Red")
        }
        _ if failed + errored > 0 => pill(Tone::Bad, "Failed"),
        _ if passed > 0 => pill(Tone::Good, "Passed"),
        _ => pill(Tone::Wary, "Nothing ran"),
    }
}

pub(crate) fn bar(summary: &Summary) -> Markup {
    let failed = summary.failed + summary.errored;
    meter(&[(Tone::Good, summary.passed), (Tone::Bad, failed), (Tone::Wary, summary.skipped)])
}

/// How far it can be trusted, and who it was.
pub(crate) fn recorder(visit: &Visit, run: &Run) -> Markup {
    let by =
        run.by.as_deref().map(|by| actor(visit, by, run.agent.as_deref(), run.process.as_deref()));
    html! {
        @match (run.recorded_by, by) {
            (RecordedBy::Person, Some(by)) => (by),
            (level, Some(by)) => { (label(level)) span.muted { " (" (by) ")" } }
            (level, None) => (label(level)),
        }
    }
}

pub(crate) fn code_tested(run: &Run) -> Markup {
    html! {
        @match (&run.commit, &run.tree) {
            (Some(commit), _) => (hash(commit)),
            (_, Some(tree)) => (hash(tree)),
            _ => span.muted { "Unknown" },
        }
        @if let Some(branch) = &run.branch { " " span.muted { (clip(branch, 40)) } }
    }
}
