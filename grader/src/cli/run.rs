use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context as _, Result, ensure};
use encoding_rs::Encoding;

use super::class::Layout;
use super::context::{Context, announce, status_of};
use super::options::{Format, Fresh, JudgeOptions};
use super::watch::{self, WatchedFiles};
use super::{Status, print};
use crate::class::parse_encoding;
use crate::content::Source;
use crate::explain::{self, JudgedSubmission, explain};
use crate::grading::MissingFiles;
use crate::judge::{Judge, PreparedProblem, Selection, Submission};
use crate::problem::{Kind, Problem};
use crate::report::terminal;
use crate::results::{Results, SubmissionResult, Verdict};
use crate::sandbox::Cancellation;
use crate::workspace::Workspace;

/// Judge programs test by test, and show the first failure
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader run camelot.cpp
  grader run camelot.cpp --watch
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
    /// How sources, and the names in a class's zips, are written where they are not UTF-8
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    encoding: Option<&'static Encoding>,
    /// For an interactive problem, show what was said in the first failing test, or else the first test
    #[arg(long)]
    transcript: bool,
    /// Judge again whenever a program or its problem changes, until Ctrl-C
    #[arg(short, long)]
    watch: bool,
    /// Do not look for the cause of a failure, or for a small input that shows it
    #[arg(long)]
    no_explain: bool,
    #[command(flatten)]
    fresh: Fresh,
    #[command(flatten)]
    judging: JudgeOptions,
}

/// A program from the command line.
struct GivenProgram<'a> {
    file: &'a Path,
    source: Source,
    /// An index into the run's problems.
    problem: usize,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let mut context = Context::open(&self.judging.running)?;
        let selection = self.fresh.added_to(Selection { tests: self.test.clone(), ..self.judging.selection() });
        if self.watch {
            match self.keep_judging(&mut context, &selection)? {}
        }
        self.judge(&context, &selection)
    }

    /// Judges again after every change, on the same engine, until it is interrupted.
    fn keep_judging(&self, context: &mut Context, selection: &Selection) -> Result<Infallible> {
        // Only a mistake that is there from the start ends it, since there may then be nothing to watch.
        let (mut problems, _) = self.load(context)?;
        let engine = context.engine()?;
        loop {
            let reloaded = Workspace::find(Path::new(".")).map(|workspace| context.workspace = workspace);
            if let Ok((loaded, _)) = self.load(context) {
                problems = loaded;
            }
            let files =
                WatchedFiles::new(context.workspace.root.as_ref().map(|root| root.join("judge.toml")), &problems);
            let (programs, is_class) = (&self.files, self.student.is_some());
            let look = || files.state(programs, is_class);
            context.cancellation = Cancellation::new()?;
            let (cancellation, state) = (context.cancellation.clone(), look());
            thread::scope(|scope| {
                thread::Builder::new().spawn_scoped(scope, || {
                    let changed = watch::wait_for_change(state, look);
                    engine.cancel(&cancellation);
                    watch::wait_for_calm(changed, look);
                })?;
                let judged = reloaded.and_then(|()| self.judge(context, selection));
                if !cancellation.is_cancelled() {
                    if let Err(error) = judged {
                        terminal::error(&format!("{error:#}"));
                    }
                    terminal::note("watching for changes; Ctrl-C ends it");
                }
                anyhow::Ok(())
            })?;
            terminal::note("\nchanged; judging again");
        }
    }

    /// The problems that the programs are for, each once, and the programs.
    fn load(&self, context: &Context) -> Result<(Vec<Problem>, Vec<GivenProgram<'_>>)> {
        let (mut names, mut solutions) = (Vec::new(), Vec::new());
        for file in &self.files {
            let source = match &self.student {
                Some(id) => self.work_of(id, file, context)?,
                None => Source::read_submission(file, self.encoding)?,
            };
            let name = self.problem.clone().map_or_else(|| context.problem_for(file), Ok)?;
            let problem = names.iter().position(|known| *known == name).unwrap_or(names.len());
            if problem == names.len() {
                names.push(name);
            }
            solutions.push(GivenProgram { file, source, problem });
        }
        Ok((names.iter().map(|name| context.load(name)).collect::<Result<_>>()?, solutions))
    }

    fn judge(&self, context: &Context, selection: &Selection) -> Result<Status> {
        let (problems, solutions) = self.load(context)?;
        let judge = context.judge(&problems, if self.student.is_some() { &self.files } else { &[] })?;
        let judge = context.connect(judge, &self.judging)?;

        // The first program is built while the tests are read, unless it may be better to precompile first.
        let first = judge.is_local().then(|| judge.plan(&problems[solutions[0].problem], &solutions[0].source));
        let first = first.and_then(Result::ok).filter(|build| !build.gains_from_precompiling());
        let prepare =
            || problems.into_iter().map(|problem| judge.prepare(problem, selection)).collect::<Result<Vec<_>>>();
        let problems = judge.while_building(first, prepare)?;
        problems.iter().try_for_each(|prepared| announce(prepared, self.judging.format))?;

        let submission = |GivenProgram { file, source, problem }: &GivenProgram| {
            let stem = || file.file_stem().unwrap_or(file.as_os_str()).to_string_lossy().into_owned();
            let result = problems[*problem].blank_result(&self.student.clone().unwrap_or_else(stem));
            let result = SubmissionResult { file: Some(file.display().to_string()), ..result };
            Submission { prepared: &problems[*problem], result, source: Ok(source.clone()) }
        };
        let graded = judge.grade(solutions.iter().map(submission).collect())?;
        let mut results = Results::new(problems.iter().map(|prepared| prepared.record.clone()).collect(), graded);
        // People get the verdicts before the slow part starts.
        if self.judging.format == Format::Text {
            print(&terminal::runs(&results))?;
        }
        let judged = results.results.iter().zip(&solutions);
        let judged =
            judged.map(|(result, it)| JudgedSubmission { prepared: &problems[it.problem], source: &it.source, result });
        let judged = Vec::from_iter(judged);
        let advice = explain::warnings(&judge, &judged)?;
        if !self.no_explain {
            for (explanation, result) in explain(&judge, &judged)?.into_iter().zip(&mut results.results) {
                explanation.store_in(result);
            }
        }
        self.judging.format.print(&results, || terminal::explanations(&results))?;

        let mut missing_files = MissingFiles::default();
        for (result, GivenProgram { source, problem, .. }) in results.results.iter().zip(&solutions) {
            missing_files.check(&problems[*problem].task, result, source);
            if self.transcript {
                self.judging.format.remark(&transcript(&judge, &problems[*problem], source, result)?)?;
            }
        }
        [missing_files.warnings(problems.len()), advice].concat().iter().for_each(|warning| terminal::warning(warning));
        Ok(status_of(&results.results, Status::Failed))
    }

    fn work_of(&self, id: &str, class: &Path, context: &Context) -> Result<Source> {
        let layout = Layout {
            pattern: self.pattern.clone(),
            one_student: self.one_student,
            encoding: self.encoding,
            ..Layout::default()
        };
        let students = layout.finder(context).find(class, self.problem.as_slice())?.0.students;
        let work =
            students.into_iter().find(|student| student.id == id).and_then(|mut one| one.submissions.pop_first());
        let missing =
            || format!("{} has no such work by {id}; `grader grade --dry-run` lists what it has", class.display());
        work.with_context(missing)?.1.source.map_err(anyhow::Error::msg)
    }
}

fn transcript(judge: &Judge, prepared: &PreparedProblem, source: &Source, result: &SubmissionResult) -> Result<String> {
    ensure!(
        matches!(prepared.task.rules.kind, Kind::Interactive(_)),
        "--transcript is for interactive problems, and {} is not one",
        prepared.record.id
    );
    if result.tests.is_empty() || result.verdict == Verdict::JudgeError {
        return Ok(String::new());
    }
    let test = result.tests.iter().position(|test| test.verdict.is_failure()).unwrap_or(0);
    let (build, evaluator) = (judge.plan(&prepared.problem, source)?, judge.evaluator(&prepared.task.rules)?);
    let turns = judge.in_slot(|| evaluator.transcript(&*judge.runner.build(&build)?, &prepared.task.cases[test]))??;
    Ok(terminal::transcript(&result.tests[test].name, &turns))
}
