//! The parts of a Python test's signature that change no outcome.

use super::{callee, decorators};
use crate::{outline::Scope, pattern, tree::Node};

/// Its annotations, and `async` with the mark that has it awaited.
pub fn inert<'a>(
    whole: &'a Node<'a>,
    function: &'a Node<'a>,
    scope: &Scope<'_>,
) -> Vec<&'a Node<'a>> {
    // Another decorator may read the annotations, or drop the coroutine that the test returns.
    let is_known = pattern!(r"^@((pytest\.)?mark\.|((unittest\.)?mock\.|mocker\.)?patch\b)");
    if !decorators(whole).all(|decorator| is_known.is_match(callee(decorator))) {
        return Vec::new();
    }
    let mut parts = Vec::new();
    let parameters = function.get("parameters").into_iter().flat_map(Node::named);
    for (owner, mark) in parameters.map(|parameter| (parameter, ":")).chain([(function, "->")]) {
        let annotation = owner.child("type").filter(|annotation| !annotation.text.contains('('));
        parts.extend(annotation.zip(owner.child(mark)).into_iter().flat_map(<[_; 2]>::from));
    }
    // unittest's `TestCase` passes an `async` test without running it, and any base or mixin
    // may lead to that class. pytest awaits the test, or else skips or fails it.
    let is_awaited = match scope.bases[..] {
        [] => scope.parent.is_none() || scope.name.starts_with("Test"),
        [base] => base.ends_with("IsolatedAsyncioTestCase"),
        _ => false,
    };
    if is_awaited {
        let awaits = pattern!(r"^@(pytest\.)?mark\.(asyncio|anyio|trio)(\(\))?\s*$");
        parts.extend(decorators(whole).filter(|mark| awaits.is_match(mark.text)));
        parts.extend(function.child("async"));
    }
    parts
}
