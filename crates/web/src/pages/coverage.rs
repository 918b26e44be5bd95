//! How far stories are covered by cases, and cases by evidence.

use super::prelude::*;

/// Each story is graded while the page loads.
const NEWEST: u32 = 500;

pub(super) fn routes() -> Router<App> {
    Router::new().route("/coverage", get(show))
}

async fn show(visit: Visit) -> Answer {
    let Coverage { all, features, .. } =
        visit.send(CoverageSummary { feature: None, tree: None, newest: Some(NEWEST) }).await?;
    let gaps = CoverageGaps { story: None, tree: None, cursor: visit.cursor(), limit: limit(20) };
    let gaps = visit.send(gaps).await?;
    let StoryCounts { pass, fail, incomplete, needs_review, shipped, without_cases, .. } =
        all.stories;
    let verdicts = [
        ("Pass", Tone::Good, pass),
        ("Fail", Tone::Bad, fail),
        ("Incomplete", Tone::Wary, incomplete),
        ("To review", Tone::Asks, needs_review),
    ];
    let by_feature = html! {
        @for FeatureCoverage { feature, title, covered: Covered { stories, cases, automated } } in features.iter().take(200) {
            tr {
                td.main { @match feature { Some(id) => a href=(visit.to(*id)) { (clip(title, 100)) }, None => (title) } }
                td { (progress(stories.pass + stories.shipped, stories.total)) }
                td { (shown::progress::bar(cases)) }
                td.minor { (number(automated)) }
                td.minor { (number(stories.without_cases)) }
            }
        }
    };
    let content = html! {
        @if all.stories.total == 0 {
            div.card { (empty(Icon::STORY, "No stories yet", "Write one with New story, and give it cases.", html! {})) }
        } @else {
            div.halves {
                (card_with("Open stories", html! { span.muted { (number(without_cases)) " without cases" } }, shown::progress::figures(verdicts)))
                (card_with("Their cases", html! { span.muted { (number(all.automated)) " automated" } }, shown::progress::figures(shown::progress::parts(&all.cases))))
            }
            (card("By feature", table(&["Feature", "Stories done", "Cases passing", "Automated", "Stories without cases"], by_feature)))
            @if !gaps.items.is_empty() {
                (card("What lacks proof", html! { ul.rows { @for gap in &gaps.items { (row(&visit, gap)) } } }))
                (pager(&visit, gaps.next_cursor.as_deref()))
            }
        }
    };
    let summary = html! {
        "Each open story on the code of its latest evidence. " (count(shipped, "story")) " shipped."
        @if shipped.max(all.stories.total - shipped) == NEWEST { " Only the newest " (NEWEST) " of each are counted." }
    };
    visit.show(Page::within(Section::Stories, "Coverage").summary(summary), content).await
}

fn row(visit: &Visit, gap: &CoverageGap) -> Markup {
    html! {
        li {
            a.grow href=(visit.to(gap.story)) { span.id { (gap.story) } " " (clip(&gap.title, 160)) }
            span.meta { @for case in gap.cases.iter().take(3) { (visit.link(case.id)) } }
            @if let Some(&reason) = gap.reasons.first() { (badge(reason)) }
        }
    }
}
