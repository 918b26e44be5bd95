//! The code that cannot fail a test: it never runs, or its failure is caught and dropped.

use std::collections::HashSet;

use super::{
    constant::{one, truth},
    hollow::Call,
    is_logging, search,
};
use crate::{language::Language, pattern, tokens::binding, tree::Node};

pub struct Muted {
    pub language: Language,
    /// The outermost nodes of such code, by their start and end.
    spans: HashSet<(usize, usize)>,
}

impl Muted {
    pub fn of(language: Language, nodes: &[&Node<'_>]) -> Self {
        let mut muted = Self { language, spans: HashSet::new() };
        nodes.iter().for_each(|node| muted.visit(node));
        muted
    }

    pub fn has(&self, node: &Node<'_>) -> bool {
        !self.spans.is_empty() && self.spans.contains(&(node.start, node.end()))
    }

    /// The identifiers that stand in muted code and nowhere else.
    pub fn names<'a>(&self, nodes: &[&Node<'a>]) -> HashSet<&'a str> {
        if self.spans.is_empty() {
            return HashSet::new();
        }
        let mut names: HashSet<_> = nodes.iter().flat_map(|node| node.identifiers()).collect();
        let heard = nodes.iter().flat_map(|node| node.descendants_through(|n| !self.has(n)));
        for node in heard.filter(|node| node.is_identifier() && !self.has(node)) {
            names.remove(node.text);
        }
        names
    }

    fn mute<'n, 'a: 'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node<'a>>) {
        self.spans.extend(nodes.into_iter().map(|node| (node.start, node.end())));
    }

    /// From the inside out, since a handler fails only by code of its own that is not muted.
    fn visit(&mut self, node: &Node<'_>) {
        node.children.iter().for_each(|child| self.visit(child));
        let language = self.language;
        let value = |field| truth(language, one(node.get(field)?));
        let in_field = |field: &'static str| node.children.iter().filter(move |c| c.field == field);
        match node.kind {
            _ if is_block(node) => {
                let statements: Vec<_> = node.named().collect();
                let rest = &statements[reachable(language, &statements)..];
                self.mute(
                    rest.iter().copied().filter(|statement| !is_hoisted(language, statement)),
                );
            }
            "if_statement" | "if_expression" | "elif_clause" | "while_statement"
            | "while_expression" | "ternary_expression" => match value("condition") {
                Some(false) => self.mute(in_field("consequence").chain(in_field("body"))),
                Some(true) => self.mute(in_field("alternative")),
                None => {}
            },
            "for_statement" | "for_in_statement"
                if matches!(node.text_of("right"), "[]" | "()") =>
            {
                self.mute(in_field("body"));
            }
            "binary_expression" | "boolean_operator" => {
                let decisive = match node.text_of("operator") {
                    "or" | "||" => true,
                    "and" | "&&" => false,
                    _ => return,
                };
                // A whole chain on the left has been looked at already.
                if node.get("left").is_some_and(|left| left.kind != node.kind)
                    && value("left") == Some(decisive)
                {
                    self.mute(in_field("right"));
                }
            }
            "try_statement" | "try_with_resources_statement" => self.attempt(node),
            "with_statement" => {
                let suppress = pattern!(r"^(contextlib\.)?suppress\(");
                let items = node.child("with_clause").into_iter().flat_map(Node::named);
                let mut guards = items.filter(|item| suppress.is_match(item.text));
                if let Some((guard, body)) = guards.next().zip(node.get("body"))
                    && catches(language, &guard.identifiers().collect::<Vec<_>>(), body)
                {
                    self.mute([guard, body]);
                }
            }
            "call_expression" if language == Language::JavaScript => {
                if let Some(Call { receiver: Some(promise), name: "catch", arguments }) =
                    Call::of(node)
                    && let [[handler]] = arguments[..]
                    && binding::is_function(handler)
                    && catches(language, &[], promise)
                    && self.swallows(handler)
                {
                    self.mute([promise, handler]);
                }
            }
            "expression_statement" | "let_declaration" if language == Language::Rust => {
                let dropped = pattern!(r"^(let _ = )?(\w+::)*catch_unwind\((?s:.*)\);$");
                let call = node.child("call_expression");
                let is_last_call = |call: &Node<'_>| {
                    let callee = call.get("function");
                    callee.is_some_and(|f| matches!(f.text_of("field"), "" | "ok"))
                };
                if dropped.is_match(node.text) && call.is_some_and(is_last_call) {
                    self.mute([node]);
                }
            }
            _ => {}
        }
    }

    fn attempt(&mut self, node: &Node<'_>) {
        let Some(body) = node.get("body") else { return };
        let last = node.child("finally_clause");
        if last.and_then(block).is_some_and(|block| leaves(self.language, block)) {
            return self.mute(node.named().filter(|part| part.kind != "finally_clause"));
        }
        let mut handlers =
            node.named().filter(|part| matches!(part.kind, "except_clause" | "catch_clause"));
        let first = handlers.find(|handler| {
            let mut caught: Vec<_> = header(handler).collect();
            // JavaScript names a variable there, and no type.
            caught.retain(|_| self.language != Language::JavaScript);
            catches(self.language, &caught, body)
        });
        if let Some(handler) = first
            && handler.child("catch_filter_clause").is_none()
            && self.swallows(handler)
        {
            self.mute([body]);
            self.mute(handler.named().filter(|part| !is_block(part)));
        }
    }

    /// Whether a handler neither fails nor hands the error to other code than a log.
    fn swallows(&self, handler: &Node<'_>) -> bool {
        let Some(body) = block(handler) else { return false };
        let caught: HashSet<_> = header(handler).collect();
        let mut code = body.descendants_through(|node| !is_logging(node) && !self.has(node));
        let hands_on = code.any(|node| {
            node.is_identifier()
                && (caught.contains(node.text) || matches!(node.text, "exit" | "reject"))
        });
        !hands_on && !search(self, body, true)
    }
}

/// Whether a handler for these types stops every way in which `body` could fail.
fn catches(language: Language, types: &[&str], body: &Node<'_>) -> bool {
    let has = |names: &[&str]| types.iter().any(|name| names.contains(name));
    // These record a failure, and so need no exception to get through.
    let records =
        pattern!(r"\bt\.[a-zA-Z]+\(|\bdone\(|\.soft\(|\.subTest\(|\bsoftly\b|Assert\.That\(");
    !records.is_match(body.text)
        && match language {
            _ if types.is_empty() => true,
            Language::Python if has(&["BaseException"]) => true,
            // pytest's own failures are no `Exception`.
            Language::Python
                if pattern!(r"(^|[^.\w]|pytest\.)(fail|raises|warns)\(").is_match(body.text) =>
            {
                false
            }
            Language::Python => {
                let raises = || body.descendants().any(|node| node.kind == "raise_statement");
                has(&["Exception"]) || has(&["AssertionError"]) && !raises()
            }
            Language::Java => {
                has(&["Throwable", "Error", "AssertionError", "AssertionFailedError"])
            }
            _ => has(&["Exception", "XunitException", "AssertFailedException"]),
        }
}

/// The types and the variable that a handler names.
fn header<'a>(handler: &Node<'a>) -> impl Iterator<Item = &'a str> {
    let parts = handler.named().filter(|part| !is_block(part) && part.field != "body");
    parts.flat_map(Node::identifiers)
}

fn block<'n, 'a>(clause: &'n Node<'a>) -> Option<&'n Node<'a>> {
    clause.get("body").or_else(|| clause.named().find(|part| is_block(part)))
}

fn is_block(node: &Node<'_>) -> bool {
    matches!(node.kind, "block" | "statement_block" | "statement_list")
}

/// How many of a block's statements can run.
pub fn reachable(language: Language, statements: &[&Node<'_>]) -> usize {
    // A `goto` may lead past a `return`, and a Rust attribute may configure one away.
    let is_conditional = |at: usize| at > 0 && statements[at - 1].kind == "attribute_item";
    let has_label = statements.iter().any(|statement| statement.kind == "labeled_statement");
    let last = (0..statements.len())
        .find(|at| !has_label && !is_conditional(*at) && leaves(language, statements[*at]));
    last.map_or(statements.len(), |last| last + 1)
}

/// Whether the statements before a declaration can call it.
pub fn is_hoisted(language: Language, statement: &Node<'_>) -> bool {
    language != Language::Python && binding::is_function(statement)
        || statement.kind == "macro_definition"
}

/// Whether nothing after a statement runs.
fn leaves(language: Language, node: &Node<'_>) -> bool {
    match node.kind {
        "return_statement" | "return_expression" | "continue_statement" | "continue_expression" => {
            true
        }
        "break_statement" | "break_expression" => node.named().next().is_none(),
        "expression_statement" => node.named().next().is_some_and(|inner| leaves(language, inner)),
        "if_statement" | "if_expression" => {
            node.get("condition").is_some_and(|test| truth(language, one(test)) == Some(true))
                && node.get("consequence").is_some_and(|branch| leaves(language, branch))
        }
        _ if is_block(node) && node.child("attribute_item").is_none() => {
            node.named().any(|statement| leaves(language, statement))
        }
        _ => false,
    }
}
