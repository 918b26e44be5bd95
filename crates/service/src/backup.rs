//! Backing up and restoring, which is also how a workspace moves between databases.

use std::path::Path;

use greenproof_api::{Error, ErrorCode, Result};
use greenproof_store::BackupOutcome;

use crate::{Service, WorkspaceSummary, fault::Fault};

#[derive(Debug, serde::Serialize)]
pub struct Copied {
    pub items: Vec<WorkspaceSummary>,
    /// What was left out.
    pub warnings: Vec<String>,
}

impl Service {
    pub async fn back_up(&self, file: &Path, only: Option<&str>) -> Result<Copied> {
        if file.exists() {
            let error = ErrorCode::Conflict.because(format!("{} exists already.", file.display()));
            return Err(error.hint("Choose another name. A backup is never overwritten."));
        }
        explain(self.database.back_up(&self.blobs, file, only).await, file, only, "This database")
    }

    pub async fn restore(&self, file: &Path, only: Option<&str>) -> Result<Copied> {
        explain(self.database.restore(&self.blobs, file, only).await, file, only, "The backup")
    }
}

fn explain(
    outcome: greenproof_store::Result<BackupOutcome>,
    file: &Path,
    only: Option<&str>,
    source: &str,
) -> Result<Copied> {
    use greenproof_store::Error::{Blobs, NewerSchema};
    let file = file.display();
    match outcome {
        Ok(BackupOutcome::Copied { workspaces, missing_files, key_left_out }) => {
            let files = format!("Stored files that are missing or damaged, and were left out: {missing_files}. Check GREENPROOF_BLOB_URL.");
            let key = "This database has a signing key of its own, and goes on using it. Earlier \
                       attestations verify only with the earlier key.";
            let warnings = [(missing_files > 0).then_some(files), key_left_out.then(|| key.into())];
            let items = workspaces.into_iter().map(Into::into).collect();
            Ok(Copied { items, warnings: warnings.into_iter().flatten().collect() })
        }
        Ok(BackupOutcome::NoSuchWorkspace) => Err(ErrorCode::NotFound
            .because(format!("{source} has no {}.", if only.is_some() { "workspace of that id" } else { "workspace" }))
            .hint("Check GREENPROOF_HOME and GREENPROOF_DATABASE_URL. `admin workspace list` gives the ids.")),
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
