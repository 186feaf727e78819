//! Runs a program on an input of its author's, for which there is no answer.

use std::io::Read;
use std::time::Duration;

use anyhow::Result;

use super::evaluator::{add_details, failure};
use super::result::in_own_terms;
use super::{Judge, PreparedProblem, Selection};
use crate::content::{Blob, Source};
use crate::fault::Fault;
use crate::problem::{Group, InlineTest, Kind, Problem, Rules, Scoring, Test};
use crate::results::Verdict;

/// This much of the output is kept.
const OUTPUT_KEPT: u64 = 64 << 10;

#[derive(Clone, Default)]
pub struct InputRun {
    /// CE, a crash or a limit, with its message. A program that ended normally has none.
    pub failure: Option<(Verdict, String)>,
    pub cpu: Duration,
    pub memory: u64,
    pub output: String,
    pub is_output_cut: bool,
    pub stderr: String,
}

impl Judge {
    /// The problem with this input as its only test. Whatever its kind, the program reads the input and prints.
    pub fn prepare_input(&self, problem: &Problem, selection: &Selection, input: Blob) -> Result<PreparedProblem> {
        let inline = Some(Box::new(InlineTest { line: 0, input, answer: Blob::empty() }));
        let problem = Problem {
            rules: Rules { kind: Kind::Batch, checkers: Vec::new(), passes: None, ..problem.rules.clone() },
            tests: vec![Test { name: "input".to_owned(), inline, sample: true, ..Test::default() }],
            groups: vec![Group::even("input", 0.0, Scoring::Each, 0..1)],
            test_file: None,
            derived_time: None,
            ..problem.clone()
        };
        self.prepare(problem, selection)
    }

    /// Runs a program on the test of such a problem.
    pub fn run_on_input(&self, prepared: &PreparedProblem, source: &Source) -> Result<InputRun, Fault> {
        let (build, evaluator) = (self.plan(&prepared.problem, source)?, self.evaluator(&prepared.task.rules)?);
        for step in self.runner.build_order([build.clone()]) {
            self.in_slot(|| self.runner.run_build_step(&step))?;
        }
        let executable = match self.in_slot(|| self.runner.build(&build))? {
            Err(Fault::Compile(output)) => {
                let failure = Some((Verdict::CompileError, in_own_terms(&output, source)));
                return Ok(InputRun { failure, ..InputRun::default() });
            }
            built => built?,
        };
        let case = &prepared.task.cases[0];
        let attempt = self.in_slot(|| evaluator.attempt(&executable, case))??;
        let mut outcome = failure(&attempt.stats, &evaluator.limits(&executable, case))?;
        outcome.iter_mut().for_each(|outcome| add_details(outcome, &executable, &attempt.stats));
        let mut output = Vec::new();
        attempt.output()?.take(OUTPUT_KEPT).read_to_end(&mut output)?;
        Ok(InputRun {
            failure: outcome.map(|outcome| (outcome.verdict, outcome.message)),
            cpu: attempt.stats.cpu,
            memory: attempt.stats.memory,
            is_output_cut: attempt.output()?.metadata()?.len() > OUTPUT_KEPT,
            output: String::from_utf8_lossy(&output).into_owned(),
            stderr: in_own_terms(&String::from_utf8_lossy(&attempt.stats.stderr), source),
        })
    }
}
