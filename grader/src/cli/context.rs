//! What commands start from: the workspace, the cache and the engine.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::{Context as _, Result, bail};
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::Status;
use super::options::{Format, JudgeOptions, RunOptions};
use crate::cache::Cache;
use crate::class;
use crate::cluster::Coordinator;
use crate::engine::Engine;
use crate::judge::{Judge, PreparedProblem};
use crate::problem::Problem;
use crate::report::terminal::{self, Progress};
use crate::results::SubmissionResult;
use crate::runner::Runner;
use crate::sandbox::{Cancellation, SandboxPool};
use crate::units::count;
use crate::workspace::Workspace;

const MAX_JOBS: usize = 1024;

pub struct Context {
    pub workspace: Workspace,
    pub cache: Arc<Cache>,
    /// Ends all that the judges of this context are doing.
    pub cancellation: Cancellation,
    options: RunOptions,
    /// Started when it is first needed.
    engine: OnceLock<Arc<Engine>>,
}

impl Context {
    pub fn open(options: &RunOptions) -> Result<Self> {
        let workspace = Workspace::find(Path::new("."))?;
        let kept = Cache::default_folder().filter(|_| !options.no_cache).and_then(|folder| {
            let warn = |error: &anyhow::Error| {
                terminal::warning(&format!("{error:#}; going on without it. GRADER_CACHE_DIR moves it"))
            };
            Cache::open(&folder, workspace.settings.cache_size).inspect_err(warn).ok()
        });
        let cache = Arc::new(kept.map_or_else(Cache::temporary, Ok)?);
        watch_for_interruption(cache.temporary_folder().map(Path::to_owned))?;
        // Each launcher, each running test and each of the cache's files that is in use takes descriptors.
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        Ok(Self {
            workspace,
            cache,
            cancellation: Cancellation::new()?,
            options: options.clone(),
            engine: OnceLock::new(),
        })
    }

    pub fn engine(&self) -> Result<Arc<Engine>> {
        if let Some(engine) = self.engine.get() {
            return Ok(engine.clone());
        }
        if self.options.no_sandbox {
            terminal::warning("the sandbox is off: programs can do whatever you can");
        }
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let slots = self.options.jobs.map(usize::from).or(self.workspace.settings.jobs).unwrap_or_else(cores);
        let engine = Engine::new(slots.min(MAX_JOBS), SandboxPool::new(!self.options.no_sandbox))?;
        Ok(self.engine.get_or_init(|| Arc::new(engine)).clone())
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
        let (engine, languages) = (self.engine()?, self.workspace.languages.clone());
        let runner =
            Runner::new(languages, self.cache.clone(), engine.sandboxes.clone(), private, self.cancellation.clone());
        let progress = Mutex::new(Progress::default());
        Ok(Judge::new(engine, runner, Arc::new(move |event| progress.lock().show(event))))
    }

    /// The same judge, sending submissions to the cluster if the options name one.
    pub fn connect(&self, judge: Judge, options: &JudgeOptions) -> Result<Judge> {
        let Some(access) = options.server.access() else { return Ok(judge) };
        let (languages, no_cache) = (self.workspace.languages.clone(), self.options.no_cache);
        let coordinator = Coordinator::connect(&access, languages, options.cluster_wait, no_cache, judge.listener())?;
        Ok(judge.with_cluster(Arc::new(coordinator)))
    }
}

/// The engine's threads may still hold the last references, and the process does not wait for them.
impl Drop for Context {
    fn drop(&mut self) {
        if let Some(engine) = self.engine.get() {
            engine.sandboxes.close();
        }
        self.cache.trim();
        if let Some(folder) = self.cache.temporary_folder() {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// Says how a problem is set up before anything is judged, and which of its files are not used.
pub fn announce(prepared: &PreparedProblem, format: Format) -> Result<()> {
    if let [first, ..] = prepared.problem.strays.as_slice() {
        let strays = count(prepared.problem.strays.len(), "file");
        terminal::warning(&format!(
            "{}: {strays} among the tests left out for want of a partner, such as {}",
            prepared.record.id,
            first.display()
        ));
    }
    if let [first, ..] = prepared.problem.ignored.as_slice() {
        let ignored = count(prepared.problem.ignored.len(), "file");
        let id = &prepared.record.id;
        terminal::warning(&format!(
            "{id}: {ignored} ignored for a name that the format forbids, such as {}",
            first.display()
        ));
    }
    if let Some(untimed) = &prepared.problem.untimed {
        terminal::warning(&format!(
            "{}: a program that is over the time limit gets JE, since {untimed}",
            prepared.record.id
        ));
    }
    format.remark(&terminal::problem_heading(&prepared.record))
}

/// Any JE leaves the job incomplete.
pub fn status_of(entries: &[SubmissionResult], failure: Status) -> Status {
    let status = |result: &SubmissionResult| match result.verdict {
        _ if result.lacks_score() => Status::Incomplete,
        verdict if verdict.is_failure() => failure,
        _ => Status::Fine,
    };
    entries.iter().map(status).max().unwrap_or(Status::Fine)
}

/// Launchers end their runs when the grader goes, and the cache has each result already, so little is left to do.
fn watch_for_interruption(temporary_cache: Option<PathBuf>) -> Result<()> {
    // A limit on file size is then an error like a full disk, not a silent death.
    // A parent may have left SIGCHLD ignored, and then no child could be waited for.
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ, SIGCHLD]).context("cannot watch for Ctrl-C")?;
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().find(|signal| [SIGINT, SIGTERM].contains(signal)) {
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
