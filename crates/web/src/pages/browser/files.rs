//! A project's files, the editor for one, and all of them as an archive.

use std::io::{Cursor, Write};

use greenproof_core::browser::FilePath;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{home, named_in, prelude::*, project, tab};
use crate::headers;

const NEW_CONFIG: &str =
    "module.exports = {\n  use: { viewport: { width: 390, height: 844 }, isMobile: true },\n};\n";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/browser/{project}/files", get(list))
        .route("/browser/{project}/file", posted!(write, edit))
        .route("/browser/{project}/specs.zip", get(archive))
}

async fn list(visit: Visit) -> Answer {
    let project = project(&visit).await?;
    let page = visit
        .send(ListFiles { project: named_in(&visit)?, cursor: visit.cursor(), limit: None })
        .await?;
    let editor = visit.at((home(&project.id), "file"));
    let rows = html! {
        @for FileHead { path, kind, source } in &page.items {
            tr {
                td.main { a href=(editor.clone().with("path", path).url()) { (clip(path.as_str(), 160)) } }
                td { (label(*kind)) }
                td.muted { (label(*source)) }
            }
        }
    };
    let content = html! { div.card { (table(&["File", "Kind", "From"], rows)) } (pager(&visit, page.next_cursor.as_deref())) };
    let actions = html! {
        (link_button(&visit.to((home(&project.id), "specs.zip")), "Download all"))
        @if visit.may::<WriteFile>() { (add_button(&editor.url(), "New file")) }
    };
    tab(&visit, &project, "/files", actions, content).await
}

async fn edit(visit: Visit) -> Answer {
    let (home, path) =
        (home(&project(&visit).await?.id), visit.query.optional::<FilePath>("path")?);
    let stored = match path {
        Some(path) => Some(visit.send(ReadFile { project: named_in(&visit)?, path }).await?),
        None => None,
    };
    let (path, text) =
        stored.as_ref().map_or(("Configurations/Mobile.config.js", NEW_CONFIG), |file| {
            (file.head.path.as_str(), &file.content)
        });
    let is_fixed = stored.as_ref().is_some_and(|file| file.head.path.refusal().is_some())
        || !visit.may::<WriteFile>();
    let form = visit.form(visit.at((&*home, "file")).with("path", path).with("content", text));
    let content = html! {
        div.card.narrow { div.body {
            @if is_fixed { (code(text)) } @else {
                (form.around(html! {
                    (form.line("path", "Path").required().hint("Under `Configurations/`, or under `Features/` for a file that a step uploads."))
                    div.source { (form.text("content", "Content", 18)) }
                    div.buttons {
                        button.primary { "Save" }
                        // A feature is deleted on its own page, which says what goes with it.
                        @if stored.as_ref().is_some_and(|file| file.head.source == FileSource::Project && file.head.kind != FileKind::Feature) {
                            button name="delete" value="yes" { "Delete" }
                        }
                    }
                }))
            }
        } }
    };
    let title = if stored.is_some() { path } else { "New file" };
    visit
        .show(Page::within(Section::Browser, title).below((&*home, "files"), "Files"), content)
        .await
}

async fn write(visit: &Visit, form: &mut Form) -> Done {
    let (list, project, path) =
        ((home(&project(visit).await?.id), "files"), named_in(visit)?, form.get("path")?);
    if form.has("delete") {
        visit.send(DeleteFile { project, path }).await?;
        return visit.done(list, "The file was deleted.");
    }
    visit.send(WriteFile { project, path, content: form.value("content").to_owned() }).await?;
    visit.done(list, "The file was saved.")
}

async fn archive(visit: Visit) -> Answer {
    let (mut zip, mut cursor) = (ZipWriter::new(Cursor::new(Vec::new())), None);
    loop {
        let page = visit
            .send(ListFiles { project: named_in(&visit)?, cursor, limit: Some(Limit::MAX) })
            .await?;
        for FileHead { path, .. } in page.items {
            zip.start_file(path.as_str(), SimpleFileOptions::default()).map_err(Error::internal)?;
            let file = visit.send(ReadFile { project: named_in(&visit)?, path }).await?;
            zip.write_all(file.content.as_bytes()).map_err(Error::internal)?;
        }
        cursor = page.next_cursor;
        if cursor.is_none() {
            let bytes = zip.finish().map_err(Error::internal)?.into_inner();
            return Ok(headers::file("specs.zip", "application/zip", bytes));
        }
    }
}
