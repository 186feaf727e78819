//! The site's SQLite database: accounts, submissions and judgements. It stores, and decides nothing.
//!
//! Any number of processes may have it open, so `grade` and `accounts` work while the site runs.

mod accounts;
mod contests;
mod folder;
mod judgements;
mod rejudges;
mod submissions;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

pub use self::accounts::COACH;
pub use self::contests::{Message, Thaw};
pub use self::folder::{choose_folder, folders_in_use};
pub use self::judgements::{NewJudgement, StoredJudgement, StoredResult};
pub use self::rejudges::Rejudge;
pub use self::submissions::{NewSubmission, Owner, StoredSubmission};

const FILE: &str = "site.db";
/// The version of a database is how many of these it has had. One that has been released never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema/1.sql"), include_str!("schema/2.sql")];
/// `GRDR`, in the header of the file.
const APPLICATION_ID: i32 = 0x4752_4452;
/// How long a write waits for another process's.
const BUSY_TIME: Duration = Duration::from_secs(10);
const MAX_IDLE_READERS: usize = 8;

pub struct Database {
    folder: PathBuf,
    writer: Mutex<Connection>,
    idle_readers: Mutex<Vec<Connection>>,
}

/// What a finished write survives.
#[derive(Clone, Copy)]
enum Survives {
    /// It waits for the disk.
    LossOfPower,
    /// For what can be worked out again.
    Crash,
}

impl Database {
    pub fn exists_in(folder: &Path) -> bool {
        folder.join(FILE).exists()
    }

    /// Opens the database in a folder, and makes both if they are not there.
    pub fn create(folder: &Path) -> Result<Self> {
        folder::make_private(folder)?;
        // SQLite gives its other files the permissions of this one.
        let path = folder.join(FILE);
        if !path.exists() {
            let made = File::options().append(true).create(true).mode(0o600).open(&path);
            made.with_context(|| format!("cannot make {}; name another folder with --data", path.display()))?;
        }
        Self::open(folder)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let open = || {
            let mut writer = connect(&path)?;
            migrate(&mut writer, MIGRATIONS)?;
            writer.pragma_update(None, "journal_mode", "WAL")?;
            anyhow::Ok(writer)
        };
        let writer = open().with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self { folder: folder.to_owned(), writer: Mutex::new(writer), idle_readers: Mutex::default() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn created(&self) -> Result<Timestamp> {
        self.read(|connection| connection.query_one("SELECT created FROM site", [], |row| time(row.get(0)?)))
    }

    /// Writes a copy that is whole, even while the site runs. The file must not exist.
    pub fn back_up(&self, path: &Path) -> Result<()> {
        let folder = std::path::absolute(path)?.with_file_name("");
        let draft =
            tempfile::NamedTempFile::new_in(folder).with_context(|| format!("cannot write {}", path.display()))?;
        self.read(|connection| connection.execute("VACUUM INTO ?", [draft.path().to_string_lossy()]))?;
        draft.as_file().sync_all()?;
        let failed = |failure: tempfile::PersistError| failure.error;
        draft
            .persist_noclobber(path)
            .map(drop)
            .map_err(failed)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Reads go on beside each other, and beside a write.
    fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let (idle, path) = (self.idle_readers.lock().pop(), self.folder.join(FILE));
        let attempt = || {
            let connection = idle.map_or_else(|| connect(&path), Ok)?;
            let found = read(&connection)?;
            let mut idle = self.idle_readers.lock();
            if idle.len() < MAX_IDLE_READERS {
                idle.push(connection);
            }
            anyhow::Ok(found)
        };
        attempt().with_context(|| format!("cannot read {}", path.display()))
    }

    /// All of it happens, or none.
    fn write<T>(&self, survives: Survives, write: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        let attempt = || {
            let mut connection = self.writer.lock();
            let synchronous = match survives {
                Survives::LossOfPower => "FULL",
                Survives::Crash => "NORMAL",
            };
            connection.pragma_update(None, "synchronous", synchronous)?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let done = write(&transaction)?;
            transaction.commit().map(|()| done)
        };
        attempt().with_context(|| format!("cannot write to {}", self.folder.join(FILE).display()))
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIME)?;
    // The kernel caches the file too, so each connection needs little of its own.
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY")?;
    Ok(connection)
}

fn migrate(connection: &mut Connection, migrations: &[&str]) -> Result<()> {
    let version = |connection: &Connection| {
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
        let is_empty = pragma("schema_version")? == 0;
        ensure!(is_empty || pragma("application_id")? == APPLICATION_ID, "it is another program's database");
        let (version, latest) = (pragma("user_version")? as usize, migrations.len());
        ensure!(
            version <= latest,
            "it is of version {version}, from a later release; this one reads up to version {latest}. Upgrade the grader"
        );
        Ok(version)
    };
    if version(connection)? == migrations.len() {
        return Ok(());
    }
    // Another process may have been quicker, so the version is read again under the lock.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in &migrations[version(&transaction)?..] {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", migrations.len() as i32)?;
    Ok(transaction.commit()?)
}

fn time(milliseconds: i64) -> rusqlite::Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(damaged)
}

fn damaged(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> rusqlite::Error {
    rusqlite::types::FromSqlError::Other(error.into()).into()
}
