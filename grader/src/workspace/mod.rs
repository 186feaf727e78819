//! A workspace: judge.toml, and the problems that stand beside it.

mod collection;
mod course_keys;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

pub use self::course_keys::{AssignmentKeys, CourseKeys};
pub use self::settings::{FILE as JUDGE_TOML, WorkspaceSettings};
use crate::cache::Cache;
use crate::files::familiar;
use crate::language::Languages;
use crate::problem::Problem;
use crate::problem::load::{self, LoadContext, ParentWorkspace};
use crate::text;

const PROBLEMS: &str = "problems";
const TESTDATA: &str = "testdata";

#[derive(Clone, Debug)]
pub struct Workspace {
    /// The folder of judge.toml, as an absolute path.
    pub root: Option<PathBuf>,
    pub settings: WorkspaceSettings,
    pub languages: Arc<Languages>,
    /// See [`LoadContext::unfinished`].
    pub unfinished: bool,
}

impl Workspace {
    /// The workspace that `start` lies in. Outside any, it has no root and the default settings.
    pub fn find(start: &Path) -> Result<Self> {
        let start = start.canonicalize().with_context(|| format!("cannot read {}", start.display()))?;
        let root = root_above(&start);
        let (settings, languages) = match root {
            Some(root) => settings::read(root)?,
            None => (WorkspaceSettings::default(), Languages::new(&BTreeMap::new())?),
        };
        Ok(Self { root: root.map(Path::to_owned), settings, languages: Arc::new(languages), unfinished: false })
    }

    /// The workspace in `root`, as it is with this text for its judge.toml.
    pub fn with_settings(root: &Path, text: String) -> Result<Self> {
        let (settings, languages) = settings::parse(root, text)?;
        Ok(Self { root: Some(root.to_owned()), settings, languages: Arc::new(languages), unfinished: false })
    }

    /// Each of its problems with the folders or the zip that hold it, whether or not it can be loaded.
    pub fn problem_paths(&self) -> Result<Vec<(String, Vec<PathBuf>)>> {
        let testdata = self.root.clone().unwrap_or_default().join(TESTDATA);
        Ok(self.members()?.into_iter().map(|(id, path)| (id.clone(), vec![path, testdata.join(id)])).collect())
    }

    /// The ids of its problems, in natural order.
    pub fn problem_ids(&self) -> Result<Vec<String>> {
        let mut ids: Vec<String> = self.members()?.into_iter().map(|(id, _)| id).collect();
        ids.sort_by(|a, b| text::natural_order(a, b));
        ids.dedup();
        Ok(ids)
    }

    /// The same ids and paths, with each folder of packages replaced by the problems in it.
    pub fn expand(&self, names: &[String]) -> Result<Vec<String>> {
        let (ids, mut expanded) = (self.problem_ids()?, Vec::new());
        for name in names {
            let problems = if ids.contains(name) { Vec::new() } else { collection::problems_in(Path::new(name)) };
            if problems.is_empty() {
                expanded.push(name.clone());
            }
            expanded.extend(problems.iter().map(|path| path.display().to_string()));
        }
        Ok(expanded)
    }

    /// A problem of this workspace by its id, or any problem by its path.
    pub fn load(&self, id_or_path: &str, cache: &Cache) -> Result<Problem> {
        if let Some(problem) = self.load_member(id_or_path, true, cache)? {
            return Ok(problem);
        }
        let given = Path::new(id_or_path);
        let Ok(real) = given.canonicalize() else { bail!(self.unknown_problem(id_or_path)?) };
        let (given, real) = match real.parent().filter(|_| load::is_marker(&real)) {
            Some(folder) => (familiar(folder), folder.to_owned()),
            None => (given.to_owned(), real),
        };

        // A problem of a workspace has its tests and its defaults there, however it is named.
        if let Some(root) = root_above(&real)
            && let Some((id, 0)) = member_around(root, &real)
        {
            let member = if self.root.as_deref() == Some(root) {
                self.load_member(&id, true, cache)?
            } else {
                self.untrusted(root)?.load_member(&id, false, cache)?
            };
            if let Some(problem) = member {
                return Ok(problem);
            }
        }
        load::load(&given, &self.context(None, cache))
    }

    /// The problem whose folder holds this path, as [`Workspace::load`] takes it.
    pub fn enclosing_problem(&self, path: &Path) -> Option<String> {
        let real = path.canonicalize().ok()?;
        let member = self.root.as_deref().and_then(|root| member_around(root, &real));
        if let Some((id, _)) = member.filter(|(id, _)| self.problem_ids().is_ok_and(|ids| ids.contains(id))) {
            return Some(id);
        }
        let is_above_workspace =
            |folder: &Path| self.root.as_ref().is_some_and(|root| root != folder && root.starts_with(folder));
        let folder = familiar(real.ancestors().find(|folder| load::is_package(folder) && !is_above_workspace(folder))?);
        // A bare name could be taken for an id.
        let is_bare = folder.iter().count() == 1 && folder.file_name().is_some();
        let folder = folder.to_str()?;
        Some(if is_bare { format!("./{folder}") } else { folder.to_owned() })
    }

    /// What problems/ holds, by id.
    fn members(&self) -> Result<Vec<(String, PathBuf)>> {
        let Some(root) = &self.root else { return Ok(Vec::new()) };
        let folder = root.join(PROBLEMS);
        let entries = match fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            entries => entries.with_context(|| format!("cannot read {}", familiar(&folder).display()))?,
        };
        let visible = entries.into_iter().filter(|entry| !load::is_hidden(&entry.file_name().to_string_lossy()));
        let paths = visible.map(|entry| entry.path()).filter(|path| load::is_archive(path) || path.is_dir());
        Ok(paths.map(|path| (load::id_of(&path), path)).collect())
    }

    fn load_member(&self, id: &str, trusted: bool, cache: &Cache) -> Result<Option<Problem>> {
        let mut paths = self.members()?.into_iter().filter(|member| member.0 == id).map(|(_, path)| familiar(&path));
        let (Some(root), Some(path)) = (&self.root, paths.next()) else { return Ok(None) };
        if let Some(other) = paths.next() {
            bail!("{} and {} are both the problem `{id}`; remove or rename one", path.display(), other.display());
        }
        let leaves = |path: &Path| path.canonicalize().is_ok_and(|real| !real.starts_with(root));
        ensure!(trusted || !leaves(&path), "{} is a link that leads out of its workspace", path.display());
        let workspace = ParentWorkspace { id, root, testdata: familiar(&root.join(TESTDATA).join(id)), trusted };
        load::load(&path, &self.context(Some(workspace), cache)).map(Some)
    }

    /// Another workspace, which has no say over compilers, nor over anything outside itself.
    fn untrusted(&self, root: &Path) -> Result<Self> {
        let (mut settings, _) = settings::read(root)?;
        settings.include.retain(|folder| folder.starts_with(root));
        settings.include.extend_from_slice(&self.settings.include);
        Ok(Self { root: Some(root.to_owned()), settings, ..self.clone() })
    }

    fn context<'a>(&'a self, workspace: Option<ParentWorkspace<'a>>, cache: &'a Cache) -> LoadContext<'a> {
        let WorkspaceSettings { limits, include, .. } = &self.settings;
        LoadContext {
            limits: *limits,
            include,
            languages: &self.languages,
            cache,
            workspace,
            unfinished: self.unfinished,
        }
    }

    fn unknown_problem(&self, name: &str) -> Result<String> {
        let ids = self.problem_ids()?;
        let cure = match text::nearest(name, ids.iter().map(String::as_str)) {
            _ if self.root.is_none() => format!("no {} marks a workspace here, so give a path", settings::FILE),
            _ if ids.is_empty() => "the workspace has none yet; `grader new ID` makes one".to_owned(),
            Some(nearest) => format!("did you mean `{nearest}`? The problems are {}", ids.join(", ")),
            None => format!("the problems are {}", ids.join(", ")),
        };
        Ok(format!("there is no problem, folder or zip `{name}`; {cure}"))
    }
}

fn root_above(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(settings::FILE).is_file())
}

/// The id in problems/ID or testdata/ID, and how far below that the path lies.
fn member_around(root: &Path, path: &Path) -> Option<(String, usize)> {
    let mut parts = path.strip_prefix(root).ok()?.iter();
    let folder = parts.next().filter(|folder| *folder == PROBLEMS || *folder == TESTDATA)?;
    Some((load::id_of(&root.join(folder).join(parts.next()?)), parts.count()))
}
