//! A program that opens a file which the problem does not offer.

use super::cause::{Cause, SourceLine};
use super::diagnoser::{Diagnoser, Observation};
use crate::engine::Case;
use crate::fault::Fault;
use crate::runner::Executable;
use crate::sandbox::Termination;
use crate::syntax::{Family, TokenKind, tokens};

/// The extensions of the files that contest programs read and write.
const DATA_EXTENSIONS: [&str; 8] = ["in", "inp", "txt", "dat", "out", "ans", "sol", "res"];

/// A string in the source that looks like the name of an input or an output.
struct NamedFile {
    name: String,
    place: SourceLine,
}

impl Diagnoser<'_> {
    /// Offers the files that the source names. It is their lack that fails it only if that makes a difference.
    pub fn missing_file(&self, program: &Executable, case: &Case) -> Result<Option<Cause>, Fault> {
        let rules = &self.evaluator.rules;
        let mut named = self.named_files();
        named.retain(|file| !rules.input_file.iter().chain(&rules.output_file).any(|offered| *offered == file.name));
        let input = named.iter().find(|file| !is_output(&file.name));
        let output = named.iter().find(|file| is_output(&file.name));
        let Some(first) = input.or(output).filter(|_| !rules.is_dialogue()) else { return Ok(None) };

        let mut offering = rules.clone();
        offering.input_file = input.map(|file| file.name.clone()).or(offering.input_file);
        offering.output_file = output.map(|file| file.name.clone()).or(offering.output_file);
        let (before, after) = (self.observe(program, case)?, self.observe_under(&offering, program, case)?);
        let is_right = |run: &Observation| self.accepts(case, run.output.as_deref());
        let has_output = |run: &Observation| run.output.as_ref().is_none_or(|output| !output.trim_ascii().is_empty());
        let is_cured = is_right(&after)? && !is_right(&before)? || has_output(&after) && !has_output(&before);
        if !is_cured || after.termination != Some(Termination::Exited(0)) {
            return Ok(None);
        }
        let names = Vec::from_iter(input.into_iter().chain(output).map(|file| file.name.as_str())).join(" and ");
        let from = rules.input_file.as_deref().unwrap_or("stdin");
        let to = rules.output_file.as_deref().unwrap_or("stdout");
        let message = format!("it opens {names}, but this problem's programs read {from} and write {to}");
        Ok(Some(Cause::new("opens a file that is not offered", message).at(Some(first.place.clone()))))
    }

    fn named_files(&self) -> Vec<NamedFile> {
        let mut found = Vec::new();
        for (file, text) in &self.own_files {
            let mut line = 1;
            for token in tokens(text, Family::of_file(file).unwrap_or(Family::Generic)) {
                let name = token.text.trim_matches(['"', '\'']);
                if token.kind == TokenKind::Text && is_data_file(name) {
                    found.push(NamedFile { name: name.to_owned(), place: SourceLine { file: file.clone(), line } });
                }
                line += token.text.matches('\n').count() as u32;
            }
        }
        found
    }
}

fn is_data_file(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or_default();
    let is_plain = !stem.is_empty() && stem.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
    is_plain && name.len() < 100 && DATA_EXTENSIONS.contains(&extension.to_lowercase().as_str())
}

fn is_output(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_input = name.ends_with(".in") || name.ends_with(".inp");
    !is_input && ["out", "ans", "sol", "res"].iter().any(|sign| name.contains(sign))
}
