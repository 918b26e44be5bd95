//! Defects in a narrow card.

use greenproof_api::{Result, ops::ListDefects};
use greenproof_core::defect::Defect;
use maud::{Markup, html};

use super::limit;
use crate::{form::Form, ui::*, visit::Visit};

/// The card with the defects of a story or a case. `about` holds the field `story` or `case`.
pub(crate) async fn related(visit: &Visit, about: Form) -> Result<Markup> {
    let list = ListDefects { limit: limit(8), ..filter(&about)? };
    let page = visit.send(list).await?;
    let content = html! {
        @if page.items.is_empty() { (aside("None.")) } @else {
            ul.rows { @for defect in &page.items { (row(visit, defect)) } }
        }
        @if page.next_cursor.is_some() {
            a.more href=(about.clone().with("status", "all").url()) { "See all" }
        }
    };
    let mut raise = about;
    raise.action = visit.to("/defects/new");
    let raise = html! {
        @if visit.may::<greenproof_api::ops::CreateDefect>() { a href=(raise.url()) { "Raise a defect" } }
    };
    Ok(card_with("Defects", raise, content))
}

/// The defects that a query asks for, of any status, newest first.
pub(crate) fn filter(query: &Form) -> Result<ListDefects> {
    Ok(ListDefects {
        status: None,
        active: None,
        assignee: query.optional("assignee")?,
        severity: query.optional("severity")?,
        story: query.optional("story")?,
        case: query.optional("case")?,
        newest_first: Some(true),
        cursor: query.optional("cursor")?,
        limit: None,
    })
}

pub(crate) fn row(visit: &Visit, defect: &Defect) -> Markup {
    html! {
        li {
            a.grow href=(visit.to(defect.id)) { span.id { (defect.id) } " " (clip(&defect.title, 160)) }
            @match defect.standing.status {
                status if status.is_active() => (badge(defect.standing.severity)),
                closed => (badge(closed)),
            }
        }
    }
}
