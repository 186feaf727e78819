//! Takes a submission in: what it is for, whether it is within the limits, and onto the disk.

use std::io::{Cursor, Read};
use std::sync::Arc;

use axum::http::StatusCode;
use jiff::Timestamp;
use zip::ZipArchive;

use super::Site;
use super::access::Access;
use super::catalog::{Catalog, OfferedLanguage, SiteAssignment, SiteProblem};
use super::refusal::Refusal;
use super::submissions::AccountWork;
use crate::content::{Blob, Digest, Source, paths};
use crate::course::Policy;
use crate::database::{NewSubmission, StoredSubmission};
use crate::problem::load::is_plain_name;
use crate::units::Size;

/// Of all files of a submission together, and of an input of the student's own.
pub const MAX_SOURCE: Size = Size::mib(1);
pub const MAX_INPUT: Size = Size::mib(1);
const MAX_FILES: usize = 100;
/// For each account.
const MAX_UNJUDGED: usize = 50;
const MAX_STORED: Size = Size::mib(256);

/// A file as it was sent.
#[derive(Clone)]
pub struct Upload {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// What work is for.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub problem: &'a Arc<SiteProblem>,
    pub assignment: Option<&'a Arc<SiteAssignment>>,
}

impl Target<'_> {
    pub fn assignment_id(&self) -> Option<&str> {
        self.assignment.map(|assignment| assignment.id())
    }
}

impl Access {
    /// `assignment` is an id, or empty for practice. With none, it is the one that the student most likely means.
    pub fn target<'a>(&'a self, problem: &'a str, assignment: Option<&str>) -> Result<Target<'a>, Refusal> {
        let found = self.problem(problem).ok_or_else(Refusal::not_found)?;
        let open = || {
            self.assignments_with(problem).filter(|it| !self.is_coach() && self.policy(it).accepts(Some(self.second())))
        };
        // Work that is on time comes first, and then that which is due soonest.
        let urgency = |assignment: &&Arc<SiteAssignment>| {
            let policy @ Policy { due, end, .. } = self.policy(assignment);
            (policy.days_late(Some(self.second())), due.or(*end).unwrap_or(Timestamp::MAX))
        };
        let assignment = match assignment {
            None => open().min_by_key(urgency),
            Some("") => None,
            Some(id) => Some(self.assignments_with(problem).find(|it| it.id() == id).ok_or_else(Refusal::not_found)?),
        };
        Ok(Target { problem: found, assignment })
    }

    /// Now, as deadlines count it.
    pub fn second(&self) -> Timestamp {
        Timestamp::from_second(self.now.as_second()).unwrap_or(self.now)
    }
}

impl Catalog {
    pub fn languages_for(&self, problem: &SiteProblem) -> Vec<&OfferedLanguage> {
        let fits = |language: &&OfferedLanguage| language.is_python || !problem.problem.rules.kind.is_exercise();
        self.languages.iter().filter(|_| !problem.is_output_only()).filter(fits).collect()
    }

    /// The language of this name, or else the one that the files' names tell.
    fn language_for(&self, problem: &SiteProblem, name: &str, source: &Source) -> Result<&OfferedLanguage, Refusal> {
        let (offered, told) = (self.languages_for(problem), self.workspace.languages.of_source(source));
        let name = if name.is_empty() { told.unwrap_or_default() } else { name };
        offered.iter().copied().find(|language| language.name == name).ok_or_else(|| {
            let names: Vec<_> = offered.iter().map(|language| language.name.as_str()).collect();
            Refusal::bad_request(format!("This problem takes the languages {}; choose one.", names.join(", ")))
        })
    }

    /// The program that these files make up. A zip stands for the files in it.
    pub fn source_of(
        &self,
        problem: &SiteProblem,
        language: &str,
        entry: Option<&str>,
        uploads: Vec<Upload>,
    ) -> Result<Source, Refusal> {
        let mut source = Source::default();
        for Upload { name, bytes } in uploads {
            if paths::has_extension(&name, &["zip"]) {
                add_zip(&mut source, bytes)?;
            } else {
                add_file(&mut source, base_name(&name), bytes)?;
            }
        }
        if source.size() == 0 {
            return Err(Refusal::bad_request("There is nothing to judge: write a program, or choose a file."));
        }
        if problem.is_output_only() {
            return Ok(source);
        }
        let only = source.files.keys().next().filter(|_| source.files.len() == 1).map(String::as_str);
        source.entry = only.or(entry.map(base_name).filter(|name| source.files.contains_key(*name))).map(str::to_owned);
        source.language = Some(self.language_for(problem, language, &source)?.name.clone());
        let staged = self.workspace.languages.stage(&source);
        staged.map_err(|fault| Refusal::bad_request(format!("This is not one program: {fault}.")))?;
        Ok(source)
    }
}

/// Some clients send a file's whole path.
fn base_name(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name)
}

fn add_file(source: &mut Source, path: &str, bytes: Vec<u8>) -> Result<(), Refusal> {
    // A compiler would take a name that starts with `-` or `@` for an option.
    let is_plain =
        |part: &str| is_plain_name(part) && !part.starts_with(['-', '@']) && !part.contains(char::is_control);
    if path.len() > 200 || !path.split('/').all(is_plain) {
        return Err(Refusal::bad_request(format!("A file cannot be named {path:?}; use letters and digits.")));
    }
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    if source.files.keys().any(|other| is_within(other, path) || is_within(path, other)) {
        return Err(Refusal::bad_request(format!("Two files are named {path:?}; send one.")));
    }
    source.files.insert(path.to_owned(), Blob::from_bytes(bytes));
    if source.size() > MAX_SOURCE.0 || source.files.len() > MAX_FILES {
        let message = format!("A submission may have {MAX_SOURCE} in {MAX_FILES} files, and this has more.");
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    Ok(())
}

fn add_zip(source: &mut Source, bytes: Vec<u8>) -> Result<(), Refusal> {
    let damaged = |error: &dyn std::fmt::Display| {
        Refusal::bad_request(format!("The zip cannot be read ({error}); make it again."))
    };
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(&error))?;
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(|error| damaged(&error))?;
        let name = entry.name().map_err(|error| damaged(&error))?.replace('\\', "/");
        let is_litter =
            name.split('/').any(|part| part.starts_with('.') || ["__MACOSX", "__pycache__"].contains(&part));
        if entry.is_file() && !is_litter && files.len() <= MAX_FILES {
            let room = (MAX_SOURCE.0 + 1).saturating_sub(files.iter().map(|it: &Upload| it.bytes.len() as u64).sum());
            let mut bytes = Vec::new();
            entry.take(room).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
            files.push(Upload { name, bytes });
        }
    }
    let folder = paths::common_folder(files.iter().map(|file| file.name.as_str())).len();
    files.into_iter().try_for_each(|Upload { name, bytes }| add_file(source, &name[folder..], bytes))
}

impl Site {
    /// It is on the disk when this returns. `request_key` is the sender's name for this request.
    pub fn submit(
        self: &Arc<Self>,
        access: &Access,
        target: &Target,
        source: &Source,
        request_key: Option<&str>,
    ) -> Result<StoredSubmission, Refusal> {
        // Other work under the same key is no repeat, as when a student goes back to the form and changes the program.
        let key =
            request_key.map(|key| Digest::of(&(key, target.problem.id(), target.assignment_id(), source)).to_string());
        let new = NewSubmission {
            account: access.account(),
            assignment: target.assignment_id(),
            problem: target.problem.id(),
            source,
            sent: Timestamp::from_millisecond(access.now.as_millisecond())?,
            request_key: key.as_deref(),
        };
        let admit = |earlier: &AccountWork| {
            if earlier.unjudged >= MAX_UNJUDGED {
                let message = format!(
                    "You have {MAX_UNJUDGED} submissions waiting, which is the limit. Send this one when one of them has been judged."
                );
                return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, message));
            }
            if earlier.bytes + source.size() > MAX_STORED.0 {
                let message =
                    format!("Your submissions take {MAX_STORED} together, which is the limit. Ask your coach.");
                return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message));
            }
            Ok(())
        };
        let not_stored = |error| {
            let message =
                "The server could not store your submission, so it has not been made. Try again, and tell your coach.";
            Refusal::failure(StatusCode::SERVICE_UNAVAILABLE, message, &error)
        };
        let submission = self.submissions.add(&new, admit).map_err(not_stored)??;
        if submission.judgement.is_none() {
            self.queue_submission(&submission);
        }
        Ok(submission)
    }
}
