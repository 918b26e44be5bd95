//! Checks the readers against a folder of real files: `cargo run --example corpus -- <folder>`.

mod cases;
mod gherkin;
mod reports;

use std::{
    collections::BTreeMap, env, error::Error, fmt::Debug, fs, path::Path, process::ExitCode,
};

use walkdir::WalkDir;

/// The content of each file, by its path in the folder.
type Files = BTreeMap<String, Vec<u8>>;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = env::args().nth(1).ok_or("give the corpus folder as the argument")?;
    let folder = Path::new(&folder);
    let mut files = Files::new();
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            let path = entry.path().strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
            files.insert(path, fs::read(entry.path())?);
        }
    }
    let mut tally = Tally::default();
    reports::check(folder, &files, &mut tally)?;
    cases::check(&files, &mut tally);
    gherkin::check(&files, &mut tally)?;
    println!("{} passed, {} failed", tally.passed, tally.failed);
    Ok(if tally.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

impl Tally {
    fn compare<T: PartialEq + Debug>(&mut self, what: &str, wanted: T, got: T) {
        if wanted == got {
            self.passed += 1;
        } else {
            println!("{what}: expected {wanted:?}, got {got:?}");
            self.failed += 1;
        }
    }

    fn missing(&mut self, path: &str) {
        println!("{path}: the file is missing");
        self.failed += 1;
    }
}
