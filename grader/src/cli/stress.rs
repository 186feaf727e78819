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
use crate::results::{ProblemRecord, Results, SubmissionResult, Verdict};
use crate::stress::{self, SearchOptions, SearchResults, StressContext};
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

struct Program {
    /// Names the student, the problem and the file. It has no verdict yet.
    entry: SubmissionResult,
    source: Result<Source, String>,
    /// Of a class, only those that pass the present tests are searched.
    in_class: bool,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&self.judging.running)?;
        let (problems, programs) = self.gather(&context)?;
        let private: Vec<_> = self.paths.iter().filter(|path| is_class(path)).cloned().collect();
        let judge = context.connect(context.judge(&problems, &private)?, &self.judging)?;
        let seed = self.seed.unwrap_or_else(new_seed);

        let (mut results, mut status) = (Results::new(Vec::new(), Vec::new()), Status::Fine);
        for problem in problems {
            let id = problem.id.clone();
            let own: Vec<_> = programs.iter().filter(|program| program.entry.problem == id).collect();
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

    fn gather(&self, context: &Context) -> Result<(Vec<Problem>, Vec<Program>)> {
        let (mut problems, mut programs) = (Vec::<Problem>::new(), Vec::new());
        for path in &self.paths {
            let theirs = if is_class(path) {
                let (class, theirs) = self.layout.find(context, path, self.problem.as_slice(), &[])?;
                warn_of_leftovers(&class);
                ensure!(class.submissions().next().is_some(), "there is nothing to judge in {}", path.display());
                for student in class.students {
                    programs.extend(student.submissions.into_iter().map(|(problem, work)| {
                        let (student, name, file) = (student.id.clone(), student.name.clone(), Some(work.file));
                        let entry = SubmissionResult {
                            student,
                            name,
                            problem,
                            file,
                            late: work.late,
                            ..SubmissionResult::default()
                        };
                        Program { entry, source: work.source, in_class: true }
                    }));
                }
                theirs
            } else {
                let source = Ok(Source::read_submission(path)?);
                let problem = context.load(&self.problem.clone().map_or_else(|| context.problem_for(path), Ok)?)?;
                let entry = SubmissionResult {
                    student: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
                    problem: problem.id.clone(),
                    file: Some(path.display().to_string()),
                    ..SubmissionResult::default()
                };
                programs.push(Program { entry, source, in_class: false });
                vec![problem]
            };
            for problem in theirs {
                match problems.iter().find(|known| known.id == problem.id) {
                    None => problems.push(problem),
                    Some(known) => ensure!(known.origin == problem.origin, "two problems are called {}", known.id),
                }
            }
        }
        Ok((problems, programs))
    }

    fn search(
        &self,
        context: &Context,
        judge: &Judge,
        problem: Problem,
        programs: &[&Program],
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

        let judged: Vec<_> = programs.iter().copied().filter(|program| program.in_class || self.save).collect();
        let before = grade(judge, &prepared, &judged)?;
        let mut known = before.iter().cloned();
        let subject = |program: &&Program| {
            let known = (program.in_class || self.save).then(|| known.next()).flatten();
            let entry = known
                .unwrap_or_else(|| SubmissionResult { max_score: prepared.record.max_score, ..program.entry.clone() });
            let is_wanted = !program.in_class || entry.verdict == Verdict::Accepted;
            (entry, program.source.clone().ok().filter(|_| is_wanted))
        };
        let (mut entries, sources): (Vec<_>, Vec<_>) = programs.iter().map(subject).unzip();
        let options = SearchOptions {
            series: format!("stress {seed}"),
            search_time: self.time,
            shrink_time: self.time.max(MIN_SHRINK_TIME),
            shows_progress: true,
        };
        let found = stress::search_entries(&stress_context, &mut entries, &sources, &options)?;
        for (entry, source) in entries.iter_mut().zip(&sources) {
            if let (Some(counterexample), Some(source)) = (&mut entry.counterexample, source) {
                locate_crash(judge, &prepared, source, counterexample);
            }
        }

        self.judging.format.remark(&terminal::stress(&entries, &found))?;
        let status = |(entry, source): (&SubmissionResult, &Option<Source>)| match entry.verdict {
            Verdict::JudgeError => Status::Incomplete,
            Verdict::CompileError if source.is_some() => Status::Failed,
            _ if entry.counterexample.is_some() => Status::Failed,
            _ => Status::Fine,
        };
        let status = entries.iter().zip(&sources).map(status).max().unwrap_or(Status::Fine);
        results.problems.push(ProblemRecord { seed: Some(seed), ..prepared.record.clone() });
        results.results.extend(entries);

        if self.save && self.store(&prepared, &found)? {
            let name = self.problem.as_ref().unwrap_or(&prepared.problem.id);
            let prepared = judge.prepare(context.load(name)?, &self.judging.selection())?;
            let after = grade(judge, &prepared, &judged)?;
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

fn grade(judge: &Judge, prepared: &PreparedProblem, programs: &[&Program]) -> Result<Vec<SubmissionResult>> {
    let submission = |Program { entry, source, .. }: &&Program| Submission {
        prepared,
        entry: SubmissionResult { max_score: prepared.record.max_score, ..entry.clone() },
        source: source.clone(),
    };
    Ok(judge.grade(programs.iter().map(submission).collect())?)
}
