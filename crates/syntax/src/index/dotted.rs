//! Tests that are reported by a dotted class: Python, Java and C#.

use std::collections::HashMap;

use greenproof_core::report::TestName;

use super::{Place, Unique, beginnings, endings};
use crate::{Definition, TestFile, language::Language};

#[derive(Debug, Default)]
pub struct Names {
    /// By class and name.
    tests: Unique<Place>,
    /// By each ending of the class, since a runner may start below the suite's folder.
    shortened: Unique<Place>,
    /// By file, innermost class and name.
    in_file: Unique<Place>,
    /// By class, and by each ending of the dotted path.
    files: Unique<usize>,
    /// By name alone, each with its class.
    methods: HashMap<String, Vec<(String, Place)>>,
}

impl Names {
    pub fn add(&mut self, id: usize, file: &TestFile, language: Option<Language>) {
        let path = file.path();
        let module = path.rsplit_once('.').map_or(path, |(module, _)| module).replace('/', ".");
        endings(&module, '.').for_each(|ending| self.files.add(ending.into(), id));
        let own_names =
            file.tests().iter().enumerate().map(|(index, test)| (&test.name.name, index));
        for (name, index) in own_names.chain(file.display_names.iter().map(|(n, i)| (n, *i))) {
            let Some(test) = file.tests().get(index) else { continue };
            let (class, place) = (dotted(&test.name.class), Place::test(id, index));
            self.tests.add(format!("{class} {name}"), place);
            endings(&class, '.').for_each(|end| self.shortened.add(format!("{end} {name}"), place));
            let inner = class.strip_prefix(&module).unwrap_or(&class).rsplit('.').next();
            let inner = inner.unwrap_or("");
            self.in_file.add(format!("{id} {inner} {name}"), place);
            self.methods.entry(name.clone()).or_default().push((inner.into(), place));
            if language != Some(Language::Python) {
                self.files.add(class, id);
            }
        }
    }

    pub fn find(&self, test: &TestName) -> Option<Place> {
        if self.tests.0.is_empty() {
            return None;
        }
        let (class, name) = split(test);
        [&test.name, name].into_iter().find_map(|name| {
            let key = format!("{class} {name}");
            // With a class that begins above the suite's folder, an ending of it is the whole key.
            (self.tests.get(&key))
                .or_else(|| self.shortened.get(&key))
                .or_else(|| endings(&key, '.').find_map(|ending| self.tests.get(ending)))
        })
    }

    pub fn find_in(&self, file: usize, test: &TestName) -> Option<Place> {
        let (class, name) = split(test);
        let inner = class.rsplit('.').next().unwrap_or("");
        [inner, ""].iter().find_map(|class| self.in_file.get(&format!("{file} {class} {name}")))
    }

    /// The one test of this name in a class that `heir` mentions.
    pub fn inherited<'a>(
        &self,
        files: &'a [TestFile],
        heir: &TestFile,
        test: &TestName,
    ) -> Option<&'a Definition> {
        let methods = self.methods.get(split(test).1).filter(|_| heir.is_parsed())?;
        let mut bases =
            methods.iter().filter(|(class, _)| heir.whole.names.binary_search(class).is_ok());
        let (_, place) = bases.next().filter(|_| bases.next().is_none())?;
        files[place.file].tests().get(place.test?)
    }

    /// The file of a class or module. pytest gives a module that fails to load as the name.
    pub fn find_file(&self, test: &TestName) -> Option<Place> {
        let (class, _) = split(test);
        let is_module =
            test.class.is_empty() && test.name.contains('.') && !test.name.contains(' ');
        let class = if is_module { &test.name } else { &class };
        let by_class = beginnings(class, ".").find_map(|outer| self.files.get(outer));
        by_class.or_else(|| self.files.get(class.rsplit_once('.')?.1)).map(Place::whole)
    }
}

/// The class and the method's name, without parameters.
fn split(test: &TestName) -> (String, &str) {
    let name = test.name.split(['[', '(', '{', '<', ' ']).next().unwrap_or("");
    // unittest's own form is `test_total (module.Class.test_total)`.
    let in_brackets = test.name.split_once(" (").and_then(|(_, rest)| rest.split(')').next());
    let (holder, name) = match (name.rsplit_once('.'), in_brackets) {
        (Some(qualified), _) => qualified,
        (None, Some(class)) => {
            (class.strip_suffix(name).unwrap_or(class).trim_end_matches('.'), name)
        }
        (None, None) => ("", name),
    };
    let class = if test.class.is_empty() { holder } else { &test.class };
    (dotted(class.split(['(', '[']).next().unwrap_or("")), name)
}

fn dotted(class: &str) -> String {
    class.replace(['$', '+'], ".")
}
