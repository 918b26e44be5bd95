//! `verify --quick`: runs only the tests whose text shows that they belong to the subjects' cases.

use greenproof_api::Result;
use greenproof_core::{link::case_ids_in, run::Shard};

use super::{Session, Stage, select::Selection};
use crate::{
    inventory::{Inventory, Tests},
    sandbox::Execution,
};

impl Session<'_> {
    /// One entry a suite, which is none for a suite that was left out.
    pub(super) async fn run_quickly(
        &self,
        inventory: &Inventory,
    ) -> Result<Vec<Option<Execution>>> {
        let mut selections = Vec::new();
        for suite in self.config.suites() {
            selections.push(
                inventory
                    .tests(suite)
                    .map(|tests| self.own_tests(tests))
                    .transpose()?
                    .unwrap_or_default(),
            );
        }
        // If no text shows it anywhere, only running everything can tell.
        let none_found = selections.iter().all(Selection::is_empty);

        let mut executions = Vec::new();
        for (suite, selection) in self.config.suites().zip(selections) {
            executions.push(match self.wants(suite) && (none_found || !selection.is_empty()) {
                true => Some(
                    self.execute(
                        Stage::Current,
                        suite,
                        &selection.script(suite),
                        Shard::WHOLE,
                        &self.current,
                    )
                    .await?,
                ),
                false => None,
            });
        }
        Ok(executions)
    }

    fn own_tests(&self, tests: &Tests) -> Result<Selection> {
        let cases = self.cases();
        let names_a_case = |text: &str| case_ids_in(text).any(|id| cases.contains(&id));
        let mut selection = Selection::default();
        for file in tests.index.files() {
            let linked = file.tests().iter().filter(|test| {
                !self.linker.cases_of(&test.name, &[]).is_disjoint(&cases)
                    || names_a_case(&test.text.source)
            });
            linked.for_each(|test| selection.add(file.path(), &test.selector));
        }

        let unparsed = tests.index.files().iter().filter(|file| !file.is_parsed());
        let entry = |name: &str| self.current.files.get(tests.paths.get(name)?);
        let unparsed: Vec<_> =
            unparsed.filter_map(|file| Some((file.path(), entry(file.path())?))).collect();
        let contents = self
            .repository
            .read_objects(unparsed.iter().map(|(_, entry)| entry.object.as_str()))?;
        for ((name, _), content) in unparsed.iter().zip(contents) {
            if names_a_case(&String::from_utf8_lossy(&content)) {
                selection.add(name, name);
            }
        }
        Ok(selection)
    }
}
