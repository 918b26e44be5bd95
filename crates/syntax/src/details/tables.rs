//! Finds the rows of tables: the elements of a list that a test loops over or is run for.

use std::collections::HashSet;

use greenproof_core::text::{Check, CheckKind};

use super::{Placed, values::check_of};
use crate::{checks::Call, language::Language, pattern, tokens::binding, tree::Node};

pub(super) fn rows<'a>(language: Language, root: &'a Node<'a>) -> Vec<Placed<Check>> {
    let (mut tables, mut names) = (Vec::new(), HashSet::new());
    let mut rows: Vec<Vec<&Node<'_>>> = Vec::new();
    for node in root.descendants() {
        match looped_over(node).map(without_adapters) {
            Some(name) if name.is_identifier() => names.extend([name.text]),
            Some(member) if member.kind == "attribute" => {
                names.extend([member.text_of("attribute")])
            }
            Some(table) => tables.push(table),
            None => {}
        }
        if is_row_attribute(node) {
            rows.push(vec![node]);
        }
    }
    for node in root.descendants() {
        let name = ["name", "left", "pattern"].iter().find_map(|field| node.get(field));
        let value = node.get("value").or(node.get("right"));
        let is_loop = node.kind.starts_with("for_") || node.kind == "range_clause";
        if let Some((name, value)) = name.zip(value).filter(|_| !is_loop)
            && names.contains(name.text)
        {
            tables.push(without_adapters(value));
        }
    }
    for table in tables {
        rows.extend(elements(table));
    }

    let mut placed = Vec::new();
    for row in rows {
        let (Some(first), Some(last)) = (row.first(), row.last()) else { continue };
        let source =
            root.text.get(first.start - root.start..last.end() - root.start).unwrap_or(first.text);
        placed.push(Placed {
            start: first.start,
            item: check_of(language, CheckKind::Row, &row, source),
        });
    }
    placed.sort_by_key(|row| row.start);
    placed.dedup_by_key(|row| row.start);
    placed
}

/// What a loop, or a call such as `parametrize` or `forEach`, goes through.
fn looped_over<'n, 'a>(node: &'n Node<'a>) -> Option<&'n Node<'a>> {
    match node.kind {
        "for_statement" | "for_in_statement" | "for_in_clause" | "range_clause"
        | "foreach_statement" => node.get("right"),
        "for_expression" | "enhanced_for_statement" => node.get("value"),
        "annotation" if node.text_of("name").ends_with("Source") => {
            node.descendants().find(|inner| inner.kind == "element_value_array_initializer")
        }
        _ => {
            let call = Call::of(node)?;
            let argument = |place: usize| call.arguments.get(place)?.first();
            match call.name {
                "parametrize" => argument(1),
                "each" | "for" | "expand" => argument(0),
                "fixture" => {
                    let mut options = call.arguments.iter().filter_map(|argument| argument.first());
                    options.find(|option| option.text_of("name") == "params")
                }
                "forEach" | "for_each" => call.receiver.or(node.get("function")?.get("value")),
                _ => None,
            }
        }
    }
}

/// `rows` for `enumerate(rows)`, `&rows`, `rows.items()`, `rows.iter()` or `rows as const`.
fn without_adapters<'n, 'a>(mut node: &'n Node<'a>) -> &'n Node<'a> {
    let is_adapter = pattern!(
        r"(?:^|\.)(?:enumerate|entries|items|iter|into_iter|values|keys|copied|cloned|sorted|list|freeze)$"
    );
    loop {
        let inner = match node.kind {
            "keyword_argument" | "reference_expression" => node.get("value"),
            "composite_literal" => node.get("body"),
            "macro_invocation" if node.text_of("macro") == "vec" => node.child("token_tree"),
            "parenthesized_expression"
            | "as_expression"
            | "satisfies_expression"
            | "expression_list" => node.named().next(),
            "call" | "call_expression" if is_adapter.is_match(node.text_of("function")) => {
                let argument = node.get("arguments").and_then(|arguments| arguments.named().next());
                argument.or_else(|| node.get("function")?.named().next())
            }
            _ => None,
        };
        match inner {
            Some(inner) => node = inner,
            None => return node,
        }
    }
}

/// Each element is one node or, in a Rust macro, a run of tokens.
fn elements<'n, 'a>(table: &'n Node<'a>) -> Vec<Vec<&'n Node<'a>>> {
    match table.kind {
        "token_tree" => {
            let tokens =
                table.children.get(1..table.children.len().saturating_sub(1)).unwrap_or_default();
            tokens.split(|token| token.kind == ",").map(|row| row.iter().collect()).collect()
        }
        "list"
        | "tuple"
        | "set"
        | "dictionary"
        | "array"
        | "object"
        | "array_expression"
        | "literal_value"
        | "array_initializer"
        | "element_value_array_initializer"
        | "initializer_expression" => {
            let is_row =
                |element: &&Node<'_>| !binding::is_function(element) || table.kind != "object";
            table.named().filter(is_row).map(|row| vec![row]).collect()
        }
        _ => Vec::new(),
    }
}

/// `#[case(1, 2)]`, `[InlineData(1, 2)]` and their like.
fn is_row_attribute(node: &Node<'_>) -> bool {
    node.kind == "attribute"
        && pattern!(r"^(?:case(?:::\w+)?|test_case|InlineData|TestCase|DataRow)\(")
            .is_match(node.text)
}
