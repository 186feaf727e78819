//! The results as a table of students and problems.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::Extras;
use super::markup::anchor;
use crate::report::wording;
use crate::results::{AssignmentRecord, ProblemRecord, Results, StudentRecord, SubmissionResult, Verdict};
use crate::similarity::SimilarPair;
use crate::text::natural_order;
use crate::units::round;

pub struct ClassTable<'a> {
    pub assignment: Option<&'a AssignmentRecord>,
    pub problems: &'a [ProblemRecord],
    pub extras: &'a Extras,
    /// In the order of their totals, the highest first.
    pub students: Vec<StudentRow<'a>>,
    positions: HashMap<&'a str, usize>,
    /// The similar pairs of each student and problem, with their places in the list.
    pub pairs: HashMap<(&'a str, &'a str), Vec<(usize, &'a SimilarPair)>>,
}

pub struct StudentRow<'a> {
    pub id: &'a str,
    /// The real name, or else the id.
    pub name: &'a str,
    /// The name, with the id if a classmate has the same name.
    pub label: String,
    pub record: Option<&'a StudentRecord>,
    /// One for each problem.
    pub cells: Vec<ScoreCell<'a>>,
    pub total: f64,
    pub rank: usize,
    /// The path of the student's page.
    pub page: String,
}

pub struct ScoreCell<'a> {
    pub problem: &'a ProblemRecord,
    /// `None` if nothing was submitted.
    pub result: Option<&'a SubmissionResult>,
    /// A result that a deadline or the coach had a say in, also where nothing was judged.
    pub remarked: Option<&'a SubmissionResult>,
    pub anchor: String,
}

/// The report draws only this many pairs; `grader similar` lists them all.
pub const MAX_PAIRS: usize = 200;

impl<'a> ClassTable<'a> {
    pub fn new(results: &'a Results, extras: &'a Extras) -> Self {
        let mut submissions: BTreeMap<&str, Vec<&SubmissionResult>> = BTreeMap::new();
        for result in &results.results {
            submissions.entry(&result.student).or_default().push(result);
        }
        let mut pages = page_paths(results);
        let records: HashMap<_, _> = results.students.iter().map(|record| (record.id.as_str(), record)).collect();
        let mut students = Vec::new();
        for (id, submissions) in submissions {
            let row = StudentRow::new(id, submissions, &results.problems, pages.remove(id).unwrap_or_default());
            students.push(StudentRow { record: records.get(id).copied(), ..row });
        }
        students.sort_by(|a, b| b.total.total_cmp(&a.total).then_with(|| natural_order(a.name, b.name)));
        let mut namesakes: HashMap<&str, usize> = HashMap::new();
        for student in &students {
            *namesakes.entry(student.name).or_default() += 1;
        }
        for student in students.iter_mut().filter(|student| namesakes[student.name] > 1) {
            student.label = format!("{} ({})", student.name, student.id);
        }
        for at in 0..students.len() {
            let tied = at > 0 && students[at - 1].total == students[at].total;
            students[at].rank = if tied { students[at - 1].rank } else { at + 1 };
        }

        let mut pairs: HashMap<_, Vec<_>> = HashMap::new();
        for (at, pair) in extras.pairs.iter().take(MAX_PAIRS).enumerate() {
            for student in &pair.students {
                pairs.entry((&**student, &*pair.problem)).or_default().push((at, pair));
            }
        }
        let positions = students.iter().map(|student| student.id).zip(0..).collect();
        Self {
            assignment: results.assignment.as_ref(),
            problems: &results.problems,
            extras,
            students,
            positions,
            pairs,
        }
    }

    pub fn name_of<'s>(&'s self, id: &'s str) -> &'s str {
        self.positions.get(id).map_or(id, |at| &self.students[*at].label)
    }

    pub fn title(&self, otherwise: &'a str) -> &'a str {
        self.assignment.map_or(otherwise, |assignment| &assignment.title)
    }

    /// Those of one student, or of the class.
    pub fn deadlines(&self, student: Option<&StudentRow>) -> String {
        let extension = student.and_then(|student| student.record?.extension.as_deref());
        self.assignment.map(|assignment| wording::deadlines(assignment, extension)).unwrap_or_default()
    }

    pub fn max_total(&self) -> f64 {
        self.problems.iter().map(|problem| problem.max_score).sum()
    }
}

impl<'a> StudentRow<'a> {
    fn new(id: &'a str, submissions: Vec<&'a SubmissionResult>, problems: &'a [ProblemRecord], page: String) -> Self {
        let cell = |problem: &'a ProblemRecord| {
            let own = submissions.iter().copied().find(|result| result.problem == problem.id);
            let (result, remarked) =
                (own.filter(|it| it.verdict != Verdict::Missing), own.filter(|it| it.has_remarks()));
            ScoreCell { problem, result, remarked, anchor: anchor(&[id, &problem.id]) }
        };
        let cells: Vec<_> = problems.iter().map(cell).collect();
        let total = round(cells.iter().filter_map(ScoreCell::final_score).sum(), 6);
        let name = submissions.iter().find_map(|result| result.name.as_deref()).unwrap_or(id);
        Self { id, name, label: name.to_owned(), record: None, cells, total, rank: 0, page }
    }

    /// What the student submitted.
    pub fn work(&self) -> impl Iterator<Item = (&'a SubmissionResult, &ScoreCell<'a>)> {
        self.cells.iter().filter_map(|cell| Some((cell.result?, cell)))
    }

    /// Whether the judge failed on some work, so that the total may yet rise.
    pub fn is_incomplete(&self) -> bool {
        self.work().any(|(result, _)| result.lacks_score())
    }

    /// The coach's comment on the whole assignment.
    pub fn comment(&self) -> &str {
        self.record.map_or("", |record| &record.comment)
    }
}

impl ScoreCell<'_> {
    pub fn final_score(&self) -> Option<f64> {
        self.result.or(self.remarked)?.final_score
    }

    pub fn verdict(&self) -> Verdict {
        self.result.map_or(Verdict::Missing, |result| result.verdict)
    }
}

/// A file for each student that is safe on any system. One name never passes to another student when the class changes:
/// an id that had to be altered, or that differs from another only in letter case, gets its hash added.
pub fn page_paths(results: &Results) -> HashMap<&str, String> {
    let ids: BTreeSet<_> = results.results.iter().map(|result| result.student.as_str()).collect();
    let folded = |id: &str| id.nfc().collect::<String>().to_lowercase();
    let mut uses: HashMap<String, usize> = HashMap::new();
    for id in &ids {
        *uses.entry(folded(id)).or_default() += 1;
    }
    let name = |id: &&str| {
        let allowed = |c: char| if c.is_alphanumeric() || " -._@".contains(c) { c } else { '_' };
        let stem: String = id.nfc().map(allowed).take(50).collect();
        let stem = stem.trim_matches([' ', '.', '-']);
        let device = stem.split('.').next().unwrap_or(stem).trim_end_matches(char::is_numeric).to_lowercase();
        if stem.is_empty() || ["aux", "com", "con", "lpt", "nul", "prn"].contains(&&*device) {
            format!("students/_{stem}~{}.html", anchor(&[id]))
        } else if stem.chars().ne(id.nfc()) || uses[&folded(id)] > 1 {
            format!("students/{stem}~{}.html", anchor(&[id]))
        } else {
            format!("students/{stem}.html")
        }
    };
    ids.iter().map(|id| (*id, name(id))).collect()
}
