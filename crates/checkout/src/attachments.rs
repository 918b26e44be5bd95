//! Arguments that are read from the clone's files, so that an agent need not copy them.

use std::{fs::File, io::Read, path::Path};

use greenproof_api::{
    Client, Context, Error, ErrorCode, Operation, Result,
    http::too_large,
    ops::{AssessProduct, MAX_SCREENSHOT, ProductStatus},
    parse_input, to_base64,
};
use greenproof_core::{
    blob::picture_type,
    product::{Document, Drift},
};
use serde_json::{Value, json};

use crate::{Repository, file_error, manifest::Manifest};

/// Gives `product.assess` and `product.status` the documents as they are now.
pub(crate) async fn supply_documents(
    repository: &Repository,
    client: &dyn Client,
    operation: &str,
    input: &mut Value,
    context: &Context,
) -> Result<()> {
    let listed = |dir: &str| Manifest::of(&repository.root, Path::new(dir));
    if operation == ProductStatus::INFO.name {
        let asked: ProductStatus = parse_input(input.clone())?;
        if asked.documents.is_none()
            && let Some(dir) = client.send(asked, context).await?.dir
        {
            // A folder that is gone has lost all its documents.
            let now =
                if repository.root.join(&dir).exists() { listed(&dir)?.files } else { Vec::new() };
            *input = json!(ProductStatus { documents: Some(now) });
        }
        return Ok(());
    }
    let assessment: AssessProduct = parse_input(input.clone())?;
    let Manifest { dir, files, .. } = listed(&assessment.dir())?;
    check_cited(assessment.documents.as_deref().unwrap_or_default(), &files, &dir)?;
    *input = json!(AssessProduct {
        documents: Some(files),
        dir: dir.parse().ok().or(assessment.dir.clone()),
        ..assessment
    });
    Ok(())
}

fn check_cited(cited: &[Document], files: &[Document], dir: &str) -> Result<()> {
    let Drift { changed, removed, .. } = Drift::between(cited, files);
    let message = match (changed.first(), removed.first()) {
        (Some(path), _) => format!("{path} does not have the MD5 that was given."),
        (_, Some(path)) => format!("{path} is no document of the folder {dir}."),
        _ => return Ok(()),
    };
    Err(ErrorCode::Conflict
        .because(message)
        .hint("Run `greenproof docs manifest` again, and give its `dir` and `files`."))
}

/// Puts the picture in the place of its path. Nothing but a picture leaves the machine this way.
pub(crate) fn supply_screenshot(repository: &Repository, input: &mut Value) -> Result<()> {
    let Some(name) = input["screenshotPath"].as_str() else { return Ok(()) };
    if !input["screenshot"].is_null() {
        return Err(Error::invalid("Give `screenshot` or `screenshotPath`, not both."));
    }
    let path = repository.root.join(name);
    if !path.is_file() {
        let error = Error::invalid(format!("{} is no file.", path.display()));
        return Err(error.hint("Give an absolute path, or one from the repository's root."));
    }
    let mut bytes = Vec::new();
    let read = |file: File| file.take(MAX_SCREENSHOT as u64 + 1).read_to_end(&mut bytes);
    File::open(&path).and_then(read).map_err(file_error(&path))?;
    if picture_type(&bytes).is_none() {
        return Err(Error::invalid(format!("{name} is no PNG, JPEG, GIF or WebP.")));
    }
    if bytes.len() > MAX_SCREENSHOT {
        return Err(
            too_large(name, MAX_SCREENSHOT).hint("Take only the part that matters, or a JPEG.")
        );
    }
    (input["screenshot"], input["screenshotPath"]) = (to_base64(&bytes).into(), Value::Null);
    Ok(())
}
