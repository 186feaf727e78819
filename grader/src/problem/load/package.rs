//! A problem's folder. Loaders reach files only through it, so that no path or link leads out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use walkdir::WalkDir;

use super::context::{LoadContext, ParentWorkspace};
use super::paths::{id_of, is_hidden};
use crate::archive::{self, Links};
use crate::content::paths::base_name;
use crate::content::{Blob, Source};
use crate::files;
use crate::problem::{ChosenLimits, Code, Defaults, Problem, Program};

const MAX_FILES: usize = 1_000_000;

#[derive(Clone)]
pub struct Package<'a> {
    pub id: String,
    pub context: &'a LoadContext<'a>,
    /// The zip that it was unpacked from.
    pub zip: Option<PathBuf>,
    /// Where the files are.
    folder: PathBuf,
    /// Where the user thinks they are, which differs for a zip.
    shown: PathBuf,
    /// The real path of the folder that nothing may lead out of.
    boundary: PathBuf,
}

/// A file found in a package.
#[derive(Clone, Debug)]
pub struct PackageFile {
    /// Its path from the folder that was searched.
    pub name: String,
    pub path: PathBuf,
    is_link: bool,
}

impl<'a> Package<'a> {
    pub fn open(path: &Path, context: &'a LoadContext<'a>) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().with_context(|| format!("cannot read {}", path.display()));
        let zip = path.is_file().then(|| path.to_owned());
        let (folder, shown) = if zip.is_some() { unpack(path, context)? } else { (path.to_owned(), path.to_owned()) };
        let boundary = real(&folder)?;
        let id = match &context.workspace {
            Some(workspace) => workspace.id.to_owned(),
            None => id_of(if path.file_name().is_some() { path } else { &boundary }),
        };
        Ok(Self { id, context, zip, folder, shown, boundary })
    }

    /// The workspace that keeps this problem's tests, if there is one.
    pub fn workspace(&self) -> Option<&'a ParentWorkspace<'a>> {
        self.context.workspace.as_ref().filter(|_| self.zip.is_none())
    }

    /// The same folder, free to use the files of the workspace that it lies in.
    pub fn with_workspace_access(&self) -> Self {
        let root = self.workspace().map(|workspace| workspace.root).filter(|root| self.boundary.starts_with(root));
        Self { boundary: root.unwrap_or(&self.boundary).to_owned(), ..self.clone() }
    }

    /// The workspace, if it is the user's own and this folder really lies in it.
    pub fn trusted_root(&self) -> Option<&'a Path> {
        self.workspace()
            .filter(|workspace| workspace.trusted && self.boundary.starts_with(workspace.root))
            .map(|workspace| workspace.root)
    }

    /// The workspace's folder of tests. The user's own may link to other disks.
    pub fn testdata(&self, workspace: &ParentWorkspace) -> Self {
        let boundary = if workspace.trusted { Path::new("/") } else { workspace.root }.to_owned();
        Self { folder: workspace.testdata.clone(), shown: workspace.testdata.clone(), boundary, ..self.clone() }
    }

    /// A problem with what every format has in common.
    pub fn problem(&self, format: &'static str, origin: &str, chosen: ChosenLimits) -> Problem {
        let mut problem = Problem {
            id: self.id.clone(),
            title: self.id.clone(),
            format,
            origin: self.shown(origin),
            folders: self.zip.iter().chain([&self.folder]).cloned().collect(),
            defaults: Defaults { time: true, memory: true, output: true, ..Defaults::default() },
            ..Problem::default()
        };
        problem.set_limits(self.context.limits);
        problem.set_limits(chosen);
        problem
    }

    /// A file's path as the user knows it.
    pub fn shown(&self, name: &str) -> PathBuf {
        join(&self.shown, name)
    }

    /// What to call a file in messages.
    pub fn label(&self, name: &str) -> String {
        self.shown(name).display().to_string()
    }

    pub fn has(&self, name: &str) -> bool {
        self.folder.join(name).symlink_metadata().is_ok()
    }

    /// The path of a file or folder that must be there.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        let path = join(&self.folder, name);
        self.confine(&path)?;
        Ok(path)
    }

    pub fn optional(&self, name: &str) -> Result<Option<PathBuf>> {
        self.has(name).then(|| self.path(name)).transpose()
    }

    pub fn optional_text(&self, name: &str) -> Result<Option<String>> {
        self.optional(name)?.map(|path| files::read_text(&path)).transpose()
    }

    /// Stops at something in a file that would change verdicts or scores if it were ignored.
    pub fn refuse_if(&self, is_used: bool, file: &str, what: &str) -> Result<()> {
        ensure!(!is_used, "{}: {what} is not supported, and judging without it would be wrong", self.label(file));
        Ok(())
    }

    pub fn blob(&self, name: &str) -> Result<Blob> {
        self.context.cache.read(&self.path(name)?)
    }

    /// The names in a folder, sorted. A folder that is not there has none.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        let Some(path) = self.optional(folder)?.filter(|path| path.is_dir()) else { return Ok(Vec::new()) };
        let mut names = Vec::new();
        for entry in WalkDir::new(path).min_depth(1).max_depth(1).sort_by_file_name() {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| !is_hidden(name));
        Ok(names)
    }

    /// Every file under a folder, in no order. Pass those that are used to [`Package::checked_path`].
    pub fn walk(&self, folder: &str) -> Result<Vec<PackageFile>> {
        let Some(top) = self.optional(folder)?.filter(|path| path.is_dir()) else { return Ok(Vec::new()) };
        let (mut found, mut seen) = (Vec::new(), 0);
        // Links to folders are followed here, since each must be checked first.
        let mut pending = vec![top.clone()];
        while let Some(start) = pending.pop() {
            let entries = WalkDir::new(&start).min_depth(1).into_iter();
            for entry in entries.filter_entry(|entry| !is_hidden(base_name(&entry.path().to_string_lossy()))) {
                let entry = entry.map_err(|error| anyhow!("cannot read {}: {error}", self.label(folder)))?;
                seen += 1;
                ensure!(seen <= MAX_FILES, "{} has over {MAX_FILES} files", self.label(folder));
                let (is_link, is_folder) = (entry.path_is_symlink(), entry.file_type().is_dir());
                let path = entry.into_path();
                if is_link && path.is_dir() {
                    let real = self.confine(&path)?;
                    let is_target = |above: &Path| above.canonicalize().is_ok_and(|above| above == real);
                    ensure!(!path.ancestors().skip(1).any(is_target), "{} is a link in a loop", self.label_of(&path));
                    pending.push(path);
                } else if !is_folder {
                    let below = String::from_utf8_lossy(&path.as_os_str().as_encoded_bytes()[top.as_os_str().len()..]);
                    let name = below.trim_start_matches('/').to_owned();
                    found.push(PackageFile { name, path, is_link });
                }
            }
        }
        Ok(found)
    }

    /// The path of a file that was found, unless it is a link that leads out.
    pub fn checked_path(&self, file: PackageFile) -> Result<PathBuf> {
        if file.is_link {
            self.confine(&file.path)?;
        }
        Ok(file.path)
    }

    /// A file or folder of sources. Headers are also looked for in `include`, which are folders of the package.
    pub fn source(&self, name: &str, include: &[&str]) -> Result<Source> {
        let own = include.iter().filter_map(|folder| self.path(folder).ok()?.canonicalize().ok());
        let include: Vec<PathBuf> = own.chain(self.context.include.iter().cloned()).collect();
        for file in self.walk(name)? {
            self.checked_path(file)?;
        }
        Source::read(&self.path(name)?, &self.boundary, &include)
    }

    pub fn language_of(&self, file: &str) -> Option<&'a str> {
        self.context.languages.of_file(file)
    }

    pub fn program(&self, name: &str, source: Source) -> Program {
        Program::new(self.label(name), Code::Source(source))
    }

    /// The real path, if it is inside.
    fn confine(&self, path: &Path) -> Result<PathBuf> {
        match path.canonicalize() {
            Ok(real) if real.starts_with(&self.boundary) => Ok(real),
            Ok(_) => bail!("{} leads out of the problem's folder; put a copy there instead", self.label_of(path)),
            Err(_) if path.is_symlink() => bail!("{} is a link to nothing", self.label_of(path)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => bail!("{} is missing", self.label_of(path)),
            Err(error) => bail!("cannot read {}: {error}", self.label_of(path)),
        }
    }

    /// What to call a path of the package in messages.
    pub fn label_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.folder)
            .map_or_else(|_| path.display().to_string(), |name| self.label(&name.to_string_lossy()))
    }
}

fn join(folder: &Path, name: &str) -> PathBuf {
    match name {
        "" => folder.to_owned(),
        _ if folder == Path::new(".") => name.into(),
        _ => folder.join(name),
    }
}

/// The zip's files in the cache, below any folders that only wrap them, and what to call that place.
fn unpack(zip: &Path, context: &LoadContext) -> Result<(PathBuf, PathBuf)> {
    let cache = context.cache;
    let mut folder = cache.folder("package", &cache.read(zip)?.digest(), |into| {
        // To judge without an entry could be to judge without a test.
        let skipped = archive::unpack(zip, into, Links::KeepInside)?;
        ensure!(skipped.is_empty(), "{} has entries that cannot be unpacked: {}", zip.display(), skipped.join(", "));
        Ok(())
    })?;
    let mut shown = zip.to_owned();
    loop {
        let entries = WalkDir::new(&folder).min_depth(1).max_depth(1).into_iter().flatten();
        let visible: Vec<_> =
            entries.filter(|entry| !is_hidden(&entry.file_name().to_string_lossy())).take(2).collect();
        match visible.as_slice() {
            [only] if only.file_type().is_dir() => {
                shown.push(only.file_name());
                folder.push(only.file_name());
            }
            _ => return Ok((folder, shown)),
        }
    }
}
