//! Files that are harness wherever they lie, because a test or a suite's command names them.

use std::collections::{BTreeSet, HashMap};

use greenproof_syntax::{is_data, is_manifest};

use super::{Tests, has_extension};
use crate::{config::Config, git::Listing};

/// A test that reads one of these is testing it.
const PRODUCT_EXTENSIONS: &str =
    "html htm css scss less svg j2 jinja jinja2 tmpl tpl hbs ejs sql lock mod sum pyi pyx proto";

/// The data files that stand in a test's string, by their path or by a name that no other file has.
pub(super) fn named_data<'a>(
    suites: impl Iterator<Item = &'a Tests>,
    listing: &Listing,
) -> BTreeSet<&str> {
    let mut by_name = HashMap::<&str, Vec<&str>>::new();
    for (path, entry) in &listing.files {
        let name = file_name(path);
        let may_be_data = entry.is_file()
            && name.contains('.')
            && !has_extension(path, PRODUCT_EXTENSIONS)
            && is_data(path)
            && !is_manifest(path);
        if may_be_data {
            by_name.entry(name).or_default().push(path);
        }
    }
    let mut named = BTreeSet::new();
    if by_name.is_empty() {
        return named;
    }
    for file in suites.flat_map(|tests| tests.index.files()) {
        if file.is_parsed() && file.tests().is_empty() {
            continue;
        }
        for piece in file.whole().text.source.split(['"', '\'', '`']) {
            let Some(paths) = by_name.get(file_name(piece)) else { continue };
            let ending = piece.trim_start_matches(['.', '/']);
            let is_meant = |path: &&&str| {
                path.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
            };
            match paths[..] {
                [only] => named.extend([only]),
                _ if ending.contains('/') => named.extend(paths.iter().filter(is_meant)),
                _ => {}
            }
        }
    }
    named
}

/// The makefiles and scripts that the suites' commands call.
pub(super) fn called_scripts<'a>(config: &Config, listing: &'a Listing) -> BTreeSet<&'a str> {
    let mut called = BTreeSet::new();
    for suite in config.suites() {
        let commands = [Some(&suite.command), suite.select.as_ref()].into_iter().flatten();
        let is_separator = |c: char| c.is_whitespace() || ";&|()\"'".contains(c);
        for word in commands.flat_map(|command| command.split(is_separator)) {
            let names = match word {
                "make" | "gmake" => &["GNUmakefile", "makefile", "Makefile"][..],
                "just" => &["justfile", "Justfile", ".justfile"],
                "task" => &["Taskfile.yml", "Taskfile.yaml"],
                "rake" => &["Rakefile"],
                // Any other file that a command names may be the product itself.
                _ if ["test", "spec", "check", "script"].iter().any(|mark| word.contains(mark)) => {
                    &[word.trim_start_matches("./")]
                }
                _ => &[],
            };
            for name in names {
                let path = match suite.dir.0.as_str() {
                    "" => (*name).to_owned(),
                    dir => format!("{dir}/{name}"),
                };
                let file = listing.files.get_key_value(&path).filter(|(_, entry)| entry.is_file());
                called.extend(file.map(|(path, _)| path.as_str()));
            }
        }
    }
    called
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
