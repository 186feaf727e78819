//! The students whose programs give the same wrong outputs on the same tests.

use std::collections::BTreeMap;

use askama::Template;

use super::{all_standings, assignment_of, counted};
use crate::database::StoredSubmission;
use crate::report::html::markup;
use crate::report::terminal::headline;
use crate::results::SubmissionResult;
use crate::site::catalog::SiteAssignment;
use crate::site::web::{Reply, Visit};

const MAX_GROUPS: usize = 50;

#[derive(Template)]
#[template(path = "templates/coach/alike.html")]
struct AlikePage<'a> {
    visit: &'a Visit,
    assignment: &'a SiteAssignment,
    /// The largest comes first. Each has the result of its first member.
    groups: Vec<(Vec<&'a StoredSubmission>, SubmissionResult)>,
}

pub fn alike(visit: &Visit) -> Reply {
    let assignment = assignment_of(visit)?;
    let (standings, mut by_mistake) = (all_standings(visit, assignment), BTreeMap::<_, Vec<_>>::new());
    for submission in counted(&standings) {
        if let Some(judgement) = submission.judgement.as_ref().filter(|judgement| judgement.mistake_key.is_some()) {
            by_mistake.entry((judgement.mistake_key, judgement.rules_key)).or_default().push(submission);
        }
    }
    let mut shared: Vec<_> = by_mistake.into_values().filter(|members| members.len() > 1).collect();
    shared.sort_by_key(|members| (std::cmp::Reverse(members.len()), members[0].id));

    let (mut groups, mut unexplained) = (Vec::new(), None);
    for members in shared.into_iter().take(MAX_GROUPS) {
        let judgement = members[0].judgement.as_ref().map(|judgement| visit.site.database.result(judgement.id));
        if let Some(stored) = judgement.transpose()?.flatten() {
            unexplained = unexplained.or((!stored.is_explained).then_some(members[0].id));
            groups.push((members, stored.result));
        }
    }
    // The page asks for the next one when this one arrives.
    unexplained.into_iter().for_each(|id| visit.site.ask_for_explanation(visit.access.account(), id));
    visit.page(AlikePage { visit, assignment, groups })
}
