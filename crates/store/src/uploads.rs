//! The keys by which an upload that is sent twice is recorded once.

use greenproof_core::id::RunId;

use crate::{Result, Space, sql::values};

impl Space {
    pub async fn run_uploaded_as(&mut self, key: &str) -> Result<Option<RunId>> {
        let sql = "SELECT run AS value FROM run_keys WHERE workspace = $1 AND upload_key = $2";
        self.value(sql, &[&key]).await
    }

    pub async fn note_upload(&mut self, key: &str, run: RunId) -> Result<()> {
        self.insert("run_keys", "", [values![key, run]]).await
    }
}
