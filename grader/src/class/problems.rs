//! Which problem a name stands for.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::{ClassSearch, names};

pub struct Problems<'a> {
    /// The problems that are graded and those that are not, each with the words of its id.
    all: Vec<(&'a str, Vec<String>)>,
    graded: &'a [String],
}

impl<'a> Problems<'a> {
    pub fn new(search: &ClassSearch<'a>) -> Self {
        Self::among(search.problems, search.others)
    }

    fn among(graded: &'a [String], others: &'a [String]) -> Self {
        let all = graded.iter().chain(others).map(|id| (id.as_str(), words(id)));
        Self { all: all.filter(|(_, words)| !words.is_empty()).collect(), graded }
    }

    pub fn ids(&self) -> impl Iterator<Item = &'a str> {
        self.all.iter().map(|(id, _)| *id)
    }

    pub fn is_graded(&self, id: &str) -> bool {
        self.graded.iter().any(|graded| graded == id)
    }

    /// The problem, if just one is graded.
    pub fn only(&self) -> Option<&'a str> {
        if let [only] = self.graded { Some(only) } else { None }
    }

    /// The problem that has this name, but for letter case, punctuation and the marks of a copy.
    pub fn named(&self, name: &str) -> Option<&'a str> {
        let name = names::original(name);
        self.ids().find(|id| *id == name).or_else(|| {
            let words = words(name);
            let same = self.all.iter().filter(|(_, known)| *known == words);
            // `task1-1` is not `task11`, but `KnightMoves` is `knightmoves`.
            let run_together = self.all.iter().filter(|(_, known)| joined(known).eq(joined(&words)));
            single(same).or_else(|| single(run_together)).map(|(id, _)| *id)
        })
    }

    /// The one problem whose id is among the words of a name, as in `hw3_camelot_final`.
    pub fn mentioned(&self, name: &str) -> Option<&'a str> {
        let words = words(name);
        let within = |part: &[String], whole: &[String]| whole.windows(part.len()).any(|window| window == part);
        let found: Vec<_> = self.all.iter().filter(|(_, known)| within(known, &words)).collect();
        let longest =
            found.iter().filter(|(id, part)| !found.iter().any(|(other, whole)| other != id && within(part, whole)));
        single(longest).map(|(id, _)| *id)
    }

    /// The problem that a name stands for, alone or with generic words, as in `camelot_v2` or `hw3_camelot_final`.
    pub fn version_of(&self, name: &str) -> Option<&'a str> {
        self.named(name).or_else(|| {
            let problem = self.mentioned(name)?;
            let (own, mut rest) = (words(problem), words(names::original(name)));
            rest.retain(|word| !own.contains(word));
            are_generic(&rest).then_some(problem)
        })
    }

    /// Whether a name says nothing of whose the work is: it is a problem's, a time, or made of generic words.
    pub fn is_impersonal(&self, name: &str) -> bool {
        self.version_of(name).is_some() || is_generic(name) || names::is_timestamp(name.trim_end_matches(".ceg"))
    }

    /// A student and a problem, from `s01_camelot` or `camelot - s01`.
    pub fn split<'s>(&self, stem: &'s str) -> Option<(&'s str, &'a str)> {
        let is_gap = |letter| matches!(letter, ' ' | '_' | '-' | '.');
        let cuts = stem.match_indices(is_gap).map(|(at, _)| stem.split_at(at));
        let found = cuts.flat_map(|(left, right)| [(left, right), (right, left)]).filter_map(|(student, problem)| {
            let student = student.trim_matches(is_gap);
            Some((student, self.named(problem.trim_matches(is_gap)).filter(|_| !student.is_empty())?))
        });
        found.min_by_key(|(student, _)| student.len())
    }

    /// The graded problem that a name may be a misspelling of.
    pub fn nearest(&self, name: &str) -> Option<&'a str> {
        let name = name.to_lowercase();
        let close = |id: &&String| strsim::damerau_levenshtein(&id.to_lowercase(), &name) <= id.chars().count() / 4;
        single(self.graded.iter().filter(close)).map(String::as_str)
    }
}

/// The problem that a file's stem names or mentions.
pub fn problem_named<'a>(ids: &'a [String], stem: &str) -> Option<&'a str> {
    let problems = Problems::among(ids, &[]);
    problems.named(stem).or_else(|| problems.mentioned(stem))
}

/// A name that anybody might give to any program or to its folder, such as `main`, `hw3` or `ConsoleApplication1`.
pub fn is_generic(name: &str) -> bool {
    are_generic(&words(names::original(name)))
}

/// A number alone is not generic, since it may be a student's.
fn are_generic(words: &[String]) -> bool {
    let mut words = words.iter().filter(|word| !names::is_number(word)).peekable();
    words.peek().is_some() && words.all(|word| names::is_generic_word(word))
}

/// The item, if there is exactly one.
pub fn single<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

/// `HW03_CamelotFinal` is `hw`, `3`, `camelot`, `final`.
fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    // To normalise is slow, and changes nothing in ASCII.
    let name: Cow<str> = if name.is_ascii() { name.into() } else { name.nfkc().collect() };
    for letter in name.chars() {
        if letter.is_alphanumeric() || letter == '+' {
            let starts = !previous.is_alphanumeric()
                || previous.is_numeric() != letter.is_numeric()
                || previous.is_lowercase() && letter.is_uppercase();
            if starts {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut() {
                if word == "0" {
                    word.clear();
                }
                word.extend(letter.to_lowercase().map(latin));
            }
        }
        previous = letter;
    }
    words
}

/// Cyrillic letters that look Latin, which a keyboard left in the other layout gives.
fn latin(letter: char) -> char {
    if letter.is_ascii() {
        return letter;
    }
    let twin = "авекмнорстх".chars().zip("abekmhopctx".chars()).find(|(cyrillic, _)| *cyrillic == letter);
    twin.map_or(letter, |(_, latin)| latin)
}

/// Words run together, with numbers kept apart.
fn joined(words: &[String]) -> impl Iterator<Item = char> {
    words.iter().flat_map(|word| word.chars().chain(names::is_number(word).then_some('.')))
}
