//! `grader stress`: finds the programs, has them searched, and reports and saves what breaks them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::Status;
use super::class::{Layout, warn_of_leftovers};
use super::context::{Context, announce};
use super::options::{JudgeOptions, new_seed};
use crate::authoring;
use crate::content::Source;
use crate::explain::locate_crash;
use crate::judge::{Judge, PreparedProblem, Submission};
use crate::problem::Problem;
use crate::report::folder::ScoreChange;
use crate::report::terminal;
use crate::results::{Counterexample, ProblemRecord, Results, SubmissionResult, TestResult, Verdict};
use crate::stress::{self, ProgramResult, SearchOptions, SearchResults, StressContext};
use crate::text::printable;
use crate::units::parse_time;

/// However short the search, each failing input may be shrunk for this long.
const MIN_SHRINK_TIME: Duration = Duration::from_secs(10);

/// Search for inputs that break a program or a class, and shrink them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader stress camelot.cpp
  grader stress class --problem camelot --time 1m --save")]
pub struct Args {
    /// Sources or executables; or a class, as a folder or a zip
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A problem's id, or the path of its folder
    #[arg(short, long, value_name = "P")]
    problem: Option<String>,
    /// How long to search, for each problem
    #[arg(long, default_value = "10s", value_parser = parse_time)]
    time: Duration,
    /// Decides which inputs are tried [default: a new one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Add the inputs that were found to the problem's tests
    #[arg(long)]
    save: bool,
    /// Use only inputs that are valid for this group, and save them there [default for --save: the last scored group]
    #[arg(long, value_name = "G")]
    group: Option<String>,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    judging: JudgeOptions,
}

/// The name of the search among a result's tests. Like a fresh test, it counts for the verdict and not the score.
const TEST_NAME: &str = "stress";

/// A program that the command line names, alone or as a part of a class.
struct StressTarget {
    /// Names the student, the problem and the file. It has no verdict yet.
    blank: SubmissionResult,
    source: Result<Source, String>,
    /// Of a class, only those that pass the present tests are searched.
    in_class: bool,
}

impl StressTarget {
    fn blank_result(&self, prepared: &PreparedProblem) -> SubmissionResult {
        SubmissionResult { max_score: prepared.record.max_score, ..self.blank.clone() }
    }
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&self.judging.running)?;
        let (problems, targets) = self.gather(&context)?;
        let private: Vec<_> = self.paths.iter().filter(|path| is_class(path)).cloned().collect();
        let judge = context.connect(context.judge(&problems, &private)?, &self.judging)?;
        let seed = self.seed.unwrap_or_else(new_seed);

        let (mut results, mut status) = (Results::new(Vec::new(), Vec::new()), Status::Fine);
        for problem in problems {
            let id = problem.id.clone();
            let own: Vec<_> = targets.iter().filter(|target| target.blank.problem == id).collect();
            // One problem's fault leaves the others to be searched.
            let searched = self.search(&context, &judge, problem, &own, seed, &mut results);
            status = status.max(searched.unwrap_or_else(|error| {
                terminal::error(&format!("{id}: {error:#}"));
                Status::Incomplete
            }));
        }
        self.judging.format.print(&results, String::new)?;
        self.judging.format.remark(&format!("\nTo repeat: {}\n", printable(&self.command(seed))))?;
        Ok(status)
    }

    fn gather(&self, context: &Context) -> Result<(Vec<Problem>, Vec<StressTarget>)> {
        let (mut problems, mut targets) = (Vec::<Problem>::new(), Vec::new());
        for path in &self.paths {
            let theirs = if is_class(path) {
                let (class, theirs) = self.layout.finder(context).find(path, self.problem.as_slice())?;
                warn_of_leftovers(&class);
                ensure!(class.submissions().next().is_some(), "there is nothing to judge in {}", path.display());
                for student in class.students {
                    for (problem, work) in student.submissions {
                        let (student, name, file) = (student.id.clone(), student.name.clone(), Some(work.file));
                        let blank =
                            SubmissionResult { student, name, problem, file, late: work.late, ..Default::default() };
                        targets.push(StressTarget { blank, source: work.source, in_class: true });
                    }
                }
                theirs
            } else {
                let source = Ok(Source::read_submission(path, self.layout.encoding)?);
                let problem = context.load(&self.problem.clone().map_or_else(|| context.problem_for(path), Ok)?)?;
                let blank = SubmissionResult {
                    student: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
                    problem: problem.id.clone(),
                    file: Some(path.display().to_string()),
                    ..SubmissionResult::default()
                };
                targets.push(StressTarget { blank, source, in_class: false });
                vec![problem]
            };
            for problem in theirs {
                match problems.iter().find(|known| known.id == problem.id) {
                    None => problems.push(problem),
                    Some(known) => ensure!(known.origin == problem.origin, "two problems are called {}", known.id),
                }
            }
        }
        Ok((problems, targets))
    }

    fn search(
        &self,
        context: &Context,
        judge: &Judge,
        problem: Problem,
        targets: &[&StressTarget],
        seed: u64,
        results: &mut Results,
    ) -> Result<Status> {
        let wants_group = self.save || self.group.is_some();
        let group = wants_group.then(|| authoring::target_group(&problem, self.group.as_deref())).transpose()?;
        if self.save {
            authoring::testdata(&problem)?;
        }
        let prepared = judge.prepare(problem, &self.judging.selection())?;
        announce(&prepared, self.judging.format)?;
        let stress_context = StressContext::new(judge, &prepared, group.as_deref())?;

        let is_graded = |target: &&StressTarget| target.in_class || self.save;
        let graded: Vec<_> = targets.iter().copied().filter(is_graded).collect();
        let before = grade(judge, &prepared, &graded)?;
        let (mut grades, mut submissions, mut sources) = (before.iter().cloned(), Vec::new(), Vec::new());
        for target in targets {
            let grade = if is_graded(target) { grades.next() } else { None };
            let result = grade.unwrap_or_else(|| target.blank_result(&prepared));
            let is_searched = !target.in_class || result.verdict == Verdict::Accepted;
            sources.push(target.source.as_ref().ok().filter(|_| is_searched));
            submissions.push(result);
        }
        let options = SearchOptions {
            series: format!("stress {seed}"),
            search_time: self.time,
            shrink_time: self.time.max(MIN_SHRINK_TIME),
            shows_progress: true,
        };
        let found = search_sources(&stress_context, &sources, &options, &mut submissions)?;
        self.judging.format.remark(&terminal::stress(&submissions, &found))?;

        let mut status = Status::Fine;
        for (result, source) in submissions.iter().zip(&sources) {
            status = status.max(match result.verdict {
                Verdict::JudgeError => Status::Incomplete,
                Verdict::CompileError if source.is_some() => Status::Failed,
                _ if result.counterexample.is_some() => Status::Failed,
                _ => Status::Fine,
            });
        }
        results.problems.push(ProblemRecord { seed: Some(seed), ..prepared.record.clone() });
        results.results.extend(submissions);

        if self.save && self.store(&prepared, &found)? {
            let name = self.problem.as_ref().unwrap_or(&prepared.problem.id);
            let prepared = judge.prepare(context.load(name)?, &self.judging.selection())?;
            let after = grade(judge, &prepared, &graded)?;
            let changes: Vec<_> =
                before.iter().zip(&after).filter_map(|(old, new)| ScoreChange::between(old, new)).collect();
            let changes = if changes.is_empty() { "No score changes.\n".into() } else { terminal::changes(&changes) };
            self.judging.format.remark(&changes)?;
        }
        Ok(status)
    }

    /// Saves the inputs as tests, and returns whether any was new.
    fn store(&self, prepared: &PreparedProblem, found: &SearchResults) -> Result<bool> {
        let mut added = false;
        for (number, case) in (1..).zip(&found.cases) {
            let twin = prepared.task.cases.iter().position(|test| test.input == case.input);
            let outcome = match twin {
                Some(test) => format!("is test {} already", prepared.problem.tests[test].name),
                None => {
                    let (input, answer) = (case.input.bytes()?, case.answer.bytes()?);
                    let path = authoring::add_test(&prepared.problem, self.group.as_deref(), "stress", &input, &answer);
                    added = true;
                    format!("was added as {}, with its answer", path.context("cannot save an input")?.display())
                }
            };
            self.judging.format.remark(&format!("Input {number} {}\n", printable(&outcome)))?;
        }
        Ok(added)
    }

    /// This command, with its seed.
    fn command(&self, seed: u64) -> String {
        let mut words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        // A cluster's address may hold a password, and does not change what is found.
        words.retain(|word| !word.starts_with("--cluster="));
        if let Some(at) = words.iter().position(|word| word == "--cluster") {
            words.drain(at..words.len().min(at + 2));
        }
        if self.seed.is_none() {
            let at = words.iter().position(|word| word == "--").unwrap_or(words.len());
            words.splice(at..at, ["--seed".to_owned(), seed.to_string()]);
        }
        format!("grader {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
    }
}

fn is_class(path: &Path) -> bool {
    path.is_dir() || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

fn grade(judge: &Judge, prepared: &PreparedProblem, targets: &[&StressTarget]) -> Result<Vec<SubmissionResult>> {
    let submission = |target: &&StressTarget| Submission {
        prepared,
        result: target.blank_result(prepared),
        source: target.source.clone(),
    };
    Ok(judge.grade(targets.iter().map(submission).collect())?)
}

/// Searches the submissions that have a source, and adds the outcome to their results. What it returns has a place
/// for every submission, searched or not.
fn search_sources(
    context: &StressContext,
    sources: &[Option<&Source>],
    options: &SearchOptions,
    results: &mut [SubmissionResult],
) -> Result<SearchResults> {
    let StressContext { judge, prepared, .. } = context;
    let build = |source: &Source| judge.runner.build(&*judge.plan(&prepared.problem, source)?);
    let built = context.while_building(|| judge.map(sources, |source| source.map(build)))??;
    let (mut programs, mut searched) = (Vec::new(), Vec::new());
    for (index, (source, built)) in sources.iter().zip(built).enumerate() {
        match source.zip(built) {
            None => {}
            Some((_, Err(fault))) => (results[index].verdict, results[index].message) = fault.verdict(),
            Some((source, Ok(program))) => {
                results[index].language = Some(program.toolchain().name.clone());
                programs.push(program);
                searched.push((index, source));
            }
        }
    }

    let found = stress::search(context, &programs, options)?;
    let mut by_submission: Vec<_> = sources.iter().map(|_| ProgramResult::default()).collect();
    for ((index, source), program) in searched.into_iter().zip(found.programs) {
        ensure!(
            program.cases_tried > 0 || program.failure.is_some(),
            "the generator made no input that is valid for the group; name another with --group, or raise --time"
        );
        let result = &mut results[index];
        let mut test = TestResult { name: TEST_NAME.into(), verdict: Verdict::Accepted, ..TestResult::default() };
        if let Some(failure) = &program.failure {
            let Counterexample { verdict, message, jury_message, .. } = failure.counterexample.clone();
            test = TestResult { verdict, message, jury_message, ..test };
            result.counterexample = Some(locate_crash(judge, prepared, source, failure.counterexample.clone()));
        }
        if !result.verdict.is_failure() {
            (result.verdict, result.message) = (test.verdict, test.message.clone());
        }
        result.tests.push(test);
        by_submission[index] = program;
    }
    Ok(SearchResults { programs: by_submission, ..found })
}
