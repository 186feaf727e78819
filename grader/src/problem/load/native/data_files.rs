//! The files that programs find in their working folder: `support` for every test, and `NAME.files/` for one.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::NativeLoader;
use crate::content::paths::base_name;
use crate::problem::load::pairs::AttachedFile;
use crate::problem::load::paths::is_plain_name;
use crate::problem::{Problem, Rules};

/// The sandbox allows more, which leaves room for the program's own.
const MAX_FILES: usize = 2000;

impl NativeLoader<'_> {
    /// The paths that `support` names, from the problem's folder.
    pub fn support_paths(&self) -> Vec<&str> {
        let paths = self.keys.support.iter().flat_map(|key| &key.get_ref().0);
        paths.map(|path| path.trim_start_matches("./").trim_end_matches('/')).collect()
    }

    pub fn read_support(&self, rules: &mut Rules) -> Result<()> {
        let Some(key) = &self.keys.support else { return Ok(()) };
        for path in self.support_paths() {
            let name = base_name(path);
            if !is_plain_name(name) {
                bail!(self.file.error_at(key, format!("`{path}` must name a file or a folder, with no leading dot")));
            }
            let found = self.package.path(path).map_err(|error| self.unreadable(path, key, &error))?;
            let mut files = Vec::from_iter((!found.is_dir()).then(|| (name.to_owned(), found)));
            for file in self.package.walk(path)? {
                files.push((format!("{name}/{}", file.name), self.package.checked_path(file)?));
            }
            if rules.support.len() + files.len() > MAX_FILES {
                bail!(self.file.error_at(key, format!("these are over {MAX_FILES} files; name fewer")));
            }
            for (name, file) in files {
                if is_io_file(rules, &name) {
                    bail!(self.file.error_at(key, format!("{name} is the input or the output of `files`; rename one")));
                }
                if rules.support.insert(name.clone(), self.package.context.cache.read(&file)?).is_some() {
                    bail!(self.file.error_at(key, format!("two of these files are named {name}")));
                }
            }
        }
        Ok(())
    }

    /// Gives each test the files of its folder. Those of no test are strays.
    pub fn attach_files(&self, attached: Vec<AttachedFile>, problem: &mut Problem) -> Result<()> {
        if attached.is_empty() {
            return Ok(());
        }
        let places: HashMap<String, usize> =
            problem.tests.iter().enumerate().map(|(place, test)| (test.name.clone(), place)).collect();
        for AttachedFile { test, name, path } in attached {
            let Some(&place) = places.get(&test) else {
                problem.strays.extend((!problem.excluded.contains(&test)).then_some(path));
                continue;
            };
            let files = &mut problem.tests[place].setup.files;
            if is_io_file(&problem.rules, &name) {
                bail!("{} has the name of the problem's input or output file; rename it", path.display());
            }
            if files.len() >= MAX_FILES {
                bail!("the test `{test}` of `{}` has over {MAX_FILES} files; give it fewer", problem.id);
            }
            files.insert(name, self.package.context.cache.read(&path)?);
        }
        Ok(())
    }
}

fn is_io_file(rules: &Rules, name: &str) -> bool {
    rules.input_file.iter().chain(&rules.output_file).any(|file| file == name)
}
