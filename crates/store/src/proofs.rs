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
    keys::Keys,
    results::test_key,
    runs::is_of,
    space::OR_IGNORE,
    sql::{Row, values},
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
        self.all_in("SELECT * FROM locks WHERE workspace = $1 AND case_id IN (…)", &[], cases, read)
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
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let (texts, except) = (Keys(texts), Keys(except));
        // Looks from the newest run back, since a test may have failed on thousands of trees.
        let sql = format!(
            "SELECT given.id, (SELECT p.run FROM red_proofs p
                WHERE p.workspace = $1 AND p.fingerprint = given.id AND p.kind = $2
                    AND (SELECT tree FROM runs WHERE runs.workspace = $1 AND runs.id = p.run
                        AND {} AND NOT tree {}) IS NOT NULL
                ORDER BY p.run DESC LIMIT 1) AS run
            FROM {}",
            is_of(sources),
            self.among(&except, 3),
            self.given(&texts, 4),
        );
        let read = |row: &Row| Ok(Some(row.get("id")?).zip(row.get("run")?));
        Ok(self.all(&sql, &[&proof, &except, &texts], read).await?.into_iter().flatten().collect())
    }
}
