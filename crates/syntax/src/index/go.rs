//! Go's tests, reported by the import path of their package.

use greenproof_core::report::TestName;

use super::{Place, Unique, beginnings, endings};
use crate::{TestFile, language::folder};

/// By folder and name, and by name alone.
#[derive(Debug, Default)]
pub struct Names(Unique<Place>);

impl Names {
    pub fn add(&mut self, id: usize, file: &TestFile) {
        for (index, test) in file.tests().iter().enumerate() {
            let name = &test.name.name;
            self.0.add(format!("{} {name}", folder(file.path())), Place::test(id, index));
            self.0.add(name.clone(), Place::test(id, index));
        }
    }

    pub fn find(&self, test: &TestName) -> Option<Place> {
        if self.0.0.is_empty() {
            return None;
        }
        // The module's path comes before the folder, and is all there is for the root.
        let names = || beginnings(&test.name, "/");
        let mut folders = endings(&test.class, '/').chain([""]);
        (folders
            .find_map(|folder| names().find_map(|name| self.0.get(&format!("{folder} {name}")))))
        .or_else(|| names().find_map(|name| self.0.get(name)))
    }
}
