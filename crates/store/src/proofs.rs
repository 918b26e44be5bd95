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
    space::OR_IGNORE,
    sql::{Row, values},
};

/// A failure of a text, and where it was seen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProofRecord {
    pub text: Fingerprint,
    pub proof: RedProof,
    pub kind: RunKind,
    pub recorded_by: RecordedBy,
    pub tree: TreeId,
    /// The first run in which it was seen there.
    pub run: RunId,
}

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

    pub async fn red_proofs(&mut self, texts: &[Fingerprint]) -> Result<Vec<ProofRecord>> {
        let sql = "SELECT fingerprint, red_proofs.kind AS proof, runs.kind, recorded_by, tree,
                MIN(run) AS run
                   FROM red_proofs JOIN runs ON runs.workspace = $1 AND runs.id = run
                   WHERE red_proofs.workspace = $1 AND fingerprint IN (…) AND tree IS NOT NULL
            GROUP BY fingerprint, red_proofs.kind, runs.kind, recorded_by, tree";
        self.all_in(sql, texts, |row| {
            Ok(ProofRecord {
                text: row.get("fingerprint")?,
                proof: row.get("proof")?,
                kind: row.get("kind")?,
                recorded_by: row.get("recorded_by")?,
                tree: row.get("tree")?,
                run: row.get("run")?,
            })
        })
        .await
    }
}
