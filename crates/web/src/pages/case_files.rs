//! Many cases at once: importing and exporting them, and checking how they are written.

use greenproof_core::{
    case_rules::{CaseFinding, Rule},
    spec::{Case, CaseFormat},
};

use super::prelude::*;
use crate::headers;

const PATH: &str = "/cases/files";
const MOST_LISTED: usize = 200;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, posted!(import, files).layer(ROOM_FOR_FILES))
        .route("/cases/export", get(export))
        .route("/cases/check", get(check))
}

async fn files(visit: Visit) -> Answer {
    draw(&visit, &visit.form(visit.at(PATH)), None).await
}

async fn draw(visit: &Visit, form: &Form, outcome: Option<&ImportedCases>) -> Answer {
    let import = form.upload(html! {
        (form.input("file", "file", "File").required().hint("CSV or xlsx as you typed it, or from TestRail, Qase, Xray \
            or Zephyr; TestLink or TestRail XML; Gherkin; or an export of ours."))
        div.halves { (form.line("folder", "Below the folder")) (form.line("story", "Into the story")) }
        (fold("If it is misread", ["map", "source", "overwrite"].iter().any(|name| form.has(name)), html! { div.fields {
            (form.text("map", "What columns hold", 2).hint("One a line, as in `Scenario=title` or `#3=ignore`."))
            (form.line("source", "Source").hint("A name for where the file comes from, if its ids are also those of other cases."))
            (form.tick("overwrite", "yes", "Overwrite the cases with its ids, even where they seem to be others"))
        } }))
        div.buttons { button name="dry_run" value="yes" { "Show what would happen" } button.primary { "Import" } }
    });
    let export = ["story", "folder", "tag"]
        .iter()
        .fold(visit.at("/cases/export"), |form, name| form.with(name, visit.query.value(name)));
    let formats = [
        (CaseFormat::Xlsx, "Excel workbook"),
        (CaseFormat::Csv, "CSV"),
        (CaseFormat::Json, "JSON"),
        (CaseFormat::Testlink, "TestLink XML"),
        (CaseFormat::Gherkin, "Gherkin"),
    ];
    let export = card(
        "Export",
        html! { div.body { form.fields action=(export.action) {
            (export.choice("format", "Format", named(formats)))
            (export.line("folder", "Only the folder")) (export.line("tag", "Only the tag")) (export.line("story", "Only the story"))
            div.buttons { button { "Download" } }
        } } },
    );
    let main = html! {
        @if let Some(outcome) = outcome { (imported(visit, outcome)) }
        (card("Import", html! { div.body { (import) } }))
    };
    let content = if visit.may::<ImportCases>() {
        columns(main, export)
    } else {
        html! { div.narrow { (export) } }
    };
    visit.show(Page::within(Section::Cases, "Import and export"), content).await
}

fn imported(visit: &Visit, outcome: &ImportedCases) -> Markup {
    let ImportedCases { created, updated, unchanged, cases, warnings, dry_run } = outcome;
    let counts = format!(
        "{} created, {} updated, {} unchanged.",
        number(created),
        number(updated),
        number(unchanged)
    );
    let changed = cases.iter().filter(|case| case.action != ImportAction::Unchanged);
    html! {
        @if *dry_run { p.alert.asks role="status" { "Nothing was stored. It would be " (counts) " To import it, choose the file again." } }
        @else { (notice(&counts)) }
        @for warning in warnings.iter().take(60) { p.alert.wary { span { (marked(&clip(warning, 1000))) } } }
        @if created + updated > 0 {
            (card(if *dry_run { "What would change" } else { "What changed" }, html! { ul.rows {
                @for ImportedCase { id, title, action } in changed.take(MOST_LISTED) {
                    li { span.grow { @if !dry_run { (visit.link(*id)) " " } (clip(title, 160)) } (badge(*action)) }
                }
                @if (created + updated) as usize > MOST_LISTED { li.muted { "And more." } }
            } }))
        }
    }
}

async fn import(visit: &Visit, form: &mut Form) -> Done {
    let file = form.files.drain(..).next().ok_or_else(|| Error::invalid("Choose a file."))?;
    let import = ImportCases {
        dry_run: Some(form.has("dry_run")),
        map: Some(form.list("map", &['\n'])?),
        story: form.optional("story")?,
        folder: form.optional("folder")?,
        source: form.optional("source")?,
        overwrite: Some(form.has("overwrite")),
        ..ImportCases::of(file.content.into())
    };
    // The outcome is too long for a notice, and sending the form again does no harm.
    Ok(draw(visit, form, Some(&visit.send(import).await?)).await?)
}

async fn export(visit: Visit) -> Answer {
    let query = &visit.query;
    let (story, folder, tag) =
        (query.optional("story")?, query.optional("folder")?, query.optional("tag")?);
    let file = visit
        .send(ExportCases { format: query.get("format")?, story, folder, tag, plan: None })
        .await?;
    Ok(headers::file(&file.name.clone(), &file.content_type.clone(), file.bytes()?))
}

async fn check(visit: Visit) -> Answer {
    let (story, folder) = (visit.query.optional("story")?, visit.query.optional("folder")?);
    let asked =
        ValidateCases { id: None, story, folder, cursor: visit.cursor(), limit: limit(100) };
    let Validation { checked, findings, next_cursor, .. } = visit.send(asked).await?;
    let rows = html! { ul.rows { @for finding in findings.iter().take(500) { (row(finding, visit.link(finding.case))) } } };
    let content = html! {
        div.card {
            @if findings.is_empty() { (empty(Icon::CHECK, "Nothing to mend", "No case on this page has a missing, vague or duplicate step.", html! {})) }
            @else { (rows) }
        }
        (pager(&visit, next_cursor.as_deref()))
    };
    let summary = html! { (count(findings.len(), "finding")) " in the " (count(checked, "case")) " of this page." };
    visit
        .show(Page::within(Section::Cases, "How the cases are written").summary(summary), content)
        .await
}

/// The card for a case's own page. Nothing if all is well.
pub(super) async fn findings_on(visit: &Visit, case: &Case) -> Result<Markup> {
    let asked =
        ValidateCases { id: Some(case.id), story: None, folder: None, cursor: None, limit: None };
    let mut findings = visit.send(asked).await?.findings;
    // The card of its steps says so.
    findings.retain(|finding| finding.rule != Rule::MissingSteps);
    let rows =
        html! { ul.rows { @for finding in findings.iter().take(50) { (row(finding, html! {})) } } };
    Ok(html! { @if !findings.is_empty() { (card("Could be clearer", rows)) } })
}

fn row(finding: &CaseFinding, case: Markup) -> Markup {
    html! { li { (case) span.grow { (finding.message) } (pill(finding.severity.tone(), &label(finding.rule))) } }
}
