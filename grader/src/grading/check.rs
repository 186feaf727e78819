//! Finds the mistakes in a course without judging anything.

use std::path::Path;

use anyhow::Result;

use super::term::graded_record;
use crate::class::Roster;
use crate::course::{Assignment, ClassAttempts, Course};
use crate::report::folder::{AssignmentState, FolderRecord};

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
    for error in
        [course.time_zone().err(), course.roster().err(), course.adjustments_file().err()].into_iter().flatten()
    {
        note(error, false);
    }
    for id in &ids {
        let assignment = course.assignment(id);
        for key in assignment.iter().flat_map(|it| it.submissions.iter().chain(&it.gradebook)) {
            // A checkout for CI has none of the students' work, and so no folder for it either.
            let path = course.path(key.get_ref());
            if !path.exists() && path.parent().is_some_and(|parent| Path::new(".").join(parent).exists()) {
                note(course.error_at(key, format!("{} is not there yet", path.display())), true);
            }
        }
        if let Err(error) = assignment.and_then(|assignment| check_students(course, &assignment)) {
            note(error, false);
        }
    }
    mistakes
}

/// Whether its extensions and adjustments fit the class that was graded, or else the roster.
fn check_students(course: &Course, assignment: &Assignment) -> Result<()> {
    let record = graded_record(&course.results_folder(), &assignment.id)?;
    let encoding = assignment.encoding.or(record.as_ref().and_then(|record| record.settings.layout.text_encoding()));
    let roster = Roster::read_any(course.roster()?.as_deref(), encoding)?;
    roster.iter().try_for_each(Roster::ensure_distinct_ids)?;
    let roster = assignment.own_roster(roster.as_ref())?;
    let given = record.as_ref().and_then(|record| record.settings.adjustments.as_deref());
    let adjustments = course.adjustments_of(&assignment.id, given, encoding)?;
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
