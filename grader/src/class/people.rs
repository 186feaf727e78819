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

/// For each person the index of their student, or of every student who might be them.
///
/// A student is an id and a name. Ids are tried before names, and exact spellings before loose ones.
pub fn identify(people: &[Person], students: &[(&str, Option<&str>)]) -> Vec<Result<usize, Vec<usize>>> {
    type Keys<'k, T> = &'k dyn Fn(&T) -> Vec<String>;
    type Pass<'k, 'p, 's> = (Keys<'k, Person<'p>>, Keys<'k, (&'s str, Option<&'s str>)>);
    let labels =
        |(id, name): &(&str, Option<&str>)| [Some(*id), *name].into_iter().flatten().map(words).collect::<Vec<_>>();
    let orders = |person: &Person| person.names.iter().flat_map(|name| orders(words(name))).collect::<Vec<_>>();
    let passes: [Pass; 6] = [
        (&|person| person.ids.iter().take(1).map(|id| id.nfc().collect()).collect(), &|(id, _)| vec![id.to_string()]),
        (&|person| person.ids.iter().flat_map(|id| spellings(id)).collect(), &|(id, _)| vec![loose(id)]),
        (&orders, &|student| labels(student).iter().map(|words| words.concat()).collect()),
        (&|person| orders(person).iter().map(|name| unaccented(name)).collect(), &|student| {
            labels(student).iter().map(|words| unaccented(&words.concat())).collect()
        }),
        // A repository is `homework-login`.
        (&|person| person.ids.iter().filter(|id| !is_number(id)).map(|id| loose(id)).collect(), &|(id, _)| {
            id.match_indices('-').take(8).map(|(at, _)| loose(&id[at + 1..])).collect()
        }),
        // A row that does not say its group fits all the namesakes, `7a/ann` and `7b/ann`.
        (&|person| person.ids.iter().map(|id| words(id).concat()).chain(orders(person)).collect(), &|(id, _)| {
            id.split_once('/').map(|(_, own)| words(own).concat()).into_iter().collect()
        }),
    ];

    let mut matches = vec![Err(Vec::new()); people.len()];
    let mut is_free = vec![true; students.len()];
    for (person_keys, student_keys) in passes {
        let mut by_key = HashMap::<String, Vec<usize>>::new();
        for (index, student) in students.iter().enumerate().filter(|(index, _)| is_free[*index]) {
            student_keys(student)
                .into_iter()
                .filter(|key| !key.is_empty())
                .for_each(|key| by_key.entry(key).or_default().push(index));
        }
        let open = people.iter().enumerate().filter(|(row, _)| matches[*row] == Err(Vec::new()));
        let fits = |person| -> BTreeSet<usize> {
            person_keys(person).iter().filter_map(|key| by_key.get(key)).flatten().copied().collect()
        };
        let found: Vec<_> = open.map(|(row, person)| (row, fits(person))).collect();
        let mut claims = vec![0; students.len()];
        found.iter().flat_map(|(_, fits)| fits).for_each(|student| claims[*student] += 1);
        for (row, fits) in found {
            fits.iter().for_each(|student| is_free[*student] = false);
            matches[row] = match Vec::from_iter(fits) {
                fits if fits.len() == 1 && claims[fits[0]] == 1 => Ok(fits[0]),
                fits => Err(fits),
            };
        }
    }
    matches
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
    [Some(id), id.split_once('@').map(|(login, _)| login)].into_iter().flatten().map(loose)
}

/// Spreadsheets drop leading zeros.
fn loose(id: &str) -> String {
    if is_number(id) { format!("0{}", id.trim_start_matches('0')) } else { id.nfc().collect::<String>().to_lowercase() }
}

pub fn unaccented(name: &str) -> String {
    name.nfd()
        .filter(|letter| !is_combining_mark(*letter))
        .map(|letter| if letter == 'đ' { 'd' } else { letter })
        .collect()
}
