//! What commands start from: the workspace, the cache and a judge.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use anyhow::{Context as _, Result, bail};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::Status;
use super::options::{Format, Judging, Running};
use crate::cache::Cache;
use crate::class;
use crate::cluster::Coordinator;
use crate::judge::{Exam, Judge, Options, Pool};
use crate::problem::Problem;
use crate::report::terminal::{self, Progress};
use crate::results::{Entry, Verdict};
use crate::units::count;
use crate::workspace::Workspace;

const MAX_JOBS: usize = 1024;

pub struct Context {
    pub workspace: Workspace,
    pub cache: Arc<Cache>,
    running: Running,
}

impl Context {
    pub fn open(running: &Running) -> Result<Self> {
        let workspace = Workspace::find(Path::new("."))?;
        let kept = Cache::default_folder().filter(|_| !running.no_cache).and_then(|folder| {
            let warn = |error: &anyhow::Error| {
                terminal::warning(&format!("{error:#}; going on without it. GRADER_CACHE_DIR moves it"))
            };
            Cache::open(&folder).inspect_err(warn).ok()
        });
        let cache = kept.map_or_else(Cache::temporary, Ok)?;
        watch_for_interruption(cache.temporary_folder().map(Path::to_owned))?;
        Ok(Self { workspace, cache: Arc::new(cache), running: running.clone() })
    }

    pub fn load(&self, id_or_path: &str) -> Result<Problem> {
        self.workspace.load(id_or_path, &self.cache)
    }

    /// The named problems, or else the one around here, or else all of the workspace's; each with its name.
    pub fn load_each(&self, names: &[String]) -> Result<Vec<(String, Result<Problem>)>> {
        let names = match (names, self.workspace.enclosing_problem(Path::new("."))) {
            ([], Some(enclosing)) => vec![enclosing],
            ([], None) => self.workspace.problem_ids()?,
            _ => self.workspace.expand(names)?,
        };
        match (names.is_empty(), &self.workspace.root) {
            (true, Some(_)) => bail!("the workspace has no problems; `grader new ID` makes one"),
            (true, None) => bail!("no judge.toml marks a workspace here; name a problem's path, or run `grader init`"),
            (false, _) => Ok(names.iter().map(|name| (name.clone(), self.load(name))).collect()),
        }
    }

    /// The problem that a program is for: the one around it or around here, the one that it names, or the only one.
    pub fn problem_for(&self, program: &Path) -> Result<String> {
        let enclosing = [program, Path::new(".")].into_iter().find_map(|path| self.workspace.enclosing_problem(path));
        let ids = self.workspace.problem_ids()?;
        let named = || class::problem_named(&ids, &program.file_stem()?.to_string_lossy()).map(str::to_owned);
        match (enclosing.or_else(named), ids.as_slice()) {
            (Some(problem), _) => Ok(problem),
            (None, [only]) => Ok(only.clone()),
            (None, []) => {
                bail!("which problem is {} for? Name a folder of tests or a package with --problem", program.display())
            }
            (None, _) => {
                bail!("which problem is {} for? Name one with --problem: {}", program.display(), ids.join(", "))
            }
        }
    }

    /// A judge whose programs can read nothing of the workspace, these problems or these other paths.
    pub fn judge<'a>(&self, problems: impl IntoIterator<Item = &'a Problem>, private: &[PathBuf]) -> Result<Judge> {
        let folders = problems.into_iter().flat_map(|problem| &problem.folders);
        let private = folders.chain(&self.workspace.root).chain(private).cloned().collect();
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let jobs =
            self.running.jobs.map(usize::from).or(self.workspace.settings.jobs).unwrap_or_else(cores).min(MAX_JOBS);
        // Each launcher and each running test takes a few descriptors.
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });

        let (options, progress) = (Options { jobs, private, sandbox: !self.running.no_sandbox }, Progress::default());
        if !options.sandbox {
            terminal::warning("the sandbox is off: programs can do whatever you can");
        }
        Judge::new(self.workspace.languages.clone(), self.cache.clone(), options, move |event| progress.show(event))
    }

    /// Where submissions are judged: on the cluster if one is named, else by this judge.
    pub fn pool<'a>(&self, judge: &'a Judge, judging: &Judging) -> Result<Box<dyn Pool + 'a>> {
        Ok(match judging.server.access() {
            Some(access) => {
                Box::new(Coordinator::connect(judge, &access, judging.cluster_wait, self.running.no_cache)?)
            }
            None => Box::new(judge),
        })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.cache.trim(self.workspace.settings.cache_size);
    }
}

/// Says how a problem is set up before anything is judged, and which of its files are not used.
pub fn announce(exam: &Exam, format: Format) -> Result<()> {
    if let [first, ..] = exam.problem.strays.as_slice() {
        let strays = count(exam.problem.strays.len(), "file");
        terminal::warning(&format!(
            "{}: {strays} among the tests left out for want of a partner, such as {}",
            exam.record.id,
            first.display()
        ));
    }
    if let [first, ..] = exam.problem.ignored.as_slice() {
        let ignored = count(exam.problem.ignored.len(), "file");
        let id = &exam.record.id;
        terminal::warning(&format!(
            "{id}: {ignored} ignored for a name that the format forbids, such as {}",
            first.display()
        ));
    }
    if let Some(untimed) = &exam.problem.untimed {
        terminal::warning(&format!(
            "{}: a program that is over the time limit gets JE, since {untimed}",
            exam.record.id
        ));
    }
    format.remark(&terminal::problem_heading(&exam.record))
}

/// Any JE leaves the job incomplete.
pub fn status_of(entries: &[Entry], failure: Status) -> Status {
    let status = |entry: &Entry| match entry.verdict {
        Verdict::JudgeError => Status::Incomplete,
        verdict if verdict.is_failure() => failure,
        _ => Status::Fine,
    };
    entries.iter().map(status).max().unwrap_or(Status::Fine)
}

/// Launchers end their runs when the grader goes, and the cache has each result already, so little is left to do.
fn watch_for_interruption(temporary_cache: Option<PathBuf>) -> Result<()> {
    // A limit on file size is then an error like a full disk, not a silent death.
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ]).context("cannot watch for Ctrl-C")?;
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().find(|signal| *signal != SIGXFSZ) {
            match temporary_cache {
                Some(folder) => _ = fs::remove_dir_all(folder),
                None => {
                    terminal::note("\ninterrupted; what has finished is kept, and the same command goes on from there")
                }
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}
