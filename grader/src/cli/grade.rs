mod plan;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use self::plan::{Found, Plan};
use super::class::{Layout, warn_of_leftovers};
use super::context::{Context, announce, status_of};
use super::options::{Format, Fresh, JudgeOptions};
use super::{Status, print, print_bytes};
use crate::class::{Class, RESULTS_MARK, Roster};
use crate::files::familiar;
use crate::grading::{self, Graded, Grading, JoinCommands};
use crate::report::folder::record::FolderRecord;
use crate::report::folder::{self, ResultsFolder, Saved, StoredResults, Update, storable};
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
    pub fn run(mut self) -> Result<Status> {
        let context = Context::open(&self.judging.running)?;
        self.problem = context.workspace.expand(&self.problem)?;
        self.paths.iter().try_for_each(|path| self.check_out_is_apart(path))?;
        let mut folder = ResultsFolder::open(&self.out, || terminal::note("waiting for another grader to finish"));
        let Plan { mut record, base, layout, found: Found { problems, mut class, .. } } =
            self.plan(&context, &folder)?;
        let ids: Vec<_> = problems.iter().map(|problem| problem.id.clone()).collect();
        let roster = layout.roster.as_deref().map(|path| Roster::read(path, layout.encoding)).transpose()?;
        grading::join(&mut class, &record, &ids, roster.as_ref());
        if self.dry_run {
            return self.show_matches(&class, &ids);
        }
        warn_of_leftovers(&class);
        let doubt = grading::doubt_about_problems(&class);
        record.problems_are_certain = doubt.is_none();
        let read_gradebook = |path: &PathBuf| layout.gradebook(path, self.gradebook_column.as_deref(), &ids);
        let gradebook = self.gradebook.as_ref().map(read_gradebook).transpose()?;
        folder.create()?;

        let mut private = self.coachs_files(&layout);
        private.extend(record.batches.iter().map(|batch| batch.path.clone()).filter(|path| path.exists()));
        private.extend(self.paths.iter().cloned());
        let judge = context.connect(context.judge(&problems, &private)?, &self.judging)?;
        let joins = base.as_ref().filter(|_| self.adds()).map(|base| &base.record);
        let grading = Grading::prepare(&judge, problems, &mut record, joins)?;
        grading.prepared_problems.iter().try_for_each(|prepared| announce(prepared, self.judging.format))?;
        let Graded { results, mut extras, warnings, hides_failure } =
            grading.grade(&class, &mut record, base.as_ref(), self.explain)?;
        extras.feedback = context.workspace.settings.feedback;

        let mut filled = gradebook.map(|gradebook| match &doubt {
            Some(shares) => bail!(
                "the gradebook is not filled, since it is unclear which problems count: {shares}. Name each that does \
                 with --problem{}",
                if self.adds() { ", in a run with --rejudge" } else { "" }
            ),
            None => gradebook.fill(&results, self.overwrite_grades),
        });
        let gradebook = filled.iter_mut().flatten().next().map(|filled| std::mem::take(&mut filled.bytes));
        // Saved before it is printed, so that a closed pipe loses nothing; printed even if it could not be saved.
        let saved =
            folder.save(Update { base: base.as_ref(), record: &mut record, results: &results, extras, gradebook });
        let saved = saved.map(|saved| (self.notes(&folder, &record, base.as_ref(), &saved), saved.changes));
        drop(folder);
        self.judging.format.print(&results, || terminal::scoreboard(&results) + &self.explanations(&results))?;
        let class_warnings = terminal::class_warnings(&results);
        class_warnings.iter().chain(&warnings).for_each(|warning| terminal::warning(warning));

        let (mut notes, changes) = saved?;
        if !changes.is_empty() {
            self.judging.format.remark(&terminal::changes(&changes))?;
        }
        if let Some(shares) = doubt.filter(|_| filled.is_none()) {
            notes.push(format!(
                "the totals count {shares}; if one is not of this homework, name the rest with --problem"
            ));
        }
        if let Some(Ok(filled)) = &filled {
            filled.notes.iter().for_each(|warning| terminal::warning(warning));
            notes.push(format!("{}: {}", self.out.join(folder::GRADEBOOK).display(), filled.summary));
        }
        let report = self.out.join(html::REPORT);
        notes.push(format!("open {}; the scores and students' pages are beside it", report.display()));
        notes.iter().for_each(|note| terminal::note(&printable(note)));
        filled.transpose()?;
        Ok(if hides_failure { Status::Incomplete } else { status_of(&results.results, Status::Fine) })
    }

    fn adds(&self) -> bool {
        self.add || self.add_to.is_some()
    }

    /// These may lie in a class's folder, but are no student's.
    fn coachs_files(&self, layout: &Layout) -> Vec<PathBuf> {
        [&self.out].into_iter().chain(&self.gradebook).chain(&layout.roster).cloned().collect()
    }

    fn commands<'a>(&self, record: &'a FolderRecord) -> JoinCommands<'a> {
        let mut other_words = Vec::new();
        let out = Some(&self.out).filter(|out| *out != Path::new(DEFAULT_OUT));
        for (option, folder) in [("-C", self.folder.as_ref()), ("--out", out)] {
            other_words.extend(folder.into_iter().flat_map(|folder| [option.to_owned(), folder.display().to_string()]));
        }
        other_words.extend(self.layout.one_student.then(|| "--one-student".to_owned()));
        JoinCommands { record, paths: self.paths.iter().filter_map(|path| storable(path).ok()).collect(), other_words }
    }

    /// What became of earlier results and earlier work.
    fn notes(
        &self,
        folder: &ResultsFolder,
        record: &FolderRecord,
        base: Option<&StoredResults>,
        saved: &Saved,
    ) -> Vec<String> {
        let (mut notes, commands) = (saved.notes.clone(), self.commands(record));
        if let Some(place) = &saved.archived {
            let mut note = format!("the results that were here are now in {}", place.display());
            if let Ok(old) = folder.earlier_at(place)
                && !self.start_over
                && !self.adds()
                && (base.is_none() || !commands.paths.contains(&old.record.class))
                && let Some(command) = commands.join(&old.record, place)
            {
                note += &format!("; to join the two: {command}");
            }
            notes.push(note);
        }
        if let Some(base) = base.filter(|_| !self.adds() && !self.rejudge) {
            notes.extend(record.settings.left_out(&base.record.settings));
            let kept = record.batches.iter().filter(|batch| !commands.paths.contains(&batch.path));
            let kept: Vec<_> = kept.map(|batch| familiar(&batch.path).display().to_string()).collect();
            if !kept.is_empty() {
                notes
                    .push(format!("the work added from {} is judged too; --start-over leaves it out", kept.join(", ")));
            }
        }
        notes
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

    /// A results folder is left out of the class, so it must not hold anybody's work.
    fn check_out_is_apart(&self, path: &Path) -> Result<()> {
        let class = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        let Ok(out) = self.out.canonicalize() else { return Ok(()) };
        let is_used = || out.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        let is_part = out == class || out.starts_with(&class) && !out.join(RESULTS_MARK).is_dir() && is_used();
        ensure!(!is_part, "{} is a part of the class; name another folder with --out", self.out.display());
        Ok(())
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
