//! Jest, Vitest, Mocha, node:test, Playwright and runners that look like them.

mod matchers;

use greenproof_core::text::Fingerprint;

use super::{FILE, Outline, Role, TestCode, has_case_id, mutates, statements};
use crate::{
    language::imported_name,
    tokens::{Name, binding, literal},
    tree::Node,
};

pub fn outline<'a>(out: &mut Outline<'a>, body: &'a Node<'a>, scope: usize) {
    let list = if is_block(body) { statements(Some(body)) } else { vec![body] };
    for statement in list {
        match Call::of(statement) {
            Some(call) if call.is_suite => suite(out, &call, scope),
            Some(call) => {
                test(out, &call, scope);
                matchers::outline(out, statement, scope);
            }
            None if statement.kind == "import_statement" => imports(out, statement, scope),
            None => other(out, statement, scope),
        }
    }
}

/// A call such as `it.each(table)("title", options, callback)`.
struct Call<'a> {
    node: &'a Node<'a>,
    is_suite: bool,
    callee: &'a Node<'a>,
    arguments: &'a Node<'a>,
    title: Option<&'a Node<'a>>,
    callback: Option<&'a Node<'a>>,
}

impl<'a> Call<'a> {
    fn of(mut node: &'a Node<'a>) -> Option<Self> {
        while matches!(node.kind, "expression_statement" | "await_expression") {
            node = node.named().next()?;
        }
        let callee = node.get("function").filter(|_| node.kind == "call_expression")?;
        let arguments = node.get("arguments").filter(|list| list.kind == "arguments")?;
        let mut is_suite = false;
        let mut link = callee;
        while let Some(inner) = link.get("object").or(link.get("function")) {
            match link.text_of("property") {
                "describe" | "suite" => is_suite = true,
                "" | "only" | "skip" | "todo" | "each" | "for" | "concurrent" | "sequential"
                | "serial" | "parallel" | "shuffle" | "fails" | "failing" | "fail" | "fixme"
                | "skipIf" | "runIf" | "test" | "it" | "prop" => {}
                _ => return None,
            }
            link = inner;
        }
        match link.text {
            "describe" | "xdescribe" | "fdescribe" | "context" | "suite" => is_suite = true,
            "it" | "xit" | "fit" | "test" | "xtest" | "specify" => {}
            "t" | "tap" | "Deno" if callee.text_of("property") == "test" => {}
            _ => return None,
        }
        let title = arguments.named().next().filter(|first| !binding::is_function(first));
        let callback = arguments.named().find(|argument| binding::is_function(argument));
        // Playwright's `test.skip(condition, "why")` is a statement about the tests around it.
        let is_titled = title.is_some_and(|title| title.kind.ends_with("string"));
        let is_test = is_titled || title.is_some() && callback.is_some();
        (is_test || is_suite && callback.is_some()).then_some(Self {
            node,
            is_suite,
            callee,
            arguments,
            title,
            callback,
        })
    }

    fn body(&self) -> Option<&'a Node<'a>> {
        self.callback?.get("body")
    }

    /// The title and the tags with case ids, each with the comma after it.
    fn outside(&self) -> Vec<&'a Node<'a>> {
        let is_tag = |pair: &Node<'_>| {
            let key = pair.get("key").map_or("", Node::unquoted);
            matches!(key, "tag" | "tags" | "annotation" | "meta") && has_case_id(pair)
        };
        let mut outside = Vec::from_iter(self.title);
        outside.extend(self.arguments.children.iter().filter(|child| child.kind == ","));
        for options in self.arguments.named().filter(|argument| argument.kind == "object") {
            if options.named().all(is_tag) {
                outside.push(options);
            }
            outside.extend(options.children.iter().filter(|c| c.kind == "," || is_tag(c)));
        }
        outside
    }
}

fn test<'a>(out: &mut Outline<'a>, call: &Call<'a>, scope: usize) {
    // What an arrow without braces returns is awaited, so it is more than a statement.
    let body = call.body().filter(|body| is_block(body));
    let mut statements = statements(body);
    statements.retain(|s| !(s.text.starts_with("test.info().annotations.push") && has_case_id(s)));
    let mut outside = call.outside();
    let signature = call.callback.into_iter().flat_map(|callback| &callback.children);
    outside.extend(signature.filter(|node| node.kind == "async" || node.field == "return_type"));
    let code = TestCode { nodes: vec![call.node], outside, body, statements };
    out.add_test(scope, call.title.map(title).unwrap_or_default(), code);
}

fn suite<'a>(out: &mut Outline<'a>, call: &Call<'a>, scope: usize) {
    let inner = out.open(scope, call.title.map(title).unwrap_or_default(), Vec::new());
    let outside = call.outside();
    let omitted: std::collections::HashSet<_> =
        outside.iter().chain(&call.callback).map(|node| node.start).collect();
    let is_plain = matches!(call.callee.text, "describe" | "context" | "suite" | "test.describe")
        && call.arguments.named().all(|argument| omitted.contains(&argument.start));
    if !is_plain {
        let piece = out.reader().without(outside).without(call.body()).read(&[call.node]);
        let end = call.body().map_or(call.node.end(), |body| body.start);
        out.push(inner, Role::Acts, piece, call.node.start..end).piece.checks = false;
    }
    if let Some(body) = call.body() {
        outline(out, body, inner);
    }
}

/// A title, with `${…}` for whatever is computed.
fn title(node: &Node<'_>) -> String {
    let computed =
        |code: &Node<'_>| format!("${{{}}}", code.identifiers().collect::<Vec<_>>().join("."));
    match node.kind {
        "string" => literal::javascript_string(node).replace(r"\\", r"\"),
        "template_string" => (node.named())
            .map(|part| match part.kind {
                "template_substitution" => computed(part),
                "escape_sequence" => part.text.get(1..).unwrap_or("").into(),
                _ => part.text.into(),
            })
            .collect(),
        "binary_expression" if node.text_of("operator") == "+" => node.named().map(title).collect(),
        _ => computed(node),
    }
}

fn other<'a>(out: &mut Outline<'a>, statement: &'a Node<'a>, scope: usize) {
    let declaration = statement.get("declaration").unwrap_or(statement);
    let bodies = bodies_with_tests(statement);
    // A statement at the top is in every test's fingerprint as it is.
    let acts_on_all = scope == FILE && statement.child("call_expression").is_some();
    if bodies.is_empty() && !acts_on_all {
        matchers::outline(out, statement, scope);
    }
    if !bodies.is_empty() {
        // A loop or a condition around tests is a scope without a name.
        let inner = out.open(scope, "", Vec::new());
        let names = declaration.named().chain([declaration]).filter_map(|node| node.get("name"));
        let piece = out.reader().without(names.chain(bodies.iter().copied())).read(&[statement]);
        out.push(inner, Role::Acts, piece, statement.start..bodies[0].start).piece.checks = false;
        for body in bodies {
            let branch = out.open(inner, "", Vec::new());
            outline(out, body, branch);
        }
        // A function that defines tests is also a helper of those who call it.
        if !declaration.kind.ends_with("declaration") {
            return;
        }
    }
    let is_default = statement.child("default").is_some();
    match declaration.kind {
        "lexical_declaration" | "variable_declaration" => {
            declaration.named().for_each(|variable| declarator(out, variable, statement, scope));
        }
        _ if declaration.get("name").is_some() && !is_default => {
            out.add(scope, Role::Named, &[declaration.text_of("name")], &[declaration]);
        }
        _ if matches!(statement.text.trim_end_matches(';'), "'use strict'" | "\"use strict\"") => {}
        _ => match exports(statement) {
            Some(exports) => {
                for (name, node) in exports {
                    let nodes: Vec<_> = [node].into_iter().chain(statement.get("source")).collect();
                    out.add(scope, Role::Named, &[], &nodes).label = format!("export {name}");
                }
            }
            None => drop(out.add(scope, Role::Acts, &[], &[statement])),
        },
    }
}

fn declarator<'a>(
    out: &mut Outline<'a>,
    node: &'a Node<'a>,
    statement: &'a Node<'a>,
    scope: usize,
) {
    let Some(pattern) = node.get("name") else { return };
    let value = node.get("value");
    let required = value
        .filter(|value| value.text_of("function") == "require")
        .and_then(|call| call.get("arguments")?.child("string"));
    match required.map(module_name) {
        Some(module) if pattern.kind == "object_pattern" => {
            for entry in pattern.named() {
                for local in binding::variables(entry) {
                    let imported = entry.get("key").map_or(local, Node::unquoted);
                    out.add_import(scope, [local, imported, module], statement);
                }
            }
        }
        Some(module) if pattern.is_identifier() => {
            out.add_import(scope, [pattern.text, "default", module], statement);
        }
        _ => {
            let role = if value.is_some_and(mutates) { Role::Acts } else { Role::Named };
            let piece = out.reader().read(&[node]);
            let names = binding::variables(pattern);
            let item = out.push(scope, role, piece, statement.range());
            item.label = names.join(", ");
            item.defines = names.into_iter().map(Name::Free).collect();
        }
    }
}

fn imports<'a>(out: &mut Outline<'a>, statement: &'a Node<'a>, scope: usize) {
    let clause = statement.child("import_clause").or(statement.child("import_require_clause"));
    let source = statement.get("source").or_else(|| clause?.get("source"));
    let module = source.map_or("", module_name);
    let Some(clause) = clause else {
        let item = out.add_import(scope, ["", "", module], statement);
        item.piece.hash = Fingerprint::of(["run", module]);
        item.role = Role::Acts;
        return;
    };
    for node in
        clause.descendants_through(|n| n.kind.ends_with("clause") || n.kind == "named_imports")
    {
        let (local, imported) = match node.kind {
            "identifier" => (node.text, "default"),
            "namespace_import" => (node.identifiers().next().unwrap_or(""), "*"),
            "import_specifier" => {
                let name = node.get("name").map_or("", Node::unquoted);
                (node.get("alias").map_or(name, |alias| alias.text), name)
            }
            _ => continue,
        };
        out.add_import(scope, [local, imported, module], statement);
    }
}

fn module_name<'a>(source: &Node<'a>) -> &'a str {
    imported_name(source.unquoted())
}

/// The entries of `export { a }`, `module.exports = { a }` or `exports.a = …`.
fn exports<'a>(statement: &'a Node<'a>) -> Option<Vec<(&'a str, &'a Node<'a>)>> {
    if let Some(clause) = statement.child("export_clause") {
        return Some(clause.named().map(|entry| (entry.text, entry)).collect());
    }
    let assignment = statement.child("assignment_expression")?;
    let (left, right) = (assignment.get("left")?, assignment.get("right")?);
    if matches!(left.text_of("object"), "exports" | "module.exports") {
        let name = left.text_of("property");
        return (!name.starts_with("mocha")).then(|| vec![(name, assignment)]);
    }
    let lists_names = left.text == "module.exports"
        && right.kind == "object"
        && right.named().all(|entry| entry.is_identifier() && !entry.text.starts_with("mocha"));
    lists_names.then(|| right.named().map(|entry| (entry.text, entry)).collect())
}

/// The outermost blocks and bodies in a statement that define tests.
fn bodies_with_tests<'a>(statement: &'a Node<'a>) -> Vec<&'a Node<'a>> {
    let is_body = |node: &Node<'_>| {
        !std::ptr::addr_eq(node, statement) && matches!(node.field, "body" | "consequence")
            || node.kind == "statement_block" && !std::ptr::addr_eq(node, statement)
    };
    let has_tests = |body: &'a Node<'a>| body.descendants().any(|node| Call::of(node).is_some());
    let bodies = statement.descendants_through(|node| !is_body(node)).filter(|node| is_body(node));
    bodies.filter(|body| has_tests(body)).collect()
}

fn is_block(node: &Node<'_>) -> bool {
    matches!(node.kind, "program" | "statement_block")
}
