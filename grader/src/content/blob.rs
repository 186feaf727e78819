use std::fs::File;
use std::io::{self, Cursor, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};

use super::Digest;
use crate::files::{self, Stamp};

/// Bytes with their hash. Only the hash and the length are serialised.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blob {
    digest: Digest,
    size: u64,
    #[serde(skip)]
    storage: Storage,
}

#[derive(Clone, Debug, Default)]
enum Storage {
    #[default]
    Elsewhere,
    Memory(Arc<[u8]>),
    File(Arc<(PathBuf, Stamp)>),
    Open(Arc<File>),
}

impl Blob {
    /// Files up to this size are held in memory; larger ones are read when they are needed.
    pub const HELD: u64 = 1024;

    pub fn from_bytes(bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self { digest: Digest::of_bytes(&bytes), size: bytes.len() as u64, storage: Storage::Memory(bytes) }
    }

    pub fn from_file(path: &Path) -> Result<Self> {
        Self::from_file_with(path, |_, hash| hash())
    }

    /// For a large file, `recall` may give the hash that it had at this stamp instead of computing it.
    pub fn from_file_with(
        path: &Path,
        recall: impl FnOnce(Stamp, &dyn Fn() -> io::Result<Digest>) -> io::Result<Digest>,
    ) -> Result<Self> {
        let (file, metadata) = files::open(path)?;
        let (size, stamp) = (metadata.len(), Stamp::from(&metadata));
        let blob = if size <= Self::HELD {
            let mut bytes = vec![0; size as usize];
            (&file).read_exact(&mut bytes).map(|()| Self::from_bytes(bytes))
        } else {
            let hash = || Ok(blake3::Hasher::new().update_reader(&file)?.finalize().into());
            recall(stamp, &hash).map(|digest| Self {
                digest,
                size,
                storage: Storage::File(Arc::new((path.into(), stamp))),
            })
        };
        blob.with_context(|| format!("cannot read {}", path.display()))
    }

    /// A file that never changes but may be removed, as the cache's may. It is kept open while descriptors are plentiful.
    pub fn from_open_file(file: File, path: PathBuf, digest: Digest) -> io::Result<Self> {
        let size = file.metadata()?.len();
        // The kernel hands out the lowest free number, so this one tells how many are in use.
        let storage = if (file.as_raw_fd() as u64) < getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX) / 2 {
            Storage::Open(Arc::new(file))
        } else {
            let stamp = Stamp::from(&path.metadata()?);
            Storage::File(Arc::new((path, stamp)))
        };
        Ok(Self { digest, size, storage })
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// The reader fails if the file is no longer the one that was hashed.
    pub fn reader(&self) -> io::Result<Box<dyn Read + Send>> {
        match &self.storage {
            Storage::Memory(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
            Storage::File(origin) => {
                let (file, _) = files::open(&origin.0).map_err(|error| io::Error::other(format!("{error:#}")))?;
                Ok(Box::new(Unchanged { file, origin: origin.clone() }))
            }
            Storage::Open(file) => Ok(Box::new(SharedReader { file: file.clone(), position: 0 })),
            Storage::Elsewhere => Err(io::Error::other(format!("the file with hash {} is not here", self.digest))),
        }
    }

    pub fn empty() -> Self {
        Self::from_bytes([])
    }

    /// At most this many bytes from the start.
    pub fn head(&self, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size.min(most) as usize);
        self.reader()?.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn bytes(&self) -> io::Result<Vec<u8>> {
        self.head(u64::MAX)
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

/// Reads with a position of its own, so that many threads can read one open file.
struct SharedReader {
    file: Arc<File>,
    position: u64,
}

impl Read for SharedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}

struct Unchanged {
    file: File,
    origin: Arc<(PathBuf, Stamp)>,
}

impl Read for Unchanged {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        let (path, stamp) = &*self.origin;
        if Stamp::from(&self.file.metadata()?) != *stamp {
            return Err(io::Error::other(format!("{} changed while it was in use; run again", path.display())));
        }
        Ok(length)
    }
}
