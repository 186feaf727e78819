//! `run --watch`: notices when a program or its problem changes.
//!
//! It looks at the files again and again, since no notification arrives from a network disk or from Windows under WSL.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use crate::content::{Digest, Source};
use crate::files::{Stamp, files_under};
use crate::problem::{Code, Problem};

const MIN_PAUSE: Duration = Duration::from_millis(100);
/// With very many tests, the pause is this many times as long as the look, so that watching disturbs no timing.
const PAUSE_FACTOR: u32 = 20;

/// The files that make up some problems.
pub struct WatchedFiles {
    /// Files, and folders whose every file counts.
    paths: Vec<PathBuf>,
    /// Of these, only the Rust sources and manifests count.
    cargo_workspaces: Vec<PathBuf>,
}

impl WatchedFiles {
    pub fn new(settings: Option<PathBuf>, problems: &[Problem]) -> Self {
        let mut files = Self { paths: Vec::from_iter(settings), cargo_workspaces: Vec::new() };
        for problem in problems {
            files.paths.extend_from_slice(&problem.folders);
            let checkers = problem.rules.jury().map(|checker| &checker.program);
            let validators = problem.validators.iter().map(|validator| &validator.program);
            for program in checkers.chain(validators).chain(&problem.reference).chain(&problem.generator) {
                if let Code::Cargo { workspace, .. } = &program.code {
                    files.cargo_workspaces.push(workspace.clone());
                }
            }
        }
        files.cargo_workspaces.dedup();
        files
    }

    /// Changes when any of them is written, added or removed, and when one of these programs or classes changes.
    pub fn state(&self, programs: &[PathBuf], are_classes: bool) -> Digest {
        let is_rust =
            |file: &PathBuf| file.extension().is_some_and(|extension| extension == "rs" || extension == "toml");
        let (classes, programs) = if are_classes { (programs, &[][..]) } else { (&[][..], programs) };
        let own = self.paths.iter().chain(classes).flat_map(|path| files_under(path));
        let files = own.chain(self.cargo_workspaces.iter().flat_map(|path| files_under(path)).filter(is_rust));
        // A program is read anew, since what it imports belongs to it.
        let sources: Vec<_> = programs.iter().map(|path| Source::read_submission(path, None).ok()).collect();
        Digest::of(&(sources, Vec::from_iter(files.map(|file| (Stamp::of(&file), file.into_os_string())))))
    }
}

/// Returns the new state, as soon as `look` gives another than this one.
pub fn wait_for_change(state: Digest, look: impl Fn() -> Digest) -> Digest {
    let mut pause = MIN_PAUSE;
    loop {
        thread::sleep(pause);
        let began = Instant::now();
        let now = look();
        if now != state {
            return now;
        }
        pause = MIN_PAUSE.max(PAUSE_FACTOR * began.elapsed());
    }
}

/// An editor may save in several steps, and `gen` writes many files.
pub fn wait_for_calm(mut state: Digest, look: impl Fn() -> Digest) {
    loop {
        thread::sleep(MIN_PAUSE / 2);
        if std::mem::replace(&mut state, look()) == state {
            return;
        }
    }
}
