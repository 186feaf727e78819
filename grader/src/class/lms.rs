//! The names that learning management systems give to what students upload.

use std::collections::HashMap;

use super::names::{self, is_number};
use super::times::parse_local_time;

/// What the name of one file or folder of a download says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UploadName {
    pub id: String,
    pub name: Option<String>,
    /// The name that the student gave it; empty for a folder of the system's, or its receipt.
    pub own: String,
    pub attempt: UploadAttempt,
    /// What else the name may mean, until the rest of the download tells.
    pub other_reading: Option<Box<Self>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct UploadAttempt {
    /// Files with one time were sent together. Later times sort later.
    pub time: String,
    /// Canvas's number for a file, which grows with each upload.
    pub serial: Option<u64>,
    pub late: bool,
}

/// The systems whose names are hardest to mistake come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lms {
    Moodle,
    Blackboard,
    Brightspace,
    Canvas,
}

/// The system that gave a file or folder its name, and what the name says.
pub fn read_upload_name(entry: &str) -> Option<(Lms, UploadName)> {
    let systems = [Lms::Moodle, Lms::Blackboard, Lms::Brightspace, Lms::Canvas];
    systems.into_iter().find_map(|system| Some((system, system.read(entry)?)))
}

/// The same for the first name in a path that a system gave.
pub fn read_upload_path(path: &str) -> Option<(Lms, UploadName)> {
    path.split('/').find_map(read_upload_name)
}

impl Lms {
    pub fn read(self, entry: &str) -> Option<UploadName> {
        match self {
            Self::Moodle => moodle(entry),
            Self::Blackboard => blackboard(entry),
            Self::Brightspace => brightspace(entry),
            Self::Canvas => canvas(entry),
        }
    }

    /// The layout's name.
    pub fn download(self) -> &'static str {
        match self {
            Self::Moodle => "a Moodle download",
            Self::Blackboard => "a Blackboard download",
            Self::Brightspace => "a Brightspace download",
            Self::Canvas => "a Canvas download",
        }
    }

    /// Corrects the ids that can only be told from the whole download.
    pub fn resolve_ids(self, uploads: &mut [UploadName]) {
        match self {
            Self::Blackboard => remove_title(uploads),
            Self::Canvas => {
                choose_readings(uploads);
                separate_shared_ids(uploads);
            }
            Self::Moodle | Self::Brightspace => {}
        }
    }
}

/// `Name_657755_assignsubmission_file`, then nothing, `_` or `_sum.cpp`.
fn moodle(entry: &str) -> Option<UploadName> {
    let (who, rest) = entry.split_once("_assignsubmission_")?;
    let own = rest.split_once('_').map_or("", |(_, own)| own).into();
    Some(match who.rsplit_once('_').filter(|(_, number)| is_number(number)) {
        Some((name, number)) => UploadName { id: number.into(), name: Some(name.into()), own, ..UploadName::default() },
        // The default team has no number.
        None => UploadName { id: who.trim_end_matches('_').into(), own, ..UploadName::default() },
    })
}

/// `Title_login_attempt_2021-12-10-22-29-43_sum.cpp`, and a receipt that ends at the time.
fn blackboard(entry: &str) -> Option<UploadName> {
    entry.match_indices("_attempt_").find_map(|(at, mark)| {
        let (time, rest) = entry[at + mark.len()..].split_at_checked(19)?;
        let own = rest.strip_prefix('_').or((rest == ".txt").then_some(""))?;
        let upload = UploadName {
            // Both may hold underscores: `remove_title` moves the cut once the whole download is known.
            id: entry[..at].into(),
            own: own.into(),
            attempt: UploadAttempt { time: time.into(), ..UploadAttempt::default() },
            ..UploadName::default()
        };
        (time.split('-').filter(|part| is_number(part)).count() == 6 && upload.id.contains('_')).then_some(upload)
    })
}

/// `271836-442356 - Name - Dec 5, 2024 1149 AM - Sum.zip`, or a folder that ends at the time.
fn brightspace(entry: &str) -> Option<UploadName> {
    let mut parts = entry.split(" - ");
    let (user, folder) = parts.next()?.split_once('-')?;
    if !is_number(user) || !is_number(folder) {
        return None;
    }
    let parts: Vec<_> = parts.collect();
    let has_year = |part: &&str| part.split([' ', ',']).any(|word| word.len() == 4 && is_number(word));
    let at = parts.iter().skip(1).position(has_year)? + 1;
    // A time that cannot be read orders nothing, so two attempts with it are ambiguous.
    let time =
        parse_local_time(parts[at]).map(|time| time.strftime("%Y-%m-%d-%H-%M-%S").to_string()).unwrap_or_default();
    let attempt = UploadAttempt { time, ..UploadAttempt::default() };
    let (name, own) = (Some(parts[..at].join(" - ")), parts[at + 1..].join(" - "));
    Some(UploadName { id: user.into(), name, own, attempt, other_reading: None })
}

/// `name_3143_207797_sum.cpp`, with `LATE_` after the name; `anon_aB3xZ_207797_sum.cpp`, with `LATE_` first.
///
/// The name keeps its underscores and may end with a number, as in `red_1`, though it never has one between two.
fn canvas(entry: &str) -> Option<UploadName> {
    let parts: Vec<_> = entry.split('_').collect();
    let is_file = |at: usize| match &parts[at..] {
        ["text.html" | "link.html"] => true,
        [serial, own, ..] => is_number(serial) && !serial.starts_with('0') && (!own.is_empty() || parts.len() > at + 2),
        _ => false,
    };
    let is_anonymous = |at: usize| matches!(parts[..at], ["anon"] | ["LATE", "anon"]) && !is_number(parts[at]);
    let is_id = |at: usize| {
        // `name_2024_11_sum.cpp` has a date, and no pair of ids.
        let is_date = parts[at].len() == 4 && parts[at].starts_with("20") && parts[at + 1].len() <= 2;
        (is_anonymous(at) || is_number(parts[at]) && !parts[at].starts_with('0') && !is_date) && is_file(at + 1)
    };
    let read = |at: usize, other_reading: Option<UploadName>| {
        let name: Vec<_> = parts[..at].iter().copied().filter(|part| *part != "LATE").collect();
        let serial = parts[at + 1].parse().ok();
        UploadName {
            id: parts[at].into(),
            name: Some(name.join("_")).filter(|name| !name.is_empty() && !is_anonymous(at)),
            own: parts[at + 1 + usize::from(serial.is_some())..].join("_"),
            attempt: UploadAttempt { time: String::new(), serial, late: name.len() < at },
            other_reading: other_reading.map(Box::new),
        }
    };
    let mut candidates = (1..parts.len().saturating_sub(1)).filter(|at| is_id(*at));
    let at = candidates.next()?;
    if parts[at - 1] == "LATE" || is_anonymous(at) || candidates.next() != Some(at + 1) {
        return Some(read(at, None));
    }
    // Of three numbers the first ends the name, or else the last starts the student's own, as in `1_sum.cpp`.
    // A team's number is usually short, and the number of a file at least as long as its owner's.
    let may_end_name = parts[at].len() <= 3 && parts[at + 2].len() >= parts[at + 1].len();
    let (likely, other) = if may_end_name { (at + 1, at) } else { (at, at + 1) };
    Some(read(likely, Some(read(other, None))))
}

/// Where just one reading of a name gives the owner of another file of the download, that reading is right.
fn choose_readings(uploads: &mut [UploadName]) {
    let owner = |reading: &UploadName| (reading.name.clone(), reading.id.clone());
    let mut serials = HashMap::<_, Vec<_>>::new();
    for upload in uploads.iter() {
        serials.entry(owner(upload)).or_default().push(upload.attempt.serial);
    }
    let is_confirmed = |reading: &UploadName| {
        serials.get(&owner(reading)).is_some_and(|all| all.iter().any(|serial| *serial != reading.attempt.serial))
    };
    for upload in uploads {
        let Some(other) = upload.other_reading.take() else { continue };
        match (is_confirmed(upload), is_confirmed(&other)) {
            (true, false) => {}
            (false, true) => *upload = *other,
            _ => upload.other_reading = Some(other),
        }
    }
}

/// Canvas gives one id one name. Where two names share a number, as in `ann_7_1_sum.py` and `bob_7_2_sum.py`,
/// it is something else, and the names keep the students apart.
fn separate_shared_ids(uploads: &mut [UploadName]) {
    let mut only_name = HashMap::new();
    for UploadName { id, name, .. } in uploads.iter() {
        let known = only_name.entry(id.clone()).or_insert_with(|| Some(name.clone()));
        known.take_if(|known| known != name);
    }
    for upload in uploads.iter_mut().filter(|upload| only_name[&upload.id].is_none()) {
        upload.id = format!("{}_{}", upload.name.take().unwrap_or_default(), upload.id);
    }
}

/// Takes the assignment's title off the ids of a Blackboard download.
fn remove_title(uploads: &mut [UploadName]) {
    let Some(first) = uploads.first().map(|upload| upload.id.clone()) else { return };
    let shared = |end: &usize| uploads.iter().all(|upload| upload.id.starts_with(&first[..*end]));
    let title = first.rmatch_indices('_').map(|(at, _)| at + 1).find(shared);
    for upload in uploads {
        let cut = title.or(upload.id.rfind('_').map(|at| at + 1));
        upload.id.drain(..cut.unwrap_or(0));
    }
}

/// A team's name, reduced to what is left of it in a download. Moodle and Canvas both drop punctuation, and Canvas
/// also spaces and capitals. Moodle first writes `&` as `&amp;`, which leaves `amp;`.
pub fn team_key(name: &str) -> String {
    super::people::words(&name.replace("amp;", "")).concat()
}

/// The system's own page of comments.
pub fn is_index(entry: &str) -> bool {
    names::is_among(entry, "index.html")
}
