//! Choosing tests by name.

use anyhow::{Result, bail};
use globset::Glob;

use super::NativeLoader;
use super::keys::Names;
use crate::config::{Parsed, suggest};
use crate::content::paths::base_name;
use crate::problem::Test;
use crate::problem::load::paths::lies_in;

impl NativeLoader<'_> {
    /// The tests, in order, that a list of names, folders and globs stands for. Each must match something.
    pub fn select(&self, key: &Names, tests: &[Test]) -> Result<Vec<usize>> {
        let mut chosen = Vec::new();
        for Parsed(pattern) in &key.get_ref().0 {
            let glob = if pattern.contains(['*', '?', '[', '{']) {
                Some(Glob::new(pattern).map_err(|error| self.file.error_at(key, error))?.compile_matcher())
            } else {
                None
            };
            let matches = |name: &str| {
                name == pattern
                    || lies_in(name, pattern.trim_end_matches('/'))
                    || glob.as_ref().is_some_and(|glob| glob.is_match(name))
            };
            // A unit test also goes by its method's name, and by unittest's `Class.method`.
            let is_named = |test: &Test| {
                matches(&test.name)
                    || test.setup.args.iter().any(|method| matches(method) || matches(base_name(&test.name)))
            };
            let before = chosen.len();
            chosen.extend((0..tests.len()).filter(|&index| is_named(&tests[index])));
            if chosen.len() == before && !tests.is_empty() {
                let cure = suggest(pattern, tests.iter().map(|test| test.name.as_str()));
                bail!(self.file.error_at(key, format!("no test is named `{pattern}`; {cure}")));
            }
        }
        chosen.sort_unstable();
        chosen.dedup();
        Ok(chosen)
    }
}
