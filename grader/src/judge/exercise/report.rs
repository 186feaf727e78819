//! What the driver writes on stdout about one test. The submission runs in its process, so none of it is trusted.

use std::collections::HashMap;

/// Each field is a line with its name and its length in bytes, and then that many bytes. driver.py lists the names.
#[derive(Debug, Default)]
pub struct Report(HashMap<String, String>);

impl Report {
    /// It is `None` unless the driver came to its end.
    pub fn parse(mut bytes: &[u8]) -> Option<Self> {
        const MAX_FIELDS: usize = 16;
        let mut fields = HashMap::new();
        for _ in 0..MAX_FIELDS {
            let (header, rest) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
            let (name, length) = str::from_utf8(header).ok()?.trim_end().split_once(' ')?;
            if name == "end" {
                return Some(Self(fields));
            }
            let (value, rest) = rest.split_at_checked(length.parse().ok()?)?;
            fields.insert(name.to_owned(), String::from_utf8_lossy(value).into_owned());
            bytes = rest;
        }
        None
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn printed(&self) -> &str {
        self.get("printed").unwrap_or_default()
    }
}
