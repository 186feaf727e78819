//! Judges a joined class, and gathers what its reports show. All of this module's calls to the judge are here.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::MissingFiles;
use super::carry_over::carry_over;
use super::commands::RunCommands;
use super::plan::GradingPlan;
use super::settings::shown;
use crate::class::Class;
use crate::content::{Blob, Digest, Source};
use crate::explain::{JudgedSubmission, explain};
use crate::fault::Fault;
use crate::judge::{Judge, PreparedProblem, Selection, Submission, TimeLimit};
use crate::problem::{Checker, Code};
use crate::report::folder::{FolderRecord, ProblemRules};
use crate::report::html::{Documents, Extras, Submitted};
use crate::results::{Results, SubmissionResult};
use crate::units::Size;

/// A larger picture would weigh down every page that shows it.
const MAX_PICTURE: Size = Size::kib(512);

/// Problems that are ready for a class to be judged on them.
pub struct Grading<'a> {
    judge: &'a Judge,
    pub problems: Vec<PreparedProblem>,
}

pub struct Graded {
    pub results: Results,
    pub extras: Extras,
    pub warnings: Vec<String>,
    /// The judge failed on work whose earlier score is shown instead.
    pub hides_failure: bool,
}

impl<'a> Grading<'a> {
    /// Prepares the problems under the record's settings, and records their rules.
    ///
    /// Added work gets its class's limits, and is refused if the tests are no longer the same.
    pub fn prepare(judge: &'a Judge, plan: &mut GradingPlan) -> Result<Self> {
        let (record, joins) = (&mut plan.record, plan.base.as_ref().filter(|_| plan.request.adds()));
        let (selection, mut prepared_problems) = (record.settings.selection(), Vec::new());
        for mut problem in std::mem::take(&mut plan.problems) {
            let Some(recorded) = joins.and_then(|base| base.record.problem(&problem.id)) else {
                prepared_problems.push(judge.prepare(problem, &selection)?);
                continue;
            };
            let mut prepared = judge.prepare(problem.clone(), &selection)?;
            let now = rules_of(&prepared);
            ensure!(
                recorded.has_same_tests(&now),
                "{} has other tests or checks than the class was judged with, so nothing was added. \
                 Leave out --add for another homework; if they were corrected, first run `grader grade --rejudge`",
                problem.origin.display()
            );
            if !recorded.has_same_limits(&now) {
                judge.warn(format!(
                    "{}: the limits have changed, and those that the class had still apply; --rejudge takes the new ones",
                    problem.id
                ));
                problem.rules.limits.output = Size::kib(recorded.output_limit_kib);
                let time_limit = Some(TimeLimit::Fixed(Duration::from_micros(recorded.time_limit_us)));
                let memory_limit = Some(Size::kib(recorded.memory_limit_kib));
                prepared = judge.prepare(problem, &Selection { time_limit, memory_limit, ..selection.clone() })?;
            }
            prepared_problems.push(prepared);
        }
        record.problems = prepared_problems.iter().map(rules_of).collect();
        Ok(Self { judge, problems: prepared_problems })
    }

    pub fn grade(&self, plan: &mut GradingPlan, explains_all: bool) -> Result<Graded> {
        let (class, record, base) = (&plan.class, &mut plan.record, plan.base.as_ref());
        let mut results = self.results(class)?;
        let carried = base.map(|base| carry_over(&mut results, record, base)).unwrap_or_default();
        let (mut indices, mut judged, mut missing_files) = (Vec::new(), Vec::new(), MissingFiles::default());
        for (index, ((prepared, source), result)) in self.sources(class).zip(&results.results).enumerate() {
            let Some(source) = source else { continue };
            missing_files.check(&prepared.task.rules, result, source);
            if explains_all || carried.to_explain.contains(&index) {
                indices.push(index);
                judged.push(JudgedSubmission { prepared, source, result });
            }
        }
        for (index, explanation) in indices.into_iter().zip(explain(self.judge, &judged)?) {
            explanation.store_in(&mut results.results[index]);
        }
        record.has_diagnoses =
            results.results.iter().any(|result| result.diagnosis.is_some() || result.counterexample.is_some());

        let documents = |PreparedProblem { problem, .. }: &PreparedProblem| {
            (problem.id.clone(), Documents { statement: problem.statement.clone(), analysis: problem.analysis.clone() })
        };
        let extras = Extras {
            submissions: self.submitted(record),
            documents: self.problems.iter().map(documents).collect(),
            pictures: self.pictures(&results)?,
            feedback: plan.finder.workspace.settings.feedback,
            ..Extras::default()
        };
        let warnings = [carried.warnings, missing_files.warnings(self.problems.len())].concat();
        Ok(Graded { results, extras, warnings, hides_failure: carried.hides_failure })
    }

    /// A result for each student and problem.
    fn results(&self, class: &Class) -> Result<Results> {
        let (mut results, mut submissions, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for student in &class.students {
            for prepared in &self.problems {
                let blank = SubmissionResult { name: student.name.clone(), ..prepared.blank_result(&student.id) };
                if let Some(work) = student.submissions.get(&prepared.record.id) {
                    let (file, earlier_attempts) = (Some(work.file.clone()), work.earlier_attempts.clone());
                    let result = SubmissionResult { file, late: work.late, earlier_attempts, ..blank.clone() };
                    submissions.push(Submission { prepared, result, source: work.source.clone() });
                    places.push(results.len());
                }
                results.push(blank);
            }
        }
        for (place, result) in places.into_iter().zip(self.judge.grade(submissions)?) {
            results[place] = result;
        }
        let problems = self.problems.iter().map(|prepared| prepared.record.clone()).collect();
        Ok(Results::new(problems, results))
    }

    /// The problem and the source of each result of [`Self::results`].
    fn sources<'s>(&'s self, class: &'s Class) -> impl Iterator<Item = (&'s PreparedProblem, Option<&'s Source>)> {
        class.students.iter().flat_map(|student| {
            let source =
                |prepared: &PreparedProblem| student.submissions.get(&prepared.record.id)?.source.as_ref().ok();
            self.problems.iter().map(move |prepared| (prepared, source(prepared)))
        })
    }

    fn submitted(&self, record: &FolderRecord) -> BTreeMap<(String, String), Submitted> {
        let commands = |prepared: &'_ PreparedProblem| {
            (prepared.record.id.clone(), RunCommands::new(&record.settings, &prepared.problem))
        };
        let commands: BTreeMap<_, _> = self.problems.iter().map(commands).collect();
        let paths: BTreeMap<_, _> = record.batches.iter().map(|batch| (&batch.path, shown(&batch.path))).collect();
        let mut submitted = BTreeMap::new();
        for ((student, problem), (batch, work)) in record.latest() {
            if let Some(commands) = commands.get(problem).filter(|_| !work.files.is_empty()) {
                let command = commands.command(&paths[&batch.path], batch, student, work);
                submitted.insert((student.into(), problem.into()), Submitted { source: work.source(), command });
            }
        }
        submitted
    }

    /// A picture of each input that a page shows. A visualizer that fails costs only its pictures.
    fn pictures(&self, results: &Results) -> Result<BTreeMap<Digest, Vec<u8>>> {
        let (judge, mut inputs) = (self.judge, BTreeMap::new());
        for prepared in self.problems.iter().filter(|prepared| prepared.problem.visualizer.is_some()) {
            for result in results.results.iter().filter(|result| result.problem == prepared.record.id) {
                let failed = result.tests.iter().zip(&prepared.task.cases).filter(|(test, _)| test.failure.is_some());
                let smallest = result.counterexample.iter().map(|found| Blob::from_bytes(found.input.as_bytes()));
                for input in failed.map(|(_, case)| case.input.clone()).chain(smallest) {
                    inputs.insert(input.digest(), (prepared, input));
                }
            }
        }
        let draw = |(digest, (prepared, input)): (Digest, (&PreparedProblem, Blob))| {
            let warn = |error: &Fault| judge.warn(format!("{}: a picture is left out: {error:#}", prepared.record.id));
            let picture = judge.jury.draw(&prepared.problem, &input).inspect_err(warn).ok()??;
            Some((digest, Some(picture).filter(|picture| picture.size() <= MAX_PICTURE.0)?.bytes().ok()?))
        };
        Ok(judge.map(inputs, draw)?.into_iter().flatten().collect())
    }
}

fn rules_of(prepared: &PreparedProblem) -> ProblemRules {
    // A checker's label is left out, since it depends on the folder that the grader runs in.
    let code = |Checker { program, .. }: &Checker| match &program.code {
        Code::Source(source) => Digest::of(&(&source.files, &program.args)),
        Code::Cargo { package, .. } => Digest::of(package),
    };
    let rules = &prepared.task.rules;
    let checkers: Vec<_> = rules.jury().map(code).collect();
    ProblemRules::new(
        &prepared.record,
        Some(Digest::of(&(rules.comparison, checkers, &rules.input_file, &rules.output_file))),
    )
}
