//! A scratch folder to run the grader in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const SUM_PY: &str = "print(sum(map(int, input().split())))\n";
pub const SUM_CPP: &str =
    "#include <cstdio>\nint main() { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\\n\", a + b); }\n";

/// A working folder, with a cache of its own beside it.
pub struct Desk {
    pub root: PathBuf,
    pub cache: PathBuf,
    _folder: TempDir,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Desk {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let (root, cache) = (folder.path().join("desk"), folder.path().join("cache"));
        fs::create_dir(&root).unwrap();
        Self { root, cache, _folder: folder }
    }

    /// A workspace whose only problem, `sum`, adds two numbers, and has these settings and the tests 1, 2 and 3.
    pub fn with_sum(problem_toml: &str) -> Self {
        let desk = Self::new();
        desk.write("judge.toml", "").write("problems/sum/problem.toml", problem_toml);
        desk.test("testdata/sum/1", "1 2\n", "3\n").test("testdata/sum/2", "20 22\n", "42\n").test(
            "testdata/sum/3",
            "-5 5\n",
            "0\n",
        );
        desk
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Writes a file that can be run.
    pub fn script(&self, path: impl AsRef<Path>, contents: &str) -> &Self {
        self.write(&path, contents);
        fs::set_permissions(self.path(path), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    /// Writes `stem.in` and `stem.ans`.
    pub fn test(&self, stem: &str, input: impl AsRef<[u8]>, answer: impl AsRef<[u8]>) -> &Self {
        self.write(format!("{stem}.in"), input).write(format!("{stem}.ans"), answer)
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Every file's bytes, by its path.
    pub fn snapshot(&self) -> BTreeMap<String, Vec<u8>> {
        let paths = walkdir::WalkDir::new(&self.root).into_iter().map(|entry| entry.unwrap().into_path());
        let name = |path: &Path| path.strip_prefix(&self.root).unwrap().display().to_string();
        paths.filter(|path| path.is_file()).map(|path| (name(&path), fs::read(path).unwrap())).collect()
    }

    /// The grader with these arguments, split as a shell would.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_grader"));
        command.args(shlex::split(args).unwrap()).current_dir(&self.root).stdin(Stdio::null());
        command.env("GRADER_CACHE_DIR", &self.cache);
        for inherited in ["GRADER_CLUSTER", "GITHUB_ACTIONS", "CLICOLOR_FORCE", "NO_COLOR", "COLUMNS"] {
            command.env_remove(inherited);
        }
        command
    }

    pub fn grader(&self, args: &str) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Writes a source, judges it with `run` and these further arguments, and returns its entry.
    pub fn judge(&self, file: &str, source: impl AsRef<[u8]>, args: &str) -> Value {
        self.write(file, source).grader(&format!("run '{file}' --format json {args}")).entry()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("the grader prints UTF-8");
        Self { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in\n{}\n{}", self.stdout, self.stderr))
    }

    /// The first of the results.
    #[track_caller]
    pub fn entry(&self) -> Value {
        self.json()["results"][0].take()
    }
}

#[track_caller]
pub fn assert_verdict(entry: &Value, verdict: &str) {
    assert_eq!(entry["verdict"], verdict, "{entry:#}");
}

#[track_caller]
pub fn assert_message(entry: &Value, part: &str) {
    assert!(entry["message"].as_str().unwrap().contains(part), "no {part:?} in the message of {entry:#}");
}

/// It is JE for this cause, and has no score.
#[track_caller]
pub fn assert_judge_error(entry: &Value, cause: &str) {
    assert_verdict(entry, "JE");
    assert_message(entry, cause);
    assert!(entry["score"].is_null(), "{entry:#}");
}

/// The verdicts of an entry's tests, such as `AC WA SKIPPED`.
pub fn verdicts(entry: &Value) -> String {
    entry["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|test| test["verdict"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}
