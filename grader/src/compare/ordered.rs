//! Walks two texts side by side to their first difference.

use std::io;
use std::ops::ControlFlow::{self, Break, Continue};

use super::scan::{common_prefix, is_blank, is_space};
use super::shortcut::{Squeezer, skip_close_numbers, skip_identical};
use super::window::{MAX_WHOLE_TOKEN, Window};
use super::{Comparison, Difference, Mode, message};

/// A shortcut that gets less far than this was not worth trying.
const WORTHWHILE: usize = 256;
const MAX_TOKENS_BETWEEN_SHORTCUTS: usize = 4096;

pub fn compare<'a>(
    comparison: &Comparison,
    expected: Window<'a>,
    actual: Window<'a>,
) -> io::Result<Option<Difference>> {
    let mut walk = Walk { comparison, expected, actual };
    match walk.run()? {
        Stop::End => Ok(None),
        Stop::Mismatch { depth } => message::explain(comparison, walk.expected, walk.actual, depth).map(Some),
    }
}

enum Stop {
    End,
    /// The cursors are at the difference, and `depth` bytes into their tokens.
    Mismatch {
        depth: u64,
    },
}

const MISMATCH: ControlFlow<Stop> = Break(Stop::Mismatch { depth: 0 });

struct Walk<'a, 'b> {
    comparison: &'b Comparison,
    expected: Window<'a>,
    actual: Window<'a>,
}

impl Walk<'_, '_> {
    fn run(&mut self) -> io::Result<Stop> {
        let mut squeezer = Squeezer::default();
        let mut tokens = 1;
        loop {
            for _ in 0..tokens {
                if let Break(stop) = self.pass_space()? {
                    return Ok(stop);
                }
                if let Break(stop) = self.pass_token()? {
                    return Ok(stop);
                }
            }
            let Self { comparison, expected, actual } = self;
            let skipped = skip_identical(comparison, expected, actual)
                + squeezer.skip(comparison, expected, actual)
                + skip_close_numbers(comparison, expected, actual);
            tokens = if skipped < WORTHWHILE { MAX_TOKENS_BETWEEN_SHORTCUTS.min(tokens * 2) } else { 1 };
        }
    }

    /// Goes on to the next token of both texts.
    #[inline]
    fn pass_space(&mut self) -> io::Result<ControlFlow<Stop>> {
        let Self { expected, actual, .. } = self;
        loop {
            let next = match self.comparison.mode {
                Mode::Exact | Mode::Spacing => (expected.peek()?, actual.peek()?),
                Mode::Lines => match (expected.skip(is_blank)?, actual.skip(is_blank)?) {
                    (None, _) | (_, None) => (expected.skip(is_space)?, actual.skip(is_space)?),
                    next => next,
                },
                _ => (expected.skip(is_space)?, actual.skip(is_space)?),
            };
            match next {
                (None, None) => return Ok(Break(Stop::End)),
                (Some(left), Some(right)) if !is_space(left) && !is_space(right) => return Ok(Continue(())),
                (left, right) if left != right => return Ok(MISMATCH),
                _ => {
                    expected.advance(1);
                    actual.advance(1);
                }
            }
        }
    }

    #[inline]
    fn pass_token(&mut self) -> io::Result<ControlFlow<Stop>> {
        let (expected, actual) = (self.expected.token()?, self.actual.token()?);
        let lengths = (expected.len(), actual.len());
        if lengths.0.max(lengths.1) > MAX_WHOLE_TOKEN {
            return self.pass_long_token();
        }
        if !self.comparison.same_token(expected, actual) {
            return Ok(MISMATCH);
        }
        self.expected.advance(lengths.0);
        self.actual.advance(lengths.1);
        Ok(Continue(()))
    }

    #[cold]
    fn pass_long_token(&mut self) -> io::Result<ControlFlow<Stop>> {
        let mut depth = 0;
        loop {
            let (expected, actual) = (self.expected.token()?, self.actual.token()?);
            let common = common_prefix(expected, actual, self.comparison.ignore_case);
            let same = common == expected.len().max(actual.len());
            self.expected.advance(common);
            self.actual.advance(common);
            depth += common as u64;
            if common <= MAX_WHOLE_TOKEN {
                return Ok(if same { Continue(()) } else { Break(Stop::Mismatch { depth }) });
            }
        }
    }
}
