//! Fills in a copy of the teacher's own gradebook.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;

use super::template::{GradeColumn, Template, number};
use super::worksheet::{WorksheetFacts, feedback, is_summary};
use super::{PLACES, StudentScores, student_scores, total};
use crate::class::{
    CsvRow, CsvTable, Identity, Person, Roster, UploadName, identify, read_upload_path, team_key, unaccented, words,
};
use crate::results::{Results, Verdict};
use crate::units::{count, decimal};

pub struct Gradebook {
    file: String,
    table: CsvTable,
    template: Template,
    /// The columns to fill in, each with the problems that count towards it; with none, all do.
    targets: BTreeMap<usize, Vec<String>>,
    /// The team of each row that has one in the roster, by the row's index.
    roster_teams: HashMap<usize, String>,
}

/// Canvas names a group's file for the group, with the id of just one member.
const CANVAS_GROUPS: &str =
    "; if that is a group, each member gets its grade once --roster gives a file with a column \"group_name\"";
const MOODLE_LOCK: &str = "Moodle has locked this grade; unlock it in the course's gradebook";
/// The box of Moodle's upload form without which it skips the rows that were graded after the worksheet was made.
const MOODLE_UPLOAD: &str = "upload it with \"Allow updating records that have been modified more recently in Moodle \
    than in the spreadsheet\" ticked, or Moodle skips the rows that were graded after the worksheet was downloaded";

pub struct FilledGradebook {
    pub bytes: Vec<u8>,
    /// How many grades went where, on what scale.
    pub summary: String,
    /// The rows and the students that need a look.
    pub notes: Vec<String>,
}

impl Gradebook {
    /// `column` is a part of an assignment's title. Without it, the only assignment is meant, or those named for `problems`.
    pub fn read(
        path: &Path,
        column: Option<&str>,
        problems: &[String],
        encoding: Option<&'static Encoding>,
    ) -> Result<Self> {
        let (table, file) = (CsvTable::read(path, encoding)?, path.display().to_string());
        let attempt = || {
            let template = Template::find(&table)?;
            ensure!(!template.students.is_empty(), "it lists no student");
            let targets = targets(&template.columns, column, problems)?;
            targets.keys().try_for_each(|at| template.columns[*at].max_grade().map(drop))?;
            Ok((template, targets))
        };
        let (template, targets) = attempt().with_context(|| format!("cannot fill in {file}"))?;
        Ok(Self { file, table, template, targets, roster_teams: HashMap::new() })
    }

    pub fn file(&self) -> &str {
        &self.file
    }

    /// Learns who is in which team, which Canvas's export does not say.
    pub fn take_teams_from(&mut self, roster: &Roster) {
        let rows: Vec<_> =
            self.template.students.iter().map(|at| self.template.person(&self.table.rows[*at])).collect();
        let (members, teams): (Vec<_>, Vec<_>) = roster.group_members().into_iter().unzip();
        // A roster may know a person by any of the row's ids.
        let by_id: HashMap<_, _> = (rows.iter().enumerate().rev())
            .flat_map(|(at, row)| row.ids.iter().map(move |id| (id.to_lowercase(), at)))
            .collect();
        let names: Vec<_> = rows.iter().map(|row| ("", Some(row.names[0].as_str()))).collect();
        for ((member, team), by_name) in members.iter().zip(teams).zip(identify(&members, &names)) {
            let found = match by_name {
                Identity::Student(at) => Some(at),
                _ => member.ids.iter().find_map(|id| by_id.get(&id.to_lowercase()).copied()),
            };
            self.roster_teams.extend(found.map(|at| (self.template.students[at], team.to_owned())));
        }
    }

    /// What the rows say of each of these students, who are pairs of a download's id and name.
    pub fn facts_about(&self, students: &[(&str, Option<&str>)]) -> Vec<Option<WorksheetFacts>> {
        let known: Vec<_> =
            students.iter().map(|&(id, name)| StudentScores { id, name, record: None, work: Vec::new() }).collect();
        let mut rows = HashMap::<_, Vec<_>>::new();
        for (at, student) in self.owners(&known).0 {
            rows.entry(student.id).or_default().push(&self.table.rows[at]);
        }
        let facts = |(id, name): &(&str, Option<&str>)| {
            let rows = rows.get(id)?;
            let facts = self.template.worksheet.facts(rows[0], || place(&self.file, rows[0], name.unwrap_or(id)));
            let is_team =
                rows.len() > 1 || self.template.teams(rows[0]).any(|team| Some(team_key(team)) == name.map(team_key));
            let has_other_number = !is_team && self.template.person(rows[0]).ids[0] != *id;
            // A team's address is not its first member's.
            Some(WorksheetFacts { email: facts.email.filter(|_| !is_team), has_other_number, ..facts })
        };
        students.iter().map(facts).collect()
    }

    /// A different grade or summary that is already there stays, unless `overwrite`.
    pub fn fill(mut self, results: &Results, overwrite: bool) -> Result<FilledGradebook> {
        let student_scores = student_scores(results);
        let (owners, mut notes) = self.owners(&student_scores);
        let mut summary = Vec::new();
        if self.template.is_moodle() && self.template.worksheet.feedback.is_none() && results.assignment.is_some() {
            notes.push(format!("{} has no column for feedback; tick \"Feedback comments\" in Moodle", self.file));
        }
        for (at, counted) in &self.targets {
            let column = &self.template.columns[*at];
            let counts = |index: &usize| counted.is_empty() || counted.contains(&results.problems[*index].id);
            let problems: Vec<_> = (0..results.problems.len()).filter(counts).collect();
            let (max, full): (f64, f64) =
                (column.max_grade()?, problems.iter().map(|at| results.problems[*at].max_score).sum());
            ensure!(full > 0.0, "cannot fill in {}: the problems are worth no points", self.file);
            let mark = column.maximum.chars().rfind(|mark| matches!(mark, '.' | ',')).unwrap_or('.').to_string();
            let mut filled = 0;
            for (at, student) in &owners {
                let row = &mut self.table.rows[*at];
                let place = place(&self.file, row, student.name.unwrap_or(student.id));
                let mut note = |text: String| notes.push(format!("{place}: {text}"));
                let work = || problems.iter().map(|index| student.work[*index]);
                if work().any(|result| result.lacks_score()) {
                    note("no grade is given, since the judge failed on this work".into());
                    continue;
                }
                if let Some(score) = total(work()) {
                    let grade = decimal((score / full * max).clamp(0.0, max), PLACES).replace('.', &mark);
                    let there = row.cell(column.index);
                    if !number(there).zip(number(&grade)).is_some_and(|(there, grade)| (there - grade).abs() < 0.005) {
                        if self.template.is_locked(row) {
                            note(format!("{grade} is not given, since {MOODLE_LOCK}"));
                            continue;
                        }
                        if !matches!(there, "" | "-") {
                            if !overwrite {
                                note(format!(
                                    "kept {there}, which differs from {grade}; --overwrite-grades replaces it"
                                ));
                                continue;
                            }
                            note(format!("replaced {there} with {grade}"));
                        }
                        row.set(column.index, grade);
                    }
                    filled += 1;
                }
                let text = feedback(student);
                match self.template.worksheet.feedback.filter(|column| !text.is_empty() && row.cell(*column) != text) {
                    Some(column) if row.cell(column).is_empty() => row.set(column, text),
                    Some(column) if !is_summary(row.cell(column)) => note("kept the feedback that is there".into()),
                    Some(column) if overwrite => row.set(column, text),
                    Some(_) => note("kept the earlier summary; --overwrite-grades replaces it".into()),
                    None => {}
                }
            }
            let (full, max) = (decimal(full, PLACES), decimal(max, PLACES));
            summary.push(format!("{} in {:?}, {full} points scaled to {max}", count(filled, "grade"), column.title));
        }
        summary.extend(self.template.is_moodle().then(|| MOODLE_UPLOAD.to_owned()));
        Ok(FilledGradebook { bytes: self.table.to_bytes()?, summary: summary.join("; "), notes })
    }

    /// The rows that are somebody's, and notes on the rest.
    fn owners<'a>(
        &self,
        student_scores: &'a [StudentScores<'a>],
    ) -> (Vec<(usize, &'a StudentScores<'a>)>, Vec<String>) {
        let rows = || self.template.students.iter().map(|at| (*at, &self.table.rows[*at]));
        // A team's number is not its members', so it is known by its name alone.
        let team_keys = |at: usize| {
            let names = self.template.teams(&self.table.rows[at]).chain(self.roster_teams.get(&at).map(String::as_str));
            names.map(team_key).filter(|key| !key.is_empty())
        };
        let people: Vec<_> = rows().map(|(_, row)| self.template.person(row)).collect();
        let mut known: HashSet<_> = rows().flat_map(|(at, _)| team_keys(at)).collect();
        // A login or a marker's name in a row does not make a team of the person who has that name.
        for person in people.iter().filter(|_| self.template.is_moodle()) {
            known.remove(&team_key(&person.names[0]));
        }
        let (mut teams, mut singles) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for student in student_scores {
            // Moodle's default team has no number, so its name is its id.
            let is_default_team = downloaded(student).is_some_and(|upload| upload.name.is_none());
            let name = student.name.or(is_default_team.then_some(student.id));
            match name.map(team_key).filter(|key| known.contains(key)) {
                Some(key) => teams.entry(key).or_default().push(student),
                None => singles.push(student),
            }
        }
        let matches = identify(&people, &singles.iter().map(|one| (one.download_id(), one.name)).collect::<Vec<_>>());

        let (mut owners, mut notes) = (Vec::new(), Vec::new());
        for (((at, row), person), found) in rows().zip(&people).zip(matches) {
            let team = team_keys(at).find_map(|key| teams.get(&key)).map(Vec::as_slice);
            let mut note = |text: String| notes.push(format!("{}: {text}", place(&self.file, row, &person.names[0])));
            match (team, found) {
                (Some([team]), _) => owners.push((at, *team)),
                (Some(teams), _) => {
                    let ids = teams.iter().map(|team| team.id).collect::<Vec<_>>().join(" and ");
                    note(format!("no grade is given, since the teams {ids} have one name in the download"));
                }
                (None, Identity::Student(index)) if has_same_name(person, row, singles[index]) => {
                    owners.push((at, singles[index]))
                }
                (None, Identity::Student(index)) => {
                    let StudentScores { id, name, .. } = singles[index];
                    let cure = if self.template.is_moodle() { "" } else { CANVAS_GROUPS };
                    note(format!("no grade is given, since {id} is {} in the class{cure}", name.unwrap_or_default()));
                }
                (None, Identity::Nobody) => note("it matches nobody in the class".into()),
                (None, Identity::Ambiguous(fits)) => {
                    let ids: Vec<_> = fits.iter().map(|index| singles[*index].id).collect();
                    note(format!("no grade is given, since it is ambiguous whether this is {}", ids.join(" or ")));
                }
            }
        }
        let placed: HashSet<_> = owners.iter().map(|(_, student)| student.id).collect();
        for StudentScores { id, name, work, .. } in student_scores.iter().filter(|student| !placed.contains(student.id))
        {
            let name = name.map_or(String::new(), |name| format!(" ({name})"));
            notes.extend(
                work.iter()
                    .any(|result| result.verdict != Verdict::Missing)
                    .then(|| format!("{} has no row for {id}{name}", self.file)),
            );
        }
        (owners, notes)
    }
}

fn place(file: &str, row: &CsvRow, who: &str) -> String {
    format!("{file}, line {} ({who})", row.line)
}

/// What the download said of a student, before a roster renamed them.
fn downloaded(student: &StudentScores) -> Option<UploadName> {
    student.work.iter().find_map(|result| read_upload_path(result.file.as_deref()?)).map(|(_, upload)| upload)
}

/// Whether a row and a student with one number also share a name. Numbers from two sources may be equal by chance,
/// and in Canvas a group has the number of one member.
fn has_same_name(person: &Person, row: &CsvRow, student: &StudentScores) -> bool {
    let name = downloaded(student).and_then(|upload| upload.name).or(student.name.map(str::to_owned));
    let Some(name) = name.filter(|_| student.download_id().parse::<u64>().is_ok()) else { return true };
    let name = unaccented(&words(&name).concat());
    let known = words(&format!("{} {}", row.cell(0), person.names[0]));
    let shared = known.iter().filter(|word| word.chars().count() > 1 && name.contains(&unaccented(word)));
    shared.count() > 0 || name.ends_with(&words(&person.names[0]).concat())
}

/// The columns to fill in, as [`Gradebook::targets`] holds them.
fn targets(columns: &[GradeColumn], wanted: Option<&str>, problems: &[String]) -> Result<BTreeMap<usize, Vec<String>>> {
    let titles: Vec<_> = columns.iter().map(|column| format!("{:?}", column.title)).collect();
    let unclear = || format!("name one of its assignments with --gradebook-column: {}", titles.join(", "));
    let mut targets = BTreeMap::<_, Vec<_>>::new();
    match wanted {
        Some(wanted) => _ = targets.insert(titled(columns, wanted).with_context(unclear)?, Vec::new()),
        None if columns.len() == 1 => _ = targets.insert(0, Vec::new()),
        None => {
            for id in problems {
                // An id like `a` or `1` is in a title by chance.
                let column = titled(columns, id).filter(|_| id.chars().count() > 2).with_context(unclear)?;
                targets.entry(column).or_default().push(id.clone());
            }
        }
    }
    Ok(targets)
}

/// The one column whose title is `text`, or else holds it.
fn titled(columns: &[GradeColumn], text: &str) -> Option<usize> {
    let wanted = Some(words(text)).filter(|words| !words.is_empty())?;
    let titles: Vec<_> = columns.iter().map(|column| words(&column.title)).collect();
    let mut found: Vec<_> =
        (0..titles.len()).filter(|at| titles[*at].windows(wanted.len()).any(|part| part == wanted)).collect();
    // `Homework 1` is not `Homework 1 redo`. The last word of a title is Canvas's number.
    let is_whole = |at: &usize| titles[*at].split_last().is_some_and(|(_, title)| title == wanted);
    if found.iter().any(is_whole) {
        found.retain(is_whole);
    }
    if let [at] = found[..] { Some(at) } else { None }
}
