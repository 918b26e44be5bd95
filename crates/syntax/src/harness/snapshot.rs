//! Files of snapshots: Jest's and Vitest's, insta's and syrupy's.

use greenproof_core::text::{Fingerprint, Reach};

use super::Parts;
use crate::{language::file_name, tokens::Reader, tree::Tree};

/// One part a snapshot. `None` for any other file.
pub fn parts(path: &str, text: &str) -> Option<Parts> {
    let text = text.replace("\r\n", "\n");
    let mut parts = Parts::default();
    match path.rsplit_once('.')?.1 {
        "snap" if text.starts_with("---\n") => {
            // insta's header says where the snapshot came from, and is not compared.
            let (_, value) = text.split_once("\n---\n")?;
            parts.add(file_name(path).into(), Fingerprint::of([value.trim_end()]), Reach::Named);
        }
        "snap" | "snapshot" => jest(&text, &mut parts)?,
        "ambr" => {
            for snapshot in format!("\n{text}").split("\n# name: ").skip(1) {
                let (name, value) = snapshot.split_once('\n').unwrap_or((snapshot, ""));
                parts.add(name.into(), Fingerprint::of([value.trim_end()]), Reach::Named);
            }
        }
        _ => return None,
    }
    Some(parts)
}

/// The file is a program, which the runner evaluates: anything in it but a snapshot acts.
fn jest(text: &str, parts: &mut Parts) -> Option<()> {
    let tree = Tree::parse("snapshots.js", text.as_bytes())?;
    let root = tree.root()?;
    for statement in root.named() {
        let name = statement.child("assignment_expression").and_then(|assignment| {
            let (left, right) = (assignment.get("left")?, assignment.get("right")?);
            let is_text = right.kind.ends_with("string") && right.identifiers().next().is_none();
            left.get("index").filter(|_| is_text && left.text_of("object") == "exports")
        });
        let hash = Reader::new(tree.language).read(&[statement]).hash;
        match name {
            Some(name) => parts.add(name.unquoted().into(), hash, Reach::Named),
            None => parts.add("(statements)".into(), hash, Reach::Acts),
        }
    }
    Some(())
}
