//! Tokens' calls that changed nothing, and each token's last use. They are gathered in memory and
//! written in batches, so that a read never waits for the disk.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use greenproof_core::Timestamp;
use greenproof_store::{Access, ActivityRecord, Deed, WorkspaceKey};

use crate::{Service, auth::Actor, fault::Result, now};

const PERIOD: Duration = Duration::from_secs(1);
/// Past so many kinds of call to a workspace in one batch, they are counted without their subject.
const DETAILED: usize = 500;
/// Past so many, new kinds are not counted.
const MOST: usize = 2 * DETAILED;

#[derive(Debug, Default)]
pub(crate) struct Journal {
    kept: AtomicBool,
    pending: Mutex<BTreeMap<WorkspaceKey, Batch>>,
    /// Held while writing, so that closing waits for a batch that is under way.
    writing: tokio::sync::Mutex<()>,
}

#[derive(Debug, Default)]
struct Batch {
    last_uses: BTreeMap<u32, Timestamp>,
    /// Each with its place in the order of arrival, its first time, and how often it came.
    deeds: HashMap<Deed, (usize, Timestamp, u32)>,
}

impl Journal {
    /// `deed` gives nothing for a call that is in the log already, or does not belong there.
    pub fn note(&self, actor: &Actor, deed: impl FnOnce() -> Option<Deed>) {
        let Some(token) = actor.token.filter(|_| self.kept.load(Ordering::Relaxed)) else { return };
        let (deed, now) = (deed(), now());
        let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        let batch = pending.entry(actor.workspace.key).or_default();
        batch.last_uses.insert(token, now);

        let Some(mut deed) = deed else { return };
        let place = batch.deeds.len();
        if place >= DETAILED {
            deed.subject.clear();
        }
        if place < MOST || batch.deeds.contains_key(&deed) {
            batch.deeds.entry(deed).or_insert((place, now, 0)).2 += 1;
        }
    }
}

impl Service {
    /// For a process that stays: from now on reads are recorded too. A command that ends at once
    /// would have to wait for the disk, and keeps none.
    pub fn keep_journal(&self) {
        if !self.journal.kept.swap(true, Ordering::Relaxed) {
            let service = self.clone();
            tokio::spawn(async move {
                while service.journal.kept.load(Ordering::Relaxed) {
                    tokio::time::sleep(PERIOD).await;
                    service.write_journal().await;
                }
            });
        }
    }

    pub(crate) fn stop_journal(&self) {
        self.journal.kept.store(false, Ordering::Relaxed);
    }

    /// A batch that cannot be written is dropped: no verdict rests on it.
    pub async fn write_journal(&self) {
        let _alone = self.journal.writing.lock().await;
        let pending = &self.journal.pending;
        let batches = std::mem::take(&mut *pending.lock().unwrap_or_else(PoisonError::into_inner));
        for (workspace, batch) in batches {
            if let Err(fault) = self.write_batch(workspace, batch).await {
                let cause = greenproof_api::Error::from(fault).message;
                tracing::warn!(cause, "reads were not recorded");
            }
        }
    }

    async fn write_batch(&self, workspace: WorkspaceKey, batch: Batch) -> Result<()> {
        let mut space = self.database.space(workspace, Access::Write).await?;
        for (token, at) in batch.last_uses {
            space.note_token_use(token, at).await?;
        }
        let mut deeds = Vec::from_iter(batch.deeds);
        deeds.sort_by_key(|(_, (place, ..))| *place);
        for (deed, (_, at, times)) in deeds {
            space.add_activity(&ActivityRecord { at, times, deed }).await?;
        }
        Ok(space.commit().await?)
    }
}
