//! Shell commands for the coach to paste.

use std::path::{Path, PathBuf};

use super::settings::{Options, shown};
use crate::problem::Problem;
use crate::report::folder::{Batch, FolderRecord, GradingSettings, KeptSubmission, ProblemRules};

/// Makes the commands that judge one submission as a run did.
pub struct RunCommands {
    options: Options,
}

impl RunCommands {
    pub fn new(settings: &GradingSettings, problem: &Problem) -> Self {
        let (names, origin) = (settings.problem_names(), problem.origin.canonicalize().unwrap_or_default());
        let by_path = settings.problems.iter().position(|name| origin.starts_with(name));
        let name = by_path.or((names.len() == 1).then_some(0)).map_or(&problem.id, |at| &names[at]);
        Self { options: [vec![("problem", name.clone())], settings.judging_options()].concat() }
    }

    /// `path` is the batch's, as [`shown`] gives it. There is no command for work that is no longer there.
    pub fn command(&self, path: &str, batch: &Batch, student: &str, work: &KeptSubmission) -> Option<String> {
        if batch.is_site {
            return None;
        }
        let file = Path::new(path).join(&work.file);
        if work.files.len() == 1 && work.entry.as_ref().is_some_and(|entry| file.ends_with(entry)) && file.is_file() {
            return command(&["run", file.to_str()?], &self.options);
        }
        // `run` takes a student's latest attempt.
        let kept = &batch.students[student];
        kept.submissions.values().find(|latest| std::ptr::eq(*latest, work))?;
        let (mut words, student) = (vec!["run", path], kept.own_id(student));
        if batch.layout.pattern.is_none() && batch.students.len() == 1 && batch.path.file_stem()? == student {
            words.push("--one-student");
        }
        let options = [vec![("student", student.to_owned())], batch.layout.options(), self.options.clone()].concat();
        command(&words, &options).filter(|_| batch.path.exists())
    }
}

/// Makes the commands that join a run's work to results in `earlier/`.
pub struct JoinCommands<'a> {
    pub record: &'a FolderRecord,
    /// The paths that the run was given, as the record holds them.
    pub paths: Vec<PathBuf>,
    /// The run's options that no record holds, such as `--out`.
    pub other_words: &'a [String],
}

impl JoinCommands<'_> {
    /// The command that adds the work to the results at `place`.
    pub fn add_to(&self, place: &Path) -> Option<String> {
        let settings = &self.record.settings;
        let mut options: Options = settings.problem_names().into_iter().map(|name| ("problem", name)).collect();
        options.extend(settings.layout.options());
        options.push(("add-to", shown(&std::path::absolute(place).ok()?)));
        self.grade(&self.paths, &options)
    }

    /// The command that shows the work together with the `old` results at `place`, if there is one.
    pub fn join(&self, old: &FolderRecord, place: &Path) -> Option<String> {
        let record = self.record;
        // Other limits do not stand in the way, since added work gets those of its class.
        let is_known = |new: &ProblemRules| old.problem(&new.id).is_some_and(|old| old.has_same_tests(new));
        if record.problems.iter().all(is_known) {
            return self.add_to(place);
        }

        // Otherwise both are graded anew, on the problems of both. Two problems cannot have one id.
        let (mut names, mut paths) = (record.problem_names(), self.paths.clone());
        let has_clash = record.problems.iter().any(|new| old.problem(&new.id).is_some() && !is_known(new));
        if !old.class.exists() || has_clash && paths.contains(&old.class) {
            return None;
        }
        if !has_clash {
            let old_names: Vec<_> = old.problem_names().into_iter().filter(|name| !names.contains(name)).collect();
            names.splice(0..0, old_names);
        }
        if !paths.contains(&old.class) {
            paths.insert(0, old.class.clone());
        }
        let settings = record.settings.clone().or(&old.settings);
        let mut options: Options = names.into_iter().map(|name| ("problem", name)).collect();
        let roster = settings.roster.as_ref().filter(|roster| roster.path.exists());
        options.extend(roster.map(|roster| ("roster", shown(&roster.path))));
        options.extend([settings.layout.options(), settings.judging_options()].concat());
        self.grade(&paths, &options)
    }

    fn grade(&self, paths: &[PathBuf], options: &Options) -> Option<String> {
        let paths: Vec<_> = paths.iter().map(|path| shown(path)).collect();
        let words = paths.iter().chain(self.other_words).map(String::as_str);
        command(&["grade"].into_iter().chain(words).collect::<Vec<_>>(), options)
    }
}

fn command(words: &[&str], options: &Options) -> Option<String> {
    let mut all: Vec<_> = ["grader"].iter().chain(words).map(|word| word.to_string()).collect();
    for (name, value) in options {
        if value.starts_with('-') {
            all.push(format!("--{name}={value}"));
        } else {
            all.extend([format!("--{name}"), value.clone()]);
        }
    }
    shlex::try_join(all.iter().map(String::as_str)).ok()
}
