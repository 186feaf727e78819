//! An append-only file of checksummed records: one `write` for each entry, where a file would cost three calls.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::content::Digest;

const CHECKSUM: usize = 8;

pub struct Journal<'cache, T> {
    known: HashMap<Digest, T>,
    path: PathBuf,
    file: OnceLock<Option<File>>,
    added: &'cache AtomicU64,
}

impl<'cache, T: Serialize + DeserializeOwned + Clone> Journal<'cache, T> {
    pub(super) fn read(path: PathBuf, added: &'cache AtomicU64) -> Self {
        let bytes = fs::read(&path).unwrap_or_default();
        let (mut known, mut rest) = (HashMap::new(), bytes.as_slice());
        while let Some((record, after)) = unseal(rest) {
            known.extend(postcard::from_bytes::<(Digest, T)>(record));
            rest = after;
        }
        if !rest.is_empty() {
            // Records added after a damaged one could never be read.
            let whole = (bytes.len() - rest.len()) as u64;
            let _ = File::options().write(true).open(&path).and_then(|file| file.set_len(whole));
        }
        Self { known, path, file: OnceLock::new(), added }
    }

    /// What the journal held when it was opened.
    pub fn get(&self, key: Digest) -> Option<T> {
        self.known.get(&key).cloned()
    }

    pub fn put(&self, key: Digest, value: &T) {
        let open = || File::options().create(true).append(true).open(&self.path).ok();
        if let Some(mut file) = self.file.get_or_init(open).as_ref() {
            let record = seal(&(key, value));
            self.added.fetch_add(record.len() as u64, Ordering::Relaxed);
            let _ = file.write_all(&record);
        }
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
            let open = || Journal::<u32>::read(path.clone(), &added);
            (0..10).for_each(|value| open().put(Digest::of(&value), &value));
            let mut bytes = fs::read(&path).unwrap();
            *place.get_mut(&mut bytes) ^= flip;
            fs::write(&path, bytes).unwrap();

            open().put(Digest::of(&10u32), &10);
            let journal = open();
            prop_assert_eq!(journal.get(Digest::of(&10u32)), Some(10));
            prop_assert_eq!(journal.get(Digest::of(&9u32)), None);
            prop_assert!((0..9).all(|value| journal.get(Digest::of(&value)).is_none_or(|found| found == value)));
        }
    }
}
