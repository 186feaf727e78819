//! The roster, the adjustments and the assignments that judge.toml names.
//!
//! An assignment's values are checked only when it is used, so that next week's draft stands in nobody's way.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Error, Result, bail};
use encoding_rs::Encoding;
use jiff::Timestamp;
use toml::Spanned;

use super::Contest;
use super::{Adjustments, Policy, show_moment};
use crate::class::{Roster, check_pattern, parse_encoding};
use crate::config::{Parsed, suggest};
use crate::content::Digest;
use crate::files::familiar;
use crate::results::AssignmentRecord;
use crate::units::{Size, TimeLimit};
use crate::workspace::{AssignmentKeys, CourseKeys, Workspace};

const DEFAULT_ADJUSTMENTS: &str = "adjustments.csv";
/// An assignment's results lie in a folder of its id, beside the results folder's own. The rest are columns of the term.
const RESERVED_IDS: [&str; 5] = ["earlier", "students", "student", "name", "total"];

pub struct Course {
    pub(super) keys: Arc<CourseKeys>,
    pub root: PathBuf,
    problem_ids: Vec<String>,
    /// The file is read once, however many assignments ask for their rows.
    adjustments: OnceLock<Adjustments>,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub id: String,
    pub title: String,
    /// Ids and paths, as `--problem` takes them.
    pub problems: Vec<String>,
    /// These and the gradebook are as they were typed, for [`Course::path`].
    pub submissions: Vec<Spanned<PathBuf>>,
    pub class: Option<Spanned<String>>,
    pub start: Option<Timestamp>,
    /// For a student who has no extension.
    pub policy: Policy,
    pub extensions: Vec<(Spanned<String>, Timestamp)>,
    pub contest: Option<Contest>,
    pub time_limit: Option<TimeLimit>,
    pub memory_limit: Option<Size>,
    /// Whether the site shows students diffs, failing lines and small failing inputs, where judge.toml says so.
    pub explain: Option<bool>,
    pub weight: f64,
    pub pattern: Option<String>,
    pub encoding: Option<&'static Encoding>,
    pub gradebook: Option<Spanned<PathBuf>>,
    pub gradebook_column: Option<String>,
    /// Stands for the settings that cannot change without judging the class again.
    pub judging_key: Digest,
    keys: Arc<CourseKeys>,
}

impl Course {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let (keys, root) = (workspace.settings.course.clone(), workspace.root.clone().unwrap_or_default());
        Ok(Self { keys, root, problem_ids: workspace.problem_ids()?, adjustments: OnceLock::new() })
    }

    /// An error that points at a value in judge.toml.
    pub fn error_at<T>(&self, at: &Spanned<T>, message: impl Display) -> Error {
        self.keys.file.error_at(at, message)
    }

    /// In the order of the file.
    pub fn assignment_ids(&self) -> Vec<&str> {
        let mut ids: Vec<_> = self.keys.assignments.keys().collect();
        ids.sort_by_key(|id| id.span().start);
        ids.into_iter().map(|id| id.get_ref().as_str()).collect()
    }

    /// The problems that an assignment names, even if it has a mistake.
    pub fn problems_named_by(&self, id: &str) -> Vec<&str> {
        let own = self.keys.assignments.iter().filter(|(name, _)| name.get_ref() == id);
        own.flat_map(|(_, keys)| &keys.problems.get_ref().0).map(|name| name.0.as_str()).collect()
    }

    /// The folder that holds a results folder for each assignment, and the term's table.
    pub fn results_folder(&self) -> PathBuf {
        self.path("results")
    }

    pub fn roster(&self) -> Result<Option<PathBuf>> {
        self.keys.roster.as_ref().map(|name| self.existing_file(name)).transpose()
    }

    /// The roster and the adjustments, whether or not they exist.
    pub fn file_paths(&self) -> (Option<PathBuf>, PathBuf) {
        let adjustments = self.keys.adjustments.as_ref().map_or(Path::new(DEFAULT_ADJUSTMENTS), |name| name.get_ref());
        (self.keys.roster.as_ref().map(|name| self.path(name.get_ref())), self.path(adjustments))
    }

    pub fn adjustments_file(&self) -> Result<Option<PathBuf>> {
        match &self.keys.adjustments {
            Some(name) if name.get_ref() != Path::new(DEFAULT_ADJUSTMENTS) => self.existing_file(name).map(Some),
            _ => Ok(Some(self.path(DEFAULT_ADJUSTMENTS)).filter(|path| path.symlink_metadata().is_ok())),
        }
    }

    /// An assignment's rows of the file that was `given` for it, or else of the course's.
    pub fn adjustments_of(
        &self,
        id: &str,
        given: Option<&Path>,
        encoding: Option<&'static Encoding>,
    ) -> Result<Adjustments> {
        let ids = self.assignment_ids();
        if given.is_some() {
            return Adjustments::read_given(given, encoding)?.of_assignment(id, &ids, Some(id));
        }
        if self.adjustments.get().is_none() {
            let read = self.adjustments_file()?.map(|path| Adjustments::read(&path, encoding)).transpose()?;
            _ = self.adjustments.set(read.unwrap_or_default());
        }
        self.adjustments.wait().of_assignment(id, &ids, None)
    }

    /// Fails if the course's file has rows for an assignment that was last graded with another file.
    pub fn ensure_none_passed_over(
        &self,
        id: &str,
        given: Option<&Path>,
        encoding: Option<&'static Encoding>,
    ) -> Result<()> {
        let Some(given) = given else { return Ok(()) };
        let own = self.adjustments_of(id, None, encoding)?;
        if !own.rows.is_empty() && own.path.canonicalize().is_ok_and(|own| own != given) {
            let given = familiar(given);
            let cure = "name the file that counts with --adjustments";
            return Err(
                own.error(own.rows[0].line, format!("{id} was last graded with {} instead; {cure}", given.display()))
            );
        }
        Ok(())
    }

    pub fn assignment(&self, id: &str) -> Result<Assignment> {
        let Some((name, keys)) = self.keys.assignments.iter().find(|(name, _)| name.get_ref() == id) else {
            if self.keys.assignments.is_empty() {
                bail!("there is no assignment `{id}`; describe it in a workspace's judge.toml, as [assignment.{id}]");
            }
            bail!("there is no assignment `{id}`; {}", suggest(id, self.assignment_ids()));
        };
        let is_plain =
            id.starts_with(char::is_alphanumeric) && id.chars().all(|it| it.is_alphanumeric() || "-_".contains(it));
        if !is_plain || RESERVED_IDS.contains(&id.to_lowercase().as_str()) {
            let cure = "use letters, digits, `-` and `_`, as in `hw2`, and say the rest in `title`";
            return Err(self.error_at(name, format!("`{id}` cannot be an assignment's id; {cure}")));
        }
        if let Some(weight) = keys.weight.as_ref().filter(|weight| !(0.0..=1e6).contains(weight.get_ref())) {
            return Err(self.error_at(weight, "a weight is a number from 0 up"));
        }
        let policy = self.policy(keys)?;
        let start = keys.start.as_ref().map(|start| self.moment(start, &policy.time_zone)).transpose()?;
        if let Some(key) = &keys.start
            && policy.due.or(policy.end).is_some_and(|deadline| start >= Some(deadline))
        {
            return Err(self.error_at(key, "the start must come before `due` and `end`"));
        }
        let encoding =
            |name: &Spanned<String>| parse_encoding(name.get_ref()).map_err(|cure| self.error_at(name, cure));
        let pattern = |key: &Spanned<String>| match check_pattern(key.get_ref()) {
            Ok(()) => Ok(key.get_ref().clone()),
            Err(error) => Err(self.error_at(key, error)),
        };
        let mut submissions = Vec::new();
        if let Some(list) = &keys.submissions {
            submissions.extend(list.get_ref().0.iter().map(|path| Spanned::new(list.span(), path.clone())));
        }
        let (time_limit, memory_limit) = (keys.time_limit.map(|it| it.0), keys.memory_limit.map(|it| it.0));
        let class = keys.class.as_ref().map(|class| Spanned::new(class.span(), class.get_ref().0.clone()));
        let mut listed: Vec<_> = keys.problems.get_ref().0.iter().map(|name| &name.0).collect();
        listed.sort();
        Ok(Assignment {
            id: id.to_owned(),
            title: keys.title.clone().unwrap_or_else(|| id.to_owned()),
            problems: self.problems(keys)?,
            judging_key: Digest::of(&(listed, class.as_ref().map(Spanned::get_ref), time_limit, memory_limit)),
            submissions,
            class,
            start,
            contest: self.contest(keys, start, &policy)?,
            extensions: self.extensions(keys, &policy)?,
            policy,
            time_limit,
            memory_limit,
            explain: keys.explain,
            weight: keys.weight.as_ref().map_or(1.0, |weight| *weight.get_ref()),
            pattern: keys.pattern.as_ref().map(pattern).transpose()?,
            encoding: keys.encoding.as_ref().map(encoding).transpose()?,
            gradebook: keys.gradebook.clone(),
            gradebook_column: keys.gradebook_column.clone().map(|column| column.0),
            keys: self.keys.clone(),
        })
    }

    fn problems(&self, keys: &AssignmentKeys) -> Result<Vec<String>> {
        let (ids, mut problems) = (&self.problem_ids, Vec::new());
        for Parsed(name) in &keys.problems.get_ref().0 {
            if ids.contains(name) {
                problems.push(name.clone());
            } else if !name.is_empty() && self.root.join(name).exists() {
                problems.push(self.root.join(name).display().to_string());
            } else {
                let cure = suggest(name, ids.iter().map(String::as_str));
                return Err(self.error_at(&keys.problems, format!("there is no problem `{name}`; {cure}")));
            }
        }
        if problems.is_empty() {
            return Err(self.error_at(&keys.problems, "an assignment needs a problem"));
        }
        Ok(problems)
    }

    pub fn existing_file(&self, name: &Spanned<PathBuf>) -> Result<PathBuf> {
        let missing = || self.error_at(name, format!("there is no file {}", name.get_ref().display()));
        Some(self.path(name.get_ref())).filter(|path| path.is_file()).ok_or_else(missing)
    }

    /// A path that starts from the folder of judge.toml.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        familiar(&self.root.join(name))
    }
}

impl Assignment {
    /// An error that points at one of its values in judge.toml.
    pub fn error_at<T>(&self, at: &Spanned<T>, message: impl Display) -> Error {
        self.keys.file.error_at(at, message)
    }

    pub fn record(&self) -> AssignmentRecord {
        let Self { id, title, policy, .. } = self;
        let [due, end] = [policy.due, policy.end].map(|time| Some(show_moment(time?, &policy.time_zone)));
        let (id, title, counts) = (id.clone(), title.clone(), policy.counts.to_string());
        AssignmentRecord { id, title, due, end, late_penalty: policy.late_penalty, counts }
    }

    /// The first moment at which nobody's work counts, whatever their extension.
    pub fn closes(&self) -> Option<Timestamp> {
        let latest = self.extensions.iter().map(|(_, until)| *until).max();
        latest.map_or_else(|| self.policy.closes(), |until| self.extended_to(until).closes())
    }

    /// The policy of a student who has this extension. A contest has only an end.
    pub fn extended_to(&self, until: Timestamp) -> Policy {
        match self.contest {
            Some(_) => Policy { end: Some(until), ..self.policy.clone() },
            None => Policy { due: Some(until), ..self.policy.clone() },
        }
    }

    /// The rows of a roster that it is for.
    pub fn own_roster(&self, roster: Option<&Roster>) -> Result<Option<Roster>> {
        match (&self.class, roster) {
            (None, _) => Ok(roster.cloned()),
            (Some(class), None) => Err(self.error_at(class, "a class needs a `roster`, with a column \"class\"")),
            (Some(class), Some(roster)) => {
                roster.of_class(class.get_ref()).map(Some).map_err(|why| self.error_at(class, why))
            }
        }
    }
}
