//! A generator's size: how large an input it is asked for.

#[derive(Clone, Copy, Debug)]
pub struct Size(usize);

impl Size {
    pub const MAX: usize = 100;

    pub fn new(size: usize) -> Option<Self> {
        (1..=Self::MAX).contains(&size).then_some(Self(size))
    }

    /// `least` at size 1, rising evenly to `most` at size 100.
    pub(crate) fn scale(self, least: usize, most: usize) -> usize {
        least + (most - least) * (self.0 - 1) / (Self::MAX - 1)
    }
}
