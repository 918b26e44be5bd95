use greenproof_api::{Result, ops::WhoAmI};

use crate::{
    Exit,
    session::Session,
    ui::{Ui, faint, say, strong},
};

pub async fn run(session: &Session, ui: Ui) -> Result<Exit> {
    ui.answer(&session.send(WhoAmI {}).await?, |me| {
        say!("Workspace  ", strong(&me.workspace), "  ", faint(&me.space_id));
        say!("User       ", &me.user);
        say!("Role       ", me.role);
    });
    Ok(Exit::Yes)
}
