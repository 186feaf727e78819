//! Languages are data: languages.toml, with the changes that judge.toml makes to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How to build and run programs of one language. docs/configuration.md lists the placeholders.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Language {
    /// The name that people know it by.
    pub title: String,
    /// Without the dot. Sources are given the first one when they are built.
    pub extensions: Vec<String>,
    pub compile: Vec<String>,
    pub run: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Languages(BTreeMap<String, Language>);

impl Languages {
    /// The shipped languages. Each table of `changes` adds a language, or replaces the keys that it names.
    pub fn new(changes: &BTreeMap<String, toml::Table>) -> anyhow::Result<Self> {
        let mut tables: BTreeMap<String, toml::Table> = toml::from_str(include_str!("languages.toml"))?;
        for (name, keys) in changes {
            tables.entry(name.clone()).or_default().extend(keys.clone());
        }
        let languages = tables.into_iter().map(|(name, table)| Ok((name, table.try_into()?)));
        languages.collect::<anyhow::Result<_>>().map(Self)
    }

    pub fn get(&self, name: &str) -> Option<&Language> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Language)> {
        self.0.iter().map(|(name, language)| (name.as_str(), language))
    }

    /// The name of the language that a file's extension stands for, in any letter case.
    pub fn of_file(&self, file: &str) -> Option<&str> {
        let (_, extension) = file.rsplit_once('.')?;
        let has = |language: &Language| language.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension));
        self.iter().find(|(_, language)| has(language)).map(|(name, _)| name)
    }
}
