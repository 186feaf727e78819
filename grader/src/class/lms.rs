//! The names that learning management systems give to what students upload.

use super::names::{self, is_number};

/// What the name of one file or folder of a download says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Upload {
    pub id: String,
    pub name: Option<String>,
    /// The name that the student gave it; empty for a folder of the system's, or its receipt.
    pub own: String,
    pub attempt: Attempt,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attempt {
    /// Files with one time were sent together. Later times sort later.
    pub time: String,
    /// Canvas's number for a file, which grows with each upload.
    pub serial: Option<u64>,
    pub late: bool,
}

pub type Reader = fn(&str) -> Option<Upload>;

/// The forms that are hardest to mistake come first.
pub const SYSTEMS: [(&str, Reader); 4] = [
    ("a Moodle download", moodle),
    ("a Blackboard download", blackboard),
    ("a Brightspace download", brightspace),
    ("a Canvas download", canvas),
];

/// The system that gave a file or folder its name, and what the name says.
pub fn read(entry: &str) -> Option<(&'static str, Upload)> {
    SYSTEMS.iter().find_map(|(system, read)| Some((*system, read(entry)?)))
}

/// `Name_657755_assignsubmission_file`, then nothing, `_` or `_sum.cpp`.
fn moodle(entry: &str) -> Option<Upload> {
    let (who, rest) = entry.split_once("_assignsubmission_")?;
    let own = rest.split_once('_').map_or("", |(_, own)| own).into();
    Some(match who.rsplit_once('_').filter(|(_, number)| is_number(number)) {
        Some((name, number)) => Upload { id: number.into(), name: Some(name.into()), own, ..Upload::default() },
        // The default team has no number.
        None => Upload { id: who.trim_end_matches('_').into(), own, ..Upload::default() },
    })
}

/// `Title_login_attempt_2021-12-10-22-29-43_sum.cpp`, and a receipt that ends at the time.
fn blackboard(entry: &str) -> Option<Upload> {
    entry.match_indices("_attempt_").find_map(|(at, mark)| {
        let (time, rest) = entry[at + mark.len()..].split_at_checked(19)?;
        let own = rest.strip_prefix('_').or((rest == ".txt").then_some(""))?;
        let upload = Upload {
            // Both may hold underscores: `same_title` moves the cut once the whole download is known.
            id: entry[..at].into(),
            name: None,
            own: own.into(),
            attempt: Attempt { time: time.into(), ..Attempt::default() },
        };
        (time.split('-').filter(|part| is_number(part)).count() == 6 && upload.id.contains('_')).then_some(upload)
    })
}

/// `271836-442356 - Name - Dec 5, 2024 1149 AM - Sum.zip`, or a folder that ends at the time.
fn brightspace(entry: &str) -> Option<Upload> {
    let mut parts = entry.split(" - ");
    let (user, folder) = parts.next()?.split_once('-')?;
    if !is_number(user) || !is_number(folder) {
        return None;
    }
    let parts: Vec<_> = parts.collect();
    let has_year = |part: &&str| part.split([' ', ',']).any(|word| word.len() == 4 && is_number(word));
    let at = parts.iter().skip(1).position(has_year)? + 1;
    // A time that cannot be read orders nothing, so two attempts with it are ambiguous.
    let time = brightspace_time(parts[at]).unwrap_or_default();
    let attempt = Attempt { time, ..Attempt::default() };
    Some(Upload { id: user.into(), name: Some(parts[..at].join(" - ")), own: parts[at + 1..].join(" - "), attempt })
}

/// `Dec 5, 2024 949 PM` or `5 December 2024 21_49`.
fn brightspace_time(text: &str) -> Option<String> {
    let text = text.to_lowercase().replace([':', '_', '.'], "");
    let words = || text.split(|letter: char| letter == ',' || letter.is_whitespace());
    let months = "jan feb mar apr may jun jul aug sep oct nov dec";
    let month = words().find_map(|word| months.split(' ').position(|month| word.starts_with(month)))?;
    let [day, year, clock] = words().flat_map(str::parse).collect::<Vec<u32>>()[..] else { return None };
    let clock = match words().next_back()? {
        "am" => clock % 1200,
        "pm" => clock % 1200 + 1200,
        _ => clock,
    };
    Some(format!("{year:04}-{month:02}-{day:02}-{clock:04}"))
}

/// `name_3143_207797_sum.cpp`, with `LATE_` after the name; `anon_aB3xZ_207797_sum.cpp`, with `LATE_` first.
fn canvas(entry: &str) -> Option<Upload> {
    let (name, rest) = entry.strip_prefix("LATE_").unwrap_or(entry).split_once('_')?;
    let on_time = rest.strip_prefix("LATE_").unwrap_or(rest);
    let late = entry.starts_with("LATE_") || on_time != rest;
    let (id, rest) = on_time.split_once('_')?;
    let (serial, own) = match rest.split_once('_') {
        Some((serial, own)) if is_number(serial) && !own.is_empty() => (Some(serial.parse().ok()?), own),
        _ if matches!(rest, "text.html" | "link.html") => (None, rest),
        _ => return None,
    };
    let anonymous = name == "anon" && !is_number(id);
    // A date, as in `name_2024_05_sum.cpp`, is no pair of ids.
    let is_date = id.len() == 4 && id.starts_with("20") && rest.find('_') == Some(2);
    (anonymous || is_number(id) && !id.starts_with('0') && !is_date).then(|| Upload {
        id: id.into(),
        name: (!anonymous && !name.is_empty()).then(|| name.into()),
        own: own.into(),
        attempt: Attempt { time: String::new(), serial, late },
    })
}

/// Takes the assignment's title off the ids of a Blackboard download.
pub fn same_title<'a>(uploads: impl Iterator<Item = &'a mut Upload>) {
    let mut uploads: Vec<_> = uploads.collect();
    let Some(first) = uploads.first().map(|upload| upload.id.clone()) else { return };
    let shared = |end: &usize| uploads.iter().all(|upload| upload.id.starts_with(&first[..*end]));
    let title = first.rmatch_indices('_').map(|(at, _)| at + 1).find(shared);
    for upload in &mut uploads {
        let cut = title.or(upload.id.rfind('_').map(|at| at + 1));
        upload.id.drain(..cut.unwrap_or(0));
    }
}

/// The system's own page of comments.
pub fn is_index(entry: &str) -> bool {
    names::is_among(entry, "index.html")
}
