//! Other kinds of machine, simulated around the grader.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use crate::support::{Desk, Ran};

/// Compiles one of tests/e2e/programs.
pub fn compile(compiler: &str, file: &str) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/programs").join(file);
    let draft = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap().into_temp_path();
    assert!(
        Command::new(compiler)
            .args(["-O1", "-w", "-pthread", "-o"])
            .arg(&draft)
            .arg(source)
            .status()
            .unwrap()
            .success()
    );
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file).with_extension("");
    draft.persist(&program).unwrap();
    program
}

impl Desk {
    /// The grader, on a machine with these features of programs/host.c.
    pub fn command_on(&self, features: &str, args: &str) -> Command {
        static HOST: OnceLock<PathBuf> = OnceLock::new();
        let plain = self.command(args);
        let mut grader = PathBuf::from(plain.get_program());
        let around = self.root.parent().unwrap();
        let mut command = Command::new(HOST.get_or_init(|| compile("gcc", "host.c")));
        if features.split(',').any(|feature| feature == "user") {
            // Another user may reach neither the build folder nor the toolchains in this one's home.
            let copy = around.join("grader");
            if !copy.exists() && fs::hard_link(&grader, &copy).is_err() {
                fs::copy(&grader, &copy).unwrap();
            }
            grader = copy;
            fs::set_permissions(around, Permissions::from_mode(0o777)).unwrap();
            command.env("HOME", around).env("PATH", "/usr/local/bin:/usr/bin:/bin");
        }
        for (name, value) in plain.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.args([OsStr::new(features), grader.as_os_str()]).args(plain.get_args()).current_dir(&self.root);
        command
    }

    pub fn grader_on(&self, features: &str, args: &str) -> Ran {
        self.command_on(features, args).output().unwrap().into()
    }
}

/// The live processes whose command line holds this text.
pub fn processes_with(text: &str) -> Vec<i32> {
    let pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.filter(|pid| {
        fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| String::from_utf8_lossy(&line).contains(text))
    })
    .collect()
}

/// The chain of processes from this one down to a `sleep`.
pub fn chain(pid: u32) -> Option<Vec<u32>> {
    if fs::read_to_string(format!("/proc/{pid}/comm")).ok()? == "sleep\n" {
        return Some(vec![pid]);
    }
    let lists: String = fs::read_dir(format!("/proc/{pid}/task"))
        .ok()?
        .flatten()
        .flat_map(|task| fs::read_to_string(task.path().join("children")))
        .collect();
    lists.split_whitespace().find_map(|child| Some([vec![pid], chain(child.parse().ok()?)?].concat()))
}

/// Waits for something that is bound to happen, for long enough on any machine.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let wait = |_| {
        look().or_else(|| {
            std::thread::sleep(Duration::from_millis(10));
            None
        })
    };
    (0..2000).find_map(wait).unwrap_or_else(|| panic!("never saw {what}"))
}
