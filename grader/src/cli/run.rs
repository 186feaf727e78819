use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use encoding_rs::Encoding;

use super::class::{Layout, parse_encoding};
use super::context::{Context, announce, status_of};
use super::options::{Format, Fresh, Judging};
use super::{Status, print};
use crate::content::Source;
use crate::explain::{Subject, explain};
use crate::grading::MissingFiles;
use crate::judge::{Exam, Judge, Selection, Submission};
use crate::problem::Kind;
use crate::report::terminal;
use crate::results::{Entry, Results, Verdict};

/// Judge programs test by test, and show the first failure
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader run camelot.cpp
  grader run a.py b.cpp --problem path/to/tests
  grader run sol.cpp --problem camelot --test 'large/*' --fresh 20")]
pub struct Args {
    /// Sources, executables, or folders of sources
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A problem's id, or the path of a folder of tests, a package or a zip
    #[arg(short, long, value_name = "P")]
    problem: Option<String>,
    /// Only the tests that match, such as 03, sample or 'large/*'
    #[arg(short, long, value_name = "GLOB")]
    test: Vec<String>,
    /// Take FILE for a class, and judge this student's submission
    #[arg(long, value_name = "ID", requires = "problem")]
    student: Option<String>,
    /// How that class is laid out, as for `grade`
    #[arg(long, requires = "student")]
    pattern: Option<String>,
    /// Take that class for this student's folder alone, as for `grade`
    #[arg(long, requires = "student", conflicts_with = "pattern")]
    one_student: bool,
    /// How the names in that class's zips are written, as for `grade`
    #[arg(long, value_name = "NAME", requires = "student", value_parser = parse_encoding)]
    encoding: Option<&'static Encoding>,
    /// For an interactive problem, show what was said in the first failing test, or else the first test
    #[arg(long)]
    transcript: bool,
    /// Do not look for the cause of a failure, or for a small input that shows it
    #[arg(long)]
    no_explain: bool,
    #[command(flatten)]
    fresh: Fresh,
    #[command(flatten)]
    judging: Judging,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&self.judging.running)?;
        let (mut names, mut programs) = (Vec::new(), Vec::new());
        for file in &self.files {
            let source =
                self.student.as_ref().map_or_else(|| read_program(file), |id| self.work_of(id, file, &context))?;
            let name = self.problem.clone().map_or_else(|| context.problem_for(file), Ok)?;
            if !names.contains(&name) {
                names.push(name.clone());
            }
            programs.push((file, source, names.iter().position(|known| *known == name).unwrap_or_default()));
        }
        let problems = names.iter().map(|name| context.load(name)).collect::<Result<Vec<_>>>()?;
        let judge = context.judge(&problems, if self.student.is_some() { &self.files } else { &[] })?;
        let pool = context.pool(&judge, &self.judging)?;
        let selection = self.fresh.added_to(Selection { tests: self.test.clone(), ..self.judging.selection() });

        // The first program is built while the tests are read.
        let (_, first, problem) = &programs[0];
        let first = judge.dress(&problems[*problem], first).ok().filter(|_| self.judging.server.access().is_none());
        let (_, exams) = judge.threads.join(
            || first.map(|source| judge.warm_up(&source)),
            || problems.into_iter().map(|problem| judge.prepare(problem, &selection)).collect::<Result<Vec<_>>>(),
        );
        let exams = exams?;
        exams.iter().try_for_each(|exam| announce(exam, self.judging.format))?;

        let submission = |(file, source, problem): &(&PathBuf, Source, usize)| {
            let exam = &exams[*problem];
            let stem = || file.file_stem().unwrap_or(file.as_os_str()).to_string_lossy().into_owned();
            let student = self.student.clone().unwrap_or_else(stem);
            Submission {
                exam,
                entry: Entry { file: Some(file.display().to_string()), ..exam.blank_entry(&student) },
                source: Ok(source.clone()),
            }
        };
        let entries = judge.grade(&*pool, programs.iter().map(submission).collect())?;
        let mut results = Results::new(exams.iter().map(|exam| exam.record.clone()).collect(), entries);
        // People get the verdicts before the slow part starts.
        if self.judging.format == Format::Text {
            print(&terminal::runs(&results))?;
        }
        if !self.no_explain {
            let judged = results.results.iter_mut().zip(&programs);
            let subjects =
                judged.map(|(entry, (_, source, problem))| Subject { exam: &exams[*problem], source, entry });
            explain(&judge, subjects.collect());
        }
        self.judging.format.print(&results, || terminal::explanations(&results))?;

        let mut missing_files = MissingFiles::default();
        for (entry, (_, source, problem)) in results.results.iter().zip(&programs) {
            missing_files.check(&exams[*problem].task.rules, entry, source);
        }
        missing_files.warnings(exams.len()).iter().for_each(|warning| terminal::warning(warning));

        for (entry, (_, source, problem)) in results.results.iter().zip(&programs).filter(|_| self.transcript) {
            self.judging.format.remark(&transcript(&judge, &exams[*problem], source, entry)?)?;
        }
        Ok(status_of(&results.results, Status::Failed))
    }

    fn work_of(&self, id: &str, class: &Path, context: &Context) -> Result<Source> {
        let layout = Layout {
            pattern: self.pattern.clone(),
            one_student: self.one_student,
            encoding: self.encoding,
            ..Layout::default()
        };
        let students = layout.find(context, class, self.problem.as_slice(), &[])?.0.students;
        let work =
            students.into_iter().find(|student| student.id == id).and_then(|mut one| one.submissions.pop_first());
        let missing =
            || format!("{} has no such work by {id}; `grader grade --dry-run` lists what it has", class.display());
        work.with_context(missing)?.1.source.map_err(anyhow::Error::msg)
    }
}

/// A file with the others that it needs, or a folder.
pub fn read_program(path: &Path) -> Result<Source> {
    Source::read_submission(path)
}

fn transcript(judge: &Judge, exam: &Exam, source: &Source, entry: &Entry) -> Result<String> {
    ensure!(
        matches!(exam.task.rules.kind, Kind::Interactive(_)),
        "--transcript is for interactive problems, and {} is not one",
        exam.record.id
    );
    if entry.tests.is_empty() || entry.verdict == Verdict::JudgeError {
        return Ok(String::new());
    }
    let test = entry.tests.iter().position(|test| test.verdict.is_failure()).unwrap_or(0);
    let executable = judge.runner.build(&*judge.runner.plan(&judge.dress(&exam.problem, source)?)?)?;
    let transcript = judge.examiner(&exam.task.rules)?.transcript(&executable, &exam.task.cases[test])?;
    Ok(terminal::transcript(&entry.tests[test].name, &transcript.into_turns()))
}
