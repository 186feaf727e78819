//! Names this build by its sources, so that one build never trusts what another has cached.
//! Also lists the starter workspace, for the binary to embed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_folder(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    // A library's new version can change a result too. In a package the lock file lies here, and otherwise above.
    if let Some(lock) = ["Cargo.lock", "../Cargo.lock"].into_iter().find(|path| Path::new(path).is_file()) {
        hash_dependencies(&fs::read_to_string(lock)?, &mut hasher);
        println!("cargo::rerun-if-changed={lock}");
    }
    println!("cargo::rustc-env=GRADER_BUILD={:016x}", hasher.finish());

    let mut entries = String::new();
    list_starter(Path::new("starter"), &mut entries)?;
    println!("cargo::rerun-if-changed=starter");
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("starter.rs"), format!("&[{entries}]"))
}

fn list_starter(folder: &Path, entries: &mut String) -> io::Result<()> {
    for path in sorted(folder)? {
        let name = path.strip_prefix("starter").unwrap_or(&path);
        if path.file_name().is_some_and(|name| name == "__pycache__" || name.as_encoded_bytes().starts_with(b".")) {
            continue;
        } else if path.is_dir() {
            list_starter(&path, entries)?;
        } else {
            *entries += &format!("({name:?}, include_bytes!({:?})),", path.canonicalize()?);
        }
    }
    Ok(())
}

fn sorted(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    for path in sorted(folder)? {
        if path.is_dir() {
            hash_folder(&path, hasher)?;
        } else {
            fs::read(path)?.hash(hasher);
        }
    }
    Ok(())
}

/// Only the libraries count, so that a package and the checkout that it was made from are one build to a cluster.
fn hash_dependencies(lock: &str, hasher: &mut DefaultHasher) {
    lock.lines().filter(|line| line.starts_with("checksum")).for_each(|line| line.hash(hasher));
}
