//! What a tree declares that it depends on, apart from all else in its manifests.

pub(crate) mod node;
pub(crate) mod python;

use greenproof_api::Result;

use crate::{
    detect::is_foreign,
    git::{Listing, Repository},
    parent,
};

/// The paths and texts of the product's own files that are `wanted`.
fn read_manifests<'a>(
    repository: &Repository,
    tree: &'a Listing,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(&'a str, String)>> {
    let mut paths = Vec::new();
    for path in tree.files.keys() {
        if wanted(path) && is_own(path) {
            paths.push(path.as_str());
        }
    }
    let contents = repository.read_files(tree, &paths)?;
    let texts = contents.into_iter().map(|bytes| crate::decode(&bytes.unwrap_or_default()));
    Ok(paths.into_iter().zip(texts).collect())
}

/// False for the manifest of an example, a fixture or another project's code.
fn is_own(path: &str) -> bool {
    !is_foreign(parent(path))
}
