//! `check`'s findings as annotations for GitHub Actions.

use std::path::{self, Path};

use super::full_message;
use crate::authoring::check::{CheckReport, Finding};
use crate::text::printable;

/// GitHub shows this many errors and this many warnings for a step, and silently drops the rest.
const MAX_ANNOTATIONS: usize = 10;

/// Workflow commands that pin each finding to its file, whose path they give from the root of the checkout.
pub fn annotations(check_report: &CheckReport, checkout: Option<&Path>) -> String {
    let mut findings: Vec<(&str, &Finding)> =
        check_report.problems.iter().flat_map(|problem| problem.findings.iter().map(|it| (&*problem.id, it))).collect();
    findings.sort_by_key(|(_, finding)| finding.level);
    let checkout = checkout.and_then(|checkout| checkout.canonicalize().ok());
    let annotation = |command: &str, id: &str, finding: &Finding| {
        let real = Path::new(&finding.file).canonicalize().or_else(|_| path::absolute(&finding.file)).ok();
        let inside = real.as_ref().zip(checkout.as_ref()).and_then(|(real, root)| real.strip_prefix(root).ok());
        format!(
            "::{command} file={}{},title={}::{}\n",
            escape_property(&inside.map_or(finding.file.clone(), |file| file.display().to_string())),
            finding.line.map(|line| format!(",line={line}")).unwrap_or_default(),
            escape_property(&format!("grader check {id}")),
            escape_data(&full_message(finding))
        )
    };
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|(_, finding)| finding.level.fails(check_report.strict));
    let mut text = String::new();
    for (command, findings) in [("error", errors), ("warning", warnings)] {
        // Where they do not all fit, the last annotation counts the rest.
        let shown = if findings.len() > MAX_ANNOTATIONS { MAX_ANNOTATIONS - 1 } else { findings.len() };
        text.extend(findings[..shown].iter().map(|(id, finding)| annotation(command, id, finding)));
        if shown < findings.len() {
            let rest = findings.len() - shown;
            text +=
                &format!("::{command} title=grader check::{rest} more {command}s have no annotation; see the log\n");
        }
    }
    text
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(&printable(text)).replace(':', "%3A").replace(',', "%2C")
}
