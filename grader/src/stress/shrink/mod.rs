//! Makes an input smaller without knowing its grammar.
//!
//! It only proposes. Its guesses about the input's structure may be wrong, and the caller turns those down.

mod graph;
mod lists;
mod structure;
#[cfg(test)]
mod tests;
mod text;
mod values;

use std::ops::Range;

use self::text::Text;

/// A list that cannot lose one of this many pieces is left as it is.
const MAX_PIECES: usize = 256;

pub struct Proposal {
    pub text: String,
    place: usize,
}

pub type Proposals<'a> = Box<dyn Iterator<Item = Proposal> + Send + 'a>;

/// A change that is made only when its turn comes.
type Edit<'a> = Box<dyn FnOnce() -> Text + Send + 'a>;
/// Changes, grouped by the place that they are about. After a success, work goes on from the same place.
type Edits<'a> = Vec<Vec<Edit<'a>>>;

/// Shrinks for as long as `choose` picks one of the proposals that it is offered.
pub fn shrink(input: &str, choose: impl FnMut(Proposals) -> Option<Proposal>) -> String {
    let mut shrinker = Shrinker { best: input.to_owned(), choose };
    loop {
        let before = shrinker.best.clone();
        shrinker.remove_pieces(lists::structured_removals);
        shrinker.remove_pieces(lists::loose_removals);
        shrinker.sweep(values::together);
        shrinker.sweep(values::one_by_one);
        if shrinker.best == before {
            return before;
        }
    }
}

struct Shrinker<F> {
    best: String,
    choose: F,
}

impl<F: FnMut(Proposals) -> Option<Proposal>> Shrinker<F> {
    /// Removes halves, then quarters, and so on.
    fn remove_pieces(&mut self, removals: fn(&Text, usize) -> Edits) {
        let mut pieces = 2;
        while pieces <= MAX_PIECES.min(self.best.len()) {
            if !self.sweep(|text| removals(text, pieces)) {
                pieces *= 2;
            }
        }
    }

    /// Goes once through the edits, and says whether any was taken.
    fn sweep(&mut self, edits: impl Fn(&Text) -> Edits) -> bool {
        let mut resumed = None;
        loop {
            let (text, best) = (Text::parse(&self.best), self.best.as_str());
            let places = edits(&text).into_iter().enumerate().skip(resumed.unwrap_or(0));
            let proposals = places.flat_map(|(place, edits)| {
                edits.into_iter().map(move |edit| Proposal { text: edit().render(), place })
            });
            match (self.choose)(Box::new(proposals.filter(|proposal| is_simpler(&proposal.text, best)))) {
                Some(chosen) => (self.best, resumed) = (chosen.text, Some(chosen.place)),
                None => return resumed.is_some(),
            }
        }
    }
}

/// Shorter, or else earlier in the alphabet, where the dot of an empty cell comes first. So shrinking ends.
fn is_simpler(text: &str, than: &str) -> bool {
    let rank = |byte| if byte == b'.' { 0 } else { byte };
    text.len().cmp(&than.len()).then_with(|| text.bytes().map(rank).cmp(than.bytes().map(rank))).is_lt()
}

/// At most this many ranges that cover `0..length`, from the end. Their size is a power of two, so pairs stay whole.
fn cut(length: usize, pieces: usize) -> impl Iterator<Item = Range<usize>> {
    let size = length.div_ceil(pieces).next_power_of_two();
    (0..length).step_by(size).rev().map(move |start| start..length.min(start + size))
}
