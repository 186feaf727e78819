//! What a problem takes from outside its own folder.

use std::path::{Path, PathBuf};

use crate::cache::Cache;
use crate::language::Languages;
use crate::problem::ChosenLimits;

pub struct LoadContext<'a> {
    /// judge.toml's limits, for a problem that states none.
    pub limits: ChosenLimits,
    /// Folders of headers for the jury's programs.
    pub include: &'a [PathBuf],
    pub languages: &'a Languages,
    /// Zips are unpacked into it.
    pub cache: &'a Cache,
    pub workspace: Option<ParentWorkspace<'a>>,
    /// A group may be empty and a test may be in none, as `gen` is about to put that right.
    pub unfinished: bool,
}

/// The workspace in whose problems/ a problem lies.
pub struct ParentWorkspace<'a> {
    pub id: &'a str,
    pub root: &'a Path,
    pub testdata: PathBuf,
    /// It is the workspace that the user is working in.
    pub trusted: bool,
}
