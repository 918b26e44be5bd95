//! `#[test]` functions and the `#[cfg(test)]` code around them.

mod doc_tests;
mod macros;

use std::collections::HashSet;

use greenproof_core::text::Fingerprint;

pub use doc_tests::{DocComment, doc_comments};
pub use macros::is_standard_check;

use super::{Extent, FILE, Outline, Role, TestCode, span, statements};
use crate::{
    language::{mixes_code_and_tests, stem},
    pattern,
    tokens::Name,
    tree::Node,
};

pub fn outline<'a>(out: &mut Outline<'a>, root: &'a Node<'a>, extent: Extent) {
    module(out, root, FILE, extent);
    if extent == Extent::TestItems {
        doc_tests::outline(out, root);
    }
}

/// Whether all of a file is test code. The `#[cfg(test)] mod tests;` that would say so stands
/// in another file, so its name or its content has to tell.
pub fn extent(path: &str, root: &Node<'_>) -> Extent {
    let name = stem(path);
    let is_all_tests = !mixes_code_and_tests(path)
        || name == "tests"
        || root.named().any(|node| node.kind == "inner_attribute_item" && is_cfg_test(node))
        || (name.split('_').any(|word| matches!(word, "test" | "tests"))
            || path.contains("/test/"))
            && entries(root).iter().any(Entry::is_test)
        || name != "lib" && offers_only_tests(root);
    if is_all_tests { Extent::Everything } else { Extent::TestItems }
}

/// A module with tests, and with nothing that the product could reach.
fn offers_only_tests(root: &Node<'_>) -> bool {
    let is_reachable = |Entry { item, .. }: &Entry<'_>| {
        item.child("visibility_modifier").is_some()
            || item.text_of("name") == "main"
            || !matches!(
                item.kind,
                "use_declaration" | "function_item" | "const_item" | "static_item" | "struct_item"
            )
    };
    let entries = entries(root);
    entries.iter().any(Entry::is_test) && !entries.iter().any(is_reachable)
}

/// The modules that only tests see and that have a file of their own, as `#[cfg(test)] mod a;`.
pub fn test_modules(root: &Node<'_>, extent: Extent) -> Vec<String> {
    let declares_one = |entry: &Entry<'_>| {
        entry.item.kind == "mod_item"
            && entry.item.get("body").is_none()
            && (extent == Extent::Everything || entry.is_test_code())
    };
    entries(root).into_iter().filter(declares_one).map(|e| e.item.text_of("name").into()).collect()
}

/// An item with its attributes, which the grammar puts beside it.
pub struct Entry<'a> {
    pub attributes: Vec<&'a Node<'a>>,
    pub item: &'a Node<'a>,
}

pub fn entries<'a>(body: &'a Node<'a>) -> Vec<Entry<'a>> {
    let (mut entries, mut attributes) = (Vec::new(), Vec::new());
    for item in body.named() {
        match item.kind {
            "attribute_item" => attributes.push(item),
            "empty_statement" => {}
            _ => entries.push(Entry { attributes: std::mem::take(&mut attributes), item }),
        }
    }
    entries
}

impl<'a> Entry<'a> {
    pub fn is_test_code(&self) -> bool {
        self.is_test()
            || self.attributes.iter().any(|attribute| is_cfg_test(attribute))
            || self.item.kind == "mod_item"
                && self.item.text_of("name") == "tests"
                && self.item.get("body").is_some()
    }

    pub fn start(&self) -> usize {
        self.attributes.first().unwrap_or(&self.item).start
    }

    fn is_test(&self) -> bool {
        self.item.kind == "function_item"
            && self.attributes.iter().any(|a| is_test_attribute(a.text))
    }

    fn nodes(&self) -> Vec<&'a Node<'a>> {
        self.attributes.iter().copied().chain([self.item]).collect()
    }
}

fn is_test_attribute(text: &str) -> bool {
    pattern!(
        r"(?-u)^#\[\s*(\w+::)*(\w*_test|test|rstest|test_case|test_matrix|quickcheck|proptest)\b"
    )
    .is_match(text)
}

fn is_cfg_test(attribute: &Node<'_>) -> bool {
    // `any(test, …)` and `not(test)` are product code in some build.
    let condition = pattern!(r"(?-u)^#!?\[cfg\((test|all\((test,[ -~]*|[ -~]*,test,?)\))\)\]$");
    condition.is_match(&attribute.text.split_whitespace().collect::<String>())
}

fn module<'a>(out: &mut Outline<'a>, body: &'a Node<'a>, scope: usize, extent: Extent) {
    let entries = entries(body);
    let is_test_code = |entry: &Entry<'_>| extent == Extent::Everything || entry.is_test_code();
    let types: HashSet<&str> =
        entries.iter().filter(|e| is_test_code(e)).map(|e| e.item.text_of("name")).collect();
    for entry in &entries {
        let item = entry.item;
        let name = item.text_of("name");
        macros::outline(out, entry, scope);
        match (item.kind, item.get("body")) {
            ("macro_definition", _) if is_standard_check(name) => {}
            ("mod_item", Some(body)) if !is_test_code(entry) || holds_tests(body) => {
                let inner = out.open(scope, name, Vec::new());
                let mut header = entry.attributes.clone();
                header.retain(|a| a.text != "#[cfg(test)]" && !is_inert(a));
                out.add_header(inner, &header, entry.start()..body.start);
                let extent = if is_test_code(entry) { Extent::Everything } else { extent };
                module(out, body, inner, extent);
            }
            ("impl_item", Some(body)) if !is_test_code(entry) => {
                let members = self::entries(body);
                members.iter().filter(|m| m.is_test_code()).for_each(|m| method(out, m, scope));
            }
            _ if !is_test_code(entry) => {}
            _ if entry.is_test() => test(out, entry, scope),
            ("impl_item", Some(body)) => implementation(out, entry, body, scope, &types),
            ("use_declaration", _) => {
                item.get("argument")
                    .into_iter()
                    .for_each(|tree| imports(out, tree, "", item, scope));
            }
            ("inner_attribute_item", _) if is_inert(item) || is_cfg_test(item) => {}
            ("inner_attribute_item", _) => drop(out.add(scope, Role::Acts, &[], &[item])),
            ("macro_invocation" | "expression_statement", _) => invocation(out, entry, scope),
            _ => {
                let acts = entry.attributes.iter().any(|a| a.identifiers().any(|i| i == "ctor"));
                let role = if acts { Role::Acts } else { Role::Named };
                let added = out.add(scope, role, &[name], &entry.nodes());
                if item.kind == "mod_item" {
                    // `mod common;` holds helpers that may assert out of sight.
                    added.piece.checks = true;
                    added.defines.push(Name::Member(name));
                }
                // rstest finds a fixture by the name of a parameter.
                if entry.attributes.iter().any(|attribute| attribute.text.contains("fixture")) {
                    added.defines.push(Name::Fixture(name));
                    added.piece.mentions.extend(fixtures(item));
                }
            }
        }
    }
}

fn holds_tests(body: &Node<'_>) -> bool {
    body.named().any(|node| match node.kind {
        "attribute_item" => is_test_attribute(node.text),
        "macro_invocation" | "expression_statement" => {
            !pattern!("^[a-z_:]*(thread_local|lazy_static|mock) *!").is_match(node.text)
        }
        "mod_item" => node.get("body").is_some_and(holds_tests),
        _ => false,
    })
}

/// An attribute for lints, documentation or the formatter.
fn is_inert(attribute: &Node<'_>) -> bool {
    let name = attribute.identifiers().next();
    matches!(name, Some("allow" | "expect" | "warn" | "deny" | "doc" | "rustfmt"))
}

fn test<'a>(out: &mut Outline<'a>, entry: &Entry<'a>, scope: usize) {
    let function = entry.item;
    let body = function.get("body");
    let mut statements = statements(body);
    statements.pop_if(|last| last.text.split_whitespace().eq(["Ok(())"]));
    let returns_last = function.get("return_type").is_some()
        && statements.last().is_some_and(|last| !last.text.ends_with([';', '}']));
    let inert = entry.attributes.iter().copied().filter(|attribute| is_inert(attribute));
    // A test becomes `async` to await one more result.
    let is_plain = pattern!(r"^(#\[((tokio|async_std)::)?test\]|async)$");
    let signature = entry.attributes.iter().copied().chain(function.child("function_modifiers"));
    let plain = signature.filter(|node| is_plain.is_match(node.text));
    let outside = inert.chain(plain).chain(function.get("name")).collect();
    let code = TestCode { nodes: entry.nodes(), outside, body, statements };
    let item = out.add_test(scope, function.text_of("name").into(), code);
    item.piece.mentions.extend(fixtures(function));
    // A semicolon after the result that a test returns would throw that result away.
    if let Role::Test(test) = &mut item.role
        && let Some(last) = test.steps.last_mut().filter(|_| returns_last)
    {
        last.piece.hash = Fingerprint::of([last.piece.hash]);
        last.piece.checks = true;
    }
}

fn fixtures<'a>(function: &'a Node<'a>) -> impl Iterator<Item = Name<'a>> {
    let parameters = function.get("parameters").into_iter().flat_map(Node::named);
    parameters.map(|parameter| Name::Fixture(parameter.text_of("pattern")))
}

fn implementation<'a>(
    out: &mut Outline<'a>,
    entry: &Entry<'a>,
    body: &'a Node<'a>,
    scope: usize,
    test_types: &HashSet<&str>,
) {
    let subject = entry.item.get("type").and_then(|t| t.identifiers().next()).unwrap_or("");
    let methods = entries(body);
    if !test_types.contains(subject) && entry.item.get("trait").is_none() {
        // Helpers on one of the product's types matter only to the tests that call them.
        return methods.iter().for_each(|entry| method(out, entry, scope));
    }
    let item = out.add(scope, Role::Named, &[subject], &entry.nodes());
    item.label = format!("impl {} {subject}", entry.item.text_of("trait"));
    if !test_types.contains(subject) {
        item.defines.extend(methods.iter().map(|entry| Name::Member(entry.item.text_of("name"))));
    }
}

fn method<'a>(out: &mut Outline<'a>, entry: &Entry<'a>, scope: usize) {
    let name = entry.item.text_of("name");
    out.add(scope, Role::Named, &[name], &entry.nodes()).defines = vec![Name::Member(name)];
}

/// A macro among items may define tests, as `proptest!` does, or helpers, as `thread_local!` does.
fn invocation<'a>(out: &mut Outline<'a>, entry: &Entry<'a>, scope: usize) {
    let call = entry.item.child("macro_invocation").unwrap_or(entry.item);
    let tokens = call.child("token_tree").map_or(&[][..], |tree| &tree.children);
    let tokens: Vec<&Node<'_>> =
        tokens.iter().skip(1).take(tokens.len().saturating_sub(2)).collect();
    if let [name, comma, ..] = tokens[..]
        && comma.text == ","
        && name.is_identifier()
    {
        let code =
            TestCode { nodes: entry.nodes(), outside: vec![name], body: None, statements: vec![] };
        out.add_test(scope, name.text.into(), code).defines = vec![Name::Free(name.text)];
        return;
    }
    let is_function = |tokens: &[&Node<'_>]| tokens.iter().any(|token| token.text == "fn");
    if !tokens.iter().any(|token| token.text == "[test]") || !is_function(&tokens) {
        let defines = |pair: &[&'a Node<'a>]| {
            matches!(pair[0].text, "static" | "ref" | "const" | "struct" | "enum" | "fn")
                .then_some(pair[1].text)
        };
        let names: Vec<_> = tokens.windows(2).filter_map(defines).collect();
        out.add(scope, Role::Named, &names, &entry.nodes());
        return;
    }
    let inner = out.open(scope, "", Vec::new());
    let header: Vec<_> = entry.attributes.iter().copied().chain(call.get("macro")).collect();
    out.add_header(inner, &header, span(&header));
    for function in tokens.split_inclusive(|token| token.text.starts_with('{')) {
        let name = function.iter().skip_while(|token| token.text != "fn").nth(1);
        let Some(name) = name else {
            out.add(inner, Role::Acts, &[], function);
            continue;
        };
        let code = TestCode {
            nodes: function.into(),
            outside: vec![name],
            body: None,
            statements: vec![],
        };
        out.add_test(inner, name.text.into(), code);
    }
}

fn imports<'a>(
    out: &mut Outline<'a>,
    tree: &'a Node<'a>,
    module: &'a str,
    whole: &Node<'a>,
    scope: usize,
) {
    let last = |path: &Node<'a>| path.get("name").unwrap_or(path).text;
    match tree.kind {
        "use_list" => tree.named().for_each(|tree| imports(out, tree, module, whole, scope)),
        "scoped_use_list" => {
            let module = tree.get("path").map_or(module, last);
            tree.get("list").into_iter().for_each(|list| imports(out, list, module, whole, scope));
        }
        // What a glob brings in cannot be told from here, and it shadows no other import.
        "use_wildcard" => out.globs.extend(tree.identifiers().chain([module])),
        _ => {
            let path =
                if tree.kind == "use_as_clause" { tree.get("path").unwrap_or(tree) } else { tree };
            let (name, module) = match (last(path), path.get("path").map_or(module, last)) {
                ("self", module) => (module, ""),
                // The same item, seen from wherever the test has moved to.
                (name, "super" | "crate" | "self") => (name, ""),
                other => other,
            };
            let local = tree.get("alias").map_or(name, |alias| alias.text);
            let item = out.add_import(scope, [local, name, module], whole);
            item.piece.mentions.extend(path.identifiers().map(Name::Member));
            if module.is_empty() {
                item.piece.mentions.push(Name::Free(name));
            }
        }
    }
}
