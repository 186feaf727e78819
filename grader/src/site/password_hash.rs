//! Argon2id hashes, as PHC strings.
//!
//! The library's own functions allocate 19 MiB for each hash, aligned, and glibc does not reuse such blocks well: a class
//! that signed in left 400 MB behind. So the memory is kept here.

use anyhow::{Result, anyhow};
use argon2::password_hash::phc::PasswordHash;
use argon2::{Algorithm, Argon2, Block, Params, Version};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use parking_lot::Mutex;

use super::accounts::random_bytes;
use crate::content::Digest;

/// How many passwords are checked at once.
pub const HASHERS: usize = 2;

static IDLE_MEMORY: Mutex<Vec<Vec<Block>>> = Mutex::new(Vec::new());

pub fn hash_password(password: &str) -> Result<String> {
    let (salt, params) = (random_bytes::<16>()?, Params::default());
    let hash = derive(password, &salt, params.clone()).map_err(|error| anyhow!("cannot hash a password: {error}"))?;
    let [salt, hash] = [&salt[..], &hash].map(|bytes| BASE64_STANDARD_NO_PAD.encode(bytes));
    Ok(format!("$argon2id$v=19$m={},t={},p={}${salt}${hash}", params.m_cost(), params.t_cost(), params.p_cost()))
}

pub fn is_password(password: &str, hash: &str) -> bool {
    let check = || {
        let stored = PasswordHash::new(hash).ok()?;
        let derived = derive(password, stored.salt.as_ref()?.as_ref(), Params::try_from(&stored).ok()?).ok()?;
        // Hashes of them are compared, so the time that it takes tells nothing.
        Some(Digest::of_bytes(&derived) == Digest::of_bytes(stored.hash?.as_bytes()))
    };
    check() == Some(true)
}

fn derive(password: &str, salt: &[u8], params: Params) -> argon2::Result<[u8; 32]> {
    let (mut memory, mut hash) = (IDLE_MEMORY.lock().pop().unwrap_or_default(), [0; 32]);
    memory.resize(params.block_count(), Block::default());
    let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
    argon2.hash_password_into_with_memory(password.as_bytes(), salt, &mut hash, &mut memory)?;
    let mut idle = IDLE_MEMORY.lock();
    if idle.len() < HASHERS {
        idle.push(memory);
    }
    Ok(hash)
}

#[cfg(test)]
mod tests {
    use argon2::{PasswordHasher, PasswordVerifier};

    use super::*;

    #[test]
    fn hashes_are_the_librarys_own() {
        let (ours, theirs) =
            (hash_password("pass").unwrap(), Argon2::default().hash_password(b"pass").unwrap().to_string());
        Argon2::default().verify_password(b"pass", &PasswordHash::new(&ours).unwrap()).unwrap();
        assert!(is_password("pass", &ours) && is_password("pass", &theirs));
        assert!(!is_password("Pass", &ours) && !is_password("pass", ""));
    }
}
