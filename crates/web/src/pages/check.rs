//! Checking one case of a run by hand, step by step.

use std::fmt::Write;

use greenproof_core::spec::Case;

use super::{prelude::*, run::whole};

pub(super) fn routes() -> Router<App> {
    Router::new().route("/runs/{id}/cases/{case}", posted!(record, show).layer(ROOM_FOR_FILES))
}

/// The cases of a run, each leading to its check while the visitor may record one.
pub(super) fn list(visit: &Visit, run: &Run, checks: &[Check]) -> Markup {
    html! {
        ul.rows {
            @for check in checks {
                @let url = if is_open(run) { visit.to(((run.id, "cases"), check.case)) } else { visit.to(check.case) };
                li {
                    a.grow href=(url) { span.id { (check.case) } " " (clip(&check.title, 160)) }
                    @match check.status { Some(status) => (badge(status)), None => (pill(Tone::Plain, "Not checked")) }
                }
            }
        }
    }
}

fn is_open(run: &Run) -> bool {
    run.checklist.as_ref().is_some_and(|checklist| checklist.open_to_caller)
}

/// Leads to the run's first case without a result, or to the run if there is none.
pub(super) async fn go_on(visit: &Visit, id: RunId, notice: String) -> Done {
    let checks = visit.send(whole(id)).await?.checks;
    match checks.iter().find(|check| check.status.is_none()) {
        Some(next) => visit.done(((id, "cases"), next.case), notice),
        None => visit.done(
            id,
            format!("{notice} Every case has a result: finish the run when you are done."),
        ),
    }
}

async fn show(visit: Visit) -> Answer {
    let RunDetail { run, checks, .. } = visit.send(whole(RunId(visit.id()?))).await?;
    let case = visit.send(GetCase { id: visit.param("case")? }).await?;
    let form = visit.form(visit.at(((run.id, "cases"), case.id)));
    let main = html! {
        form.stack method="post" action=(form.action) enctype="multipart/form-data" {
            (form.alert())
            input type="hidden" name="version" value=(case.version);
            (card("Steps", steps(&form, &case)))
            div.card { div.body.fields {
                (form.text("notes", "Notes", 3).hint("What you saw."))
                div.field {
                    label for="files" { "Screenshot or other files" }
                    input #files type="file" name="files" multiple data-paste aria-describedby="files-hint";
                    p.hint #files-hint {
                        @if form.files.is_empty() { "You can also paste a screenshot anywhere on this page." }
                        @else { "Choose your files again: a browser cannot keep them." }
                    }
                }
                div.buttons {
                    button.primary name="status" value="passed" { (Icon::CHECK) "Case passed" }
                    button.danger name="status" value="failed" { (Icon::CROSS) "Case failed" }
                    button name="status" value="blocked" { "Blocked" }
                    button name="status" value="skipped" { "Skip" }
                }
            } }
        }
    };
    let checked = checks.iter().filter(|check| check.status.is_some()).count();
    let progress = html! { span.muted { (checked) " of " (checks.len()) " checked" } };
    let side = card_with("This run", progress, list(&visit, &run, &checks));
    let page = Page::within(Section::Runs, &case.title)
        .below(run.id, format!("Run {}", run.id))
        .id(case.id);
    let summary =
        html! { span { "Version " (case.version) ", on " (shown::run::code_tested(&run)) } };
    visit.show(page.summary(summary), columns(main, side)).await
}

fn steps(form: &Form, case: &Case) -> Markup {
    html! {
        @if !case.preconditions.is_empty() { div.body { h3 { "Beforehand" } (prose(&case.preconditions)) } }
        @if case.steps.is_empty() { (aside("This case has no steps. Check what its title says.")) }
        ol.steps.checked {
            @for (n, step) in (1..).zip(&case.steps) {
                @let name = format!("step_{n}");
                li {
                    (shown::evidence::step(step))
                    div.outcomes role="radiogroup" aria-label={ "Step " (n) } {
                        @for (value, words, tone) in [("passed", "Passed", Tone::Good), ("failed", "Failed", Tone::Bad)] {
                            label.(tone.class()) {
                                input type="radio" name=(name) value=(value) checked[form.value(&name) == value];
                                (words)
                            }
                        }
                    }
                }
            }
        }
    }
}

async fn record(visit: &Visit, form: &mut Form) -> Done {
    let (run, status) = (RunId(visit.id()?), form.get("status")?);
    let case = visit.send(GetCase { id: visit.param("case")? }).await?;
    let notes = Some(account(form, &case, status)?.parse()?);
    let result = StatedResult { case: case.id, status, notes, version: Some(form.get("version")?) };
    // Files come first: a result cannot be taken back if one of them is then refused.
    Holder { run: Some(run), ..Holder::of(case.id) }.attach_all(visit, form).await?;
    let recorded =
        visit.send(RecordRun { results: vec![result], run_id: Some(run), commit: None }).await?;
    let counts = if recorded.warnings.is_empty() { "" } else { " It counts for no verdict." };
    let notice = format!("{} was recorded as {status}.{counts}", case.id);
    match status {
        // There, a defect can be raised from it.
        StatedStatus::Failed => visit.done(run, notice),
        _ => go_on(visit, run, notice).await,
    }
}

/// The notes, then how each step that was marked went.
fn account(form: &Form, case: &Case, status: StatedStatus) -> Result<String> {
    let mut text = format!("{}\n", form.value("notes").trim());
    for (n, step) in (1..).zip(&case.steps) {
        let Some(outcome) = form.optional::<StatedStatus>(&format!("step_{n}"))? else { continue };
        if outcome == StatedStatus::Failed && status == StatedStatus::Passed {
            return Err(Error::invalid(format!(
                "Step {n} is marked as failed, so the case cannot pass."
            )));
        }
        let _ = write!(text, "\nStep {n} {outcome}: {}", first_line(&step.action));
        if outcome == StatedStatus::Failed && !step.expected.is_empty() {
            let _ = write!(text, "\n  Expected: {}", first_line(&step.expected));
        }
    }
    Ok(text)
}
