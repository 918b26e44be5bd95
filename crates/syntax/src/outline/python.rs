//! pytest and unittest.

mod signature;

use std::collections::HashSet;

use super::{FILE, Outline, Role, TestCode, has_case_id, mutates, only_labels, statements};
use crate::{
    pattern,
    tokens::{Name, binding},
    tree::Node,
};

pub fn outline<'a>(outline: &mut Outline<'a>, root: &'a Node<'a>) {
    block(outline, root, FILE, &mut HashSet::new());
}

/// `suites` are the names of the classes with tests so far.
fn block<'a>(
    out: &mut Outline<'a>,
    body: &'a Node<'a>,
    scope: usize,
    suites: &mut HashSet<&'a str>,
) {
    for statement in statements(Some(body)) {
        let definition = statement.get("definition").unwrap_or(statement);
        let first = out.items.len();
        match definition.kind {
            "function_definition" => function(out, statement, definition, scope),
            "class_definition" if is_suite(definition, suites) => {
                suites.insert(definition.text_of("name"));
                let inner = suite(out, statement, definition, scope);
                definition.get("body").into_iter().for_each(|body| block(out, body, inner, suites));
                continue;
            }
            "import_statement" | "import_from_statement" => imports(out, statement, scope),
            "future_import_statement" => {}
            "if_statement" if is_main_guard(statement) => {}
            _ if only_links_cases(statement) => {}
            _ => {
                let names = defined(statement).unwrap_or_default();
                let acts = names.is_empty() || names.iter().any(|name| is_hook(name, scope));
                out.add(scope, if acts { Role::Acts } else { Role::Named }, &names, &[statement]);
            }
        }
        if scope != FILE {
            for item in &mut out.items[first..] {
                let members: Vec<_> = item.defines.iter().map(|n| Name::Member(n.text())).collect();
                item.defines.extend(members);
            }
        }
    }
}

fn function<'a>(out: &mut Outline<'a>, whole: &'a Node<'a>, function: &'a Node<'a>, scope: usize) {
    let name = function.text_of("name");
    let parameters = function.get("parameters");
    let fixture = decorators(whole).find(|decorator| callee(decorator).ends_with("fixture"));
    let item = if let Some(fixture) = fixture {
        let option = |key| {
            let mut arguments =
                fixture.descendants().filter(|node| node.kind == "keyword_argument");
            arguments.find(|argument| argument.text_of("name") == key)?.get("value")
        };
        let is_autouse = option("autouse").is_some_and(|value| value.text != "False");
        let name = option("name").map_or(name, Node::unquoted);
        let item =
            out.add(scope, if is_autouse { Role::Acts } else { Role::Fixture }, &[name], &[whole]);
        item.defines = vec![Name::Fixture(name)];
        item
    } else if name.starts_with("test") {
        let body = function.get("body");
        let mut outside = case_links(whole);
        outside.extend(function.get("name"));
        outside.extend(parameters.map(recorder).unwrap_or_default());
        outside.extend(signature::inert(whole, function, &out.scopes[scope]));
        let mut statements = statements(body);
        statements.retain(|statement| !only_links_cases(statement));
        let item = out.add_test(
            scope,
            name.into(),
            TestCode { nodes: vec![whole], outside, body, statements },
        );
        // A later `test_total = …` would replace it.
        item.piece.mentions.push(Name::Free(name));
        item
    } else {
        out.add(
            scope,
            if is_hook(name, scope) { Role::Acts } else { Role::Named },
            &[name],
            &[whole],
        );
        return;
    };
    item.piece
        .mentions
        .extend(parameters.into_iter().flat_map(binding::variables).map(Name::Fixture));
}

fn is_main_guard(statement: &Node<'_>) -> bool {
    pattern!("^__name__ *== *.__main__.$").is_match(statement.text_of("condition"))
        && statement.get("alternative").is_none()
}

fn is_suite(class: &Node<'_>, suites: &HashSet<&str>) -> bool {
    bases(class).iter().any(|base| suites.contains(base))
        || class.get("body").into_iter().flat_map(Node::named).any(|member| {
            let member = member.get("definition").unwrap_or(member);
            match member.kind {
                "function_definition" => member.text_of("name").starts_with("test"),
                "class_definition" => is_suite(member, suites),
                _ => false,
            }
        })
}

fn suite<'a>(
    out: &mut Outline<'a>,
    whole: &'a Node<'a>,
    class: &'a Node<'a>,
    scope: usize,
) -> usize {
    let inner = out.open(scope, class.text_of("name"), bases(class));
    let mut header: Vec<_> = decorators(whole).filter(|mark| !is_case_mark(mark)).collect();
    header.extend(class.get("superclasses").into_iter().flat_map(Node::named));
    out.add_header(inner, &header, whole.start..class.child(":").map_or(class.end(), Node::end));
    inner
}

fn bases<'a>(class: &Node<'a>) -> Vec<&'a str> {
    class.get("superclasses").into_iter().flat_map(Node::named).map(|base| base.text).collect()
}

fn imports<'a>(out: &mut Outline<'a>, statement: &'a Node<'a>, scope: usize) {
    let last = |path: &'a str| path.rsplit('.').next().unwrap_or(path);
    if statement.child("wildcard_import").is_some() {
        // It may replace any name that was imported before it.
        let module = last(statement.text_of("module_name"));
        out.globs.push(module);
        out.add_import(scope, ["*", "*", module], statement).role = Role::Acts;
    }
    let from = statement.get("module_name").map(|module| last(module.text));
    // Each name gets a copy, so the path is cut at a length that no real one has.
    let packages = statement.get("module_name").into_iter().flat_map(Node::identifiers).take(16);
    let packages: Vec<_> = packages.map(Name::Member).collect();
    for name in statement.children.iter().filter(|child| child.field == "name") {
        let path = name.get("name").unwrap_or(name).text;
        let first = path.split('.').next().unwrap_or(path);
        let import = match (from, name.get("alias")) {
            (Some(module), alias) => [alias.map_or(path, |a| a.text), path, module],
            (None, Some(alias)) => [alias.text, "", last(path)],
            (None, None) => [first, "", first],
        };
        let item = out.add_import(scope, import, statement);
        item.defines.push(Name::Fixture(import[0]));
        item.piece
            .mentions
            .extend(packages.iter().copied().chain(name.identifiers().map(Name::Member)));
    }
}

/// The names that a statement defines, if that is all that it does.
fn defined<'a>(statement: &'a Node<'a>) -> Option<Vec<&'a str>> {
    let all = |nodes: Vec<&'a Node<'a>>| {
        Some(nodes.into_iter().map(defined).collect::<Option<Vec<_>>>()?.concat())
    };
    match statement.kind {
        "function_definition" | "class_definition" => Some(vec![statement.text_of("name")]),
        "decorated_definition" if decorators(statement).any(|d| d.text.contains("autouse")) => None,
        "decorated_definition" => defined(statement.get("definition")?),
        "import_statement" | "import_from_statement" => {
            Some(binding::hoisted(crate::language::Language::Python, statement))
        }
        "type_alias_statement" => Some(statement.identifiers().take(1).collect()),
        "pass_statement" | "ellipsis" => Some(Vec::new()),
        "assignment" => {
            let mut names = binding::variables(statement.get("left")?);
            match statement.get("right") {
                _ if names.is_empty() => return None,
                Some(value) if value.kind == "assignment" => names.extend(defined(value)?),
                Some(value) if mutates(value) => return None,
                _ => {}
            }
            Some(names)
        }
        "expression_statement" | "block" => all(statement.named().collect()),
        "if_statement" | "try_statement" | "elif_clause" | "else_clause" | "except_clause" => {
            all(statement
                .named()
                .filter(|n| n.kind == "block" || n.kind.ends_with("_clause"))
                .collect())
        }
        _ => None,
    }
}

/// Whether a runner uses a definition of this name without being asked to.
fn is_hook(name: &str, scope: usize) -> bool {
    let anywhere = pattern!(
        r"(?x) ^(?: pytest_.* | pytestmark | collect_ignore.* | load_tests | __test__
            | (?:async)? (?i: set_?up | tear_?down ) (?i: _? (?:module|class|method|function|TestData) )? )$"
    );
    anywhere.is_match(name)
        || scope != FILE
            && (name.starts_with("__") && name.ends_with("__")
                || matches!(name, "run" | "failureException" | "_callTestMethod"))
}

fn decorators<'a>(definition: &'a Node<'a>) -> impl Iterator<Item = &'a Node<'a>> {
    definition.named().filter(|child| child.kind == "decorator")
}

fn callee<'a>(node: &Node<'a>) -> &'a str {
    node.text.split('(').next().unwrap_or("").trim()
}

/// The marks and ids that only link a test to its cases.
fn case_links<'a>(test: &'a Node<'a>) -> Vec<&'a Node<'a>> {
    let mut links: Vec<_> = decorators(test).filter(|mark| is_case_mark(mark)).collect();
    for call in decorators(test).flat_map(Node::descendants).filter(|n| n.kind == "argument_list") {
        for pair in call.children.windows(2) {
            let argument = &pair[1];
            let is_link = match argument.text_of("name") {
                "id" | "ids" => has_case_id(argument),
                "marks" => argument.get("value").is_some_and(is_case_mark),
                _ => false,
            };
            links.extend(pair.iter().filter(|node| is_link && node.kind != "("));
        }
    }
    links
}

fn is_case_mark(mark: &Node<'_>) -> bool {
    let steers = pattern!("skip|xfail|parametrize|usefixtures|filterwarnings");
    callee(mark).contains("mark.")
        && only_labels(mark)
        && !steers.is_match(callee(mark))
        && !callee(mark).contains('[')
}

fn only_links_cases(statement: &Node<'_>) -> bool {
    let Some(inner) = statement.named().next() else { return false };
    match inner.kind {
        "call" => inner.text_of("function") == "record_property" && only_labels(inner),
        "assignment" => {
            inner.text_of("left") == "pytestmark" && inner.get("right").is_some_and(is_case_mark)
        }
        _ => false,
    }
}

/// The parameter `record_property`, with a comma beside it.
fn recorder<'a>(parameters: &'a Node<'a>) -> Vec<&'a Node<'a>> {
    let list = &parameters.children;
    let Some(at) = list.iter().position(|p| p.text == "record_property") else { return vec![] };
    let beside = [at.checked_sub(1), Some(at + 1)].into_iter().filter_map(|at| list.get(at?));
    beside.filter(|node| node.kind == ",").take(1).chain([&list[at]]).collect()
}
