//! Checks a source file that is pasted in.

use greenproof_core::quality::{Finding, SmellReport};

use super::{
    knowledge::{address, tab},
    prelude::*,
};

const PATH: &str = "/knowledge/smells";

pub(super) fn routes() -> Router<App> {
    Router::new().route(PATH, posted!(check, blank))
}

async fn blank(visit: Visit) -> Answer {
    draw(&visit, &visit.form(visit.at(PATH)), html! {}).await
}

async fn draw(visit: &Visit, form: &Form, findings: Markup) -> Answer {
    let fields = html! {
        (form.line("path", "File name").required().hint("As in `tests/test_cart.py`. It tells the language, and whether these are tests."))
        (form.text("source", "Source", 14).required().hint("Rust, Python, JavaScript, TypeScript, Go, Java or C#. It is not stored."))
    };
    tab(visit, PATH, html! { (findings) div.card { div.body { (form.draw("Check", fields)) } } })
        .await
}

async fn check(visit: &Visit, form: &mut Form) -> Done {
    let SmellReport { findings, unparsed } =
        visit.send(CheckSmells { path: form.get("path")?, source: form.get("source")? }).await?;
    let found = html! {
        @if let Some(first) = unparsed.first() { p.alert.wary { "Line " (first.line) " could not be parsed, so the code around it was not checked." } }
        @if findings.is_empty() { (notice("No smell was found.")) } @else {
            (card(&count(findings.len(), "finding"), html! { ul.rows {
                @for Finding { smell, line, message, .. } in findings.iter().take(300) {
                    li { span.id { "Line " (line) } span.grow { (marked(&clip(message, 300))) } a href=(address(visit, smell)) { (smell) } }
                }
            } }))
        }
    };
    Ok(draw(visit, form, found).await?)
}
