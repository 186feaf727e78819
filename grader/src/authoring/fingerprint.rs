//! How `gen` and `check` tell whether two files of test data are the same.

use anyhow::Result;

use crate::cache::Cache;
use crate::content::{Blob, Digest};
use crate::problem::Rules;
use crate::text::Clean;
use crate::units::Size;

/// Below this size, hashing again is as quick as asking the cache.
const MIN_CACHED_SIZE: u64 = Size::kib(64).0;

/// The hash of test data as programs get it, so that a checkout with other line ends changes nothing.
pub fn fingerprint(cache: &Cache, rules: &Rules, data: &Blob) -> Result<Digest> {
    if rules.binary {
        return Ok(data.digest());
    }
    let hash = || Ok(blake3::Hasher::new().update_reader(Clean::new(data.reader()?))?.finalize().into());
    if data.size() < MIN_CACHED_SIZE {
        return hash();
    }
    if let Some(digest) = cache.get("fingerprint", data) {
        return Ok(digest);
    }
    let digest = hash()?;
    cache.put("fingerprint", data, &digest);
    Ok(digest)
}
