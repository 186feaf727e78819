//! Reads the term from the results folders of its assignments, under today's deadlines and adjustments.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::class::Roster;
use crate::course::{Adjustments, Assignment, ClassAttempts, Course, GradedAssignment, Term};
use crate::report::folder::{AssignmentState, FolderRecord, ResultsFolder};

pub struct LoadedTerm {
    pub term: Term,
    /// The ids of the assignments that have not been graded.
    pub ungraded: Vec<String>,
    pub warnings: Vec<String>,
}

/// `folder` holds a results folder for each assignment that has been graded.
pub fn load_term(course: &Course, folder: &Path) -> Result<LoadedTerm> {
    let ids = course.assignment_ids();
    ensure!(!ids.is_empty(), "there are no assignments; describe one in a workspace's judge.toml, as [assignment.hw1]");
    let records: Vec<_> = ids.par_iter().map(|id| graded_record(folder, id)).collect::<Result<_>>()?;
    let encoding = records.iter().flatten().find_map(|record| record.settings.layout.text_encoding());
    let roster = course.roster()?.map(|path| Roster::read(&path, encoding)).transpose()?;
    let shared = course.adjustments()?.map(|path| Adjustments::read(&path, encoding)).transpose()?.unwrap_or_default();

    let (mut graded, mut ungraded, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for (id, record) in ids.iter().zip(records) {
        let Some(FolderRecord { assignment: Some(mut state), settings, applied, .. }) = record else {
            ungraded.push(id.to_string());
            continue;
        };
        let (assignment, cure) = (course.assignment(id)?, format!("run `grader grade --assignment {id}`"));
        ensure!(state.judging_key == assignment.judging_key, "{id} has other problems, limits or students now; {cure}");
        let adjustments = match &settings.adjustments {
            Some(own) => Adjustments::read(own, encoding)?.of_assignment(id, &ids, Some(id))?,
            None => shared.of_assignment(id, &ids, None)?,
        };
        // The roster may have grown since.
        let graded_students = state.class.students.len();
        if roster.is_some() {
            state.class.add_absentees(assignment.own_roster(roster.as_ref())?.iter().flat_map(Roster::members));
        }
        let rules = state.class.rules(Some(&assignment), &adjustments, &applied)?;
        if state.class.grades_key(&rules[..graded_students]) != state.grades_key {
            warnings.push(format!("{id}: its own reports lack a change of deadline or adjustment; {cure}"));
        }
        graded.push(GradedAssignment { assignment, class: state.class, rules });
    }
    ensure!(!graded.is_empty(), "no assignment has been graded yet; start with `grader grade --assignment {}`", ids[0]);
    let members = Vec::from_iter(roster.iter().flat_map(Roster::members));
    let (term, listed) = (Term::new(graded, &members), HashSet::<_>::from_iter(members.iter().map(|it| &it.id)));
    let unlisted: Vec<_> = term.rows.iter().filter(|row| !listed.contains(&row.id)).map(|row| &*row.id).collect();
    if roster.is_some() && !unlisted.is_empty() {
        let cure = "if one is listed under another name, correct the roster and grade their assignments again";
        warnings.push(format!("not in the roster, but in the table: {}; {cure}", unlisted.join(", ")));
    }
    warnings.extend(term.warnings());
    Ok(LoadedTerm { term, ungraded, warnings })
}

fn graded_record(folder: &Path, id: &str) -> Result<Option<FolderRecord>> {
    let record = ResultsFolder::open(&folder.join(id), || ()).record()?;
    Ok(record.filter(|record| record.assignment.as_ref().is_some_and(|state| state.id == id)))
}

/// A mistake in the course's settings, its roster or its adjustments.
pub struct CourseMistake {
    pub error: anyhow::Error,
    /// It may only be too early, as for a download that has not been made yet.
    pub is_warning: bool,
}

/// The first mistake of each assignment.
pub fn check_course(course: &Course) -> Vec<CourseMistake> {
    let (ids, mut mistakes) = (course.assignment_ids(), Vec::<CourseMistake>::new());
    let mut note = |error: anyhow::Error, is_warning: bool| {
        if mistakes.iter().all(|known| known.error.to_string() != error.to_string()) {
            mistakes.push(CourseMistake { error, is_warning });
        }
    };
    for error in [course.time_zone().err(), course.roster().err(), course.adjustments().err()].into_iter().flatten() {
        note(error, false);
    }
    for id in &ids {
        let assignment = course.assignment(id);
        for key in assignment.iter().flat_map(|assignment| &assignment.submissions) {
            // A checkout for CI has none of the students' work, and so no folder for it either.
            let path = key.get_ref();
            if !path.exists() && path.parent().is_some_and(|parent| Path::new(".").join(parent).exists()) {
                note(course.error_at(key, format!("there is no folder or zip {} yet", path.display())), true);
            }
        }
        if let Err(error) = assignment.and_then(|assignment| check_students(course, &assignment, &ids)) {
            note(error, false);
        }
    }
    mistakes
}

/// Whether its extensions and adjustments fit the class that was graded, or else the roster.
fn check_students(course: &Course, assignment: &Assignment, ids: &[&str]) -> Result<()> {
    let record = graded_record(&course.results_folder(), &assignment.id)?;
    let encoding = assignment.encoding.or(record.as_ref().and_then(|record| record.settings.layout.text_encoding()));
    let roster = course.roster()?.map(|path| Roster::read(&path, encoding)).transpose()?;
    let roster = assignment.own_roster(roster.as_ref())?;
    let adjustments = course.adjustments()?.map(|path| Adjustments::read(&path, encoding)).transpose()?;
    let adjustments = adjustments.unwrap_or_default().of_assignment(&assignment.id, ids, None)?;
    let (mut class, applied) = match record {
        Some(FolderRecord { assignment: Some(AssignmentState { class, judging_key, .. }), applied, .. })
            if judging_key == assignment.judging_key =>
        {
            (class, applied)
        }
        _ if roster.is_some() => (ClassAttempts::before_grading(assignment), Vec::new()),
        _ => return Ok(()),
    };
    class.add_absentees(roster.iter().flat_map(Roster::members));
    class.rules(Some(assignment), &adjustments, &applied).map(drop)
}
