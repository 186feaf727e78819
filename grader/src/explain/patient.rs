//! A failed submission, and the means to run it again.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::{Cause, Subject};
use crate::content::Source;
use crate::judge::{Case, Exam, Examiner, Judge};
use crate::problem::{Limits, Rules};
use crate::results::{Diagnosis, Entry, Verdict};
use crate::runner::{Build, Executable};
use crate::sandbox::{Bounds, Ending};
use crate::units::Size;

/// Failing tests that are looked at.
const MOST_TESTS: usize = 3;
/// A longer output is not examined, and of stderr only this much of each end.
pub const LONGEST_TEXT: u64 = 1 << 20;
/// What a build with run-time checks gets: a multiple of each limit, and then some.
const SLOWER: (u32, Duration) = (2, Duration::from_secs(1));
const LARGER: (u64, Size) = (3, Size::mib(256));

pub struct Patient<'a> {
    pub judge: &'a Judge,
    pub exam: &'a Exam,
    pub source: &'a Source,
    pub entry: &'a Entry,
    pub build: Arc<Build>,
    pub examiner: Examiner<'a>,
    /// The smallest tests that got the submission's verdict.
    pub failing: Vec<usize>,
    /// The smallest and the largest that it passed.
    pub passing: Vec<usize>,
}

/// What a run left behind. Of a dialogue, only stderr is known.
#[derive(Default)]
pub struct Traces {
    pub ending: Option<Ending>,
    pub output: Option<Vec<u8>>,
    pub stderr: String,
}

impl<'a> Patient<'a> {
    pub fn admit(judge: &'a Judge, subject: &'a Subject) -> Result<Self> {
        let (exam, source, entry) = (subject.exam, subject.source, &*subject.entry);
        let by_size = |verdict: Verdict| {
            let mut tests: Vec<_> = (0..entry.tests.len()).filter(|at| entry.tests[*at].verdict == verdict).collect();
            tests.sort_by_key(|test| exam.task.cases[*test].input.size());
            tests
        };
        let (mut failing, mut passing) = (by_size(entry.verdict), by_size(Verdict::Accepted));
        // Students may see everything about a sample.
        failing.sort_by_key(|test| !exam.record.tests[*test].sample);
        failing.truncate(MOST_TESTS);
        if passing.len() > 2 {
            passing.drain(1..passing.len() - 1);
        }
        let build = judge.runner.plan(&judge.dress(&exam.problem, source)?)?;
        Ok(Self { judge, exam, source, entry, build, examiner: judge.examiner(&exam.task.rules)?, failing, passing })
    }

    pub fn diagnosis(&self) -> Result<Option<Diagnosis>> {
        let tests =
            [&self.failing, &self.passing].map(|tests| Vec::from_iter(tests.iter().map(|at| (at, self.case(*at)))));
        let key = (self.build.key, self.examiner.key(), self.entry.verdict, tests);
        let cause: Option<Cause> = match self.judge.cache().get("cause", &key) {
            Some(known) => known,
            None => self.cause().inspect(|cause| self.judge.cache().put("cause", &key, cause))?,
        };
        Ok(cause.map(|Cause { kind, message, test, place }| {
            let (file, line) = place.map(|(file, line)| (self.own_name(&file), line)).unzip();
            let test = test.map(|test| self.entry.tests[test].name.to_string());
            Diagnosis { kind, message, test, file, line, shared_with: Vec::new() }
        }))
    }

    pub fn case(&self, test: usize) -> &Case {
        &self.exam.task.cases[test]
    }

    /// The student's files as they were built, with their text. The jury's are not among them.
    pub fn own_files(&self) -> Vec<(&str, String)> {
        let harnesses = &self.exam.problem.harnesses;
        let harness = harnesses.get(&self.build.staged.language).or(harnesses.get(""));
        let is_own = |name: &String| !harness.is_some_and(|harness| harness.files.contains_key(name));
        let files = self.build.staged.files.iter().filter(|(name, file)| is_own(name) && file.size() <= LONGEST_TEXT);
        files
            .filter_map(|(name, file)| Some((name.as_str(), String::from_utf8_lossy(&file.bytes().ok()?).into())))
            .collect()
    }

    /// A file may be built under another name than its author gave it.
    fn own_name(&self, built: &str) -> String {
        let same = self.source.files.keys().find(|name| name.eq_ignore_ascii_case(built));
        let renamed = self.source.files.len() == 1 || built == self.build.staged.main;
        same.map_or(if renamed { self.source.name() } else { built }, String::as_str).to_owned()
    }

    pub fn observe(&self, executable: &Executable, test: usize) -> Result<Traces> {
        self.observe_under(self.examiner.rules, executable, test)
    }

    /// With room for a build that has run-time checks.
    pub fn observe_leniently(&self, executable: &Executable, test: usize) -> Result<Traces> {
        let Limits { time, memory, output } = self.examiner.rules.limits;
        let limits =
            Limits { time: time * SLOWER.0 + SLOWER.1, memory: Size(memory.0 * LARGER.0 + LARGER.1.0), output };
        self.observe_under(&Rules { limits, ..self.examiner.rules.clone() }, executable, test)
    }

    pub fn observe_under(&self, rules: &Rules, executable: &Executable, test: usize) -> Result<Traces> {
        let (examiner, case) = (self.judge.examiner(rules)?, self.case(test));
        if rules.is_dialogue() {
            let stderr = examiner.test(executable, case).evidence.unwrap_or_default().stderr;
            return Ok(Traces { stderr, ..Traces::default() });
        }
        let bounds = Bounds { stderr: LONGEST_TEXT as usize, ..examiner.bounds(executable, case) };
        let (attempt, mut output) = (examiner.attempt_within(executable, case, bounds)?, Vec::new());
        examiner.text(attempt.output()?).take(LONGEST_TEXT + 1).read_to_end(&mut output)?;
        Ok(Traces {
            ending: Some(attempt.report.ending),
            output: Some(output).filter(|output| output.len() as u64 <= LONGEST_TEXT),
            stderr: String::from_utf8_lossy(&attempt.report.stderr).into_owned(),
        })
    }
}
