//! A real server on loopback, and workers for it. Each ends when it is dropped.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use async_nats::jetstream;
use serde_json::Value;
use tempfile::TempDir;

use crate::background::Process;
use crate::support::{Desk, Ran, verdicts};

pub const PASSWORD: &str = "open-sesame";
pub const SUM_SH: &str = "#!/bin/sh\nread a b\necho $((a + b))\n";

pub struct Lab {
    server: Option<Process>,
    pub port: String,
    args: Vec<String>,
    folder: TempDir,
}

impl Lab {
    /// With a user and a password.
    pub fn new() -> Self {
        Self::with(&format!("--user coach --pass {PASSWORD}"))
    }

    pub fn with(args: &str) -> Self {
        let (args, folder) = (shlex::split(args).unwrap(), TempDir::new().unwrap());
        let mut lab = Self { server: None, port: "-1".to_owned(), args, folder };
        lab.start();
        lab
    }

    pub fn start(&mut self) {
        // Debian keeps it where only root's PATH looks.
        let mut command = Command::new(which::which("nats-server").unwrap_or("/usr/sbin/nats-server".into()));
        command.args(["-js", "-a", "127.0.0.1", "-p", &self.port, "-sd"]).arg(self.storage()).args(&self.args);
        let server = Process::start(command);
        server.until("Server is ready");
        let log = server.log();
        self.port = log.split_once("client connections on 127.0.0.1:").unwrap().1.lines().next().unwrap().to_owned();
        self.server = Some(server);
    }

    pub fn kill(&mut self) {
        self.server = None;
    }

    pub fn storage(&self) -> PathBuf {
        self.folder.path().join("storage")
    }

    pub fn url(&self) -> String {
        format!("nats://coach:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    /// The grader, with this cluster in its environment.
    pub fn command(&self, desk: &Desk, args: &str) -> Command {
        let mut command = desk.command(args);
        command.env("GRADER_CLUSTER", self.url());
        command
    }

    pub fn begin(&self, desk: &Desk, args: &str) -> Process {
        Process::start(self.command(desk, &format!("{args} --format json")))
    }

    pub fn grader(&self, desk: &Desk, args: &str) -> Ran {
        self.begin(desk, args).end()
    }

    /// A worker for shell scripts alone, which is quick to start.
    pub fn worker(&self, name: &str) -> Worker {
        self.worker_at(Desk::new(), name, &[])
    }

    /// A worker that finds only these tools.
    pub fn worker_at(&self, desk: Desk, name: &str, tools: &[&str]) -> Worker {
        let bin = desk.path("bin");
        fs::create_dir(&bin).unwrap();
        for tool in tools {
            std::os::unix::fs::symlink(Path::new("/usr/bin").join(tool), bin.join(tool)).unwrap();
        }
        let mut command = self.command(&desk, &format!("worker -j 2 --name {name}"));
        command.env("PATH", bin);
        Worker::start(desk, command)
    }

    /// Works on the server as any other client could.
    pub fn visit<T>(&self, work: impl AsyncFnOnce(jetstream::Context) -> T) -> T {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let options = async_nats::ConnectOptions::with_user_and_password("coach".into(), PASSWORD.into());
            work(jetstream::new(options.connect(format!("127.0.0.1:{}", self.port)).await.unwrap())).await
        })
    }
}

pub struct Worker {
    pub process: Process,
    _desk: Desk,
}

impl Worker {
    pub fn start(desk: Desk, command: Command) -> Self {
        let process = Process::start(command);
        process.until("is ready");
        Self { process, _desk: desk }
    }

    /// How many jobs it has taken.
    pub fn jobs(&self) -> usize {
        let taken = |line: &str| line.strip_prefix("took ")?.split(' ').next()?.parse::<usize>().ok();
        self.process.log().lines().filter_map(taken).sum()
    }
}

/// A class of scripts that pause on each test. Every third is wrong on the second test.
pub fn class(students: usize, pause: f64) -> Desk {
    let desk = Desk::with_sum("time_limit = 5");
    for student in 0..students {
        let sum = if student % 3 == 2 { "(a + b) % 10" } else { "a + b" };
        let script = format!("#!/bin/sh\n# {student}\nsleep {pause}\nread a b\necho $(({sum}))\n");
        desk.write(format!("class/s{student:02}/sum"), script);
    }
    desk
}

#[track_caller]
pub fn assert_class(ran: Ran, students: usize) {
    let expected: Vec<_> =
        (0..students).map(|student| if student % 3 == 2 { "AC WA AC" } else { "AC AC AC" }).collect();
    assert_eq!(Vec::from_iter(entries(&ran.exits(0)).iter().map(verdicts)), expected);
}

#[track_caller]
pub fn entries(ran: &Ran) -> Vec<Value> {
    ran.json()["results"].as_array().unwrap().clone()
}
