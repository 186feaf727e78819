//! An append-only file of checksummed records, which is much cheaper than a file for each.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::content::Digest;

const CHECKSUM: usize = 8;

pub struct Journal<'cache, T> {
    path: PathBuf,
    added: &'cache AtomicU64,
    file: Mutex<Option<File>>,
    values: PhantomData<fn(T)>,
}

impl<'cache, T: Serialize + DeserializeOwned> Journal<'cache, T> {
    pub(super) fn new(path: PathBuf, added: &'cache AtomicU64) -> Self {
        Self { path, added, file: Mutex::default(), values: PhantomData }
    }

    pub fn read(&self) -> HashMap<Digest, T> {
        let bytes = fs::read(&self.path).unwrap_or_default();
        let (mut known, mut rest) = (HashMap::new(), bytes.as_slice());
        while let Some((record, after)) = unseal(rest) {
            known.extend(postcard::from_bytes::<(Digest, T)>(record));
            rest = after;
        }
        if !rest.is_empty() {
            // Records added after a damaged one could never be read.
            let whole = (bytes.len() - rest.len()) as u64;
            let _ = File::options().write(true).open(&self.path).and_then(|file| file.set_len(whole));
        }
        known
    }

    pub fn put(&self, key: Digest, value: &T) {
        let record = seal(&(key, value));
        self.added.fetch_add(record.len() as u64, Ordering::Relaxed);
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        *file = file.take().or_else(|| File::options().create(true).append(true).open(&self.path).ok());
        let _ = file.as_mut().map(|file| file.write_all(&record));
    }

    /// Until the next `put`. A large class has more journals than a process may have open files.
    pub fn close(&self) {
        *self.file.lock().unwrap_or_else(PoisonError::into_inner) = None;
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
            let (folder, added) = (tempfile::tempdir().unwrap(), AtomicU64::new(0));
            let path = folder.path().join("journal");
            let journal = Journal::<u32>::new(path.clone(), &added);
            (0..10).for_each(|value| journal.put(Digest::of(&value), &value));
            let mut bytes = fs::read(&path).unwrap();
            *place.get_mut(&mut bytes) ^= flip;
            fs::write(&path, bytes).unwrap();

            let known = journal.read();
            prop_assert!(known.len() < 10 && known.iter().all(|(key, value)| *key == Digest::of(value)));
            journal.put(Digest::of(&10u32), &10);
            prop_assert_eq!(journal.read().len(), known.len() + 1);
        }
    }
}
