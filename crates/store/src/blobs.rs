//! Files, in a folder or in S3, at `{spaceId}/{sha256}`.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
use greenproof_core::blob::BlobId;
use greenproof_platform::files;
use object_store::{
    ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    local::LocalFileSystem,
    path::Path,
    prefix::PrefixStore,
};
use url::Url;

use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BlobLocation {
    Folder(PathBuf),
    /// The endpoint, region and keys come from the `AWS_…` variables.
    S3 {
        bucket: String,
        prefix: String,
    },
}

impl BlobLocation {
    /// Reads `s3://bucket/prefix` or `file:///folder`.
    pub fn from_url(url: &str) -> Option<Self> {
        let url = Url::parse(url.trim()).ok()?;
        let plain = url.username().is_empty() && url.port().is_none() && url.query().is_none();
        match url.scheme() {
            "s3" if plain => {
                Some(Self::S3 { bucket: url.host_str()?.to_owned(), prefix: url.path().to_owned() })
            }
            "file" => url.to_file_path().ok().map(Self::Folder),
            _ => None,
        }
    }
}

/// It connects at first use, since most commands never touch a file.
#[derive(Debug)]
pub struct Blobs {
    location: BlobLocation,
    store: OnceLock<Arc<dyn ObjectStore>>,
}

impl Blobs {
    pub fn new(location: BlobLocation) -> Self {
        Self { location, store: OnceLock::new() }
    }

    pub async fn put(&self, space_id: &str, content: Bytes) -> Result<BlobId> {
        let id = BlobId::of(&content);
        self.store()?.put(&path(space_id, id), content.into()).await?;
        Ok(id)
    }

    pub async fn get(&self, space_id: &str, id: BlobId) -> Result<Bytes> {
        let content = self.store()?.get(&path(space_id, id)).await?.bytes().await?;
        if BlobId::of(&content) == id { Ok(content) } else { Err(Error::DamagedBlob(id)) }
    }

    pub async fn has(&self, space_id: &str, id: BlobId) -> Result<bool> {
        match self.store()?.head(&path(space_id, id)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            found => Ok(found.map(|_| true)?),
        }
    }

    pub async fn remove(&self, space_id: &str, id: BlobId) -> Result<()> {
        match self.store()?.delete(&path(space_id, id)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            removed => Ok(removed?),
        }
    }

    /// The file's address, if it is on this machine.
    pub fn file_url(&self, space_id: &str, id: BlobId) -> Option<String> {
        let BlobLocation::Folder(folder) = &self.location else { return None };
        Url::from_file_path(folder.join(path(space_id, id).as_ref())).ok().map(String::from)
    }

    /// Fails unless the store can be reached with these keys, and the bucket exists.
    pub async fn check(&self) -> Result<()> {
        self.store()?.list_with_delimiter(Some(&"none".into())).await?;
        Ok(())
    }

    fn store(&self) -> Result<&Arc<dyn ObjectStore>> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let store: Arc<dyn ObjectStore> = match &self.location {
            BlobLocation::Folder(folder) => {
                files::create_private_folder(folder)?;
                Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true))
            }
            BlobLocation::S3 { bucket, prefix } => {
                let builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
                let plain_text = [AmazonS3ConfigKey::Endpoint, AmazonS3ConfigKey::S3Endpoint]
                    .iter()
                    .filter_map(|key| builder.get_config_value(key))
                    .any(|endpoint| endpoint.starts_with("http://"));
                // A caller is waiting, and the default would keep trying for three minutes.
                let retry_timeout = Duration::from_secs(10);
                let retry = RetryConfig { max_retries: 3, retry_timeout, ..RetryConfig::default() };
                let s3 = builder.with_allow_http(plain_text).with_retry(retry).build()?;
                Arc::new(PrefixStore::new(s3, prefix.as_str()))
            }
        };
        Ok(self.store.get_or_init(|| store))
    }
}

fn path(space_id: &str, id: BlobId) -> Path {
    Path::from_iter([space_id, &id.to_string()])
}
