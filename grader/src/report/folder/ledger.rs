//! What the folder remembers beyond results.json: where each submission came from, and what the pages show of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::content::{Blob, Digest, Source};
use crate::report::html::{Documents, Extras, Submitted};
use crate::results::{Entry, ProblemRecord, Results, Verdict};
use crate::text;
use crate::units::Size;

/// A larger file is not a source that anybody reads.
const LARGEST_KEPT: Size = Size::kib(256);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// The class's folder or zip.
    pub origin: String,
    pub problems: BTreeMap<String, Task>,
    /// By student and problem.
    pub work: BTreeMap<String, BTreeMap<String, Work>>,
    pub absent: BTreeSet<String>,
    pub pictures: BTreeMap<Digest, String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub inputs: BTreeSet<Digest>,
    statement: Option<PathBuf>,
    analysis: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Work {
    pub origin: String,
    pub file: String,
    /// Absent if the source could not be had.
    pub source: Option<Digest>,
    /// The sources from elsewhere that this one took the place of.
    pub replaces: BTreeSet<Digest>,
    /// Stands for the tests and limits that it was judged with.
    pub terms: Digest,
    command: Option<String>,
    entry: Option<String>,
    texts: BTreeMap<String, String>,
}

impl Ledger {
    pub fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    pub fn of(origin: &Path, results: &Results, extras: &Extras) -> Self {
        let origin = origin.to_string_lossy().into_owned();
        let terms: BTreeMap<_, _> = results.problems.iter().map(|problem| (&problem.id, terms(problem))).collect();
        let work = |entry: &Entry| {
            let submitted = extras.submissions.get(&(entry.student.clone(), entry.problem.clone()));
            let source = submitted.map(|submitted| &submitted.source);
            Some(Work {
                origin: origin.clone(),
                file: entry.file.clone().filter(|_| entry.verdict != Verdict::Missing)?,
                source: source.map(|source| Digest::of(&source.files.values().collect::<Vec<_>>())),
                replaces: BTreeSet::new(),
                terms: *terms.get(&entry.problem)?,
                command: submitted.and_then(|submitted| submitted.command.clone()),
                entry: source.and_then(|source| source.entry.clone()),
                texts: source.map(texts).unwrap_or_default(),
            })
        };
        let works: Vec<_> = results.results.par_iter().filter_map(|entry| Some((entry, work(entry)?))).collect();
        let mut ledger = Self { origin, ..Self::default() };
        for (entry, work) in works {
            ledger.work.entry(entry.student.clone()).or_default().insert(entry.problem.clone(), work);
        }
        ledger.count_absentees(results);
        for problem in &results.problems {
            let Documents { statement, analysis } = extras.documents.get(&problem.id).cloned().unwrap_or_default();
            let [statement, analysis] =
                [statement, analysis].map(|path| path?.canonicalize().ok().filter(|path| path.to_str().is_some()));
            let inputs = problem.tests.iter().map(|test| test.input_hash).collect();
            ledger.problems.insert(problem.id.clone(), Task { inputs, statement, analysis });
        }
        ledger.pictures =
            extras.pictures.iter().map(|(input, svg)| (*input, String::from_utf8_lossy(svg).into())).collect();
        ledger
    }

    pub fn count_absentees(&mut self, results: &Results) {
        let students = results.results.iter().map(|entry| &entry.student);
        self.absent = students.filter(|student| !self.work.contains_key(*student)).cloned().collect();
    }

    pub fn get(&self, student: &str, problem: &str) -> Option<&Work> {
        self.work.get(student)?.get(problem)
    }

    pub fn take(&mut self, student: &str, problem: &str) -> Option<Work> {
        self.work.get_mut(student)?.remove(problem)
    }

    /// Each submission with its student and its problem.
    pub fn all(&self) -> impl Iterator<Item = (&str, &str, &Work)> {
        self.work
            .iter()
            .flat_map(|(student, all)| all.iter().map(move |(problem, work)| (&**student, &**problem, work)))
    }

    /// The name of the class's folder or zip.
    pub fn title(&self) -> String {
        let stem = Path::new(&self.origin).file_stem().unwrap_or_default().to_string_lossy();
        stem.chars().take(40).map(|letter| if letter.is_alphanumeric() { letter } else { '-' }).collect()
    }

    /// Makes `extras` describe what is in the ledger, whichever run it came from.
    pub fn restore(&self, extras: &mut Extras) {
        let mut current = std::mem::take(&mut extras.submissions);
        for (student, problem, work) in self.all().filter(|(.., work)| work.source.is_some()) {
            let whose = (student.to_owned(), problem.to_owned());
            let is_it = |submitted: &Submitted| {
                Some(Digest::of(&submitted.source.files.values().collect::<Vec<_>>())) == work.source
            };
            let submitted = current.remove(&whose).filter(is_it).unwrap_or_else(|| {
                let files = work.texts.iter().map(|(name, text)| (name.clone(), Blob::from_bytes(text.as_bytes())));
                let source = Source { files: files.collect(), entry: work.entry.clone(), ..Source::default() };
                Submitted { source, command: work.command.clone() }
            });
            extras.submissions.insert(whose, submitted);
        }
        for (id, Task { statement, analysis, .. }) in &self.problems {
            let [statement, analysis] = [statement, analysis].map(|path| path.clone().filter(|path| path.is_file()));
            extras.documents.entry(id.clone()).or_insert(Documents { statement, analysis });
        }
        extras.pictures = self.pictures.iter().map(|(input, svg)| (*input, svg.clone().into_bytes())).collect();
    }
}

/// Whatever decides a score. Fresh tests are in no group, and do not.
pub fn terms(problem: &ProblemRecord) -> Digest {
    let scored = problem.groups.iter().flat_map(|group| &group.tests).filter_map(|at| problem.tests.get(*at));
    let limits = (problem.time_limit_ms, problem.memory_limit_kib, problem.output_limit_kib);
    Digest::of(&(limits, &problem.groups, scored.collect::<Vec<_>>()))
}

fn texts(source: &Source) -> BTreeMap<String, String> {
    let text = |(name, blob): (&String, &Blob)| {
        let bytes = text::clean(&Some(blob).filter(|blob| blob.size() <= LARGEST_KEPT.0)?.bytes().ok()?);
        (!bytes.contains(&0)).then(|| (name.clone(), String::from_utf8_lossy(&bytes).into_owned()))
    };
    source.files.iter().filter_map(text).collect()
}
