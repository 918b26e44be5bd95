use greenproof_api::Result;
use greenproof_checkout::init::{Removal, remove};

use crate::{
    Exit,
    session::Session,
    ui::{Ui, say, wary},
};

pub fn run(session: &Session, ui: Ui) -> Result<Exit> {
    ui.answer(&remove(&session.repository()?)?, |Removal { removed, changed, notes }| {
        if !removed.is_empty() {
            say!("Removed ", removed.join(", "), ".");
        }
        if !changed.is_empty() {
            say!("Took Greenproof out of ", changed.join(", "), ".");
        }
        notes.iter().for_each(|note| say!(wary("Note: "), note));
        match removed.is_empty() && changed.is_empty() {
            true => say!("There was nothing to remove."),
            false => say!("The workspace keeps its stories and runs."),
        }
    });
    Ok(Exit::Yes)
}
