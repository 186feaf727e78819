use std::path::{self, Path};

use super::in_full;
use crate::authoring::check::{Checkup, Finding};
use crate::text::printable;

/// GitHub shows no more than this for a job.
const MOST: usize = 50;

/// Workflow commands that pin each finding to its file, whose path they give from the root of the checkout.
pub fn annotations(checkup: &Checkup, checkout: Option<&Path>) -> String {
    let mut findings: Vec<(&str, &Finding)> =
        checkup.problems.iter().flat_map(|problem| problem.findings.iter().map(|it| (&*problem.id, it))).collect();
    findings.sort_by_key(|(_, finding)| finding.level);
    let checkout = checkout.and_then(|checkout| checkout.canonicalize().ok());
    let annotation = |(id, finding): (&str, &Finding)| {
        let real = Path::new(&finding.file).canonicalize().or_else(|_| path::absolute(&finding.file)).ok();
        let inside = real.as_ref().zip(checkout.as_ref()).and_then(|(real, root)| real.strip_prefix(root).ok());
        format!(
            "::{} file={}{},title={}::{}\n",
            if finding.level.fails(checkup.strict) { "error" } else { "warning" },
            property(&inside.map_or(finding.file.clone(), |file| file.display().to_string())),
            finding.line.map(|line| format!(",line={line}")).unwrap_or_default(),
            property(&format!("grader check {id}")),
            data(&in_full(finding))
        )
    };
    findings.into_iter().take(MOST).map(annotation).collect()
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text)).replace(':', "%3A").replace(',', "%2C")
}
