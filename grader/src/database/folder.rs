//! Where a workspace's site keeps its data.
//!
//! A folder that `--data` names is noted in the workspace, so that `grade` cannot overlook the submissions in it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Database, FILE};
use crate::files::{self, familiar};

const DEFAULT_FOLDER: &str = ".site";
/// In the default folder, with a path on each line.
const OTHER_FOLDERS: &str = "other-folders.txt";
const LOCK: &str = "site.lock";

/// The folder that the site's commands use: the given one, the default, or else the only one that has been in use.
pub fn choose_folder(root: &Path, given: Option<&Path>) -> Result<PathBuf> {
    let default = familiar(&root.join(DEFAULT_FOLDER));
    if let Some(given) = given {
        make_private(given)?;
        let (real, mut others) = (given.canonicalize()?, other_folders(root)?);
        if !others.contains(&real) && default.canonicalize().ok().as_ref() != Some(&real) {
            others.retain(|folder| Database::exists_in(folder));
            let lines: String = others.iter().chain([&real]).map(|folder| format!("{}\n", folder.display())).collect();
            // In a workspace that cannot be written, `grade` needs --data as it needs --out.
            let _ = make_private(&default).and_then(|()| files::write(&default.join(OTHER_FOLDERS), lines.as_bytes()));
        }
        return Ok(given.to_owned());
    }
    if Database::exists_in(&default) {
        return Ok(default);
    }
    match folders_in_use(root)?.as_slice() {
        [] => Ok(default),
        [only] => Ok(only.clone()),
        [one, other, ..] => bail!("{} and {} both hold a site; name one with --data", one.display(), other.display()),
    }
}

/// Every folder that holds a site of this workspace. One that has gone is an error, since its disk may only be absent.
pub fn folders_in_use(root: &Path) -> Result<Vec<PathBuf>> {
    let (default, others) = (familiar(&root.join(DEFAULT_FOLDER)), other_folders(root)?);
    for folder in &others {
        ensure!(
            Database::exists_in(folder),
            "the site's data in {} is gone; name its new place with --data, or take its line out of {}",
            folder.display(),
            default.join(OTHER_FOLDERS).display()
        );
    }
    Ok(Some(default).filter(|folder| Database::exists_in(folder)).into_iter().chain(others).collect())
}

fn other_folders(root: &Path) -> Result<Vec<PathBuf>> {
    let list = root.join(DEFAULT_FOLDER).join(OTHER_FOLDERS);
    let text = if list.exists() { files::read_text(&list)? } else { String::new() };
    Ok(text.lines().filter(|line| !line.trim().is_empty()).map(PathBuf::from).collect())
}

/// Makes the folder private, and has git ignore it. One that holds other files too is the user's, and stays as it is.
pub(super) fn make_private(folder: &Path) -> Result<()> {
    let is_ours =
        |name: &str| name.starts_with(FILE) || [".gitignore", "lost+found", LOCK, OTHER_FOLDERS].contains(&name);
    let attempt = || {
        fs::create_dir_all(folder)?;
        if files::children(folder).all(|path| is_ours(&path.file_name().unwrap_or_default().to_string_lossy())) {
            fs::set_permissions(folder, Permissions::from_mode(0o700))?;
            if !folder.join(".gitignore").exists() {
                fs::write(folder.join(".gitignore"), "*\n")?;
            }
        }
        std::io::Result::Ok(())
    };
    attempt().with_context(|| format!("cannot keep the site's data in {}; name a folder with --data", folder.display()))
}

impl Database {
    /// Only one server may judge a database's queue. It has that right for as long as it keeps the file.
    pub fn claim(&self) -> Result<fs::File> {
        let path = self.folder.join(LOCK);
        let file = fs::File::options().append(true).create(true).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        let is_taken = matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
        ensure!(!is_taken, "another `grader serve` is using {}; stop it first", self.folder.display());
        Ok(file)
    }
}
