//! git's `commit-msg` and `post-commit`.

use std::path::Path;

use greenproof_api::Result;
use greenproof_checkout::{
    Repository,
    hooks::{
        Memo,
        commit::{self, Message, Ruling},
    },
};

use super::Deadline;
use crate::{
    Exit,
    ui::{bad, note},
};

pub(super) fn commit_msg(file: &Path, deadline: Deadline) -> Result<Exit> {
    let repository = Repository::discover(".".as_ref())?;
    let (worktree, message) = (repository.worktree(), Message::read(&repository, file)?);
    let draft = message.clone();
    let ruling = deadline.ask(&worktree, async move |client, status| {
        commit::rule(&repository, client, &status, &draft).await
    });
    match ruling {
        Ok(Ruling::Pass) => {}
        Ok(Ruling::AddTrailer(line)) => message.add_trailer(&line)?,
        Ok(Ruling::Refuse(reason)) => {
            note!(bad("Greenproof: "), reason);
            return Ok(Exit::No);
        }
        Err(error) => {
            // Without this, an outage would leave honest commits untraced.
            if let Some(line) = Memo::load(&worktree).trailer.filter(|_| message.wants_trailer()) {
                message.add_trailer(&line)?;
            }
            return Err(error);
        }
    }
    Ok(Exit::Yes)
}

pub(super) fn post_commit(deadline: Deadline) -> Result<Exit> {
    let repository = Repository::discover(".".as_ref())?;
    let worktree = repository.worktree();
    let report =
        deadline.ask(&worktree, async move |client, _| commit::report(&repository, client).await);
    if let Err(error) = report {
        note!("Greenproof will hear of this commit at the next trace or gate. ", error.message);
    }
    Ok(Exit::Yes)
}
