//! The names that a change to product code brought in.

use std::collections::BTreeSet;

use greenproof_core::text::Fingerprint;

use crate::{
    language::{Language, file_name, folder, stem},
    outline::rust,
    tokens::binding,
    tree::{Node, Tree},
};

/// The names that `current` defines and `base` did not, sorted: functions, types, methods, fields,
/// variants, constants and exports, and the module's own name when it has no `base`.
///
/// A test that fails to load on the base proves something only if it mentions one of these.
/// A file that does not parse defines nothing that is known.
pub fn new_names(path: &str, base: Option<&[u8]>, current: &[u8]) -> Vec<String> {
    let before = base.map_or(Some(BTreeSet::new()), |base| definitions(path, base));
    let mut names = BTreeSet::new();
    if let Some((before, now)) = before.zip(definitions(path, current)) {
        names.extend(now.difference(&before).map(|(_, name)| name.clone()));
    }
    if base.is_none() {
        let is_folders = matches!(stem(path), "__init__" | "mod" | "index")
            || Language::of(path) == Some(Language::Go);
        names.insert(if is_folders { file_name(folder(path)) } else { stem(path) }.into());
    }
    names.into_iter().filter(|name| !name.is_empty()).collect()
}

/// Each name goes with its owners, so that `Cart::total` is new even beside `Order::total`.
type Definitions = BTreeSet<(Fingerprint, String)>;

fn definitions(path: &str, bytes: &[u8]) -> Option<Definitions> {
    let tree = Tree::parse(path, bytes)?;
    let mut found = Definitions::new();
    collect(&tree.root()?, Fingerprint::of([""]), &mut found);
    Some(found)
}

fn collect(parent: &Node<'_>, owner: Fingerprint, found: &mut Definitions) {
    for entry in rust::entries(parent).iter().filter(|entry| !entry.is_test_code()) {
        let node = entry.item;
        let names = defined(node);
        let within = |name: &str| Fingerprint::of([owner.as_ref(), name.as_bytes()]);
        // A Go method stands outside its type.
        let receiver = node.get("receiver").and_then(|receiver| receiver.identifiers().last());
        found.extend(names.iter().map(|name| (receiver.map_or(owner, within), name.to_string())));
        if binding::is_function(node) {
            found.extend(own_fields(node).map(|name| (owner, name.into())));
        } else if node.kind == "impl_item" {
            let subject = node.get("type").and_then(|subject| subject.identifiers().next());
            collect(node, subject.map_or(owner, within), found);
        } else if !is_import(node) {
            collect(node, names.first().copied().map_or(owner, within), found);
        }
    }
}

fn defined<'a>(node: &Node<'a>) -> Vec<&'a str> {
    match node.kind {
        "assignment" | "assignment_expression" => match node.get("left") {
            Some(left) if left.text.contains("exports.") => vec![left.text_of("property")],
            Some(left) => binding::variables(left),
            None => Vec::new(),
        },
        "export_specifier" => vec![node.get("alias").or(node.get("name")).map_or("", |n| n.text)],
        "export_statement" if node.child("default").is_some() => vec!["default"],
        "shorthand_property_identifier" => vec![node.text],
        "pair" => {
            node.get("key").filter(|k| k.is_identifier()).map(|k| k.text).into_iter().collect()
        }
        "field_definition" => vec![node.text_of("property")],
        "enum_body" => node.named().filter(|n| n.is_identifier()).map(|n| n.text).collect(),
        "use_declaration" if node.child("visibility_modifier").is_some() => {
            let leaves = node.descendants_through(|n| n.field != "path");
            leaves.filter(|n| n.is_identifier() && n.field != "path").map(|n| n.text).collect()
        }
        // Python exports what it imports, but only `from .cart import total` is meant that way.
        "import_from_statement" if node.text_of("module_name").starts_with('.') => {
            binding::hoisted(Language::Python, node)
        }
        kind if is_definition(kind) => node
            .named()
            .filter(|child| child.field == "name")
            .flat_map(binding::variables)
            .collect(),
        _ => Vec::new(),
    }
}

fn is_definition(kind: &str) -> bool {
    let endings = ["_item", "_definition", "_declaration", "_declarator", "_spec", "_signature"];
    kind != "import_spec" && endings.iter().any(|ending| kind.ends_with(ending))
        || matches!(
            kind,
            "enum_variant"
                | "enum_constant"
                | "enum_assignment"
                | "type_alias"
                | "method_elem"
                | "formal_parameter"
                | "parameter"
        )
}

fn is_import(node: &Node<'_>) -> bool {
    node.kind.starts_with("import_") || matches!(node.kind, "use_declaration" | "using_directive")
}

/// The fields that a method makes by assigning to `self` or `this`.
fn own_fields<'a>(function: &Node<'a>) -> impl Iterator<Item = &'a str> {
    let targets = function.descendants().filter(|node| node.kind.starts_with("assignment"));
    let targets = targets.filter_map(|assignment| assignment.get("left"));
    targets
        .filter(|target| matches!(target.text_of("object"), "self" | "this"))
        .filter_map(|target| target.get("attribute").or(target.get("property")))
        .map(|name| name.text)
}
