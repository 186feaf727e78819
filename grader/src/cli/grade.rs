//! `grader grade`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::class::{Layout, warn_of_leftovers};
use super::context::{Context, announce, status_of};
use super::options::{Format, Fresh, JudgeOptions, new_seed};
use super::{Status, print, print_bytes};
use crate::class::Class;
use crate::course::{Assignment, Course};
use crate::grading::{Graded, Grading, GradingMode, GradingPlan, GradingRequest, NothingToJudge};
use crate::report::folder::{self, GradingSettings, ResultsFolder, Saved};
use crate::report::{feedback, html, terminal};
use crate::results::{Results, SubmissionResult};
use crate::text::printable;

const DEFAULT_OUT: &str = "results";

/// Judge a class, print its scoreboard and write its reports
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("has_gradebook").args(["gradebook", "assignment"]).multiple(true))]
#[command(after_help = "Examples:
  grader grade class
  grader grade --assignment hw2
  grader grade late/s07 --add
  grader grade download.zip --dry-run
  grader grade download.zip --problem path/to/tests --out week-3 --gradebook worksheet.csv")]
pub struct Args {
    /// Folders or zips of submissions; for one student and problem, the later one counts
    #[arg(value_name = "PATH", required_unless_present_any = ["rejudge", "assignment"])]
    paths: Vec<PathBuf>,
    /// A problem's id, or the path of a folder of tests, a package or a zip [default: those that were submitted]
    #[arg(short, long, value_name = "P")]
    problem: Vec<String>,
    /// An assignment of judge.toml, with its problems, paths and deadlines; each PATH is a further one
    #[arg(short, long, value_name = "ID", conflicts_with = "problem")]
    assignment: Option<String>,
    /// The data folder of the site whose submissions count [default: the one that has served this workspace]
    #[arg(long, value_name = "DIR", requires = "assignment")]
    data: Option<PathBuf>,
    /// A CSV file of your own scores and comments [default for an assignment: adjustments.csv]
    #[arg(long, value_name = "FILE")]
    adjustments: Option<PathBuf>,
    #[command(flatten)]
    layout: Layout,
    /// Only show who was matched to what
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Where the results go [default: results, or results/ID for an assignment]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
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
    /// Fill in a copy of this Canvas export or Moodle worksheet, which also has the times of Moodle's uploads
    #[arg(long, value_name = "FILE")]
    gradebook: Option<PathBuf>,
    /// The assignment to fill in, by its title or its number
    #[arg(long, value_name = "TITLE", requires = "has_gradebook")]
    gradebook_column: Option<String>,
    /// Replace different grades and summaries that the gradebook has already
    #[arg(long, requires = "has_gradebook")]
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
        let course = Course::of(&context.workspace)?;
        let assignment = self.assignment.as_ref().map(|id| course.assignment(id)).transpose()?;
        let default_out = assignment.as_ref().map_or(DEFAULT_OUT.into(), |it| course.results_folder().join(&it.id));
        let out = self.out.as_ref().unwrap_or(&default_out);
        let request = self.request(&context, &course, assignment.as_ref(), out)?;
        let mut folder = ResultsFolder::open(out, || terminal::note("waiting for another grader to finish"));
        let mut plan = GradingPlan::new(&request, &folder).inspect_err(|error| {
            if let Some(NothingToJudge { class, .. }) = error.downcast_ref() {
                warn_of_leftovers(class);
            }
        })?;
        if self.dry_run {
            return self.show_matches(&plan.class, &plan.problem_ids());
        }
        warn_of_leftovers(&plan.class);
        folder.create()?;

        let judge = context.connect(context.judge(&plan.problems, &plan.private_paths())?, &self.judging)?;
        let mut submissions = plan.class.students.iter().flat_map(|student| student.submissions.values());
        let first = submissions.find_map(|submission| submission.source.clone().ok());
        let grading = judge.while_finding_toolchain(first, || Grading::prepare(&judge, &mut plan))?;
        grading.problems.iter().try_for_each(|prepared| announce(prepared, self.judging.format))?;
        let Graded { results, extras, warnings, hides_failure } = grading.grade(&mut plan, self.explain)?;
        let filled = plan.fill_gradebook(&results, self.overwrite_grades);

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
                notes.push(format!("{}: {}", out.join(folder::GRADEBOOK).display(), filled.summary));
            }
            Some(Err(_)) => {}
        }
        if assignment.is_some() {
            notes.extend(feedback_notes(&results, out));
        }
        let report = out.join(html::REPORT);
        notes.push(format!("open {}; the scores and students' pages are beside it", report.display()));
        notes.iter().for_each(|note| terminal::note(&printable(note)));
        filled.transpose()?;
        Ok(if hides_failure { Status::Incomplete } else { status_of(&results.results, Status::Fine) })
    }

    fn request<'a>(
        &'a self,
        context: &'a Context,
        course: &'a Course,
        assignment: Option<&'a Assignment>,
        out: &'a Path,
    ) -> Result<GradingRequest<'a>> {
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
        if let Some(out) = self.out.as_ref().filter(|out| *out != Path::new(DEFAULT_OUT)) {
            other_words.extend(["--out".to_owned(), out.display().to_string()]);
        }
        other_words.extend(self.layout.one_student.then(|| "--one-student".to_owned()));
        let request = GradingRequest {
            paths: &self.paths,
            mode,
            site: self.data.as_deref(),
            gradebook: self.gradebook.clone(),
            gradebook_column: self.gradebook_column.as_deref(),
            settings: GradingSettings {
                problems: self.problem.clone(),
                adjustments: self.adjustments.clone(),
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
            ..GradingRequest::new(course, assignment, self.layout.finder(context), out)
        };
        request.with_defaults()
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

fn feedback_notes(results: &Results, out: &Path) -> Vec<String> {
    let (has_zip, has_mail) = feedback::routes(results);
    let zip = format!(
        "{}: for Moodle's \"Upload multiple feedback files in a zip\"",
        out.join(feedback::MOODLE_ZIP).display()
    );
    let mail = format!("{}: addresses, scores and pages for a mail merge", out.join(feedback::MAIL_MERGE).display());
    has_zip.then_some(zip).into_iter().chain(has_mail.then_some(mail)).collect()
}
