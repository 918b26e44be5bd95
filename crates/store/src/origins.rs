//! Which case each case of an imported file became.

use std::collections::HashMap;

use greenproof_core::id::CaseId;

use crate::{Result, Space, sql::values};

impl Space {
    pub async fn cases_from(&mut self, origins: &[String]) -> Result<HashMap<String, CaseId>> {
        let sql = "SELECT * FROM case_origins WHERE workspace = $1 AND origin IN (…)";
        let found =
            self.all_in(sql, &[], origins, |row| Ok((row.get("origin")?, row.get("case_id")?)));
        Ok(HashMap::from_iter(found.await?))
    }

    pub async fn add_origins(&mut self, cases: &[(String, CaseId)]) -> Result<()> {
        let rows: Vec<_> = cases.iter().map(|(origin, case)| values![origin, case]).collect();
        let update = "ON CONFLICT (workspace, origin) DO UPDATE SET case_id = excluded.case_id";
        self.insert("case_origins", update, rows).await
    }
}
