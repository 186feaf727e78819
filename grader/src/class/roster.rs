//! `--roster`: who is in the class, and what they are called.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;
use unicode_normalization::UnicodeNormalization;

use super::people::{self, Identity, Person};
use super::table::{CsvRow, CsvTable};
use super::{Class, Student, lms};
use crate::config::suggest;
use crate::content::paths;

const IDS: &str = "id canvasuserid studentid userid githubusername login username user folder idnumber sisloginid loginid sisuserid \
    identifier rosteridentifier code number email emailaddress номер код логин sbd mãsố mssv 学号 考号 编号";
const NAMES: &str = "fullname name studentname realname student rosteridentifier identifier име имя фио ученик \
    họvàtên họtên nombre nome nom 姓名";
const FIRST_NAMES: &str = "firstname givenname first vorname prénom име имя";
const LAST_NAMES: &str = "lastname surname familyname last nachname nom фамилия";
const GROUPS: &str = "groupname group groups team teamname class група группа";
const CLASSES: &str = "class section клас класс паралелка klasse classe clase turma lớp 班级";
const EMAILS: &str = "email emailaddress mail имейл почта correo courriel";

/// One row of a roster. Its id is the same whichever class is graded.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub id: String,
    pub name: Option<String>,
    pub email: Option<String>,
    pub class: Option<String>,
}

#[derive(Clone)]
pub struct Roster {
    file: String,
    heading: Option<CsvRow>,
    group_column: Option<usize>,
    rows: Vec<CsvRow>,
}

impl Roster {
    pub fn read(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        Self::from_rows(path, CsvTable::read(path, encoding)?.rows)
    }

    pub fn from_rows(path: &Path, mut rows: Vec<CsvRow>) -> Result<Self> {
        let is_remark =
            |row: &CsvRow| ["# ", "```", "Points Possible"].iter().any(|start| row.cell(0).starts_with(start));
        rows.retain(|row| !row.is_blank() && !is_remark(row));
        let is_heading = |row: &CsvRow| [IDS, NAMES, LAST_NAMES].iter().any(|headings| row.column(headings).is_some());
        let heading = match rows.iter().take(10).position(is_heading) {
            Some(at) => rows.drain(..=at).next_back(),
            None => {
                // A title fills one cell, and a heading in another language lacks the digits that every id has.
                let title = rows.iter().take(10).position(|row| row.filled() > 1).unwrap_or(0);
                let has_digit = |row: &CsvRow| row.cells.iter().any(|cell| cell.contains(char::is_numeric));
                let is_wide = rows[title..].iter().all(|row| row.filled() > 1);
                rows.drain(..if is_wide { title } else { 0 });
                (rows.len() > 1 && !has_digit(&rows[0]) && rows[1..].iter().all(has_digit)).then(|| rows.remove(0))
            }
        };
        let mut seen = HashSet::new();
        rows.retain(|row| {
            heading.as_ref().is_none_or(|heading| heading.cells != row.cells) && seen.insert(row.cells.clone())
        });
        ensure!(!rows.is_empty(), "{} names no student; give each a row with an id and a name", path.display());
        let group_column = heading.as_ref().and_then(|heading| heading.column(GROUPS));
        Ok(Self { file: path.display().to_string(), heading, group_column, rows })
    }

    pub fn read_any(path: Option<&Path>, encoding: Option<&'static Encoding>) -> Result<Option<Self>> {
        path.map(|path| Self::read(path, encoding)).transpose()
    }

    pub fn members(&self) -> Vec<Member> {
        let members = self.rows.iter().map(self.member_reader());
        members.filter(|member| !member.id.is_empty()).collect()
    }

    /// The cells of a new row. The error names a column that the roster lacks.
    pub fn cells_for(&self, member: &Member) -> Result<Vec<String>> {
        let (ids, names) = self.columns(&[]);
        let mut cells = vec![String::new(); self.heading.as_ref().unwrap_or(&self.rows[0]).cells.len()];
        let mut set = |column: Option<usize>, heading: &str, value: Option<&str>| {
            let Some(value) = value else { return Ok(()) };
            let column = column.with_context(|| format!("{} has no column \"{heading}\"; add one", self.file))?;
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = value.to_owned();
            anyhow::Ok(())
        };
        match (member.name.as_deref().and_then(|name| name.rsplit_once(' ')), names.as_slice()) {
            (Some((first, last)), &[first_column, last_column]) => {
                set(Some(first_column), "first name", Some(first))?;
                set(Some(last_column), "last name", Some(last))?;
            }
            _ => set(names.first().copied(), "name", member.name.as_deref())?,
        }
        set(ids.first().copied(), "id", Some(&member.id))?;
        set(self.class_column(), "class", member.class.as_deref())?;
        Ok(cells)
    }

    /// One person may be in several classes, but two people cannot share an id.
    pub fn ensure_distinct_ids(&self) -> Result<()> {
        let (read, mut known) = (self.member_reader(), HashMap::new());
        for (row, Member { id, name, .. }) in self.rows.iter().map(|row| (row, read(row))) {
            let (line, first_name) = known.entry(id.clone()).or_insert((row.line, name.clone()));
            let cure = "give each student of the course an id of their own";
            ensure!(*first_name == name, "{}, line {}: line {line} has the id {id} too; {cure}", self.file, row.line);
        }
        Ok(())
    }

    /// The rows of one class. The error says what is wrong with that name.
    pub fn of_class(&self, class: &str) -> Result<Self, String> {
        let column = self.class_column().ok_or_else(|| format!("{} has no column \"class\"", self.file))?;
        let mut own = self.clone();
        own.rows.retain(|row| people::loose_id(row.id(column)) == people::loose_id(class));
        if own.rows.is_empty() {
            let known: BTreeSet<_> = self.rows.iter().map(|row| row.id(column)).filter(|it| !it.is_empty()).collect();
            return Err(format!("{} has nobody in the class `{class}`; {}", self.file, suggest(class, known)));
        }
        Ok(own)
    }

    /// The [`Member::id`] of each student who is one person of the roster.
    pub fn ids_of(&self, students: &[(&str, Option<&str>)]) -> Vec<Option<String>> {
        let teams = self.teams(students.iter().map(|(_, name)| *name));
        let (read, mut ids) = (self.member_reader(), vec![None; students.len()]);
        for (row, _, found) in self.identify(students, &teams) {
            if let Identity::Student(at) = found {
                ids[at] = Some(read(row).id).filter(|id| !id.is_empty());
            }
        }
        ids
    }

    fn member_reader(&self) -> impl Fn(&CsvRow) -> Member {
        let ((ids, names), class, email) = (self.columns(&[]), self.class_column(), self.column(EMAILS));
        move |row| {
            let cell = |column: Option<usize>| Some(row.id(column?).to_owned()).filter(|cell| !cell.is_empty());
            let Person { ids, names } = person(row, &ids, &names);
            let name = names.into_iter().next();
            let id = ids.first().map(|id| id.nfc().collect()).or(name.clone()).unwrap_or_default();
            Member { name: name.filter(|name| *name != id), id, email: cell(email), class: cell(class) }
        }
    }

    fn column(&self, headings: &str) -> Option<usize> {
        self.heading.as_ref()?.column(headings)
    }

    fn class_column(&self) -> Option<usize> {
        self.column(CLASSES).or(self.group_column)
    }

    /// Each person who is in a group, with the group's name.
    pub fn group_members(&self) -> Vec<(Person<'_>, &str)> {
        let (ids, names) = self.columns(&[]);
        let members = self.rows.iter().map(|row| (person(row, &ids, &names), self.group(row)));
        members.filter(|(_, group)| !group.is_empty()).collect()
    }

    fn group<'a>(&self, row: &'a CsvRow) -> &'a str {
        self.group_column.map_or("", |column| row.cell(column))
    }

    /// For each of these names that is a team of the roster, that team's name.
    fn teams<'n>(&self, names: impl Iterator<Item = Option<&'n str>>) -> Vec<Option<&str>> {
        let groups = self.rows.iter().map(|row| self.group(row)).filter(|group| !group.is_empty());
        let by_key: HashMap<_, _> = groups.map(|group| (lms::team_key(group), group)).collect();
        names.map(|name| by_key.get(&lms::team_key(name?)).copied()).collect()
    }

    /// Which student each row is. The members of the `teams` that have handed in work are left out.
    fn identify(
        &self,
        students: &[(&str, Option<&str>)],
        teams: &[Option<&str>],
    ) -> Vec<(&CsvRow, Person<'_>, Identity)> {
        let submitted: HashSet<_> = teams.iter().flatten().collect();
        let rows: Vec<_> = self.rows.iter().filter(|row| !submitted.contains(&self.group(row))).collect();
        // A team's number is not a person's, so it gets a label that no row matches.
        let students: Vec<_> =
            students.iter().zip(teams).map(|(one, team)| if team.is_some() { ("", None) } else { *one }).collect();
        let (ids, names) = self.columns(&students);
        let mut people = Vec::new();
        for row in &rows {
            let mut person = person(row, &ids, &names);
            if !self.group(row).is_empty() {
                // Namesakes in the class are `7a/ann` and `7b/ann`.
                let labels = person.ids.iter().copied().chain(person.names.iter().map(String::as_str));
                let in_group: Vec<_> = labels.map(|label| format!("{}/{label}", self.group(row))).collect();
                person.names.extend(in_group);
            }
            people.push(person);
        }
        let matches = people::identify(&people, &students);
        rows.into_iter().zip(matches).map(|(row, found)| (row, person(row, &ids, &names), found)).collect()
    }

    /// Gives students their names, and adds the absentees. A team's work stands for all of its members.
    pub fn apply(&self, class: &mut Class) {
        let students: Vec<_> = class.students.iter().map(|it| (it.id.as_str(), it.name.as_deref())).collect();
        let teams = self.teams(students.iter().map(|(_, name)| *name));
        let (matches, read) = (self.identify(&students, &teams), self.member_reader());
        let mut unlisted = Vec::new();
        for (student, team) in class.students.iter_mut().zip(teams) {
            unlisted.push(team.is_none().then(|| student.id.clone()));
            if let Some(team) = team {
                student.name = Some(team.to_owned());
                student.members =
                    self.rows.iter().filter(|row| self.group(row) == team).map(|row| read(row).id).collect();
            }
        }
        let mut taken: HashSet<_> = class.students.iter().map(|student| student.id.clone()).collect();
        for (row, person, found) in matches {
            let (name, email) = (person.names.first().cloned(), read(row).email);
            let mut note = |text: String| class.notes.push(format!("{}, line {}: {text}", self.file, row.line));
            match found {
                Identity::Student(index) => {
                    unlisted[index] = None;
                    let student = &mut class.students[index];
                    student.name = name.filter(|name| *name != student.id).or(student.name.take());
                    student.email = email.or(student.email.take());
                }
                Identity::Nobody => {
                    let Some(id) = person.ids.first().map(|id| id.nfc().collect()).or(name.clone()) else { continue };
                    if taken.insert(id.clone()) {
                        let name = name.filter(|name| *name != id);
                        class.students.push(Student { id, name, email, ..Student::default() });
                    } else {
                        note(format!("{id} is listed twice; give each student an id of their own"));
                    }
                }
                Identity::Ambiguous(fits) => {
                    fits.iter().for_each(|index| unlisted[*index] = None);
                    let ids: Vec<_> = fits.iter().map(|index| class.students[*index].id.as_str()).collect();
                    note(format!("it is ambiguous whether this is {}; give each row its own id", ids.join(" or ")));
                }
            }
        }
        let unlisted: Vec<_> = unlisted.into_iter().flatten().collect();
        if !unlisted.is_empty() {
            class.notes.push(format!("not in {}, but graded: {}", self.file, unlisted.join(", ")));
        }
    }

    /// The columns of ids, the one that fits most students first, and the columns that make up a name.
    fn columns(&self, students: &[(&str, Option<&str>)]) -> (Vec<usize>, Vec<usize>) {
        let column = |headings| self.column(headings);
        let width = self.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0).min(64);
        let mut known: HashSet<_> = students.iter().map(|(id, _)| paths::split(id).1.to_lowercase()).collect();
        known.remove("");
        let count =
            |column: usize, test: &dyn Fn(&str) -> bool| self.rows.iter().filter(|row| test(row.id(column))).count();
        let fits = |column: usize| count(column, &|cell| known.contains(&cell.to_lowercase()));
        let is_mostly_names = |column: &usize| count(*column, &is_name) * 2 > self.rows.len();
        let columns = || (0..width).filter(|column| Some(*column) != self.group_column);

        let mut ids: Vec<_> = IDS.split_whitespace().filter_map(column).collect();
        let best = (0..width).rev().max_by_key(|column| fits(*column)).filter(|column| fits(*column) > 0);
        let names = match (column(FIRST_NAMES), column(LAST_NAMES)) {
            (Some(first), Some(last)) if first != last => vec![first, last],
            _ => {
                // The column that holds the ids is the last choice for the names.
                let is_filled = |column: &usize| count(*column, &|cell| !cell.is_empty()) > 0;
                let headed = NAMES.split_whitespace().filter_map(column).filter(is_filled);
                let spaced = |column: &usize| (Some(*column) != best, count(*column, &|cell| cell.contains(' ')));
                let guessed = columns().rev().filter(|column| !ids.contains(column)).filter(is_mostly_names);
                Vec::from_iter(headed.min_by_key(|column| Some(*column) == best).or(guessed.max_by_key(spaced)))
            }
        };
        // An address is the last choice for an id.
        if ids.iter().all(|id| Some(*id) == column(EMAILS)) {
            let is_free =
                |other: &usize| !names.contains(other) && !ids.contains(other) && Some(*other) != self.class_column();
            let guessed = || columns().filter(is_free).find(|column| !is_mostly_names(column));
            ids.splice(0..0, column("student").filter(is_free).or_else(guessed));
        }
        ids.splice(0..0, best);
        (ids, names)
    }
}

fn is_name(cell: &str) -> bool {
    cell.contains(char::is_alphabetic) && !cell.contains(|letter: char| letter.is_numeric() || letter == '@')
}

fn person<'a>(row: &'a CsvRow, ids: &[usize], names: &[usize]) -> Person<'a> {
    let name: Vec<_> = names.iter().flat_map(|column| row.cell(*column).split_whitespace()).collect();
    Person {
        ids: ids.iter().map(|column| row.id(*column)).filter(|id| !id.is_empty()).collect(),
        names: Vec::from_iter((!name.is_empty()).then(|| name.join(" ").nfc().collect())),
    }
}
