//! Checks passwords, slows down guessing, and keeps sessions.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::http::StatusCode;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::accounts::random_bytes;
use super::catalog::{Catalog, student_typed_as};
use super::password_hash::{HASHERS, hash_password, is_password};
use super::refusal::Refusal;
use crate::content::Digest;
use crate::database::{COACH, Database};
use crate::units::count;

/// A session ends when it has not been used for this long.
const SESSION_TIME: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Its end is moved no more often than this.
const EXTEND_EVERY: SignedDuration = SignedDuration::from_hours(1);
/// After this many wrong passwords for one id from one address, each further try waits twice as long as the last.
const FREE_TRIES: u32 = 5;
const MAX_WAIT: Duration = Duration::from_secs(60);
const FAILURES_KEPT: Duration = Duration::from_secs(15 * 60);

pub struct SignIns {
    database: Arc<Database>,
    /// A request that may hash a password waits here, where it holds no thread.
    pub turns: Arc<Semaphore>,
    failures: Mutex<HashMap<(Digest, IpAddr), Failures>>,
    /// By account, a quick hash of the password that last matched its stored one. The API sends it with every request.
    verified: Mutex<HashMap<String, Digest>>,
    secret: [u8; 32],
    /// An id with no account is checked against this, so that it takes as long as any other.
    decoy_hash: String,
    coach_token: Mutex<Option<Digest>>,
}

struct Failures {
    number: u32,
    last: Instant,
}

pub struct Credentials<'a> {
    pub id: &'a str,
    pub password: &'a str,
    pub client: IpAddr,
}

impl SignIns {
    pub fn new(database: Arc<Database>) -> Result<Self> {
        Ok(Self {
            database,
            turns: Arc::new(Semaphore::new(HASHERS)),
            decoy_hash: hash_password(&new_token()?)?,
            failures: Mutex::default(),
            verified: Mutex::default(),
            secret: random_bytes()?,
            coach_token: Mutex::default(),
        })
    }

    /// The account, if this is the password that it was last verified with. It hashes nothing slow.
    pub fn recognise(&self, catalog: &Catalog, credentials: &Credentials) -> Result<Option<String>, Refusal> {
        let account = account_typed_as(catalog, credentials.id);
        self.check_pace(&account, credentials.client)?;
        let proof = self.database.password_hash(&account)?.map(|hash| self.proof(credentials, &hash));
        Ok((proof.is_some() && self.verified.lock().get(&account) == proof.as_ref()).then_some(account))
    }

    /// The account whose password this is.
    pub fn verify(&self, catalog: &Catalog, credentials: &Credentials) -> Result<String, Refusal> {
        if let Some(account) = self.recognise(catalog, credentials)? {
            return Ok(account);
        }
        let account = account_typed_as(catalog, credentials.id);
        let is_listed = account == COACH || catalog.student(&account).is_some();
        let hash = self.database.password_hash(&account)?.filter(|_| is_listed);
        let matches = is_password(credentials.password.trim(), hash.as_ref().unwrap_or(&self.decoy_hash));

        let (key, mut failures) = ((Digest::of(&account), credentials.client), self.failures.lock());
        if let Some(hash) = hash.filter(|_| matches) {
            failures.remove(&key);
            self.verified.lock().insert(account.clone(), self.proof(credentials, &hash));
            return Ok(account);
        }
        failures.retain(|_, failures| failures.last.elapsed() < FAILURES_KEPT);
        let number = failures.get(&key).map_or(0, |failures| failures.number) + 1;
        failures.insert(key, Failures { number, last: Instant::now() });
        Err(Refusal::new(StatusCode::UNAUTHORIZED, "The id or the password is wrong."))
    }

    /// Ends all of the account's sessions.
    pub fn set_password(&self, account: &str, password: &str) -> Result<()> {
        self.database.set_password_hashes(&[(account, hash_password(password.trim())?)])
    }

    /// Returns the session's token. Only its hash is stored, so a copy of the database signs nobody in.
    pub fn start_session(&self, account: &str) -> Result<String> {
        let (token, now) = (new_token()?, Timestamp::now());
        self.database.start_session(Digest::of(&token), account, now, now + SESSION_TIME)?;
        Ok(token)
    }

    pub fn account_of_session(&self, token: &str) -> Result<Option<String>> {
        let now = Timestamp::now();
        let Some((account, expires)) = self.database.session(Digest::of(&token), now)? else { return Ok(None) };
        if expires < now + SESSION_TIME - EXTEND_EVERY {
            // Pages stay open when the disk is full.
            let _ = self.database.extend_session(Digest::of(&token), now + SESSION_TIME);
        }
        Ok(Some(account))
    }

    pub fn end_session(&self, token: &str) -> Result<()> {
        self.database.end_session(Digest::of(&token))
    }

    pub fn new_coach_token(&self) -> Result<String> {
        let token = new_token()?;
        *self.coach_token.lock() = Some(Digest::of(&token));
        Ok(token)
    }

    /// Whether it is the coach's token, which then stops being so.
    pub fn use_coach_token(&self, token: &str) -> bool {
        self.coach_token.lock().take_if(|known| *known == Digest::of(&token)).is_some()
    }

    fn check_pace(&self, account: &str, client: IpAddr) -> Result<(), Refusal> {
        let failures = self.failures.lock();
        let Some(Failures { number, last }) = failures.get(&(Digest::of(&account), client)) else { return Ok(()) };
        let Some(doublings) = number.checked_sub(FREE_TRIES) else { return Ok(()) };
        let left = MAX_WAIT.min(Duration::from_secs(2 << doublings.min(10))).saturating_sub(last.elapsed());
        if left.is_zero() {
            return Ok(());
        }
        let seconds = count(left.as_secs() as usize + 1, "second");
        Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, format!("Too many wrong passwords. Try again in {seconds}.")))
    }

    fn proof(&self, credentials: &Credentials, hash: &str) -> Digest {
        Digest::of(&(self.secret, hash, credentials.password.trim()))
    }
}

fn account_typed_as(catalog: &Catalog, typed: &str) -> String {
    match catalog.student(typed).or_else(|| student_typed_as(&catalog.students, typed)) {
        Some(student) => student.id.to_string(),
        None => typed.trim().to_lowercase(),
    }
}

pub fn new_token() -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<24>()?))
}
