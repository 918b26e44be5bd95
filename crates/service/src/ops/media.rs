use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use greenproof_api::{
    Error, ErrorCode, Page,
    http::{MAX_ARTIFACT, too_large},
    ops::{GetMedia, ListMedia, Media, UploadMedia},
};
use greenproof_core::{
    blob::BlobId,
    id::{MediaId, Owner, SpecRef},
};
use greenproof_store::{Counter, MediaRecord};

use super::release::release;
use crate::{
    call::{Call, Handle, cursor},
    fault::{Result, found, refuse},
};

/// In base64, so much fills a message.
const MOST_INLINE: u32 = 3 << 20;

impl Handle for UploadMedia {
    type Answer = Media;

    async fn handle(self, call: &mut Call) -> Result<Media> {
        let Self { name, content, blob, content_type, run, subject } = self;
        if let Some(run) = run {
            found(call.space.run(run).await?, format!("run {run}"), "run.list")?;
        }
        match subject {
            Some(Owner::Spec(SpecRef::Story(id))) => drop(call.story(id).await?),
            Some(Owner::Spec(SpecRef::Case(id))) => drop(call.case(id).await?),
            Some(Owner::Spec(SpecRef::Defect(id))) => drop(call.defect(id).await?),
            Some(Owner::Release(id)) => drop(release(call, id).await?),
            None => {}
        }
        let blob = match (content, blob) {
            (Some(content), None) => store(call, content).await?,
            (None, Some(blob)) => blob,
            _ => return Err(Error::invalid("Give one of `content` and `blob`.").into()),
        };
        let file = MediaRecord {
            size: size_of(call, blob).await?,
            id: MediaId(call.space.next(Counter::Media).await?),
            name: name.into(),
            content_type: content_type.map_or("application/octet-stream".into(), String::from),
            blob,
            run,
            subject,
            uploaded_by: call.actor.name.clone(),
            uploaded_at: call.now,
        };
        call.space.add_media(&file).await?;
        let about = subject.map_or_else(|| format!("media {}", file.id), |id| id.to_string());
        call.log(about, format!("Attached {}", file.name)).await?;
        Ok(shown(file))
    }
}

async fn store(call: &mut Call, mut content: String) -> Result<BlobId> {
    // The `base64` command wraps its lines.
    content.retain(|letter| !letter.is_ascii_whitespace());
    let bytes = BASE64
        .decode(content)
        .map_err(|cause| Error::invalid(format!("`content` is not base64: {cause}")))?;
    let size = bytes.len();
    if size > MAX_ARTIFACT {
        return Err(too_large("The file", MAX_ARTIFACT).into());
    }
    let id = call.blobs.put(&call.actor.workspace.space_id, bytes.into()).await?;
    NoteBlob { id, size }.handle(call).await?;
    Ok(id)
}

impl Handle for ListMedia {
    type Answer = Page<Media>;

    async fn handle(self, call: &mut Call) -> Result<Page<Media>> {
        let limit = self.limit.unwrap_or_default();
        let newest = cursor(self.cursor)?.unwrap_or(u32::MAX).saturating_sub(1);
        let files = call.space.media(self.run, self.subject, newest, limit.and_one()).await?;
        Ok(Page::of(files.into_iter().map(shown).collect(), limit, |file| file.id))
    }
}

impl Handle for GetMedia {
    type Answer = Media;

    async fn handle(self, call: &mut Call) -> Result<Media> {
        let Self { id, include_content } = self;
        let file = call.space.media(None, None, id.0, 1).await?.pop().filter(|file| file.id == id);
        let mut file = shown(found(file, format!("file {id}"), "media.list")?);
        if include_content == Some(true) {
            if file.size > MOST_INLINE {
                let hint = format!("Fetch it from /api/v1/blobs/{}.", file.blob);
                return Err(too_large("The file", MOST_INLINE as usize).hint(hint).into());
            }
            let bytes = call.blobs.get(&call.actor.workspace.space_id, file.blob).await?;
            file.content = Some(BASE64.encode(bytes));
        }
        Ok(file)
    }
}

/// Notes that the blob store now holds this for the workspace.
pub(crate) struct NoteBlob {
    pub id: BlobId,
    pub size: usize,
}

impl Handle for NoteBlob {
    type Answer = ();

    async fn handle(self, call: &mut Call) -> Result<()> {
        Ok(call.space.add_blob(self.id, self.size).await?)
    }
}

/// Gives the `spaceId` under which the blob store holds it.
pub(crate) struct FindBlob(pub BlobId);

impl Handle for FindBlob {
    type Answer = String;

    async fn handle(self, call: &mut Call) -> Result<String> {
        size_of(call, self.0).await?;
        Ok(call.actor.workspace.space_id.clone())
    }
}

async fn size_of(call: &mut Call, blob: BlobId) -> Result<u32> {
    match call.space.blob_size(blob).await? {
        Some(size) => Ok(size),
        None => refuse(
            ErrorCode::NotFound,
            format!("This workspace has no file with the SHA-256 {blob}."),
            "Send it to POST /api/v1/blobs first.",
        ),
    }
}

fn shown(file: MediaRecord) -> Media {
    Media {
        id: file.id,
        name: file.name,
        content_type: file.content_type,
        size: file.size,
        blob: file.blob,
        run: file.run,
        subject: file.subject,
        uploaded_by: file.uploaded_by,
        uploaded_at: file.uploaded_at,
        content: None,
    }
}
