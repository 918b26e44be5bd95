//! What runs leave behind for later verdicts: locks and red proofs.

use greenproof_core::{
    git::TreeId,
    id::{CaseId, RunId},
    report::TestName,
    run::{RecordedBy, RedProof, RunKind},
    text::Fingerprint,
    verdict::Lock,
};

use crate::{
    Result, Space,
    results::test_key,
    runs::is_of,
    space::{KEYS_A_STATEMENT, OR_IGNORE},
    sql::{Row, ToSql, values},
};

impl Space {
    /// Takes each lock with whether its test failed. A test that is locked already stays as it is.
    pub async fn add_locks(&mut self, locks: &[(Lock, bool)]) -> Result<()> {
        let row = |(Lock { case, run, key, text }, failed): &(Lock, bool)| {
            let TestName { file, class, name } = &key.test;
            values![case, key.digest(), key.suite, file, class, name, text, run, failed]
        };
        self.insert("locks", OR_IGNORE, locks.iter().map(row).collect::<Vec<_>>()).await
    }

    pub async fn locks(&mut self, cases: &[CaseId]) -> Result<Vec<(Lock, bool)>> {
        let read = |row: &Row| {
            let (case, run, text) = (row.get("case_id")?, row.get("run")?, row.get("fingerprint")?);
            Ok((Lock { case, run, key: test_key(row)?, text }, row.get("failed")?))
        };
        self.all_in("SELECT * FROM locks WHERE workspace = $1 AND case_id IN (…)", cases, read)
            .await
    }

    pub async fn add_red_proofs(
        &mut self,
        run: RunId,
        proofs: &[(Fingerprint, RedProof)],
    ) -> Result<()> {
        let rows: Vec<_> = proofs.iter().map(|(text, proof)| values![text, run, proof]).collect();
        self.insert("red_proofs", OR_IGNORE, rows).await
    }

    /// The newest run in which each text failed in this way, of `sources` and on none of `except`.
    pub async fn red_proofs(
        &mut self,
        texts: &[Fingerprint],
        proof: RedProof,
        sources: &[(RunKind, RecordedBy)],
        except: &[TreeId],
    ) -> Result<Vec<(Fingerprint, RunId)>> {
        let trees: String = (0..except.len()).map(|n| format!(", ${}", n + 3)).collect();
        let mut found = Vec::new();
        for texts in texts.chunks(KEYS_A_STATEMENT) {
            let rows = (0..texts.len()).map(|n| format!("(${})", n + 3 + except.len()));
            // Looks from the newest run back, since a test may have failed on thousands of trees.
            let sql = format!(
                "WITH wanted (fingerprint) AS (VALUES {})
                SELECT fingerprint, (SELECT p.run FROM red_proofs p
                    WHERE p.workspace = $1 AND p.fingerprint = wanted.fingerprint AND p.kind = $2
                        AND (SELECT tree FROM runs WHERE runs.workspace = $1 AND runs.id = p.run
                            AND {}) NOT IN (''{trees})
                    ORDER BY p.run DESC LIMIT 1) AS run
                FROM wanted",
                Vec::from_iter(rows).join(","),
                is_of(sources),
            );
            let mut params: Vec<&dyn ToSql> = vec![&proof];
            params.extend(except.iter().map(|tree| tree as &dyn ToSql));
            params.extend(texts.iter().map(|text| text as &dyn ToSql));
            let read = |row: &Row| Ok(Some(row.get("fingerprint")?).zip(row.get("run")?));
            found.extend(self.all(&sql, &params, read).await?.into_iter().flatten());
        }
        Ok(found)
    }
}
