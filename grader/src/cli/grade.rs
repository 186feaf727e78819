use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use rayon::prelude::*;

use super::class::{Layout, warn_of_leftovers};
use super::context::{Context, announce, status_of};
use super::options::{Format, Fresh, Judging};
use super::{Status, print, print_bytes};
use crate::class::{self, Class, RESULTS_MARK};
use crate::content::{Blob, Digest, Source};
use crate::explain::{Subject, explain};
use crate::judge::{Exam, Judge, Pool, Submission};
use crate::report::folder::{self, Folder, Run};
use crate::report::html::{self, Documents, Extras, Submitted};
use crate::report::terminal;
use crate::results::{Entry, Results};
use crate::text::printable;
use crate::units::{Size, decimal};

/// A larger picture would weigh down every page that shows it.
const LARGEST_PICTURE: Size = Size::kib(512);

/// Judge a class, print its scoreboard and write its reports
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader grade class
  grader grade download.zip --dry-run
  grader grade download.zip --problem path/to/tests --out week-3 --gradebook worksheet.csv")]
pub struct Args {
    /// A folder or a zip of submissions
    path: PathBuf,
    /// A problem's id, or the path of a folder of tests, a package or a zip [default: those that were submitted]
    #[arg(short, long, value_name = "P")]
    problem: Vec<String>,
    #[command(flatten)]
    layout: Layout,
    /// Only show who was matched to what
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Where the results go
    #[arg(short, long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    /// Join the results that DIR shows, even if this looks like another class
    #[arg(long)]
    add: bool,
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
    judging: Judging,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&self.judging.running)?;
        let origin = self.path.canonicalize().with_context(|| format!("cannot read {}", self.path.display()))?;
        self.check_out_is_apart(&origin)?;
        let apart: Vec<_> = self.gradebook.iter().chain([&self.out]).cloned().collect();
        let (class, problems) = self.layout.find(&context, &self.path, &self.problem, &apart)?;
        let ids: Vec<_> = problems.iter().map(|problem| problem.id.clone()).collect();
        if self.dry_run {
            return self.show_matches(&class, &ids);
        }
        warn_of_leftovers(&class);
        let hint = "--dry-run shows how it was read, and --pattern describes another layout";
        ensure!(class.submissions().next().is_some(), "there is nothing to judge in {}; {hint}", self.path.display());
        let read_gradebook = |path: &PathBuf| self.layout.gradebook(path, self.gradebook_column.as_deref(), &ids);
        let gradebook = self.gradebook.as_ref().map(read_gradebook).transpose()?;
        let folder = Folder::open(&self.out)?;

        let private: Vec<_> = apart.into_iter().chain([self.path.clone()]).chain(self.layout.roster.clone()).collect();
        let judge = context.judge(&problems, &private)?;
        let pool = context.pool(&judge, &self.judging)?;
        let selection = self.fresh.added_to(self.judging.selection());
        let exams =
            problems.into_iter().map(|problem| judge.prepare(problem, &selection)).collect::<Result<Vec<_>>>()?;
        exams.iter().try_for_each(|exam| announce(exam, self.judging.format))?;
        let mut results = judge_class(&judge, &*pool, &exams, &class)?;
        if self.explain {
            explain(&judge, subjects(&exams, &class, &mut results));
        }

        let extras = Extras {
            submissions: self.submitted(&class, &exams),
            documents: exams.iter().map(|exam| (exam.record.id.clone(), documents(exam))).collect(),
            pictures: pictures(&judge, &exams, &results),
            pairs: None,
            feedback: context.workspace.settings.feedback,
        };
        let left =
            class.ignored.iter().chain(class.unplaced.iter().map(|file| &file.file)).map(String::as_str).collect();
        let fills_gradebook = gradebook.is_some();
        // Saved before it is printed, so that a closed pipe loses nothing; printed even if it could not be saved.
        let saved =
            folder.save(Run { origin: &origin, results: &results, extras, left, adds: self.add, fills_gradebook });
        let saved = saved.and_then(|mut saved| {
            if let Some(gradebook) = gradebook {
                let filled = gradebook.fill(&folder.results()?, self.overwrite_grades)?;
                saved.notes.extend(folder.add(folder::GRADEBOOK, filled.bytes)?);
                saved.notes.push(format!("{}: {}", self.out.join(folder::GRADEBOOK).display(), filled.summary));
                saved.warnings.extend(filled.notes);
            }
            Ok(saved)
        });
        drop(folder);
        self.judging.format.print(&results, || terminal::scoreboard(&results) + &self.explanations(&results))?;
        terminal::class_warnings(&results, |fault| judge.has_warned(fault))
            .iter()
            .for_each(|warning| terminal::warning(warning));

        let saved = saved?;
        if !saved.changes.is_empty() {
            self.judging.format.remark(&terminal::changes(&saved.changes))?;
        }
        saved.warnings.iter().for_each(|warning| terminal::warning(warning));
        saved.notes.iter().for_each(|note| terminal::note(&printable(note)));
        let report = self.out.join(html::REPORT);
        terminal::note(&printable(&format!("open {}; the scores and students' pages are beside it", report.display())));
        Ok(status_of(&results.results, Status::Fine))
    }

    fn explanations(&self, results: &Results) -> String {
        let has_failed = |entry: &Entry| entry.verdict.is_failure() && entry.score.is_some();
        if self.explain {
            terminal::class_explanations(results)
        } else if results.results.iter().any(has_failed) {
            "Add --explain for the failing lines, small failing inputs, and who fails alike.\n".to_owned()
        } else {
            String::new()
        }
    }

    /// A results folder is left out of the class, so it must not hold anybody's work.
    fn check_out_is_apart(&self, origin: &Path) -> Result<()> {
        let Ok(out) = self.out.canonicalize() else { return Ok(()) };
        let is_used = || out.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if out == origin || out.starts_with(origin) && !out.join(RESULTS_MARK).is_dir() && is_used() {
            bail!("{} is a part of the class; name another folder with --out", self.out.display());
        }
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

    fn submitted(&self, class: &Class, exams: &[Exam]) -> BTreeMap<(String, String), Submitted> {
        let mut submitted = BTreeMap::new();
        for (student, exam) in class.students.iter().flat_map(|student| exams.iter().map(move |exam| (student, exam))) {
            if let Some(class::Submission { file, source: Ok(source), .. }) = student.submissions.get(&exam.record.id) {
                let command = self.command(&student.id, file, source, exam);
                submitted.insert(
                    (student.id.clone(), exam.record.id.clone()),
                    Submitted { source: source.clone(), command },
                );
            }
        }
        submitted
    }

    /// The shell command that judges one submission as this run did.
    fn command(&self, student: &str, file: &str, source: &Source, exam: &Exam) -> Option<String> {
        let mut words = vec!["grader".to_owned(), "run".to_owned()];
        let path = self.path.join(file);
        let is_as_it_lies = source.files.len() == 1
            && path.ends_with(source.entry.as_ref().map_or("/", String::as_str))
            && path.is_file();
        let path = if is_as_it_lies { &path } else { &self.path }.to_str()?;
        words.push(if path.starts_with('-') { format!("./{path}") } else { path.to_owned() });
        let mut option = |name: &str, value: &str| match value.starts_with('-') {
            true => words.push(format!("--{name}={value}")),
            false => words.extend([format!("--{name}"), value.to_owned()]),
        };
        if !is_as_it_lies {
            option("student", student);
            self.layout.pattern.iter().for_each(|pattern| option("pattern", pattern));
        }
        let is_given = |name: &&String| Path::new(name).exists() && exam.problem.origin.starts_with(name);
        let by_path = self.problem.iter().find(is_given).or(self.problem.first().filter(|_| self.problem.len() == 1));
        option("problem", by_path.unwrap_or(&exam.record.id));
        if self.judging.time_limit.is_some() {
            option("time-limit", &format!("{}ms", decimal(exam.record.time_limit_ms, 3)));
        }
        if self.judging.memory_limit.is_some() {
            option("memory-limit", &format!("{}KiB", exam.record.memory_limit_kib));
        }
        if let Some(seed) = exam.record.seed {
            option("fresh", &self.fresh.fresh.to_string());
            option("seed", &seed.to_string());
        }
        shlex::try_join(words.iter().map(String::as_str)).ok()
    }
}

/// An entry for each student and problem.
fn judge_class(judge: &Judge, pool: &dyn Pool, exams: &[Exam], class: &Class) -> Result<Results> {
    let (mut entries, mut submissions) = (Vec::new(), Vec::new());
    for student in &class.students {
        for exam in exams {
            let entry = Entry { name: student.name.clone(), ..exam.blank_entry(&student.id) };
            let Some(work) = student.submissions.get(&exam.record.id) else {
                entries.push(Some(entry));
                continue;
            };
            let entry = Entry {
                file: Some(work.file.clone()),
                late: work.late,
                earlier_attempts: work.earlier_attempts.clone(),
                ..entry
            };
            submissions.push(Submission { exam, entry, source: work.source.clone() });
            entries.push(None);
        }
    }
    let mut judged = judge.grade(pool, submissions)?.into_iter();
    let entries = entries.into_iter().filter_map(|missing| missing.or_else(|| judged.next())).collect();
    Ok(Results::new(exams.iter().map(|exam| exam.record.clone()).collect(), entries))
}

/// The entries of [`judge_class`] that have a source.
fn subjects<'a>(exams: &'a [Exam], class: &'a Class, results: &'a mut Results) -> Vec<Subject<'a>> {
    let places = class.students.iter().flat_map(|student| exams.iter().map(move |exam| (student, exam)));
    let subject = |((student, exam), entry): ((&'a class::Student, &'a Exam), _)| {
        Some(Subject { exam, source: student.submissions.get(&exam.record.id)?.source.as_ref().ok()?, entry })
    };
    places.zip(&mut results.results).filter_map(subject).collect()
}

fn documents(exam: &Exam) -> Documents {
    Documents { statement: exam.problem.statement.clone(), analysis: exam.problem.analysis.clone() }
}

/// A picture of each input that a page shows. A visualizer that fails costs only its pictures.
fn pictures(judge: &Judge, exams: &[Exam], results: &Results) -> BTreeMap<Digest, Vec<u8>> {
    let mut inputs = BTreeMap::new();
    for exam in exams.iter().filter(|exam| exam.problem.visualizer.is_some()) {
        for entry in results.results.iter().filter(|entry| entry.problem == exam.record.id) {
            let failed = entry.tests.iter().zip(&exam.task.cases).filter(|(test, _)| test.failure.is_some());
            let smallest = entry.counterexample.iter().map(|found| Blob::from_bytes(found.input.as_bytes()));
            inputs.extend(
                failed.map(|(_, case)| case.input.clone()).chain(smallest).map(|input| (input.digest(), (exam, input))),
            );
        }
    }
    let draw = |(digest, (exam, input)): (Digest, (&Exam, Blob))| {
        let warn = |error: &anyhow::Error| judge.warn(format!("{}: a picture is left out: {error:#}", exam.record.id));
        let picture = judge.draw(&exam.problem, &input).inspect_err(warn).ok()??;
        Some((digest, Some(picture).filter(|picture| picture.size() <= LARGEST_PICTURE.0)?.bytes().ok()?))
    };
    judge.threads.install(|| inputs.into_par_iter().filter_map(draw).collect())
}
