//! Accounts and their sessions.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::{Database, Survives, time};
use crate::content::Digest;

/// The coach's account. No student may have this id.
pub const COACH: &str = "coach";

impl Database {
    pub fn account_ids(&self) -> Result<HashSet<String>> {
        self.read(|connection| {
            connection.prepare_cached("SELECT id FROM accounts")?.query_map([], |row| row.get(0))?.collect()
        })
    }

    pub fn password_hash(&self, account: &str) -> Result<Option<String>> {
        self.read(|connection| {
            let mut query = connection.prepare_cached("SELECT password_hash FROM accounts WHERE id = ?")?;
            query.query_one([account], |row| row.get(0)).optional()
        })
    }

    /// Makes each account, or replaces its password and ends its sessions.
    pub fn set_password_hashes(&self, accounts: &[(&str, String)]) -> Result<()> {
        self.write(Survives::LossOfPower, |transaction| {
            for (id, hash) in accounts {
                transaction.execute("REPLACE INTO accounts VALUES (?, ?)", params![id, hash])?;
                transaction.execute("DELETE FROM sessions WHERE account = ?", [id])?;
            }
            Ok(())
        })
    }

    /// Whose it is, and when it expires.
    pub fn session(&self, token_hash: Digest, now: Timestamp) -> Result<Option<(String, Timestamp)>> {
        self.read(|connection| {
            let sql = "SELECT account, expires FROM sessions WHERE token_hash = ? AND expires > ?";
            let key = params![token_hash.as_bytes(), now.as_millisecond()];
            connection.prepare_cached(sql)?.query_one(key, |row| Ok((row.get(0)?, time(row.get(1)?)?))).optional()
        })
    }

    pub fn start_session(&self, token_hash: Digest, account: &str, now: Timestamp, expires: Timestamp) -> Result<()> {
        self.write(Survives::Crash, |transaction| {
            transaction.execute("DELETE FROM sessions WHERE expires <= ?", [now.as_millisecond()])?;
            let session = params![token_hash.as_bytes(), account, expires.as_millisecond()];
            transaction.execute("INSERT INTO sessions VALUES (?, ?, ?)", session).map(drop)
        })
    }

    pub fn extend_session(&self, token_hash: Digest, expires: Timestamp) -> Result<()> {
        self.write(Survives::Crash, |transaction| {
            let values = params![expires.as_millisecond(), token_hash.as_bytes()];
            transaction.execute("UPDATE sessions SET expires = ? WHERE token_hash = ?", values).map(drop)
        })
    }

    pub fn end_session(&self, token_hash: Digest) -> Result<()> {
        self.write(Survives::LossOfPower, |transaction| {
            transaction.execute("DELETE FROM sessions WHERE token_hash = ?", [token_hash.as_bytes()]).map(drop)
        })
    }
}
