//! The files that are kept with a run.

use greenproof_api::{
    Context, Result,
    ops::{ListMedia, Media, UploadMedia},
};
use greenproof_core::id::{CaseId, Owner, RunId};
use maud::{Markup, html};

use super::limit;
use crate::{form::File, headers::is_picture, ui::*, visit::Visit};

/// Larger pictures are only linked, so that a page stays quick.
const LARGEST_SHOWN: u32 = 5 << 20;

/// The card with a run's files, or with those of one case in it. Nothing if there are none.
pub(crate) async fn attachments(visit: &Visit, run: RunId, case: Option<CaseId>) -> Result<Markup> {
    let subject = case.map(|case| Owner::Spec(case.into()));
    let cursor = visit.query.optional("files_after")?;
    let page = visit.send(ListMedia { run: Some(run), subject, cursor, limit: limit(20) }).await?;
    let content = html! {
        ul.rows.files { @for file in &page.items { (row(visit, file)) } }
        @if let Some(next) = &page.next_cursor {
            a.more href=(visit.varied("files_after", next)) { "Earlier files" }
        }
    };
    Ok(html! { @if !page.items.is_empty() { (card("Attachments", content)) } })
}

fn row(visit: &Visit, file: &Media) -> Markup {
    let url = visit.to(file.id);
    html! {
        li {
            a.grow href=(url) {
                @if is_picture(&file.content_type) && file.size <= LARGEST_SHOWN {
                    img src=(url) alt="" loading="lazy";
                }
                (clip(&file.name, 100))
            }
            span.meta {
                @if let Some(subject) = file.subject { (visit.link(subject)) }
                span { (number(file.size.div_ceil(1000))) " KB" }
            }
        }
    }
}

pub(crate) async fn attach(visit: &Visit, run: RunId, case: CaseId, file: &File) -> Result<Media> {
    let name = file.name.parse()?;
    let blob = visit.client.put_blob(file.content.clone(), &Context::default()).await?;
    let upload = UploadMedia {
        name,
        content: None,
        blob: Some(blob),
        content_type: file.kind.as_deref().and_then(|kind| kind.parse().ok()),
        run: Some(run),
        subject: Some(Owner::Spec(case.into())),
    };
    visit.send(upload).await
}
