//! Where one process's writers of a workspace wait, before they take a connection to PostgreSQL.
//!
//! At the workspace's lock each would hold a connection, and leave none to readers or other workspaces.
//! One at a time also reuses one connection, which is faster than having the next wait at the lock.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Error, Result, WorkspaceKey, database::PATIENCE};

#[derive(Debug, Default)]
pub(crate) struct Turns(Mutex<HashMap<WorkspaceKey, Weak<Semaphore>>>);

pub(crate) type Turn = OwnedSemaphorePermit;

impl Turns {
    pub async fn wait(&self, workspace: WorkspaceKey) -> Result<Turn> {
        let turn = tokio::time::timeout(PATIENCE, self.line(workspace).acquire_owned()).await;
        turn.ok().and_then(Result::ok).ok_or(Error::NoConnection)
    }

    fn line(&self, workspace: WorkspaceKey) -> Arc<Semaphore> {
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        lines.get(&workspace).and_then(Weak::upgrade).unwrap_or_else(|| {
            lines.retain(|_, line| line.strong_count() > 0);
            let line = Arc::new(Semaphore::new(1));
            lines.insert(workspace, Arc::downgrade(&line));
            line
        })
    }
}
