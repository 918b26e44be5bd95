//! Gathers the facts for verdicts, sharing what all the stories of one call have in common.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use greenproof_core::{
    defect::Defect,
    evidence::Evidence,
    git::TreeId,
    id::RunId,
    link::TestGlob,
    report::Outcome,
    review::Ledger,
    run::RedProof,
    spec::Case,
    text::Fingerprint,
    verdict::{self, Facts, Graded, Rules},
};

use super::{Subject, Trees, blocking_defects, latest::sources, trees::Tree};
use crate::{call::Call, fault::Result};

/// It reads policy, decisions and defects when it is made, so make it after changing those.
pub(crate) struct Grader {
    pub rules: Rules,
    pub trees: Trees,
    blocking: Vec<Defect>,
}

impl Grader {
    pub async fn new(call: &mut Call) -> Result<Self> {
        let policy = call.space.policy().await?;
        let quarantined = call.space.quarantined(call.now).await?;
        let mut grader = Self {
            trees: Trees::new(policy.exemption()),
            rules: Rules {
                policy,
                ledger: Ledger::new(call.space.decisions().await?),
                quarantined: quarantined.iter().map(|pattern| TestGlob::new(pattern)).collect(),
                trusted_config: call.space.trusted_config().await?,
            },
            blocking: blocking_defects(call).await?,
        };
        let decided = grader.rules.ledger.decisions().iter().flat_map(|d| [d.item.from, d.item.to]);
        let texts = decided.chain([grader.rules.trusted_config]).flatten().collect();
        grader.load_shapes(call, texts).await?;
        Ok(grader)
    }

    /// Grades on `tree`; without one, on the tree of the subject's latest evidence.
    pub async fn grade(
        &mut self,
        call: &mut Call,
        subject: &Subject,
        tree: Option<&TreeId>,
    ) -> Result<Graded> {
        let cases = subject.case_ids();

        let tree = match tree {
            Some(tree) => Some(tree.clone()),
            None => self.latest_tree(call, subject, None).await?,
        };
        let now = match &tree {
            Some(tree) => Some(self.trees.load_for(call, tree, &cases).await?),
            None => None,
        };
        let base = match &now {
            Some(now) if !subject.is_shipped() => self.base(call, subject, now).await?,
            _ => None,
        };
        let facts =
            self.facts(call, subject.cases.clone(), now.as_deref(), base.as_deref()).await?;
        let blocking = self.blocking.iter().filter(|defect| subject.is_blocked_by(defect));
        let facts = Facts {
            owner: Some(subject.id.into()),
            wordings: subject.wordings(call).await?,
            blocking_defects: blocking.cloned().collect(),
            open_questions: call.space.open_questions_on(&subject.refs()).await?,
            ..facts
        };
        let [now, base] = [&now, &base].map(|tree| tree.as_ref().map(|tree| &tree.evidence));
        Ok(verdict::grade((subject.id, subject.kind()), &facts, now, base, &self.rules))
    }

    /// What the runs say of these cases. What people say of them is left empty.
    pub(super) async fn facts(
        &mut self,
        call: &mut Call,
        own: Vec<Case>,
        now: Option<&Tree>,
        base: Option<&Tree>,
    ) -> Result<Facts> {
        let cases: Vec<_> = own.iter().map(|case| case.id).collect();
        let (evidence, base_evidence) = (now.map(|t| &t.evidence), base.map(|t| &t.evidence));
        let locks = call.space.locks(&cases).await?;
        let first_red = locks.iter().filter(|(_, failed)| *failed).map(|(lock, _)| lock.run).min();
        let harness_when_red = match first_red {
            Some(run) => Some(call.space.harness(run).await?),
            None => None,
        };
        let linked =
            || cases.iter().flat_map(|case| evidence.into_iter().flat_map(|e| e.of_case(*case)));
        let mut texts = differing_texts(evidence, base_evidence);
        texts.extend(linked().filter_map(|seen| seen.result.text));
        texts.extend(harness_when_red.iter().flat_map(|harness| harness.values()));
        self.load_shapes(call, texts).await?;

        let tests = linked().map(|seen| seen.result.proof_key()).collect();
        let alike = now.map_or(&[][..], |now| &now.alike);
        let trials = base.iter().flat_map(|base| &base.trials).map(|(_, result)| result);
        let proofs = self.red_proofs(call, tests, alike).await?;
        Ok(Facts {
            owner: None,
            run_elsewhere: self.run_somewhere(call, &own).await?,
            cases: own,
            wordings: Vec::new(),
            locks: locks.into_iter().map(|(lock, _)| lock).collect(),
            harness_when_red,
            red_proofs: proofs.into_iter().map(|(text, (proof, _))| (text, proof)).collect(),
            passed_on_base: trials
                .filter(|t| t.outcome == Outcome::Passed)
                .filter_map(|t| t.text)
                .collect(),
            blocking_defects: Vec::new(),
            open_questions: Vec::new(),
        })
    }

    /// The base that a run on this tree gave it, else its newest, else that of the tree's last run.
    async fn base(
        &mut self,
        call: &mut Call,
        subject: &Subject,
        now: &Tree,
    ) -> Result<Option<Arc<Tree>>> {
        let mut bases = call.space.bases_of(subject.id).await?;
        if let Some(story) =
            subject.story_id().filter(|_| bases.is_empty() && subject.story().is_none())
        {
            bases = call.space.bases_of(story.into()).await?;
            bases.retain(|(run, _)| now.heads.iter().any(|head| head.id == *run));
        }
        let here = bases.iter().rfind(|(run, _)| now.heads.iter().any(|head| head.id == *run));
        let recorded = here.or(bases.last()).map(|(_, base)| base);
        match recorded.or_else(|| now.heads.iter().rev().find_map(|head| head.base.as_ref())) {
            Some(base) => Ok(Some(self.trees.load(call, &base.tree).await?)),
            None => Ok(None),
        }
    }

    /// The best proof of each of these texts, and of the texts that they grew from, on other trees,
    /// with the newest run that gave it.
    pub async fn red_proofs(
        &self,
        call: &mut Call,
        mut texts: BTreeSet<Fingerprint>,
        except: &[TreeId],
    ) -> Result<BTreeMap<Fingerprint, (RedProof, RunId)>> {
        let shapes = texts.iter().filter_map(|text| self.rules.ledger.shapes.get(text));
        let earlier: Vec<_> = shapes.flat_map(|shape| shape.earlier.iter().copied()).collect();
        texts.extend(earlier);

        let heard = sources(|kind, by| by.is_heard(kind, self.rules.policy.minimum_evidence));
        let mut best = BTreeMap::new();
        for proof in [RedProof::Assertion, RedProof::Load] {
            let open: Vec<_> = texts.iter().copied().filter(|t| !best.contains_key(t)).collect();
            let found = call.space.red_proofs(&open, proof, &heard, except).await?;
            best.extend(found.into_iter().map(|(text, run)| (text, (proof, run))));
        }
        Ok(best)
    }

    pub async fn load_shapes(
        &mut self,
        call: &mut Call,
        mut texts: BTreeSet<Fingerprint>,
    ) -> Result<()> {
        let shapes = &mut self.rules.ledger.shapes;
        texts.retain(|text| !shapes.contains_key(text));
        shapes.extend(call.space.shapes(&Vec::from_iter(texts)).await?);
        Ok(())
    }
}

/// The texts whose shapes a comparison may need: the harness, and the tests that the base lacks.
pub(super) fn differing_texts(
    now: Option<&Evidence>,
    base: Option<&Evidence>,
) -> BTreeSet<Fingerprint> {
    let (Some(now), Some(base)) = (now, base) else { return BTreeSet::new() };
    let tests = |evidence: &Evidence| -> BTreeSet<Fingerprint> {
        evidence
            .runs()
            .iter()
            .flat_map(|run| &run.results)
            .filter_map(|result| result.text)
            .collect()
    };
    let harness = now.runs().iter().chain(base.runs()).flat_map(|run| run.harness.values());
    tests(now).difference(&tests(base)).chain(harness).copied().collect()
}
