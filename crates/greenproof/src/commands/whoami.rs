use greenproof_api::{Client, Result, ops::WhoAmI};
use greenproof_checkout::credentials;

use crate::{
    Exit,
    session::{Acting, Session},
    ui::{Ui, faint, note, say, strong},
};

pub async fn run(session: &Session, ui: Ui) -> Result<Exit> {
    let (credentials, source) = credentials::resolve_with_source(&session.flags, &session.folder)?;
    let client: &dyn Client = &session.connect(&credentials, Acting::AsToken).await?;
    // Of a token that is refused, its place is what the user most needs to know.
    let me = client.send(WhoAmI {}, &session.context).await;
    if me.is_err() || ui.json {
        note!("The token is from ", &source, ".");
    }
    ui.answer(&me?, |me| {
        say!("Workspace  ", strong(&me.workspace), "  ", faint(&me.space_id));
        say!("User       ", &me.user);
        say!("Role       ", me.role);
        say!("Server     ", if credentials.is_local() { "none (local)" } else { &credentials.url });
        say!("Token      from ", &source);
    });
    Ok(Exit::Yes)
}
