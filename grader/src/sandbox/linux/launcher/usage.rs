//! What live processes use, as /proc tells it. A process that has just gone uses nothing.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::Pid;
use walkdir::WalkDir;

use crate::sandbox::MAX_FILES;

#[derive(Default)]
pub struct Sample {
    /// Resident or swapped out.
    pub memory: u64,
    pub page_tables: u64,
    pub threads: u64,
}

pub fn sample(process: Pid) -> Sample {
    let read = |task: PathBuf| {
        let status = text(task.join("status"));
        let memory = field(&status, "VmRSS:")? + field(&status, "VmSwap:").unwrap_or(0);
        Some(Sample {
            memory: memory << 10,
            page_tables: field(&status, "VmPTE:")? << 10,
            threads: field(&status, "Threads:")?,
        })
    };
    // Once the first thread has ended, only the others show the memory.
    read(format!("/proc/{process}").into()).or_else(|| tasks(process).find_map(read)).unwrap_or_default()
}

pub fn threads(task: u32) -> u64 {
    field(&text(format!("/proc/{task}/status")), "Threads:").unwrap_or(0)
}

/// Of all its threads, past and present.
pub fn cpu(process: Pid) -> Duration {
    let (mut clock, mut time) = (0, libc::timespec::default());
    // SAFETY: both calls write only to these two values.
    unsafe {
        if libc::clock_getcpuclockid(process.as_raw_pid(), &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Whether any of their threads is in one of these states: `R` is running or waiting for a core, `D` waiting for a disk.
pub fn any_in_state(processes: &[Pid], states: &[char]) -> bool {
    // The state follows the name, which may hold anything.
    let is_in_state =
        |task: PathBuf| text(task.join("stat")).rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with(states));
    processes.iter().flat_map(|process| tasks(*process)).any(is_in_state)
}

pub fn children(process: Pid) -> Vec<Pid> {
    let lists: String = tasks(process).map(|task| text(task.join("children"))).collect();
    lists.split_whitespace().filter_map(|child| Pid::from_raw(child.parse().ok()?)).collect()
}

/// Bytes and files in a scratch folder that is a file system of its own.
pub fn own_scratch(folder: &Path) -> (u64, u64) {
    let usage = |system: rustix::fs::StatVfs| {
        ((system.f_blocks - system.f_bfree) * system.f_frsize, system.f_files - system.f_ffree)
    };
    rustix::fs::statvfs(folder).map_or((0, 0), usage)
}

/// Bytes and files in any other scratch folder, with the removed files that these processes hold open.
pub fn shared_scratch(folder: &Path, processes: &[Pid]) -> (u64, u64) {
    let (mut bytes, mut files) = (0, 0);
    for entry in WalkDir::new(folder).into_iter().take(MAX_FILES as usize + 1) {
        files += 1;
        match entry {
            Ok(entry) => bytes += fs::symlink_metadata(entry.path()).map_or(0, |file| file.blocks() * 512),
            Err(error) if error.io_error().is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound) => {}
            // A folder that cannot be read could hide anything.
            Err(_) => return (u64::MAX, files),
        }
    }
    let device = fs::metadata(folder).map_or(0, |folder| folder.dev());
    let tables = processes.iter().filter_map(|process| tasks(*process).last());
    let held = tables.flat_map(|task| entries(task.join("fd"))).flat_map(fs::metadata);
    let mut removed: Vec<_> =
        held.filter(|file| file.nlink() == 0 && file.dev() == device).map(|file| (file.ino(), file.blocks())).collect();
    removed.sort_unstable();
    removed.dedup_by_key(|(inode, _)| *inode);
    (bytes + removed.iter().map(|(_, blocks)| blocks * 512).sum::<u64>(), files)
}

fn tasks(process: Pid) -> impl Iterator<Item = PathBuf> {
    entries(format!("/proc/{process}/task").into())
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Lossy, because a program can give itself any name.
fn text(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

fn field(status: &str, name: &str) -> Option<u64> {
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}
