//! Macros that take the place of the standard ones by which a test fails.

use super::{Entry, entries};
use crate::{
    outline::{Outline, Role},
    pattern,
};

pub fn is_standard_check(name: &str) -> bool {
    pattern!("^((debug_)?assert(_eq|_ne|_matches)?|matches|panic|unreachable)$").is_match(name)
}

/// Adds those that an item brings into its scope, though it be product code or a module.
pub fn outline<'a>(out: &mut Outline<'a>, entry: &Entry<'a>, scope: usize) {
    let name = entry.item.text_of("name");
    if entry.item.kind == "macro_definition" && is_standard_check(name) {
        out.add(scope, Role::Named, &[name], &entry.nodes());
    } else if let ("mod_item", Some(body)) = (entry.item.kind, entry.item.get("body")) {
        let inner = body.named().filter(|node| node.kind == "inner_attribute_item");
        let mut attributes = entry.attributes.iter().copied().chain(inner);
        if attributes.any(|attribute| attribute.text.contains("macro_use")) {
            entries(body).iter().for_each(|entry| outline(out, entry, scope));
        }
    }
}
