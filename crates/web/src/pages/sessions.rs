//! Which agent process made which calls, and the rest of the activity log.

use super::prelude::*;

pub(super) fn routes() -> Router<App> {
    Router::new().route("/sessions", get(sessions)).route("/activity", get(activity))
}

async fn sessions(visit: Visit) -> Answer {
    let page = visit.send(ListAgentSessions { cursor: visit.cursor(), limit: None }).await?;
    let rows = html! {
        @for session in &page.items {
            tr {
                td.main {
                    a href=(visit.at("/activity").with("session", &session.process).url()) {
                        @if !session.agent.is_empty() { (clip(&session.agent, 60)) " " }
                        span.id { (clip(&session.process, 60)) }
                    }
                }
                td.minor.muted { (session.user) }
                td { @if let Some(branch) = &session.branch { code { (clip(branch, 60)) } } }
                td {
                    (count(session.writes, "write")) ", " (count(session.reads, "read"))
                    @if session.refusals > 0 { " " (pill(Tone::Wary, &format!("{} refused", session.refusals))) }
                }
                td.muted { (ago(session.last_seen_at)) }
            }
        }
    };
    let content = html! {
        (finder(&visit.at("/activity")))
        div.card {
            @if page.items.is_empty() {
                (unconnected(&visit))
            } @else { (table(&["Session", "For", "Branch", "Calls", "Last seen"], rows)) }
        }
        (pager(&visit, page.next_cursor.as_deref()))
    };
    let summary =
        html! { "Each process that has called, under the id that it prints when it starts." };
    let all = link_button(&visit.to("/activity"), "All activity");
    visit.show(Page::of(Section::Sessions).summary(summary).actions(all), content).await
}

fn unconnected(visit: &Visit) -> Markup {
    let advice = "Run `greenproof init` in your repository, then start your coding agent there.";
    empty(
        Icon::TERMINAL,
        "No agent has called yet",
        advice,
        link_button(&visit.to("/settings/tokens"), "Create a token"),
    )
}

fn finder(form: &Form) -> Markup {
    form.search(
        "Find",
        html! { div.wide { (form.input("search", "session", "Session id, as in run_3f9c…")) } },
    )
}

async fn activity(visit: Visit) -> Answer {
    let given =
        |name| Some(visit.query.value(name).trim().to_owned()).filter(|value| !value.is_empty());
    let (subject, process) = (given("subject"), given("session"));
    let title = match (&subject, &process) {
        (_, Some(process)) => format!("Session {}", clip(process, 60)),
        (Some(subject), _) => format!("History of {}", clip(subject, 60)),
        _ => "All activity".into(),
    };
    let (of_session, reads) = (process.is_some(), process.is_some() && !visit.query.has("writes"));
    let list =
        ListActivity { subject, process, reads: Some(reads), cursor: visit.cursor(), limit: None };
    let page = visit.send(list).await?;
    let content = html! {
        @if of_session { (tabs(&visit, "writes", [("", "All calls"), ("yes", "Changes only")])) }
        div.card {
            @if !page.items.is_empty() {
                (table(&["Call", "Subject", "By", "Branch", "When"], html! { @for entry in &page.items { (row(&visit, entry)) } }))
            } @else if of_session {
                (empty(Icon::SEARCH, "No such calls", "Give the whole id, which begins with `run_`. Calls that change nothing show within seconds.", html! {}))
            } @else { (no_match()) }
        }
        (pager(&visit, page.next_cursor.as_deref()))
    };
    visit.show(Page::within(Section::Sessions, title), content).await
}

fn row(visit: &Visit, entry: &Activity) -> Markup {
    html! {
        tr {
            td.main {
                code { (clip(&entry.operation, 60)) }
                @if entry.times > 1 { span.muted { " × " (number(entry.times)) } }
                @if entry.kind == ActivityKind::Refused { " " (pill(Tone::Wary, "Refused")) }
                @if !entry.summary.is_empty() { p.muted { (clip(&entry.summary, 200)) } }
            }
            td { (subject(visit, &entry.subject)) }
            td.minor.muted { (shown::activity::author(visit, entry)) }
            td { @if let Some(branch) = &entry.branch { code { (clip(branch, 60)) } } }
            td.muted { (ago(entry.at)) }
        }
    }
}

fn subject(visit: &Visit, name: &str) -> Markup {
    let run = name.strip_prefix("run ").and_then(|number| number.parse().ok()).map(RunId);
    html! {
        @match (name.parse::<Owner>(), run) {
            (Ok(id), _) => (visit.link(id)),
            (_, Some(run)) => a.id href=(visit.to(run)) { "Run " (run) },
            _ => (clip(name, 60)),
        }
    }
}
