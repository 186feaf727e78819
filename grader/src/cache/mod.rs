//! The cache: private to the user, keyed by content, shared by any number of graders, and disposable.
//!
//! Every entry is one file or folder, published by a rename. A damaged entry is a miss.

mod journal;
mod upkeep;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use anyhow::{Context, Result};
use etcetera::base_strategy::{BaseStrategy, Xdg};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempDir};

pub use self::journal::Journal;
use crate::content::{Blob, Digest};
use crate::files::Stamp;
use crate::units::Size;

/// Below this size, hashing a file is as quick as looking its hash up.
const WORTH_RECALLING: u64 = Size::kib(64).0;

pub struct Cache {
    entries: PathBuf,
    /// The folder that programs must not read: this one, or that of the cache which it lies in.
    outermost: PathBuf,
    max_size: Size,
    /// The bytes that this process has added since it last trimmed the cache.
    added: Arc<AtomicU64>,
    trimming: Mutex<()>,
    temporary: Option<TempDir>,
}

#[derive(Serialize, Deserialize)]
enum SavedBlob {
    Inline(Vec<u8>),
    Stored(Digest),
}

impl Cache {
    /// `GRADER_CACHE_DIR`, or `grader` in the user's cache folder.
    pub fn default_folder() -> Option<PathBuf> {
        let chosen = std::env::var_os("GRADER_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        chosen.or_else(|| Some(Xdg::new().ok()?.cache_dir().join("grader")))
    }

    pub fn open(folder: &Path, max_size: Size) -> Result<Self> {
        // The folder may hold other things, so only this sub-folder is ever trimmed or cleared.
        let entries = folder.join("grader-entries");
        let attempt = || {
            make_private_folder(&entries)?;
            rustix::fs::access(&entries, rustix::fs::Access::WRITE_OK)?;
            entries.canonicalize()
        };
        let entries = attempt().with_context(|| format!("cannot use the cache in {}", folder.display()))?;
        Ok(Self {
            outermost: entries.clone(),
            entries,
            max_size,
            added: Arc::default(),
            trimming: Mutex::default(),
            temporary: None,
        })
    }

    /// An empty cache that is removed when it is dropped.
    pub fn temporary() -> Result<Self> {
        Self::temporary_in(TempDir::with_prefix("grader-cache-").context("cannot make a temporary folder; set TMPDIR")?)
    }

    /// The same, inside this one. There it is hidden from programs, and is trimmed away if its process is killed.
    pub fn temporary_inside(&self) -> Result<Self> {
        let inner = Self::temporary_in(self.retry_if_cleared(|| TempDir::with_prefix_in("draft-", &self.entries))?)?;
        Ok(Self { outermost: self.outermost.clone(), ..inner })
    }

    fn temporary_in(folder: TempDir) -> Result<Self> {
        let cache = Self::open(folder.path(), Size(u64::MAX))?;
        Ok(Self { temporary: Some(folder), ..cache })
    }

    pub fn location(&self) -> &Path {
        &self.entries
    }

    pub fn private_folder(&self) -> &Path {
        &self.outermost
    }

    /// The folder to remove if the process ends without dropping the cache.
    pub fn temporary_folder(&self) -> Option<&Path> {
        self.temporary.as_ref().map(TempDir::path)
    }

    pub fn get<T: DeserializeOwned>(&self, kind: &str, key: &impl Serialize) -> Option<T> {
        let bytes = fs::read(self.path(kind, key)).ok()?;
        journal::unseal(&bytes).and_then(|(value, _)| postcard::from_bytes(value).ok())
    }

    /// A value that cannot be saved is only a later miss.
    pub fn put(&self, kind: &str, key: &impl Serialize, value: &impl Serialize) {
        let _ = self.publish(journal::seal(value).as_slice(), |_| self.path(kind, key));
    }

    /// Many small values in one file, each saved as it comes.
    pub fn journal<T: Serialize + DeserializeOwned>(&self, kind: &str, key: &impl Serialize) -> Journal<T> {
        Journal::new(self.path(kind, key), self.added.clone())
    }

    /// Keeps the bytes under their hash.
    pub fn store(&self, bytes: impl Read) -> Result<Blob> {
        self.trim_if_due();
        let stored = self.publish(bytes, |digest| self.blob_path(digest));
        let (digest, file) =
            stored.with_context(|| format!("cannot write to the cache in {}", self.entries.display()))?;
        Ok(Blob::from_open_file(file, self.blob_path(digest), digest)?)
    }

    /// What [`Cache::store`] kept, if it is still whole.
    pub fn load(&self, digest: Digest) -> Option<Blob> {
        let path = self.blob_path(digest);
        let file = File::open(&path).ok()?;
        self.read(&path).ok().filter(|blob| blob.digest() == digest)?;
        Blob::from_open_file(file, path, digest).ok()
    }

    pub fn get_blob(&self, kind: &str, key: &impl Serialize) -> Option<Blob> {
        match self.get(kind, key)? {
            SavedBlob::Inline(bytes) => Some(Blob::from_bytes(bytes)),
            SavedBlob::Stored(digest) => self.load(digest),
        }
    }

    /// Returns a copy of the blob that holds little memory.
    pub fn put_blob(&self, kind: &str, key: &impl Serialize, blob: Blob) -> Result<Blob> {
        if blob.size() <= Blob::HELD {
            self.put(kind, key, &SavedBlob::Inline(blob.bytes()?));
            return Ok(blob);
        }
        let stored = self.load(blob.digest()).map_or_else(|| self.store(blob.reader()?), Ok)?;
        self.put(kind, key, &SavedBlob::Stored(stored.digest()));
        Ok(stored)
    }

    /// Any file as a blob. A large one is hashed only when it has changed.
    pub fn read(&self, path: &Path) -> Result<Blob> {
        Blob::from_file_with(path, |stamp: Stamp, hash| {
            if stamp.size() < WORTH_RECALLING || !stamp.was_settled_at(SystemTime::now()) {
                return hash();
            }
            self.get("hash", &stamp).map_or_else(|| hash().inspect(|digest| self.put("hash", &stamp, digest)), Ok)
        })
    }

    /// A folder that `fill` has filled before, if none of its files has since gone or changed size.
    pub fn find_folder(&self, kind: &str, key: &impl Serialize) -> Option<PathBuf> {
        let path = self.path(kind, key);
        let recorded: Digest = self.get("listing", &(kind, key))?;
        (path.is_dir() && upkeep::listing(&path) == recorded).then_some(path)
    }

    /// The folder for this key, made by `fill` if it is not there.
    pub fn folder(&self, kind: &str, key: &impl Serialize, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        if let Some(path) = self.find_folder(kind, key) {
            return Ok(path);
        }
        let unwritable = || format!("cannot write to the cache in {}", self.entries.display());
        let draft =
            self.retry_if_cleared(|| TempDir::with_prefix_in("draft-", &self.entries)).with_context(unwritable)?;
        fill(draft.path())?;
        // Another grader may have been quicker, and may be using its copy.
        if let Some(path) = self.find_folder(kind, key) {
            return Ok(path);
        }
        let path = self.path(kind, key);
        let _ = fs::remove_dir_all(&path);
        self.added.fetch_add(upkeep::usage(draft.path()).size, Ordering::Relaxed);
        self.put("listing", &(kind, key), &upkeep::listing(draft.path()));
        match fs::rename(draft.path(), &path) {
            Err(error) if !path.is_dir() => Err(error).with_context(unwritable),
            _ => Ok(path),
        }
    }

    fn path(&self, kind: &str, key: &impl Serialize) -> PathBuf {
        self.entries.join(format!("{kind}-{:.40}", Digest::of(&(env!("GRADER_BUILD"), key))))
    }

    fn blob_path(&self, digest: Digest) -> PathBuf {
        self.entries.join(format!("blob-{digest}"))
    }

    fn publish(&self, mut bytes: impl Read, place: impl Fn(Digest) -> PathBuf) -> io::Result<(Digest, File)> {
        let (mut file, draft) =
            self.retry_if_cleared(|| NamedTempFile::with_prefix_in("draft-", &self.entries))?.into_parts();
        let (mut hasher, mut buffer) = (blake3::Hasher::new(), vec![0; 64 << 10]);
        while let length @ 1.. = bytes.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
            file.write_all(&buffer[..length])?;
        }
        let digest = hasher.finalize().into();
        let path = place(digest);
        // Replacing a whole copy would look like a change to whoever is reading it.
        if let Err(taken) = draft.persist_noclobber(&path)
            && !Blob::from_file(&path).is_ok_and(|blob| blob.digest() == digest)
        {
            // If the cache was cleared meanwhile, the open file still has the bytes.
            let _ = taken.path.persist(&path);
        }
        self.added.fetch_add(hasher.count(), Ordering::Relaxed);
        Ok((digest, file))
    }

    /// The cache may be removed at any time, and then starts again from nothing.
    fn retry_if_cleared<T>(&self, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
        create().or_else(|_| make_private_folder(&self.entries).and_then(|()| create()))
    }
}

fn make_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}
