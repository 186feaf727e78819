//! Keeps the comments inside an array or an inline table with the entries that they are about.
//!
//! The parser gives the comment at the end of an entry's line to the next entry, so a plain edit would move or drop it.

use toml_edit::Value;

use super::settings::text_of;

#[derive(Default)]
struct Entry {
    /// A table's key, or an array's string.
    name: String,
    text: String,
    /// Whole lines.
    above: String,
    beside: String,
}

/// `new` with an entry on each line and the comments of `old`, if that is written on several lines.
pub fn laid_out_like(old: &Value, new: &Value) -> Option<Value> {
    let ((opening, old, closing), (_, new_entries, _)) = (entries(old).filter(|_| is_spread(old))?, entries(new)?);
    let mut lines = format!("{opening}\n");
    for gone in old.iter().filter(|old| new_entries.iter().all(|new| new.name != old.name)) {
        if !gone.above.is_empty() || !gone.beside.is_empty() {
            lines += &format!("{}    # {}{}\n", gone.above, gone.text, gone.beside);
        }
    }
    for Entry { name, text, .. } in &new_entries {
        let (above, beside) =
            old.iter().find(|old| old.name == *name).map_or(("", ""), |old| (&old.above, &old.beside));
        lines += &format!("{above}    {text},{beside}\n");
    }
    if new.is_array() { format!("[{lines}{closing}]") } else { format!("{{{lines}{closing}}}") }.parse().ok()
}

fn is_spread(value: &Value) -> bool {
    value.clone().decorated("", "").to_string().contains('\n')
}

/// The comment beside the opening bracket, the entries, and the comments before the closing one.
fn entries(value: &Value) -> Option<(String, Vec<Entry>, String)> {
    let bare = |value: &Value| value.clone().decorated("", "").to_string();
    let mut parts = Vec::new();
    let trailing = match value {
        Value::Array(array) => {
            for value in array {
                let name = value.as_str().map_or_else(|| bare(value), str::to_owned);
                parts.push((name, bare(value), value.decor().prefix(), value.decor().suffix()));
            }
            array.trailing()
        }
        Value::InlineTable(table) => {
            for (name, value) in table {
                let key = table.key(name)?;
                let text = format!("{} = {}", key.display_repr(), bare(value));
                parts.push((name.to_owned(), text, key.leaf_decor().prefix(), value.decor().suffix()));
            }
            table.trailing()
        }
        _ => return None,
    };
    // The first entry stands for the opening bracket.
    let (mut entries, mut gap) = (vec![Entry::default()], String::new());
    for (name, text, before, after) in parts {
        let above = split_gap(&(gap + text_of(before)), entries.last_mut()?);
        entries.push(Entry { name, text, above, beside: String::new() });
        gap = text_of(after).to_owned();
    }
    let closing = split_gap(&(gap + text_of(Some(trailing))), entries.last_mut()?);
    Some((entries.remove(0).beside, entries, closing))
}

/// Gives the first line of what lies between two entries to the earlier one, and returns the other comments.
fn split_gap(gap: &str, earlier: &mut Entry) -> String {
    let (first, rest) = gap.split_once('\n').unwrap_or((gap, ""));
    first.trim_end().clone_into(&mut earlier.beside);
    rest.lines().filter(|line| line.contains('#')).map(|line| format!("{line}\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(old: &str, new: &str) -> Option<String> {
        laid_out_like(&old.parse().unwrap(), &new.parse().unwrap()).map(|value| value.to_string())
    }

    #[test]
    fn comments_stay_with_their_entries() {
        assert_eq!(edited("['a', 'b']", "['a']"), None);
        assert_eq!(
            edited("[ # easy first\n  # new\n  'a', # one\n  'b' # two\n  # more?\n]", "['b', 'a', 'c']").unwrap(),
            "[ # easy first\n    'b', # two\n  # new\n    'a', # one\n    'c',\n  # more?\n]"
        );
        assert_eq!(
            edited("{\n  s2 = 1, # ill\n  s1 = 2, # trip\n}", "{ s2 = 3, s3 = 4 }").unwrap(),
            "{\n    # s1 = 2 # trip\n    s2 = 3, # ill\n    s3 = 4,\n}"
        );
    }
}
