//! `go test`, with testify's suites.

use std::collections::HashMap;

use greenproof_core::text::Fingerprint;

use super::{FILE, Outline, Role, TestCode, statements};
use crate::{pattern, tokens::Name, tree::Node};

pub fn outline<'a>(out: &mut Outline<'a>, root: &'a Node<'a>) {
    // A suite's methods are reported as subtests of the function that runs the suite.
    let mut runners = HashMap::new();
    for function in root.named().filter(|node| node.kind == "function_declaration") {
        if is_test(function.text_of("name")) && function.text.contains("suite.Run(") {
            runners.extend(function.identifiers().map(|name| (name, function.text_of("name"))));
        }
    }
    for node in root.named() {
        let name = node.text_of("name");
        match node.kind {
            "package_clause" => {}
            "import_declaration" => imports(out, node),
            "function_declaration" if matches!(name, "init" | "TestMain") => {
                out.add(FILE, Role::Acts, &[name], &[node]);
            }
            "function_declaration" if is_test(name) => test(out, node, name.into()),
            "function_declaration" => drop(out.add(FILE, Role::Named, &[name], &[node])),
            "method_declaration" => {
                let mut receiver = node.get("receiver").into_iter().flat_map(Node::descendants);
                let owner = receiver.find(|n| n.kind == "type_identifier").map_or("", |n| n.text);
                match runners.get(owner).filter(|_| is_test(name)) {
                    Some(runner) => test(out, node, format!("{runner}/{name}")),
                    // Interfaces call methods unseen, so a type's methods go with the type.
                    None => {
                        out.add(FILE, Role::Named, &[owner], &[node]).label =
                            format!("{owner}.{name}")
                    }
                }
            }
            _ => declarations(out, node),
        }
    }
}

fn is_test(name: &str) -> bool {
    pattern!("^(Test|Fuzz|Example)($|[^a-z])").is_match(name)
}

fn test<'a>(out: &mut Outline<'a>, function: &'a Node<'a>, name: String) {
    let body = function.get("body");
    let outside = Vec::from_iter(function.get("name"));
    let is_example = name.starts_with("Example");
    let is_fuzz_target = name.starts_with("Fuzz");
    let code = TestCode { nodes: vec![function], outside, body, statements: statements(body) };
    let head = &mut out.add_test(FILE, name, code).piece;
    // A fuzz target checks at least that nothing panics.
    head.checks |= is_fuzz_target;
    // An example's assertion is a comment.
    if is_example
        && let Some(output) = pattern!("(?i-u)// *(unordered )?output:").find(function.text)
    {
        let lines = function.text[output.start()..].lines();
        let expected = lines.map(|line| line.trim().trim_start_matches('/').trim().as_bytes());
        head.hash = Fingerprint::of(expected.chain([head.hash.as_ref()]));
        head.checks = true;
    }
}

fn declarations<'a>(out: &mut Outline<'a>, declaration: &'a Node<'a>) {
    let names = |spec: &'a Node<'a>| {
        spec.named().filter(|child| child.field == "name").map(|name| name.text).collect::<Vec<_>>()
    };
    let specs = declaration.child("var_spec_list").unwrap_or(declaration).named();
    // With `iota`, a constant's value depends on those before it.
    if declaration.identifiers().next().is_none() || declaration.text.contains("iota") {
        out.add(FILE, Role::Named, &specs.flat_map(names).collect::<Vec<_>>(), &[declaration]);
        return;
    }
    for spec in specs {
        let names = names(spec);
        // `var _ = f()` is there for its effect, `var _ Store = fake{}` for the compiler.
        let acts = names.is_empty() || names == ["_"] && spec.get("type").is_none();
        out.add(FILE, if acts { Role::Acts } else { Role::Named }, &names, &[spec]);
    }
}

fn imports<'a>(out: &mut Outline<'a>, declaration: &'a Node<'a>) {
    for spec in declaration.descendants().filter(|node| node.kind == "import_spec") {
        let path = spec.get("path").map_or("", Node::unquoted);
        let is_version = |segment: &&str| pattern!("^v[0-9]+$").is_match(segment);
        let module = path.rsplit('/').find(|segment| !is_version(segment)).unwrap_or(path);
        let package = module.trim_start_matches("go-").split('.').next().unwrap_or(module);
        let local = spec.get("name").map_or(package, |name| name.text);
        let item = out.add_import(FILE, [local, "", module], spec);
        // Every test names `testing`, and that alone checks nothing.
        item.piece.checks &= module != "testing";
        if local == "_" {
            item.role = Role::Acts;
            item.defines = vec![Name::Member(module)];
        }
    }
}
