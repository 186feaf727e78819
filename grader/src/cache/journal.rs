//! An append-only file of checksummed records, which is much cheaper than a file for each.

use std::fs::{self, File};
use std::io::Write;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::content::Digest;

const CHECKSUM: usize = 8;

pub struct Journal<T> {
    path: PathBuf,
    /// The cache's count of the bytes that have been added to it.
    added: Arc<AtomicU64>,
    file: Option<File>,
    values: PhantomData<fn(T)>,
}

impl<T: Serialize + DeserializeOwned> Journal<T> {
    pub(super) fn new(path: PathBuf, added: Arc<AtomicU64>) -> Self {
        Self { path, added, file: None, values: PhantomData }
    }

    /// The records, oldest first.
    pub fn read(&self) -> Vec<T> {
        let bytes = fs::read(&self.path).unwrap_or_default();
        let (mut records, mut rest) = (Vec::new(), bytes.as_slice());
        while let Some((record, after)) = unseal(rest) {
            records.extend(postcard::from_bytes::<T>(record));
            rest = after;
        }
        if !rest.is_empty() {
            // Records added after a damaged one could never be read.
            let whole = (bytes.len() - rest.len()) as u64;
            let _ = File::options().write(true).open(&self.path).and_then(|file| file.set_len(whole));
        }
        records
    }

    /// A record that cannot be saved is only a later miss.
    pub fn put(&mut self, value: &T) {
        let record = seal(value);
        self.added.fetch_add(record.len() as u64, Ordering::Relaxed);
        if self.file.is_none() {
            self.file = File::options().create(true).append(true).open(&self.path).ok();
        }
        if let Some(file) = &mut self.file {
            let _ = file.write_all(&record);
        }
    }

    /// Closes its file until the next record.
    pub fn close(&mut self) {
        self.file = None;
    }
}

/// Length, checksum, value.
pub(super) fn seal(value: &impl Serialize) -> Vec<u8> {
    let value = postcard::to_stdvec(value).expect("cached values are plain data");
    [&(value.len() as u32).to_le_bytes(), &Digest::of_bytes(&value).as_bytes()[..CHECKSUM], &value].concat()
}

/// The first record's value, and what follows it.
pub(super) fn unseal(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, bytes) = bytes.split_first_chunk()?;
    let (checksum, bytes) = bytes.split_at_checked(CHECKSUM)?;
    let (value, rest) = bytes.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    Digest::of_bytes(value).as_bytes().starts_with(checksum).then_some((value, rest))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn damage_loses_records_but_never_changes_one(place: prop::sample::Index, flip in 1..=255u8) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("journal");
            let mut journal = Journal::<u32>::new(path.clone(), Arc::default());
            (0..10).for_each(|value| journal.put(&value));
            let mut bytes = fs::read(&path).unwrap();
            *place.get_mut(&mut bytes) ^= flip;
            fs::write(&path, bytes).unwrap();

            let known = journal.read();
            prop_assert!(known.len() < 10 && known.iter().copied().eq(0..known.len() as u32));
            journal.put(&10);
            prop_assert_eq!(journal.read().len(), known.len() + 1);
        }
    }
}
