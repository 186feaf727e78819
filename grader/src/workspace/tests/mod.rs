//! What files on disk load as. The end-to-end tests judge with them.

mod confinement;
mod damage;
mod foreign;
mod mistakes;
mod native;

use std::path::PathBuf;

use anyhow::Result;
use tempfile::TempDir;

use super::Workspace;
use crate::cache::Cache;
use crate::files;
use crate::problem::Problem;

struct Disk {
    folder: TempDir,
    cache: Cache,
}

impl Disk {
    fn with(files: &[(&str, &str)]) -> Self {
        let disk = Self { folder: TempDir::new().unwrap(), cache: Cache::temporary().unwrap() };
        for (name, text) in files {
            disk.write(name, text);
        }
        disk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        files::write(&self.path(name), text.as_bytes()).unwrap();
    }

    fn add_tests(&self, folder: &str, names: &[&str]) {
        for name in names {
            self.write(&format!("{folder}/{name}.in"), "1\n");
            self.write(&format!("{folder}/{name}.ans"), "1\n");
        }
    }

    fn workspace(&self) -> Workspace {
        Workspace::find(self.folder.path()).unwrap()
    }

    /// An id, or else a path on this disk.
    fn load(&self, name: &str) -> Result<Problem> {
        let path = self.path(name);
        Workspace::find(self.folder.path())?
            .load(if path.exists() { path.to_str().unwrap() } else { name }, &self.cache)
    }

    #[track_caller]
    fn refuses(&self, name: &str, reason: &str) -> String {
        let message = format!("{:#}", self.load(name).map(|problem| problem.id).expect_err(reason));
        assert!(message.contains(reason), "{reason:?} is not in:\n{message}");
        message
    }
}

fn names(problem: &Problem) -> Vec<&str> {
    problem.tests.iter().map(|test| test.name.as_str()).collect()
}

/// Each group as `name points scoring [tests] [required groups]`.
fn groups(problem: &Problem) -> Vec<String> {
    let line = |group: &crate::problem::Group| {
        let tests: Vec<usize> = group.members.iter().map(|member| member.test).collect();
        format!("{} {} {:?} {tests:?} {:?}", group.name, group.points, group.scoring, group.requires)
    };
    problem.groups.iter().map(line).collect()
}
