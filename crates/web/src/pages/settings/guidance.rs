//! What every agent is told.

use super::{guarded, prelude::*, tab};

const PATH: &str = "/settings/guidance";

pub(super) fn routes() -> Router<App> {
    Router::new().route(PATH, posted!(save, show))
}

async fn current(visit: &Visit) -> Result<Form> {
    Ok(visit
        .at(PATH)
        .with("guidance", visit.send(SpecStatus { branch: None }).await?.guidance)
        .sealed())
}

async fn show(visit: Visit) -> Answer {
    let form = visit.form(current(&visit).await?);
    let field = form.text("guidance", "Standing instructions for agents", 12).hint(
        "Each agent reads them when its session starts: how you write stories, name tests, or \
         what to leave alone. At most 8,000 characters.",
    );
    let content = guarded(&form, visit.may::<UpdateGuidance>(), html! { (field) });
    tab(&visit, PATH, card("Guidance", content)).await
}

async fn save(visit: &Visit, form: &mut Form) -> Done {
    form.began_from(&current(visit).await?)?;
    visit.send(UpdateGuidance { text: form.get("guidance")? }).await?;
    visit.done(PATH, "The guidance was saved.")
}
