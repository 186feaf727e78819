//! Finds the students whom extensions and adjustments name, and so the rules that each is graded by.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Error, Result};

use super::adjustments::AdjustmentRow;
use super::grade::Attempt;
use super::{Adjustments, AppliedAdjustment, Assignment, ClassAttempts, Grade, KeptAttempt, Mark, Policy};
use crate::class::{loose_id, words};
use crate::config::suggest;
use crate::results::StudentRecord;
use crate::units::decimal;

#[derive(Clone, Debug, Default)]
pub struct StudentRules {
    pub policy: Policy,
    /// What the assignment's `extensions` call the student.
    pub extension: Option<String>,
    /// By the problem's index. The comment on the whole assignment has none.
    pub adjustments: BTreeMap<Option<usize>, Adjustment>,
}

/// All rows that are about one student and one problem.
#[derive(Clone, Debug, Default)]
pub struct Adjustment {
    /// That of the score, or else of the first comment.
    pub line: u64,
    /// Those of all of its rows.
    pub lines: Vec<u64>,
    pub mark: Option<Mark>,
    pub comment: String,
}

impl ClassAttempts {
    /// The rules of each student. `applied` are the adjustments as they were when the class was last graded.
    pub fn rules(
        &self,
        assignment: Option<&Assignment>,
        adjustments: &Adjustments,
        applied: &[AppliedAdjustment],
    ) -> Result<Vec<StudentRules>> {
        let (rules, mistakes) = self.rules_and_mistakes(assignment, adjustments, applied);
        mistakes.into_iter().next().map_or(Ok(rules), Err)
    }

    /// Like [`Self::rules`], but an extension or an adjustment that has a mistake is left out.
    pub fn rules_and_mistakes(
        &self,
        assignment: Option<&Assignment>,
        adjustments: &Adjustments,
        applied: &[AppliedAdjustment],
    ) -> (Vec<StudentRules>, Vec<Error>) {
        let mut mistakes = Vec::new();
        let policy = assignment.map(|assignment| assignment.policy.clone()).unwrap_or_default();
        let mut rules = vec![StudentRules { policy, ..StudentRules::default() }; self.students.len()];
        if adjustments.rows.is_empty() && assignment.is_none_or(|assignment| assignment.extensions.is_empty()) {
            return (rules, mistakes);
        }
        let students = StudentIndex::new(self.students.iter().map(|one| &one.student).collect());
        if let Some(assignment) = assignment {
            let mut extended = HashMap::new();
            for (name, due) in &assignment.extensions {
                let mut extend = || {
                    let student = students.find(name.get_ref())?;
                    if let Some(other) = extended.insert(student, name.get_ref()) {
                        return Err(format!("this is `{other}` again; keep one extension"));
                    }
                    (rules[student].policy, rules[student].extension) =
                        (assignment.extended_to(*due), Some(name.get_ref().clone()));
                    Ok(())
                };
                mistakes.extend(extend().err().map(|why| assignment.error_at(name, why)));
            }
        }
        let applied: HashMap<_, _> = applied.iter().map(|it| ((&it.student, it.problem.as_ref()), it.mark)).collect();
        for row in &adjustments.rows {
            let mut add = || {
                let (student, problem) = (students.find(&row.student)?, self.problem_of(row)?);
                let whose = (&self.students[student].student.id, problem.map(|at| &self.problems[at].id));
                let mark = match problem.filter(|_| !row.score.is_empty()) {
                    Some(at) => {
                        Some(mark_of(row, self.problems[at].max_score, applied.get(&whose).copied().flatten())?)
                    }
                    None => None,
                };
                rules[student].adjustments.entry(problem).or_default().add(row, mark)
            };
            mistakes.extend(add().err().map(|why| adjustments.error(row.line, why)));
        }
        (rules, mistakes)
    }

    fn problem_of(&self, row: &AdjustmentRow) -> Result<Option<usize>, String> {
        let ids = || self.problems.iter().map(|problem| problem.id.as_str());
        match row.problem.as_str() {
            "" if row.score.is_empty() => Ok(None),
            "" if self.problems.len() == 1 => Ok(Some(0)),
            "" => Err(format!("name the problem that the score is for: {}", Vec::from_iter(ids()).join(", "))),
            typed => {
                let in_any_case = || ids().position(|id| loose_id(id) == loose_id(typed));
                let found = ids().position(|id| id == typed).or_else(in_any_case);
                found.map(Some).ok_or_else(|| format!("no problem `{typed}` is graded here; {}", suggest(typed, ids())))
            }
        }
    }
}

fn mark_of(row: &AdjustmentRow, max_score: f64, before: Option<Mark>) -> Result<Mark, String> {
    let typed = &row.score;
    let mark = Mark::parse(typed, max_score)
        .ok_or_else(|| format!("`{typed}` is not a score; write one such as 70, 72.5, 70%, +5 or -5"))?;
    if let (Mark::Set(now), Some(Mark::Add(added))) = (mark, before)
        && now == added
        && !typed.starts_with(char::is_alphabetic)
    {
        let points = decimal(now, 6);
        return Err(format!(
            "this was +{points}, and a spreadsheet may have dropped the sign; write `plus {points}` or `set {points}`"
        ));
    }
    Ok(mark)
}

impl Adjustment {
    fn add(&mut self, row: &AdjustmentRow, mark: Option<Mark>) -> Result<(), String> {
        if mark.is_some() && self.mark.is_some() {
            return Err(format!("line {} has a score for the same work; keep one", self.line));
        }
        if mark.is_some() || self.line == 0 {
            (self.line, self.mark) = (row.line, mark);
        }
        self.lines.push(row.line);
        self.comment = format!("{}\n{}", self.comment, row.comment).trim().to_owned();
        Ok(())
    }
}

impl StudentRules {
    /// The indices of the attempts that have to be judged.
    pub fn candidates(&self, attempts: &[KeptAttempt]) -> Vec<usize> {
        self.policy.candidates(&self.timed(attempts))
    }

    pub fn grade(&self, problem: usize, attempts: &[KeptAttempt], max_score: f64) -> Grade {
        let mark = self.adjustments.get(&Some(problem)).and_then(|adjustment| adjustment.mark);
        self.policy.grade(&self.timed(attempts), max_score, mark)
    }

    /// The student's own deadline, if they have an extension.
    pub fn extended_until(&self) -> Option<jiff::Timestamp> {
        self.extension.as_ref().and(self.policy.due.or(self.policy.end))
    }

    pub fn comment(&self, problem: Option<usize>) -> String {
        self.adjustments.get(&problem).map(|adjustment| adjustment.comment.clone()).unwrap_or_default()
    }

    pub fn time_of(&self, attempt: &KeptAttempt) -> Option<jiff::Timestamp> {
        attempt.moment(&self.policy.time_zone)
    }

    fn timed(&self, attempts: &[KeptAttempt]) -> Vec<Attempt> {
        attempts.iter().map(|attempt| Attempt { time: self.time_of(attempt), score: attempt.score }).collect()
    }
}

/// Finds a student by whatever a coach may type: an id, an address or a name.
struct StudentIndex<'a> {
    students: Vec<&'a StudentRecord>,
    by_key: HashMap<StudentKey, Vec<usize>>,
}

#[derive(PartialEq, Eq, Hash)]
enum StudentKey {
    Exact(String),
    Id(String),
    OtherId(String),
    /// Its words, in any order.
    Name(Vec<String>),
}

impl StudentKey {
    fn name(name: &str) -> Self {
        let mut words = words(name);
        words.sort();
        Self::Name(words)
    }
}

impl<'a> StudentIndex<'a> {
    fn new(students: Vec<&'a StudentRecord>) -> Self {
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for (at, StudentRecord { id, name, email, download_id, .. }) in students.iter().enumerate() {
            let mut keys = vec![StudentKey::Exact(id.clone()), StudentKey::Id(loose_id(id))];
            keys.extend(download_id.iter().chain(email).map(|other| StudentKey::OtherId(loose_id(other))));
            keys.extend(name.as_deref().map(StudentKey::name));
            keys.dedup();
            for key in keys {
                by_key.entry(key).or_default().push(at);
            }
        }
        Self { students, by_key }
    }

    fn find(&self, typed: &str) -> Result<usize, String> {
        if typed.is_empty() {
            return Err("name the student".to_owned());
        }
        let id = loose_id(typed);
        let keys = [
            StudentKey::Exact(typed.into()),
            StudentKey::Id(id.clone()),
            StudentKey::OtherId(id),
            StudentKey::name(typed),
        ];
        match keys.iter().find_map(|key| self.by_key.get(key)).map(Vec::as_slice) {
            Some([only]) => Ok(*only),
            Some(several) => {
                let ids: Vec<_> = several.iter().map(|at| self.students[*at].id.as_str()).collect();
                Err(format!("`{typed}` may be {}; write the id", ids.join(" or ")))
            }
            None if let Some(team) =
                self.students.iter().find(|team| team.members.iter().any(|it| loose_id(it) == loose_id(typed))) =>
            {
                Err(format!(
                    "`{typed}` is graded with the team `{}`; name the team",
                    team.name.as_ref().unwrap_or(&team.id)
                ))
            }
            None => {
                let ids = self.students.iter().map(|student| student.id.as_str());
                let names = self.students.iter().filter_map(|student| student.name.as_deref());
                let cure = suggest(typed, ids.chain(names));
                Err(format!(
                    "the class has no student `{typed}` (whoever has sent nothing must be in the roster); {cure}"
                ))
            }
        }
    }
}
