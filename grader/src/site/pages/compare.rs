//! What changed between two attempts.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use askama::Template;
use similar::{ChangeTag, TextDiff};

use super::widgets::verdict_of;
use crate::database::StoredSubmission;
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, Visit};
use crate::syntax::SourceFile;

const CONTEXT_LINES: usize = 4;
/// After this, the rest of the difference is drawn coarsely.
const MAX_TIME: Duration = Duration::from_millis(300);
const MAX_LINES: usize = 5000;

#[derive(Template)]
#[template(path = "templates/compare.html")]
struct ComparePage<'a> {
    visit: &'a Visit,
    /// The earlier, and the later.
    attempts: [StoredSubmission; 2],
    files: Vec<FileDiff>,
    is_cut: bool,
}

struct FileDiff {
    name: String,
    hunks: Vec<Vec<DiffLine>>,
}

struct DiffLine {
    /// In the earlier file, and in the later.
    numbers: [Option<usize>; 2],
    tag: ChangeTag,
    /// Each with whether it is what changed within the line.
    pieces: Vec<(bool, String)>,
}

pub fn compare(visit: &Visit) -> Reply {
    let ids: BTreeSet<i64> = visit.values("id").flat_map(str::parse).collect();
    let [earlier, later] = Vec::from_iter(ids)[..] else {
        return Err(Refusal::bad_request("Tick two submissions to compare."));
    };
    let visible = |id| {
        visit.site.submissions.get(id).filter(|it| visit.access.sees_submission(it)).ok_or_else(Refusal::not_found)
    };
    let attempts = [visible(earlier)?, visible(later)?];
    let [mut old, new] =
        [visit.site.database.source(earlier)?, visit.site.database.source(later)?].map(|it| SourceFile::all_of(&it));
    // A lone file is the same file under any name.
    if let ([old], [new]) = (&mut old[..], &new[..]) {
        old.name.clone_from(&new.name);
    }

    let (deadline, mut files, mut room) = (Instant::now() + MAX_TIME, Vec::new(), MAX_LINES);
    for name in BTreeSet::from_iter(old.iter().chain(&new).map(|file| &file.name)) {
        // A last line that lacks its end has not changed.
        let text = |files: &[SourceFile]| {
            let file = files.iter().find(|file| file.name == *name);
            file.map(|file| format!("{}\n", file.text.trim_end_matches('\n'))).unwrap_or_default()
        };
        let hunks = hunks(&text(&old), &text(&new), deadline, &mut room);
        files.extend((!hunks.is_empty()).then(|| FileDiff { name: name.clone(), hunks }));
    }
    visit.page(ComparePage { visit, attempts, files, is_cut: room == 0 })
}

fn hunks(old: &str, new: &str, deadline: Instant, room: &mut usize) -> Vec<Vec<DiffLine>> {
    let (diff, mut hunks) = (TextDiff::configure().deadline(deadline).diff_lines(old, new), Vec::new());
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let mut lines = Vec::new();
        for change in
            group.iter().flat_map(|operation| diff.iter_inline_changes_deadline(operation, Some(deadline))).take(*room)
        {
            let pieces =
                change.iter_strings_lossy().map(|(is_changed, text)| (is_changed, text.replace('\n', ""))).collect();
            let numbers = [change.old_index(), change.new_index()].map(|index| Some(index? + 1));
            lines.push(DiffLine { numbers, tag: change.tag(), pieces });
        }
        *room -= lines.len();
        hunks.extend((!lines.is_empty()).then_some(lines));
    }
    hunks
}
