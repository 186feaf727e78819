//! Files of `key = value` lines.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, anyhow};

use super::package::Package;

pub struct Properties {
    shown: PathBuf,
    values: HashMap<String, String>,
}

impl Properties {
    /// A file that is not there has no keys.
    pub fn read(package: &Package, name: &str) -> Result<Self> {
        let text = package.optional_text(name)?.unwrap_or_default();
        let pairs = text.lines().filter_map(|line| line.split_once(['=', ':']));
        let values =
            pairs.map(|(key, value)| (key.trim().to_lowercase(), value.trim().trim_matches(['"', '\'']).to_owned()));
        Ok(Self { shown: package.shown(name), values: values.collect() })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn parse<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        self.get(key).map(str::parse).transpose().map_err(|error| self.error_at(key, error))
    }

    pub fn error_at(&self, key: &str, message: impl Display) -> anyhow::Error {
        anyhow!("{}, key `{key}`: {message}", self.shown.display())
    }
}
