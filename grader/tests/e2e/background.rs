//! Commands that go on while a test does other things.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::support::Ran;

/// A process in the background.
pub struct Process {
    child: Child,
    logs: TempDir,
}

impl Process {
    pub fn start(mut command: Command) -> Self {
        let logs = TempDir::new().unwrap();
        let log = |name| File::create(logs.path().join(name)).unwrap();
        Self { child: command.stdout(log("out")).stderr(log("err")).spawn().unwrap(), logs }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.logs.path().join("err")).unwrap()
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stdout(&self) -> String {
        fs::read_to_string(self.logs.path().join("out")).unwrap()
    }

    /// How many descriptors, threads and child processes it has. Children that have ended count until it collects them.
    pub fn holdings(&self) -> [usize; 3] {
        let entries =
            |folder: &str| Vec::from_iter(fs::read_dir(format!("/proc/{}/{folder}", self.id())).unwrap().flatten());
        let children: String =
            entries("task").iter().flat_map(|task| fs::read_to_string(task.path().join("children"))).collect();
        [entries("fd").len(), entries("task").len(), children.split_whitespace().count()]
    }

    /// Waits until it has said this on stderr.
    #[track_caller]
    pub fn until(&self, text: &str) {
        assert!(eventually(|| self.log().contains(text)), "no {text:?} in\n{}", self.log());
    }

    #[track_caller]
    pub fn end(mut self) -> Ran {
        assert!(eventually(|| self.child.try_wait().unwrap().is_some()), "it does not end:\n{}", self.log());
        let (status, stdout) = (self.child.wait().unwrap(), self.stdout());
        Ran { status: status.code().unwrap_or(-1), stdout, stderr: self.log() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > Duration::from_secs(180) {
            return false;
        }
        thread::sleep(Duration::from_millis(20));
    }
    true
}
