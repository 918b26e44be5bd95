//! The knowledge base, and advice from it.

use greenproof_core::quality::EntryKind;

use super::prelude::*;

const TABS: [(&str, &str); 3] = [
    ("/knowledge", "Entries"),
    ("/knowledge/advice", "Advice"),
    ("/knowledge/smells", "Smell check"),
];

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/knowledge", get(list))
        .route("/knowledge/advice", get(advise))
        .route("/knowledge/entries/{id}", get(show))
}

/// Draws `content` under the tab whose path is `current`.
pub(super) async fn tab(visit: &Visit, current: &str, content: Markup) -> Answer {
    let content = html! {
        (pages(visit, "Knowledge", &TABS, current))
        (content)
    };
    visit.show(Page::of(Section::Knowledge), content).await
}

pub(super) fn address(visit: &Visit, id: impl std::fmt::Display) -> String {
    visit.to(("/knowledge/entries", id))
}

async fn list(visit: Visit) -> Answer {
    let query = &visit.query;
    let search = SearchKnowledge {
        query: query.optional("q")?,
        kind: query.optional("kind")?,
        cursor: visit.cursor(),
        limit: limit(30),
    };
    let page = visit.send(search).await?;
    let content = html! {
        (query.filters(html! {
            div.wide { (query.input("search", "q", "Search")) }
            (query.choice("kind", "Kind", options::<EntryKind>(Some("Any"))))
        }))
        div.card { @if page.items.is_empty() { (no_match()) } @else { (entries(&visit, &page.items)) } }
        (pager(&visit, page.next_cursor.as_deref()))
    };
    tab(&visit, "/knowledge", content).await
}

fn entries(visit: &Visit, entries: &[EntrySummary]) -> Markup {
    html! {
        ul.rows {
            @for EntrySummary { id, kind, title, summary } in entries {
                li { div.grow { a href=(address(visit, id)) { (title) } p.muted { (marked(summary)) } } span.tag { (label(*kind)) } }
            }
        }
    }
}

async fn show(visit: Visit) -> Answer {
    let KnowledgeEntry { entry, when, costs, steps, language, example, related } =
        visit.send(GetKnowledge { id: visit.id()? }).await?;
    let is_smell = matches!(entry.kind, EntryKind::Smell | EntryKind::TestSmell);
    let main = html! {
        div.card { div.body {
            h2 { @if is_smell { "Signs" } @else { "Use when" } } p { (marked(&when)) }
            (points("Costs", &costs)) (points("What to do", &steps))
        } }
        (card_with("Example", html! { span.tag { (language) } }, html! { div.body { (code(&example)) } }))
    };
    let page = Page::within(Section::Knowledge, &entry.title)
        .summary(html! { span { (marked(&entry.summary)) } });
    visit.show(page, html! { (main) (card("Related", entries(&visit, &related))) }).await
}

fn points(title: &str, points: &[String]) -> Markup {
    html! { @if !points.is_empty() { h3 { (title) } ul.points { @for point in points { li { (marked(point)) } } } } }
}

async fn advise(visit: Visit) -> Answer {
    let query = &visit.query;
    let advice = match query.optional("problem")? {
        Some(problem) => {
            Some(visit.send(AdviseArchitecture { problem, limit: None }).await?.patterns)
        }
        None => None,
    };
    let content = html! {
        div.card { div.body { form.fields action=(query.action) {
            (query.text("problem", "What goes wrong, or is hard?", 3).required()
                .hint("Patterns are ranked by the words that they share with it. Engineering terms find more than everyday ones."))
            div.buttons { button.primary { "Rank patterns" } }
        } } }
        @if advice.as_ref().is_some_and(Vec::is_empty) { div.card { (empty(Icon::SEARCH, "No pattern fits", "Say it in other words.", html! {})) } }
        @for Candidate { entry, when, costs, matched } in advice.iter().flatten() {
            section.card {
                header { h2 { a href=(address(&visit, &entry.id)) { (entry.title) } } span.meta { "Matches: " (clip(&matched.join(", "), 80)) } }
                div.body { p { (marked(&entry.summary)) " " span.muted { (marked(when)) } } (points("Costs", costs)) }
            }
        }
    };
    tab(&visit, "/knowledge/advice", content).await
}
