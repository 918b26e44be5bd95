//! Java and C#: JUnit, TestNG, xUnit, NUnit and MSTest.

use super::{FILE, Outline, Role, TestCode, has_case_id, statements};
use crate::{language::Language, tokens::Name, tree::Node};

pub fn outline<'a>(out: &mut Outline<'a>, body: &'a Node<'a>, scope: usize) {
    for node in body.named() {
        match node.kind {
            "package_declaration" => {
                out.scopes[FILE].name =
                    node.named().next_back().map_or("", |name| name.text).into();
            }
            // A namespace's name ends in a dot, which tells it from a class.
            "namespace_declaration" | "file_scoped_namespace_declaration" => {
                let name = node.text_of("name");
                match node.get("body") {
                    Some(body) => {
                        let inner = out.open(scope, format!("{name}."), Vec::new());
                        outline(out, body, inner);
                    }
                    None => {
                        out.scopes[FILE].name = name.into();
                        outline(out, node, scope);
                    }
                }
            }
            _ if node.field == "name" => {}
            "import_declaration" | "using_directive" => import(out, node, scope),
            "class_declaration" | "record_declaration" | "interface_declaration"
                if is_suite(out, node) =>
            {
                class(out, node, scope);
            }
            "method_declaration" if is_test(out.language, node) => test(out, node, scope),
            _ => member(out, node, scope),
        }
    }
}

fn is_suite(out: &Outline<'_>, class: &Node<'_>) -> bool {
    let members = class.descendants_through(|node| node.kind != "method_declaration");
    let mut methods = members.filter(|node| node.kind == "method_declaration");
    methods.any(|method| is_test(out.language, method))
        || ["Test", "Tests"].iter().any(|suffix| class.text_of("name").ends_with(suffix))
}

fn class<'a>(out: &mut Outline<'a>, class: &'a Node<'a>, scope: usize) {
    let is_bases =
        |n: &&Node<'_>| matches!(n.kind, "superclass" | "super_interfaces" | "base_list");
    let bases = class.named().filter(is_bases).flat_map(Node::identifiers).collect();
    let inner = out.open(scope, class.text_of("name"), bases);
    let mut header: Vec<_> = attributes(class).filter(|attribute| !is_label(attribute)).collect();
    header.extend(class.named().filter(|node| is_bases(node) || node.kind == "parameter_list"));
    let Some(body) = class.get("body") else { return };
    out.add_header(inner, &header, class.start..body.start);
    outline(out, body, inner);
}

fn is_test(language: Language, method: &Node<'_>) -> bool {
    // JUnit 3 goes by the name.
    let is_junit_3 = language == Language::Java
        && method.text_of("name").starts_with("test")
        && method.text.starts_with("public void");
    is_junit_3
        || attributes(method).map(attribute_name).any(|name| {
            ["Test", "Fact", "Theory", "TestMethod"].iter().any(|suffix| name.ends_with(suffix))
                && !name.starts_with("Before")
                && !name.starts_with("After")
                || matches!(name, "TestFactory" | "TestTemplate" | "TestCase" | "TestCaseSource")
        })
}

fn test<'a>(out: &mut Outline<'a>, method: &'a Node<'a>, scope: usize) {
    let name = method.text_of("name");
    let body = method.get("body");
    let mut outside: Vec<_> = attributes(method).filter(|attribute| is_label(attribute)).collect();
    let lists = method.named().filter(|node| node.kind == "attribute_list");
    for list in lists {
        outside.extend(list.named().all(is_label).then_some(list));
        outside.extend(list.children.iter().filter(|child| !child.is_named));
    }
    outside.extend(method.get("name"));
    outside.extend(signature(method));
    let arguments = || attributes(method).flat_map(Node::descendants);
    let is_display_name = |list: &&Node<'_>| {
        list.kind == "attribute_argument_list"
            && list.named().all(|argument| argument.text.starts_with("DisplayName"))
    };
    outside.extend(arguments().filter(is_display_name));
    let display_name = attributes(method)
        .filter(|attribute| attribute.text.contains("DisplayName"))
        .flat_map(Node::descendants)
        .find(|node| node.kind == "string_literal");

    let code = TestCode { nodes: vec![method], outside, body, statements: statements(body) };
    let item = out.add_test(scope, name.into(), code);
    // `@MethodSource("rows")` names a method in a string, and by default the test's namesake.
    let strings = arguments().filter(|node| node.kind == "string_literal").map(Node::unquoted);
    let has_source =
        attributes(method).any(|a| a.text.contains("Source") || a.text.contains("ata"));
    item.piece.mentions.extend(strings.chain([name]).filter(|_| has_source).map(Name::Free));
    if let Role::Test(test) = &mut item.role {
        test.display_name = display_name.map(Node::unquoted);
    }
}

/// What a signature gains with one more statement: `throws`, or `async Task` in place of `void`.
/// No runner is sure to wait for an `async void`.
fn signature<'a>(method: &'a Node<'a>) -> Vec<&'a Node<'a>> {
    let mut parts = Vec::from_iter(method.child("throws"));
    let modifier = method.named().find(|node| node.kind == "modifier" && node.text == "async");
    if let Some(result) = method.get("returns")
        && result.text == if modifier.is_some() { "Task" } else { "void" }
    {
        parts.extend(modifier.into_iter().chain([result]));
    }
    parts
}

fn member<'a>(out: &mut Outline<'a>, node: &'a Node<'a>, scope: usize) {
    let declarators = node.child("variable_declaration").unwrap_or(node).named();
    let declarators = declarators.filter(|child| child.kind == "variable_declarator");
    let mut names: Vec<_> = declarators.chain([node]).map(|node| node.text_of("name")).collect();
    names.retain(|name| !name.is_empty());
    let is_hook = |name: &str| {
        let prefixes = ["Before", "After", "SetUp", "TearDown", "setUp", "tearDown", "Dispose"];
        let suffixes = ["SetUp", "TearDown", "Initialize", "InitializeAsync", "Cleanup", "Rule"];
        prefixes.iter().any(|prefix| name.starts_with(prefix))
            || suffixes.iter().any(|suffix| name.ends_with(suffix))
            || matches!(name, "RegisterExtension" | "SetUpFixture")
    };
    let acts = names.is_empty()
        || node.kind == "constructor_declaration"
        || node.kind == "method_declaration" && is_hook(node.text_of("name"))
        || attributes(node).map(attribute_name).any(is_hook);
    let item = out.add(scope, if acts { Role::Acts } else { Role::Named }, &names, &[node]);
    // TestNG's `@DataProvider(name = "rows")`
    let providers =
        attributes(node).filter(|attribute| attribute_name(attribute) == "DataProvider");
    let strings = providers.flat_map(Node::descendants).filter(|n| n.kind == "string_literal");
    item.defines.extend(strings.map(|string| Name::Free(string.unquoted())));
    item.defines.extend(names.into_iter().map(Name::Member));
}

/// Whole packages and namespaces are left out: a clash of names between them does not compile.
fn import<'a>(out: &mut Outline<'a>, node: &'a Node<'a>, scope: usize) {
    let alias = node.get("name").filter(|_| node.child("=").is_some());
    if node.child("asterisk").is_some() || node.kind == "using_directive" && alias.is_none() {
        out.globs.extend(node.identifiers().last());
        return;
    }
    if let [.., module, name] = node.identifiers().collect::<Vec<_>>()[..] {
        out.add_import(scope, [alias.map_or(name, |alias| alias.text), name, module], node);
    }
}

fn attributes<'a>(declaration: &'a Node<'a>) -> impl Iterator<Item = &'a Node<'a>> {
    let lists = declaration.named().filter(|n| matches!(n.kind, "modifiers" | "attribute_list"));
    lists.flat_map(Node::named).filter(|node| node.get("name").is_some())
}

fn attribute_name<'a>(attribute: &Node<'a>) -> &'a str {
    attribute.text_of("name").rsplit('.').next().unwrap_or("").trim_end_matches("Attribute")
}

/// An attribute that only names a test, or links it to a case.
fn is_label(attribute: &Node<'_>) -> bool {
    match attribute_name(attribute) {
        "DisplayName" | "Description" => true,
        "Tag" | "Tags" | "Trait" | "Category" | "TestCategory" | "Property" | "TestProperty" => {
            has_case_id(attribute)
        }
        _ => false,
    }
}
