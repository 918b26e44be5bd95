//! The list of stories.

use greenproof_core::findings::Grade;

use super::prelude::*;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/stories", get(list))
        .route("/stories/new", posted!(shown::story::create, list))
}

async fn list(visit: Visit) -> Answer {
    let query = &visit.query;
    let list = ListStories {
        stage: query.optional("stage")?,
        feature: query.optional("feature")?,
        verdict: query.optional("verdict")?,
        cursor: visit.cursor(),
        limit: None,
    };
    let stories = visit.send(list).await?;
    let features = shown::choices::features(&visit, Some("None"), true).await?;
    let any =
        [(String::new(), "Any".to_owned())].into_iter().chain(features.iter().skip(1).cloned());

    let next = stories.page.next_cursor.as_deref();
    let content = html! {
        div.controls {
            (shown::story::stages(&visit, &stories))
            (query.filters(html! {
                (query.hidden("stage"))
                (query.choice("feature", "Feature", any.collect()))
                (query.choice("verdict", "Verdict", options::<Grade>(Some("Any"))))
            }))
        }
        div.card {
            @if !stories.page.items.is_empty() {
                (shown::story::list(&visit, &stories))
            } @else if next.is_some() {
                (empty(Icon::SEARCH, "None among these 200", "Older stories are on the next page.", html! {}))
            } @else if query.has("feature") || stories.open + stories.shipped + stories.retired > 0 {
                (no_match())
            } @else {
                (empty(Icon::STORY, "No stories yet", "A story is one thing that a user needs. Write the first with \
                    New story, or ask your agent to.", html! {}))
            }
        }
        (pager(&visit, next))
    };
    let blank = visit.at("/stories/new").with("feature", query.value("feature"));
    let actions = html! {
        (link_button(&visit.to("/coverage"), "Coverage"))
        (shown::story::new_dialog(&visit, blank, features))
    };
    visit.show(Page::of(Section::Stories).actions(actions), content).await
}
