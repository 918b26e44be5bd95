//! Where news of reviews, gates and releases is sent.

use super::{prelude::*, tab};
use crate::Audience;

const PATH: &str = "/settings/webhook";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, posted!(set, show))
        .route("/settings/webhook/test", posted!(test, show))
        .route("/settings/webhook/remove", posted!(remove, show))
}

async fn show(visit: Visit) -> Answer {
    draw(&visit, html! {}).await
}

async fn draw(visit: &Visit, news: Markup) -> Answer {
    if !visit.may::<GetWebhook>() {
        return tab(
            visit,
            PATH,
            card("Webhook", aside("Only an owner of the workspace can see this.")),
        )
        .await;
    }
    let webhook = visit.send(GetWebhook {}).await?;
    let form = visit.form(visit.at(PATH));
    let label = if webhook.host.is_some() { "New address" } else { "Address" };
    let address = form
        .input("url", "url", label)
        .required()
        .hint("As a Slack incoming webhook's. It is kept secret.");
    let content = html! {
        @if let Some(host) = &webhook.host { (state(visit, host, &webhook)) }
        div.body {
            p { "It hears of each new review, each gate that holds, and each release that ships." }
            @if visit.audience == Audience::Local { p.muted { (marked("Messages are sent only while `greenproof serve` runs.")) } }
            (form.draw("Save", html! { (address) }))
        }
    };
    tab(visit, PATH, html! { (news) (card("Webhook", content)) }).await
}

fn state(visit: &Visit, host: &str, webhook: &Webhook) -> Markup {
    let fate = html! {
        @match (webhook.last_attempt_at, &webhook.last_problem) {
            (None, _) => span.muted { "None yet" },
            (Some(at), None) => { (pill(Tone::Good, "Delivered")) " " (ago(at)) }
            (Some(at), Some(problem)) => { (pill(Tone::Bad, "Failed")) " " (ago(at)) p { (marked(problem)) } }
        }
    };
    html! {
        div.body {
            div.proof { (facts([("Goes to", fact(host)), ("Last message", Some(fate))])) }
            div.buttons {
                (visit.at((PATH, "test")).button("Send a test", &[]))
                (visit.at((PATH, "remove")).button("Remove", &[]))
            }
        }
    }
}

/// The answer is the page itself, since the secret is known only now.
async fn set(visit: &Visit, form: &mut Form) -> Done {
    let secret = visit.send(SetWebhook { url: form.value("url").trim().parse()? }).await?.secret;
    let content = html! {
        div.body {
            p { "A receiver checks messages with it, by the Standard Webhooks scheme. Slack needs none. It is not shown again." }
            (command(&secret))
        }
    };
    Ok(draw(visit, card("The signing secret", content)).await?)
}

async fn test(visit: &Visit, _: &mut Form) -> Done {
    visit.send(TestWebhook {}).await?;
    visit.done(PATH, "A test is on its way. Reload in a moment to see how it fared.")
}

async fn remove(visit: &Visit, _: &mut Form) -> Done {
    visit.send(RemoveWebhook {}).await?;
    visit.done(PATH, "The webhook was removed.")
}
