//! What takes the students' pages back to them: a zip for Moodle, and a list for a mail merge.

use std::collections::HashMap;
use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::Result;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::html::page_paths;
use super::sheets;
use crate::results::Results;

pub const MOODLE_ZIP: &str = "feedback.zip";
pub const MAIL_MERGE: &str = "feedback.csv";

/// Whether the class came from Moodle, and whether anybody needs a mail instead.
pub fn routes(results: &Results) -> (bool, bool) {
    let in_moodle: HashMap<_, _> = results.students.iter().map(|it| (&it.id, it.moodle_id.is_some())).collect();
    let has_zip = in_moodle.values().any(|is_in| *is_in);
    let mut senders = results.results.iter().filter(|result| result.file.is_some() || !result.too_late.is_empty());
    (has_zip, !has_zip || senders.any(|result| in_moodle.get(&result.student) != Some(&true)))
}

/// `pages` are by their paths in `folder`, the results folder.
pub fn files(results: &Results, pages: &[(String, Vec<u8>)], folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let (paths, (has_zip, has_mail), mut files) = (page_paths(results), routes(results), Vec::new());
    if has_zip {
        let pages: HashMap<_, _> = pages.iter().map(|(path, page)| (path, page)).collect();
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for student in &results.students {
            let Some(number) = &student.moodle_id else { continue };
            // Moodle splits at underscores and reads only the number. Before 4.1 it needs the last underscore too.
            let name = student.name.as_deref().unwrap_or_default().chars().take(60);
            let name: String = name.map(|letter| if letter.is_alphanumeric() { letter } else { ' ' }).collect();
            let path = format!("{}_{number}_assignsubmission_file_/feedback.html", name.trim());
            zip.start_file(path, SimpleFileOptions::default())?;
            zip.write_all(pages[&paths[student.id.as_str()]])?;
        }
        files.push((MOODLE_ZIP.to_owned(), zip.finish()?.into_inner()));
    }
    if has_mail {
        files.push((MAIL_MERGE.to_owned(), sheets::mail_merge(results, |id| folder.join(&paths[id]))?));
    }
    Ok(files)
}
