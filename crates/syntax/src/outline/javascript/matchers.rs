//! Calls such as `expect.extend`, which reach all of a file's tests from wherever they stand.

use std::collections::HashSet;

use crate::{
    outline::{Outline, Role},
    pattern,
    tokens::Name,
    tree::Node,
};

pub fn outline<'a>(out: &mut Outline<'a>, statement: &'a Node<'a>, scope: usize) {
    let is_extension = |node: &Node<'_>| {
        let callee = pattern!(
            r"(?x) ^(?: (?:\w+\.)? expect \s* \. (?: extend | addEqualityTesters | addSnapshotSerializer )
                | chai\.use | (?:chai\.)? Assertion\. (?: add | overwrite ) \w+
                | jasmine\.add (?: Matchers | CustomEqualityTester ) )$"
        );
        node.kind == "call_expression" && callee.is_match(node.text_of("function"))
    };
    let outermost = statement.descendants_through(|node| !is_extension(node));
    let mut nodes: Vec<_> = outermost.filter(|node| is_extension(node)).collect();
    if nodes.is_empty() {
        return;
    }
    let matchers: Option<Vec<_>> = nodes.iter().map(|call| matchers(call)).collect();
    // A matcher may be written beside the call, in a test that is no helper of the others.
    let used: HashSet<_> = nodes.iter().flat_map(|call| call.identifiers()).collect();
    let is_used = |node: &Node<'_>| {
        matches!(node.kind, "variable_declarator" | "function_declaration")
            && used.contains(node.text_of("name"))
    };
    let beside = statement.descendants_through(|node| !is_extension(node) && !is_used(node));
    nodes.extend(beside.filter(|node| is_used(node)));

    let piece = out.reader().read(&nodes);
    let role = if matchers.is_some() { Role::Named } else { Role::Acts };
    let item = out.push(scope, role, piece, statement.range());
    item.defines = matchers.into_iter().flatten().flatten().map(Name::Member).collect();
    item.is_file_wide = true;
}

/// The matchers that a call defines, if it lists them all.
fn matchers<'a>(call: &Node<'a>) -> Option<Vec<&'a str>> {
    let name = |entry: &Node<'a>| {
        let key = entry.get("key").or(entry.get("name")).unwrap_or(entry);
        (key.is_identifier() || key.kind == "string").then(|| key.unquoted())
    };
    let list = call.get("arguments")?.named().next().filter(|list| list.kind == "object")?;
    list.named().map(name).collect()
}
