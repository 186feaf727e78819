//! An input as lines of words.

/// The index of a line, and that of a word in it.
pub type Position = (usize, usize);

#[derive(Clone)]
pub struct Text {
    pub lines: Vec<Vec<String>>,
}

impl Text {
    pub fn parse(text: &str) -> Self {
        Self { lines: text.lines().map(|line| line.split_ascii_whitespace().map(str::to_owned).collect()).collect() }
    }

    pub fn render(&self) -> String {
        self.lines.iter().map(|words| words.join(" ") + "\n").collect()
    }

    pub fn word(&self, (line, word): Position) -> &str {
        &self.lines[line][word]
    }

    pub fn set(&mut self, (line, word): Position, value: impl ToString) {
        self.lines[line][word] = value.to_string();
    }

    /// The word there, if there is one and it could count or number something.
    pub fn natural(&self, (line, word): Position) -> Option<usize> {
        let number = integer(self.lines.get(line)?.get(word)?)?;
        u32::try_from(number).ok().map(|number| number as usize)
    }

    pub fn positions(&self, lines: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Position> {
        lines.into_iter().flat_map(|line| (0..self.lines[line].len()).map(move |word| (line, word)))
    }
}

/// Only as numbers are usually written: `007` is a string of digits.
pub fn integer(word: &str) -> Option<i128> {
    let is_padded = word.len() > 1 && word.trim_start_matches('-').starts_with(['0', '+']);
    word.parse().ok().filter(|number: &i128| !is_padded && number.unsigned_abs() <= u64::MAX.into())
}
