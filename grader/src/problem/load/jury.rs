//! What foreign formats have in common about the jury's programs.

use std::io::Read;

use anyhow::{Result, bail};

use super::package::Package;
use crate::content::{Blob, Source};
use crate::problem::{Note, Problem};
use crate::results::Verdict::{self, MemoryLimit, OutputLimit, Partial, RuntimeError, TimeLimit, WrongAnswer};

/// Not among the shipped languages, but judge.toml can add it.
pub const PYTHON_2: &str = "python2";

pub const FAILURES: [Verdict; 6] = [WrongAnswer, Partial, TimeLimit, MemoryLimit, OutputLimit, RuntimeError];

impl Package<'_> {
    /// The source, if this judge has its language. A first line that asks for Python 2 is heeded.
    pub fn runnable(&self, name: &str, mut source: Source) -> Result<Source> {
        let first_line = |blob: &Blob| start_of(blob, 200).lines().next().unwrap_or("").to_owned();
        let is_python_2 = |(file, blob): (&String, &Blob)| {
            file.ends_with(".py2")
                || file.ends_with(".py")
                    && first_line(blob).strip_prefix("#!").is_some_and(|line| line.contains(PYTHON_2))
        };
        if source.language.is_none() && source.files.iter().any(is_python_2) {
            source.language = Some(PYTHON_2.to_owned());
        }
        let is_ready = |(file, blob): (&String, &Blob)| {
            (file.ends_with(".sh") || !file.contains('.'))
                && ["#!", "\x7fELF"].iter().any(|magic| first_line(blob).starts_with(magic))
        };
        let shown = self.shown(name);
        match &source.language {
            Some(language) if self.context.languages.get(language).is_none() => {
                bail!("{} is in {language}; judge.toml can add that language", shown.display())
            }
            None if !source.files.iter().any(|file| self.language_of(file.0).is_some() || is_ready(file)) => {
                bail!("{} is in no known language; judge.toml can add one", shown.display())
            }
            _ => Ok(source),
        }
    }
}

/// A validator or a solution that cannot be used changes no verdict, so it is only noted.
pub fn note_if_unusable<T>(problem: &mut Problem, program: Result<T>) -> Option<T> {
    match program {
        Ok(program) => Some(program),
        Err(error) => {
            problem.notes.push(Note::NotRun(format!("{error:#}")));
            None
        }
    }
}

/// What follows a tag such as `@check-accepted:` on each line of a solution that has it.
pub fn tagged(source: &Source, tag: &str) -> Vec<String> {
    let texts: Vec<String> = source.files.values().map(|blob| start_of(blob, 1 << 20)).collect();
    let rests = texts.iter().flat_map(|text| text.split(tag).skip(1)).filter_map(|rest| rest.lines().next());
    rests.map(|rest| rest.split("*/").next().unwrap_or(rest).trim().to_owned()).collect()
}

pub fn start_of(blob: &Blob, length: u64) -> String {
    let mut bytes = Vec::new();
    // A file that cannot be read fails later, when it is built.
    let _ = blob.reader().and_then(|reader| reader.take(length).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}
