//! Backing up and restoring, which is also how a workspace moves between databases.

use std::path::Path;

use greenproof_api::{Error, ErrorCode, Result};
use greenproof_store::BackupOutcome;

use crate::{Service, WorkspaceSummary, fault::Fault};

impl Service {
    /// Returns the workspaces that the file holds.
    pub async fn back_up(&self, file: &Path, only: Option<&str>) -> Result<Vec<WorkspaceSummary>> {
        if file.exists() {
            let error = ErrorCode::Conflict.because(format!("{} exists already.", file.display()));
            return Err(error.hint("Choose another name. A backup is never overwritten."));
        }
        explain(self.database.back_up(&self.blobs, file, only).await, file, "This database")
    }

    /// Returns the workspaces that were added.
    pub async fn restore(&self, file: &Path, only: Option<&str>) -> Result<Vec<WorkspaceSummary>> {
        explain(self.database.restore(&self.blobs, file, only).await, file, "The backup")
    }
}

fn explain(
    outcome: greenproof_store::Result<BackupOutcome>,
    file: &Path,
    source: &str,
) -> Result<Vec<WorkspaceSummary>> {
    use greenproof_store::Error::{Blobs, NewerSchema};
    let file = file.display();
    match outcome {
        Ok(BackupOutcome::Copied(workspaces)) => {
            Ok(workspaces.into_iter().map(Into::into).collect())
        }
        Ok(BackupOutcome::NoSuchWorkspace) => Err(ErrorCode::NotFound
            .because(format!("{source} has no workspace of that id."))
            .hint("`greenproof admin workspace list` gives the ids, where the workspace is.")),
        Ok(BackupOutcome::NotABackup) => {
            Err(Error::invalid(format!("{file} is not a whole Greenproof backup."))
                .hint("Give a file that `greenproof admin backup` wrote."))
        }
        Ok(BackupOutcome::Exists(present)) => Err(ErrorCode::Conflict
            .because(format!(
                "The workspace {} ({}) is here already, so nothing was restored.",
                present.name, present.space_id
            ))
            .hint("Restore into an empty database, or pick another workspace with --workspace.")),
        Err(NewerSchema { .. }) => {
            Err(Error::invalid(format!("A later Greenproof wrote {file}."))
                .hint("Upgrade Greenproof."))
        }
        Err(error) if error.is_passing() || matches!(error, Blobs(_)) => {
            Err(Fault::from(error).into())
        }
        Err(error) => Err(Error::invalid(format!("The backup {file} failed: {error}."))
            .hint("Nothing was changed. Check the path, the file and the free space.")),
    }
}
