//! Matches the rows of a roster or a gradebook to students.

use std::collections::{BTreeSet, HashMap};

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::names::is_number;

/// What one row says about a person.
#[derive(Debug, Default)]
pub struct Person<'a> {
    /// Numbers, logins and e-mail addresses, the one that downloads use first.
    pub ids: Vec<&'a str>,
    pub names: Vec<String>,
}

/// A way to compare a row with a student. Ids are tried before names, and exact spellings before loose ones.
#[derive(Clone, Copy)]
enum MatchRule {
    ExactId,
    LooseId,
    Name,
    UnaccentedName,
    /// A repository is `homework-login`.
    Repository,
    /// A row that does not say its group fits all the namesakes, `7a/ann` and `7b/ann`.
    WithoutGroup,
}

impl MatchRule {
    const ALL: [Self; 6] =
        [Self::ExactId, Self::LooseId, Self::Name, Self::UnaccentedName, Self::Repository, Self::WithoutGroup];

    fn person_keys(self, person: &Person) -> Vec<String> {
        let (ids, names) = (person.ids.iter(), person.names.iter().flat_map(|name| orders(words(name))));
        match self {
            Self::ExactId => ids.take(1).map(|id| id.nfc().collect()).collect(),
            Self::LooseId => ids.flat_map(|id| spellings(id)).collect(),
            Self::Name => names.collect(),
            Self::UnaccentedName => names.map(|name| unaccented(&name)).collect(),
            Self::Repository => ids.filter(|id| !is_number(id)).map(|id| loose_id(id)).collect(),
            Self::WithoutGroup => ids.map(|id| words(id).concat()).chain(names).collect(),
        }
    }

    fn student_keys(self, id: &str, name: Option<&str>) -> Vec<String> {
        let labels = [id].into_iter().chain(name).map(|label| words(label).concat());
        match self {
            Self::ExactId => vec![id.to_owned()],
            Self::LooseId => vec![loose_id(id)],
            Self::Name => labels.collect(),
            Self::UnaccentedName => labels.map(|label| unaccented(&label)).collect(),
            Self::Repository => id.match_indices('-').take(8).map(|(at, _)| loose_id(&id[at + 1..])).collect(),
            Self::WithoutGroup => Vec::from_iter(id.split_once('/').map(|(_, own)| words(own).concat())),
        }
    }
}

/// Which student a row is, by their index.
#[derive(Clone, PartialEq)]
pub enum Identity {
    Student(usize),
    /// The row fits several students, or its student fits several rows.
    Ambiguous(Vec<usize>),
    Nobody,
}

/// Who each person is among `students`, which are pairs of an id and a name.
pub fn identify(people: &[Person], students: &[(&str, Option<&str>)]) -> Vec<Identity> {
    let mut identities = vec![Identity::Nobody; people.len()];
    // How many rows fit each student. A student whom a rule has matched is not offered to the looser ones.
    let mut claims = vec![0; students.len()];
    for rule in MatchRule::ALL {
        let mut by_key = HashMap::<String, Vec<usize>>::new();
        for (index, (id, name)) in students.iter().enumerate().filter(|(index, _)| claims[*index] == 0) {
            for key in rule.student_keys(id, *name).into_iter().filter(|key| !key.is_empty()) {
                by_key.entry(key).or_default().push(index);
            }
        }
        let mut found = Vec::new();
        for (row, person) in people.iter().enumerate().filter(|(row, _)| identities[*row] == Identity::Nobody) {
            let keys = rule.person_keys(person);
            let fits: BTreeSet<usize> = keys.iter().filter_map(|key| by_key.get(key)).flatten().copied().collect();
            fits.iter().for_each(|student| claims[*student] += 1);
            found.push((row, Vec::from_iter(fits)));
        }
        for (row, fits) in found {
            identities[row] = match fits[..] {
                [] => Identity::Nobody,
                [only] if claims[only] == 1 => Identity::Student(only),
                _ => Identity::Ambiguous(fits),
            };
        }
    }
    identities
}

/// The words of a text in lower case, without punctuation.
pub fn words(text: &str) -> Vec<String> {
    let text = text.nfkc().collect::<String>().to_lowercase();
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// A name run together, with the family name first or last.
fn orders(mut words: Vec<String>) -> Vec<String> {
    let count = words.len().min(8);
    let rotate = |_| {
        words.rotate_left(1);
        words.concat()
    };
    (0..count).map(rotate).collect()
}

/// An id, and of an e-mail address also the login.
fn spellings(id: &str) -> impl Iterator<Item = String> {
    [Some(id), id.split_once('@').map(|(login, _)| login)].into_iter().flatten().map(loose_id)
}

/// An id in lower case. A number loses its leading zeros, as it does in a spreadsheet.
pub fn loose_id(id: &str) -> String {
    if is_number(id) { format!("0{}", id.trim_start_matches('0')) } else { id.nfc().collect::<String>().to_lowercase() }
}

pub fn unaccented(name: &str) -> String {
    name.nfd()
        .filter(|letter| !is_combining_mark(*letter))
        .map(|letter| if letter == 'đ' { 'd' } else { letter })
        .collect()
}
