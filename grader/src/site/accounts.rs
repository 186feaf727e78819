//! Makes accounts and their passwords. A password is shown once, since only its hash is kept.

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Serialize;

use super::catalog::{Student, student_typed_as, students_of};
use super::password_hash::hash_password;
use crate::class::Roster;
use crate::config::suggest;
use crate::database::{COACH, Database};

/// 32 characters, none of which looks like another on paper.
const ALPHABET: &[u8; 32] = b"23456789abcdefghijkmnpqrstuvwxyz";
/// Of four characters each, which makes 60 bits.
const GROUPS: usize = 3;

#[derive(Serialize)]
pub struct NewAccount {
    pub id: String,
    pub name: Option<String>,
    pub password: String,
}

/// An account for each student of the roster who has none.
pub fn make_missing_accounts(database: &Database, roster: &Roster) -> Result<Vec<NewAccount>> {
    let known = database.account_ids()?;
    new_passwords(database, students_of(roster)?.iter().filter(|student| !known.contains(&*student.id)))
}

/// A new password for one student, or for the coach.
pub fn reset_account(database: &Database, roster: Option<&Roster>, typed: &str) -> Result<Vec<NewAccount>> {
    let mut students = roster.map(students_of).transpose()?.unwrap_or_default();
    students.push(Student { id: COACH.into(), name: None, classes: Vec::new() });
    let cure = || suggest(typed, students.iter().map(|student| &*student.id));
    let student =
        student_typed_as(&students, typed).with_context(|| format!("the roster has no `{typed}`; {}", cure()))?;
    new_passwords(database, [student].into_iter())
}

/// Their earlier passwords stop working, and they are signed out everywhere.
pub fn new_passwords<'a>(database: &Database, students: impl Iterator<Item = &'a Student>) -> Result<Vec<NewAccount>> {
    let mut accounts = Vec::new();
    for Student { id, name, .. } in students {
        let letters = random_bytes::<{ 4 * GROUPS }>()?.map(|byte| ALPHABET[usize::from(byte) % ALPHABET.len()]);
        let password = Vec::from_iter(letters.chunks(4).map(String::from_utf8_lossy)).join("-");
        accounts.push(NewAccount { id: id.to_string(), name: name.clone(), password });
    }
    let hashes = accounts.par_iter().map(|account| Ok((account.id.as_str(), hash_password(&account.password)?)));
    database.set_password_hashes(&hashes.collect::<Result<Vec<_>>>()?)?;
    Ok(accounts)
}

/// The kernel never cuts a request for up to 256 bytes short.
pub fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty()).context("cannot get random numbers")?;
    Ok(bytes)
}
