//! What can be told about an expression without running it.

use crate::{language::Language, pattern, tree::Node};

/// An expression is one node or, among the arguments of a Rust macro, a run of tokens.
pub type Expression<'n, 'a> = &'n [Node<'a>];

pub fn one<'n, 'a>(node: &'n Node<'a>) -> Expression<'n, 'a> {
    std::slice::from_ref(node)
}

/// Whether an expression is always true or always false, if it is either.
pub fn truth(language: Language, expression: Expression<'_, '_>) -> Option<bool> {
    let [node] = expression else { return operation(language, expression) };
    // `[*rows]` may be empty.
    let has_element = || node.named().any(|element| !element.kind.contains("splat"));
    match node.kind {
        "parenthesized_expression" | "argument" => truth(language, one(node.named().next_back()?)),
        "token_tree" => truth(language, node.children.get(1..node.children.len().checked_sub(1)?)?),
        "boolean_operator"
        | "comparison_operator"
        | "not_operator"
        | "binary_expression"
        | "unary_expression" => operation(language, &node.children),
        "tuple" | "list" | "set" | "dictionary" if has_element() => Some(true),
        "tuple" | "list" | "dictionary" => node.named().next().is_none().then_some(false),
        "array" | "object" | "lambda" | "arrow_function" | "generator_expression" => Some(true),
        "string" if node.child("string_content").or(node.child("string_fragment")).is_some() => {
            Some(true)
        }
        _ => match node.text {
            "true" | "True" => Some(true),
            "false" | "False" | "None" | "null" | "undefined" | "0" | "''" | "\"\"" => Some(false),
            text => pattern!("^[1-9][0-9]*$").is_match(text).then_some(true),
        },
    }
}

fn operation(language: Language, parts: Expression<'_, '_>) -> Option<bool> {
    let is = |operators: &'static [&str]| {
        move |part: &Node<'_>| !part.is_named && operators.contains(&part.kind)
    };
    for (operator, decisive) in [(is(&["or", "||"]), true), (is(&["and", "&&"]), false)] {
        if parts.iter().any(operator) {
            let sides: Vec<_> = parts.split(operator).map(|side| truth(language, side)).collect();
            return match sides.contains(&Some(decisive)) {
                true => Some(decisive),
                false => sides.iter().all(Option::is_some).then_some(!decisive),
            };
        }
    }
    let reflexive = is(&["==", "===", "is", "<=", ">="]);
    let irreflexive = is(&["!=", "!==", "is not", "<", ">"]);
    match parts.iter().position(|part| reflexive(part) || irreflexive(part)) {
        Some(at) => is_same(&parts[..at], &parts[at + 1..]).then(|| reflexive(&parts[at])),
        None => match parts {
            [not, operand] if is(&["not", "!"])(not) => Some(!truth(language, one(operand))?),
            _ => None,
        },
    }
}

/// Whether two expressions are one value. Two calls need not be: to compare them is how a test
/// shows that a result is repeatable, or that equal objects are equal.
pub fn is_same(left: Expression<'_, '_>, right: Expression<'_, '_>) -> bool {
    !left.is_empty() && tokens(left).eq(tokens(right)) && !runs_code(left)
}

fn tokens<'a>(expression: Expression<'_, 'a>) -> impl Iterator<Item = &'a str> {
    let nodes = expression.iter().flat_map(Node::descendants);
    nodes.filter(|node| node.children.is_empty()).map(|leaf| leaf.text)
}

fn runs_code(expression: Expression<'_, '_>) -> bool {
    expression.iter().flat_map(Node::descendants).any(|node| {
        matches!(node.kind, "(" | "{" | "await" | "yield" | "new" | "++" | "--" | "<-" | "<")
    })
}
