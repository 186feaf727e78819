//! YAML as packages really write it: a word where a list is due, a number where a word is.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::package::Package;

/// A file that is empty or not there has every default.
pub fn read<T: DeserializeOwned + Default>(package: &Package, name: &str) -> Result<T> {
    parse(package, name, &package.optional_text(name)?.unwrap_or_default())
}

pub fn parse<T: DeserializeOwned + Default>(package: &Package, name: &str, text: &str) -> Result<T> {
    // Otherwise an argument `n` would be read as false.
    let options = serde_saphyr::options! { strict_booleans: true };
    let value: Result<Option<T>, _> = serde_saphyr::from_str_with_options(text, options);
    value.map(Option::unwrap_or_default).map_err(|error| anyhow!("{}: {error}", package.label(name)))
}

/// A scalar as it was written.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The items of a list, or the words of a scalar.
pub fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().map(text).collect(),
        scalar => text(scalar).split_whitespace().map(str::to_owned).collect(),
    }
}
