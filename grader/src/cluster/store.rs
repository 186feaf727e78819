//! Files in the object store, named by their hashes and checked on arrival.

use std::collections::HashSet;
use std::io::{self, Read};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};

use anyhow::{Context, Result, ensure};
use async_nats::jetstream::object_store::{Config, Object, ObjectStore};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::sync::Semaphore;

use super::link::{Link, MAX_AGE, MAX_IN_FLIGHT};
use crate::cache::Cache;
use crate::content::{Blob, Digest};
use crate::engine::Blobs;
use crate::units::Size;

const BUCKET: &str = "grader";
/// An object costs several round trips, so files up to this size travel with what names them.
const SMALL: Size = Size::kib(16);
/// Well under the server's usual limit on a message.
pub const INLINE: Size = Size::kib(256);
const MAX_PAYLOAD: Size = Size::mib(1024);
const MAX_FILE: Size = Size::mib(64 << 10);
/// An upload has one chunk of at most this size in flight.
const CHUNK: u64 = 128 << 10;
const UPLOADS_AT_ONCE: usize = 16;

/// Bytes in a message or, if they are too many, in the object store.
#[derive(Clone, Serialize, Deserialize)]
pub enum Payload {
    Inline(Vec<u8>),
    Stored(Blob),
}

impl Payload {
    pub fn new(bytes: Vec<u8>) -> Self {
        if bytes.len() as u64 <= INLINE.0 { Self::Inline(bytes) } else { Self::Stored(Blob::from_bytes(bytes)) }
    }

    /// What must be uploaded before it is sent.
    pub fn stored(&self) -> Option<&Blob> {
        if let Self::Stored(blob) = self { Some(blob) } else { None }
    }
}

/// A value with the bytes of its small files.
#[derive(Serialize, Deserialize)]
pub struct Packed<T> {
    pub value: T,
    pub small: Vec<Vec<u8>>,
}

impl<T: Blobs> Packed<T> {
    /// Also returns the files that did not fit in `room`.
    pub fn new(mut value: T, Size(mut room): Size) -> Result<(Self, Vec<Blob>)> {
        let (mut small, mut large, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for blob in value.blobs().into_iter().filter(|blob| seen.insert(blob.digest())) {
            if blob.size() <= SMALL.0.min(room) {
                room -= blob.size();
                small.push(blob.bytes()?);
            } else {
                large.push(blob.clone());
            }
        }
        Ok((Self { value, small }, large))
    }
}

pub struct Store {
    link: Arc<Link>,
    objects: ObjectStore,
}

impl Store {
    /// Makes it, unless it is there.
    pub fn open(link: &Arc<Link>) -> Result<Self> {
        let config = Config { bucket: BUCKET.to_owned(), max_age: MAX_AGE, ..Config::default() };
        let found = link.wait(link.jetstream.get_object_store(BUCKET));
        Ok(Self {
            link: link.clone(),
            objects: found.or_else(|_| link.wait(link.jetstream.create_object_store(config)))?,
        })
    }

    /// Uploads those that are not there, or all if they are to be replaced.
    pub fn put(&self, blobs: &[Blob], replace: bool) -> Result<()> {
        let room = Semaphore::new(MAX_IN_FLIGHT);
        let put = async |blob: &Blob| {
            let name = blob.digest().to_string();
            if replace || !self.objects.info(&name).await.is_ok_and(|info| info.size as u64 == blob.size()) {
                let _room = room.acquire_many(blob.size().min(CHUNK) as u32).await;
                self.objects.put(name.as_str(), &mut UploadReader(blob.reader()?)).await.map_err(io::Error::other)?;
            }
            io::Result::Ok(())
        };
        let uploads = stream::iter(blobs).map(put).buffer_unordered(UPLOADS_AT_ONCE).try_collect::<()>();
        self.link.runtime.block_on(uploads).context("cannot upload a file")
    }

    /// Copies a file into the cache. `None` if the store does not have it whole.
    pub fn get(&self, blob: &Blob, cache: &Cache) -> Result<Option<Blob>> {
        ensure!(blob.size() <= MAX_FILE.0, "a file is over {MAX_FILE}: too large for a cluster");
        let Some(bytes) = self.download(blob) else { return Ok(None) };
        Ok(Some(cache.store(bytes)?).filter(|arrived| arrived == blob))
    }

    /// `None` if the store does not have it whole.
    pub fn unwrap<T: DeserializeOwned>(&self, payload: Payload) -> Result<Option<T>> {
        let bytes = match payload {
            Payload::Inline(bytes) => bytes,
            Payload::Stored(blob) => {
                ensure!(blob.size() <= MAX_PAYLOAD.0, "a message is over {MAX_PAYLOAD}: too large for a cluster");
                let mut bytes = Vec::new();
                self.download(&blob).map(|mut download| download.read_to_end(&mut bytes)).transpose()?;
                if Digest::of_bytes(&bytes) != blob.digest() {
                    return Ok(None);
                }
                bytes
            }
        };
        postcard::from_bytes(&bytes).map(Some).context("a message cannot be read")
    }

    fn download(&self, blob: &Blob) -> Option<impl Read> {
        let object = self.link.wait(self.objects.get(blob.digest().to_string())).ok()?;
        Some(DownloadReader { link: &self.link, object: Some(object) }.take(blob.size()))
    }
}

/// Reads on the thread that waits for the upload, never on the runtime's.
struct UploadReader(Box<dyn Read + Send>);

impl AsyncRead for UploadReader {
    fn poll_read(mut self: Pin<&mut Self>, _: &mut task::Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Poll::Ready(self.0.read(buffer.initialize_unfilled()).map(|length| buffer.advance(length)))
    }
}

/// A download that fails ends early, which its hash then shows.
struct DownloadReader<'a> {
    link: &'a Link,
    object: Option<Object>,
}

impl Read for DownloadReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.object.as_mut().and_then(|object| self.link.wait(object.read(buffer)).ok()).unwrap_or(0))
    }
}

impl Drop for DownloadReader<'_> {
    fn drop(&mut self) {
        // Ending a subscription takes the runtime.
        let _inside = self.link.runtime.enter();
        self.object = None;
    }
}
