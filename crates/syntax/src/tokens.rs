//! Hashes code as tokens, and notes the names that it takes from outside.
//!
//! Brackets around every node of several children record the tree's shape, so parentheses,
//! semicolons and indentation can be left out without `(a + b) * c` becoming `a + b * c`.

pub mod binding;
pub mod layout;
pub mod literal;

use std::collections::{HashMap, HashSet};

use greenproof_core::text::Fingerprint;

use crate::{
    checks,
    language::{Language, imported_name},
    pattern,
    tree::Node,
};

/// A stretch of code, reduced to what fingerprints need.
#[derive(Debug, Clone)]
pub struct Piece<'a> {
    pub hash: Fingerprint,
    pub mentions: Vec<Name<'a>>,
    /// It can fail a test on purpose.
    pub checks: bool,
    /// The mentions that cannot fail a test, whatever they name.
    pub muted: HashSet<&'a str>,
}

/// A name, with the way in which it is looked up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name<'a> {
    /// On its own, and no local variable.
    Free(&'a str),
    /// After a dot, or otherwise part of something else.
    Member(&'a str),
    /// Asked for by a pytest parameter.
    Fixture(&'a str),
}

impl<'a> Name<'a> {
    pub fn text(self) -> &'a str {
        let (Self::Free(text) | Self::Member(text) | Self::Fixture(text)) = self;
        text
    }
}

/// The module of a `require("…")` or an `import("…")` in the midst of other code.
fn loaded_module<'a>(node: &Node<'a>) -> Option<&'a str> {
    let loads =
        node.kind == "call_expression" && matches!(node.text_of("function"), "require" | "import");
    Some(imported_name(node.get("arguments").filter(|_| loads)?.child("string")?.unquoted()))
}

/// Reads pieces in turn. Local variables carry over from one piece to the next.
pub struct Reader<'a> {
    language: Language,
    tokens: Vec<u8>,
    mentions: Vec<Name<'a>>,
    omitted: HashSet<*const Node<'a>>,
    locals: Vec<&'a str>,
    local_counts: HashMap<&'a str, usize>,
    in_function: bool,
    /// The body that is read later, and the local variables where it begins.
    body: Option<(&'a Node<'a>, Vec<&'a str>)>,
}

impl<'a> Reader<'a> {
    pub fn new(language: Language) -> Self {
        Self {
            language,
            tokens: Vec::new(),
            mentions: Vec::new(),
            omitted: HashSet::new(),
            locals: Vec::new(),
            local_counts: HashMap::new(),
            in_function: false,
            body: None,
        }
    }

    /// Leaves nodes out, such as a test's name.
    pub fn without(mut self, nodes: impl IntoIterator<Item = &'a Node<'a>>) -> Self {
        self.omitted.extend(nodes.into_iter().map(std::ptr::from_ref));
        self
    }

    /// Reads a function without its `body`, and gets ready to read that body's statements.
    pub fn read_head(&mut self, nodes: &[&'a Node<'a>], body: Option<&'a Node<'a>>) -> Piece<'a> {
        self.body = body.map(|body| (body, Vec::new()));
        let mut piece = self.read(nodes);
        piece.checks = nodes.iter().any(|node| checks::head_checks(self.language, node, body));
        self.in_function = true;
        let parameters = self.body.take().map(|(_, locals)| locals);
        self.bind(&parameters.unwrap_or_default());
        piece
    }

    pub fn read(&mut self, nodes: &[&'a Node<'a>]) -> Piece<'a> {
        for node in nodes {
            if !self.is_omitted(node) {
                self.node(node, node, None);
            }
        }
        let mut mentions = std::mem::take(&mut self.mentions);
        mentions.sort_unstable();
        mentions.dedup();
        let hash = Fingerprint::of([std::mem::take(&mut self.tokens)]);
        let muted = checks::Muted::of(self.language, nodes);
        let checks = nodes.iter().any(|node| checks::checks(&muted, node));
        Piece { hash, mentions, checks, muted: muted.names(nodes) }
    }

    fn node(&mut self, node: &'a Node<'a>, parent: &Node<'a>, previous: Option<&Node<'a>>) {
        if let Some((body, locals)) = &mut self.body
            && std::ptr::eq(*body, node)
        {
            locals.clone_from(&self.locals);
        } else if let Some(parts) = literal::parts(self.language, node, parent) {
            self.literal(&parts, node, parent);
        } else if node.children.is_empty() {
            self.token(b't', node.text.trim());
            if node.is_identifier() {
                self.mention(node, parent, previous);
            }
        } else {
            self.branch(node, parent, previous);
        }
    }

    fn branch(&mut self, node: &'a Node<'a>, parent: &Node<'a>, previous: Option<&Node<'a>>) {
        let mut children = layout::significant(self.language, node, parent, previous);
        children.retain(|child| !self.is_omitted(child));
        let bracketed = layout::is_bracketed(node, &children);
        if bracketed {
            self.tokens.push(b'(');
        }
        self.request_fixtures(node);
        self.mentions.extend(loaded_module(node).map(Name::Member));

        if self.in_function && binding::declares_own_name(node) {
            self.bind(&[node.text_of("name")]);
        }
        let (outer_locals, outer_in_function) = (self.locals.len(), self.in_function);
        self.in_function =
            binding::is_function(node) || self.in_function && !binding::is_class(node);
        self.bind(&binding::comprehension_variables(node));

        // In `let total = total()` the new variable exists only after its value.
        let has_value = children.iter().any(|child| binding::is_value(child));
        let mut pending = Vec::new();
        let mut previous = None;
        for child in children {
            let before = self.locals.len();
            let declared = if self.in_function { binding::declared(node, child) } else { vec![] };
            self.bind(&declared);
            self.node(child, node, previous);
            if has_value && !declared.is_empty() {
                self.unbind(before);
                pending = declared;
            } else if binding::is_value(child) {
                self.bind(&std::mem::take(&mut pending));
            }
            previous = Some(child);
        }

        if binding::is_scope(self.language, node) {
            self.unbind(outer_locals);
        }
        self.in_function = outer_in_function;
        if bracketed {
            self.tokens.push(b')');
        }
    }

    fn literal(&mut self, parts: &[literal::Part<'a>], node: &'a Node<'a>, parent: &Node<'a>) {
        for part in parts {
            match part {
                literal::Part::Word(word) => self.token(b't', word),
                literal::Part::Text(text) => self.token(b's', text),
                literal::Part::Code(code) => self.node(code, node, None),
            }
        }
        if parent.kind == "token_tree" {
            // A format string such as "{EXPECTED}" names what it prints.
            let captures = pattern!(r"\{[A-Za-z_][A-Za-z0-9_]*").find_iter(node.text);
            captures.for_each(|capture| self.mention_free(&capture.as_str()[1..]));
        }
    }

    fn mention(&mut self, node: &Node<'a>, parent: &Node<'a>, previous: Option<&Node<'a>>) {
        if binding::is_member(node, parent, previous) {
            self.mentions.push(Name::Member(node.text));
        } else {
            self.mention_free(node.text);
        }
    }

    fn mention_free(&mut self, name: &'a str) {
        if self.local_counts.get(name).is_none_or(|count| *count == 0) {
            self.mentions.push(Name::Free(name));
        }
    }

    /// pytest also takes the names of fixtures as strings.
    fn request_fixtures(&mut self, node: &Node<'a>) {
        let callee = if node.kind == "call" { node.text_of("function") } else { return };
        if ["usefixtures", "getfixturevalue", "lazy_fixture"].iter().any(|f| callee.ends_with(f)) {
            let strings = node.descendants().filter(|node| node.kind == "string_content");
            self.mentions.extend(strings.map(|string| Name::Fixture(string.text)));
        }
    }

    fn token(&mut self, tag: u8, text: &str) {
        self.tokens.push(tag);
        self.tokens.extend((text.len() as u32).to_le_bytes());
        self.tokens.extend(text.as_bytes());
    }

    fn is_omitted(&self, node: &Node<'a>) -> bool {
        self.omitted.contains(&std::ptr::from_ref(node))
    }

    fn bind(&mut self, names: &[&'a str]) {
        for name in names {
            self.locals.push(name);
            *self.local_counts.entry(name).or_default() += 1;
        }
    }

    fn unbind(&mut self, keep: usize) {
        for name in self.locals.split_off(keep.min(self.locals.len())) {
            self.local_counts.entry(name).and_modify(|count| *count -= 1);
        }
    }
}
