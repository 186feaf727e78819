//! What foreign formats have in common about the jury's programs.

use anyhow::{Result, bail};

use super::package::Package;
use crate::content::{Blob, Source, is_elf};
use crate::problem::{Note, Problem};
use crate::results::Verdict::{self, MemoryLimit, OutputLimit, Partial, RuntimeError, TimeLimit, WrongAnswer};

/// This language is not among the shipped ones, but judge.toml can add it.
pub const PYTHON_2: &str = "python2";

pub const FAILURES: [Verdict; 6] = [WrongAnswer, Partial, TimeLimit, MemoryLimit, OutputLimit, RuntimeError];

impl Package<'_> {
    /// The source, if this judge has its language. A first line that asks for Python 2 makes it that.
    pub fn runnable(&self, name: &str, mut source: Source) -> Result<Source> {
        if source.language.is_none() && source.files.iter().any(|(file, blob)| is_python_2(file, blob)) {
            source.language = Some(PYTHON_2.to_owned());
        }
        let can_run = |(file, blob): (&String, &Blob)| self.language_of(file).is_some() || is_executable(file, blob);
        match &source.language {
            Some(language) if self.context.languages.get(language).is_none() => {
                bail!("{} is in {language}; judge.toml can add that language", self.label(name))
            }
            None if !source.files.iter().any(can_run) => {
                bail!("{} is in no known language; judge.toml can add one", self.label(name))
            }
            _ => Ok(source),
        }
    }
}

fn is_python_2(name: &str, file: &Blob) -> bool {
    name.ends_with(".py2") || name.ends_with(".py") && shebang(file).is_some_and(|line| line.contains(PYTHON_2))
}

fn is_executable(name: &str, file: &Blob) -> bool {
    (name.ends_with(".sh") || !name.contains('.')) && (shebang(file).is_some() || is_elf(start_of(file, 4).as_bytes()))
}

/// What follows `#!` on a script's first line.
pub fn shebang(file: &Blob) -> Option<String> {
    Some(start_of(file, 200).lines().next()?.strip_prefix("#!")?.to_owned())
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

fn start_of(file: &Blob, length: u64) -> String {
    // A file that cannot be read fails later, when it is built.
    String::from_utf8_lossy(&file.head(length).unwrap_or_default()).into_owned()
}
