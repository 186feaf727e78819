//! Judges a joined class, and gathers what its reports show. All of this module's calls to the judge are here.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::MissingFiles;
use super::carry_over::carry_over;
use super::commands::RunCommands;
use super::grades;
use super::plan::GradingPlan;
use super::request::GradingMode;
use super::settings::shown;
use super::site_work::SiteVerdicts;
use crate::class::{Class, StudentSubmission};
use crate::course::{ClassAttempts, Counts, StudentRules};
use crate::explain::{self, JudgedSubmission, explain};
use crate::judge::{Judge, PreparedProblem, Selection, Submission};
use crate::report::folder::{AssignmentState, FolderRecord, KeptSubmission, ProblemRules};
use crate::report::html::{Documents, Extras, Submitted};
use crate::results::{Results, SubmissionResult};
use crate::units::{Size, TimeLimit, count};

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
            let now = ProblemRules::of(&prepared);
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
        record.problems = prepared_problems.iter().map(ProblemRules::of).collect();
        Ok(Self { judge, problems: prepared_problems })
    }

    pub fn grade(&self, plan: &mut GradingPlan, explains_all: bool) -> Result<Graded> {
        let (class, record, base) = (&plan.class, &mut plan.record, plan.base.as_ref());
        let assignment = plan.request.assignment;
        let mut attempts = grades::attempts_of(class, &self.problems);
        let rules = attempts.rules(assignment, &plan.adjustments, base.map_or(&[], |base| &base.record.applied))?;
        let judged = self.judge_candidates(
            class,
            &attempts,
            &rules,
            &plan.site_work.verdicts,
            plan.request.mode == GradingMode::Rejudge,
        )?;
        let (mut results, counted) = self.results(class, &mut attempts, &rules, judged);
        let counts = assignment.map_or(Counts::Last, |assignment| assignment.policy.counts);
        let carried = base.map(|base| carry_over(&mut results, record, base, counts)).unwrap_or_default();
        grades::show_grades(&mut results, class, &mut attempts, &rules);
        grades::describe_class(&mut results, &attempts, &rules, assignment);
        let earlier = base.map(|base| &base.record);
        let mut warnings = grades::track_adjustments(record, earlier, &attempts, &rules, &plan.adjustments);
        warnings.extend(grades::unknown_times(&results));
        if let Some(assignment) = assignment {
            // Added work is judged as its class was, whatever the assignment says by now.
            let recorded = earlier.and_then(|old| old.assignment.as_ref()).filter(|_| plan.request.adds());
            let judging_key = recorded.map_or(assignment.judging_key, |state| state.judging_key);
            let (id, grades_key) = (assignment.id.clone(), attempts.grades_key(&rules));
            record.assignment = Some(AssignmentState { id, judging_key, grades_key, class: attempts });
        }

        let (mut indices, mut judged, mut missing_files) = (Vec::new(), Vec::new(), MissingFiles::default());
        let mut all = Vec::new();
        for (index, (result, prepared)) in results.results.iter().zip(self.problems.iter().cycle()).enumerate() {
            let Some(StudentSubmission { source: Ok(source), .. }) = counted[index] else { continue };
            missing_files.check(&prepared.task, result, source);
            all.push(JudgedSubmission { prepared, source, result });
            if explains_all || carried.to_explain.contains(&index) {
                indices.push(index);
                judged.push(JudgedSubmission { prepared, source, result });
            }
        }
        warnings.extend(explain::warnings(self.judge, &all)?);
        for (index, explanation) in indices.into_iter().zip(explain(self.judge, &judged)?) {
            explanation.store_in(&mut results.results[index]);
        }
        record.has_diagnoses =
            results.results.iter().any(|result| result.diagnosis.is_some() || result.counterexample.is_some());

        let documents = |PreparedProblem { problem, .. }: &PreparedProblem| {
            (problem.id.clone(), Documents { statement: problem.statement.clone(), analysis: problem.analysis.clone() })
        };
        let extras = Extras {
            submissions: self.submitted(record, &results, &counted),
            documents: self.problems.iter().map(documents).collect(),
            pictures: explain::pictures(self.judge, &self.problems, &results.results)?,
            feedback: plan.finder.workspace.settings.feedback,
            ..Extras::default()
        };
        let warnings = [warnings, carried.warnings, missing_files.warnings(self.problems.len())].concat();
        Ok(Graded { results, extras, warnings, hides_failure: carried.hides_failure })
    }

    /// A result for each attempt that may count. Those of the site are taken as they are, unless `repeats_all`.
    fn judge_candidates(
        &self,
        class: &Class,
        attempts: &ClassAttempts,
        rules: &[StudentRules],
        site: &SiteVerdicts,
        repeats_all: bool,
    ) -> Result<Vec<SubmissionResult>> {
        let keys: Vec<_> = self.problems.iter().map(|prepared| ProblemRules::of(prepared).key()).collect();
        let (mut results, mut submissions, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for ((student, own), rules) in class.students.iter().zip(&attempts.students).zip(rules) {
            for ((prepared, key), times) in self.problems.iter().zip(&keys).zip(&own.attempts) {
                let all: Vec<_> = student.attempts(&prepared.record.id).collect();
                for work in rules.candidates(times).into_iter().map(|at| all[at]) {
                    let file = Some(work.file.clone());
                    if !repeats_all && let Some(known) = site.result(work, &prepared.record, *key)? {
                        results.push(SubmissionResult { student: student.id.clone(), file, ..known });
                        continue;
                    }
                    let result = SubmissionResult { file, ..prepared.blank_result(&student.id) };
                    submissions.push(Submission { prepared, result, source: work.source.clone() });
                    places.push((results.len(), work));
                    results.push(SubmissionResult::default());
                }
            }
        }
        let mut differences = 0;
        for ((at, work), result) in places.into_iter().zip(self.judge.grade(submissions)?) {
            differences += usize::from(site.differs(work, result.score));
            results[at] = result;
        }
        if differences > 0 {
            let many = count(differences, "submission");
            self.judge.warn(format!("the site shows other scores for {many}; rejudge there to bring it up to date"));
        }
        Ok(results)
    }

    /// Notes the scores of the `judged` attempts. Returns a result for each student and problem, and the attempt that each
    /// is of.
    fn results<'c>(
        &self,
        class: &'c Class,
        attempts: &mut ClassAttempts,
        rules: &[StudentRules],
        judged: Vec<SubmissionResult>,
    ) -> (Results, Vec<Option<&'c StudentSubmission>>) {
        let (mut judged, mut results, mut counted) = (judged.into_iter(), Vec::new(), Vec::new());
        for ((student, own), rules) in class.students.iter().zip(&mut attempts.students).zip(rules) {
            for (problem, (prepared, scores)) in self.problems.iter().zip(&mut own.attempts).enumerate() {
                let mut candidates: BTreeMap<_, _> = rules.candidates(scores).into_iter().zip(&mut judged).collect();
                candidates.iter().for_each(|(at, result)| scores[*at].score = result.score);
                let attempt = rules.grade(problem, scores, prepared.record.max_score).attempt;
                let result = attempt.and_then(|at| candidates.remove(&at));
                let result = result.unwrap_or_else(|| prepared.blank_result(&student.id));
                results.push(SubmissionResult { name: student.name.clone(), ..result });
                counted.push(attempt.and_then(|at| student.attempts(&prepared.record.id).nth(at)));
            }
        }
        let problems = self.problems.iter().map(|prepared| prepared.record.clone()).collect();
        (Results::new(problems, results), counted)
    }

    /// The files of each result, as the record keeps them, and the command that judges them again.
    fn submitted(
        &self,
        record: &FolderRecord,
        results: &Results,
        counted: &[Option<&StudentSubmission>],
    ) -> BTreeMap<(String, String), Submitted> {
        let commands: Vec<_> = self.problems.iter().map(|it| RunCommands::new(&record.settings, &it.problem)).collect();
        let batches: Vec<_> = record.batches.iter().rev().map(|batch| (batch, shown(&batch.path))).collect();
        let mut submitted = BTreeMap::new();
        for ((result, counted), commands) in results.results.iter().zip(counted).zip(commands.iter().cycle()) {
            let (Some(counted), student, problem) = (counted, &result.student, &result.problem) else { continue };
            let is_counted = |kept: &&KeptSubmission| {
                counted.file.ends_with(&kept.file)
                    && counted.source.as_ref().ok().is_none_or(|it| it.files == kept.files)
            };
            let found = batches.iter().find_map(|(batch, path)| {
                Some((batch, path, batch.get((student, problem))?.attempts().rfind(is_counted)?))
            });
            if let Some((batch, path, kept)) = found.filter(|(.., kept)| !kept.files.is_empty()) {
                let command = commands.command(path, batch, student, kept);
                submitted.insert((student.clone(), problem.clone()), Submitted { source: kept.source(), command });
            }
        }
        submitted
    }
}
