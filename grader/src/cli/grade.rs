//! `grader grade`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::class::{Layout, warn_of_leftovers};
use super::context::{Context, announce, status_of};
use super::options::{Format, Fresh, JudgeOptions, new_seed};
use super::{Status, print, print_bytes};
use crate::class::{Class, ClassFinder};
use crate::grading::{Graded, Grading, GradingMode, GradingPlan, GradingRequest, NothingToJudge};
use crate::report::folder::{self, GradingSettings, ResultsFolder, Saved};
use crate::report::{html, terminal};
use crate::results::{Results, SubmissionResult};
use crate::text::printable;

const DEFAULT_OUT: &str = "results";

/// Judge a class, print its scoreboard and write its reports
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader grade class
  grader grade late/s07 --add
  grader grade download.zip --dry-run
  grader grade download.zip --problem path/to/tests --out week-3 --gradebook worksheet.csv")]
pub struct Args {
    /// Folders or zips of submissions; for one student and problem, the later one counts
    #[arg(value_name = "PATH", required_unless_present = "rejudge")]
    paths: Vec<PathBuf>,
    /// A problem's id, or the path of a folder of tests, a package or a zip [default: those that were submitted]
    #[arg(short, long, value_name = "P")]
    problem: Vec<String>,
    #[command(flatten)]
    layout: Layout,
    /// Only show who was matched to what
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Where the results go
    #[arg(short, long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Add this work to the class that DIR shows, under that class's problems, limits and roster
    #[arg(long, group = "mode")]
    add: bool,
    /// Like --add, for a class that has moved to DIR/earlier
    #[arg(long, value_name = "FOLDER", group = "mode")]
    add_to: Option<PathBuf>,
    /// Judge the work that DIR keeps again, with its recorded options and any that are given
    #[arg(long, group = "mode", conflicts_with = "paths")]
    rejudge: bool,
    /// Move what DIR shows to DIR/earlier, added work too, even if this is the same class
    #[arg(long, group = "mode")]
    start_over: bool,
    /// Fill in a copy of this Moodle grading worksheet or Canvas gradebook export
    #[arg(long, value_name = "FILE")]
    gradebook: Option<PathBuf>,
    /// The assignment to fill in, by its title or its number
    #[arg(long, value_name = "TITLE", requires = "gradebook")]
    gradebook_column: Option<String>,
    /// Replace different grades that the gradebook has already
    #[arg(long, requires = "gradebook")]
    overwrite_grades: bool,
    /// Also find why each submission fails, a small input that shows it, and who fails alike
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    fresh: Fresh,
    #[command(flatten)]
    judging: JudgeOptions,
    /// The value of `-C`, which a command to paste must repeat.
    #[arg(from_global)]
    folder: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&self.judging.running)?;
        let request = self.request(&context)?;
        let mut folder = ResultsFolder::open(&self.out, || terminal::note("waiting for another grader to finish"));
        let mut plan = GradingPlan::new(&request, &folder).inspect_err(|error| {
            if let Some(NothingToJudge { class, .. }) = error.downcast_ref() {
                warn_of_leftovers(class);
            }
        })?;
        if self.dry_run {
            return self.show_matches(&plan.class, &plan.problem_ids());
        }
        warn_of_leftovers(&plan.class);
        let column = self.gradebook_column.as_deref();
        let gradebook = self.gradebook.as_ref().map(|path| plan.read_gradebook(path, column)).transpose()?;
        folder.create()?;

        let judge = context.connect(context.judge(&plan.problems, &plan.private_paths())?, &self.judging)?;
        let mut submissions = plan.class.students.iter().flat_map(|student| student.submissions.values());
        let first = submissions.find_map(|submission| submission.source.clone().ok());
        let grading = judge.while_finding_toolchain(first, || Grading::prepare(&judge, &mut plan))?;
        grading.problems.iter().try_for_each(|prepared| announce(prepared, self.judging.format))?;
        let Graded { results, extras, warnings, hides_failure } = grading.grade(&mut plan, self.explain)?;
        let filled = gradebook.map(|gradebook| plan.fill_gradebook(gradebook, &results, self.overwrite_grades));

        // Saved before it is printed, so that a closed pipe loses nothing; printed even if it could not be saved.
        let saved = plan.save(folder, &results, extras, filled.as_ref().and_then(|filled| filled.as_ref().ok()));
        self.judging.format.print(&results, || terminal::scoreboard(&results) + &self.explanations(&results))?;
        terminal::class_warnings(&results).iter().chain(&warnings).for_each(|warning| terminal::warning(warning));
        let Saved { mut notes, changes, .. } = saved?;
        if !changes.is_empty() {
            self.judging.format.remark(&terminal::changes(&changes))?;
        }
        match &filled {
            None => notes.extend(plan.note_on_totals()),
            Some(Ok(filled)) => {
                filled.notes.iter().for_each(|warning| terminal::warning(warning));
                notes.push(format!("{}: {}", self.out.join(folder::GRADEBOOK).display(), filled.summary));
            }
            Some(Err(_)) => {}
        }
        let report = self.out.join(html::REPORT);
        notes.push(format!("open {}; the scores and students' pages are beside it", report.display()));
        notes.iter().for_each(|note| terminal::note(&printable(note)));
        filled.transpose()?;
        Ok(if hides_failure { Status::Incomplete } else { status_of(&results.results, Status::Fine) })
    }

    fn request<'a>(&'a self, context: &'a Context) -> Result<GradingRequest<'a>> {
        let mode = if self.add || self.add_to.is_some() {
            GradingMode::Add(self.add_to.clone())
        } else if self.rejudge {
            GradingMode::Rejudge
        } else if self.start_over {
            GradingMode::StartOver
        } else {
            GradingMode::Grade
        };
        let mut other_words = Vec::new();
        if let Some(folder) = &self.folder {
            other_words.extend(["-C".to_owned(), folder.display().to_string()]);
        }
        if self.out != Path::new(DEFAULT_OUT) {
            other_words.extend(["--out".to_owned(), self.out.display().to_string()]);
        }
        other_words.extend(self.layout.one_student.then(|| "--one-student".to_owned()));
        // These may lie in a class's folder, but are no student's.
        let excluded = [&self.out].into_iter().chain(&self.gradebook).cloned().collect();
        Ok(GradingRequest {
            paths: &self.paths,
            out: &self.out,
            mode,
            finder: ClassFinder { excluded, ..self.layout.finder(context) },
            settings: GradingSettings {
                problems: context.workspace.expand(&self.problem)?,
                time_limit: self.judging.time_limit,
                memory_limit: self.judging.memory_limit,
                files: self.judging.file_names.clone(),
                fresh: Some(self.fresh.fresh).filter(|count| *count > 0),
                seed: self.fresh.seed,
                ..GradingSettings::default()
            },
            new_seed: new_seed(),
            is_dry_run: self.dry_run,
            other_words,
        })
    }

    fn explanations(&self, results: &Results) -> String {
        let has_failed = |result: &SubmissionResult| result.verdict.is_failure() && result.score.is_some();
        if self.explain {
            terminal::class_explanations(results)
        } else if results.results.iter().any(has_failed) {
            "Add --explain for the failing lines, small failing inputs, and who fails alike.\n".to_owned()
        } else {
            String::new()
        }
    }

    fn show_matches(&self, class: &Class, problems: &[String]) -> Result<Status> {
        match self.judging.format {
            Format::Text => print(&terminal::matches(class, problems))?,
            Format::Json => print_bytes((serde_json::to_string_pretty(class)? + "\n").as_bytes())?,
            Format::Junit => bail!("a dry run has no results for JUnit; use --format text or json"),
        }
        let is_ready = class.submissions().next().is_some() && class.submissions().all(|work| work.source.is_ok());
        Ok(if is_ready { Status::Fine } else { Status::Incomplete })
    }
}
