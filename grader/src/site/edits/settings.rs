//! Changes to judge.toml.

use anyhow::{Context, Result, anyhow, ensure};
use toml_edit::{Decor, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value};

use super::comments::laid_out_like;
use crate::files::{self, familiar};
use crate::site::catalog::{Catalog, Draft, Participant};
use crate::workspace::JUDGE_TOML;

/// Each key with its new value, or with none to remove it.
pub type Changes<'a> = Vec<(&'a str, Option<Value>)>;

pub fn add_assignment(catalog: &Catalog, id: &str, keys: Changes) -> Result<Draft> {
    edit_text(catalog, |text| {
        let is_taken = text
            .parse::<DocumentMut>()?
            .get("assignment")
            .and_then(Item::as_table_like)
            .is_some_and(|all| all.iter().any(|(known, _)| known.to_lowercase() == id.to_lowercase()));
        ensure!(!is_taken, "there is an assignment `{id}` already; choose another id");
        let own = Table::from_iter(keys.into_iter().filter_map(|(key, value)| Some((key, value?))));
        // It is added as text, so that the comments at the end of the file stay with what they are about.
        let start = if text.is_empty() { String::new() } else { format!("{}\n\n", text.trim_end()) };
        Ok(format!("{start}[assignment.{}]\n{own}", toml_edit::Key::new(id)))
    })
}

pub fn change_assignment(catalog: &Catalog, id: &str, changes: Changes) -> Result<Draft> {
    edit_assignment(catalog, id, |assignment| {
        changes.into_iter().for_each(|(key, value)| set(assignment, key, value));
    })
}

pub fn set_extension(catalog: &Catalog, id: &str, student: &Participant, until: Option<Value>) -> Result<Draft> {
    edit_assignment(catalog, id, |assignment| {
        if assignment.get("extensions").is_none() && until.is_some() {
            set(assignment, "extensions", Some(InlineTable::new().into()));
        }
        let Some(mut extensions) = assignment.get("extensions").cloned() else { return };
        set(&mut extensions, student.rules.extension.as_deref().unwrap_or(&student.id), until);
        match extensions {
            Item::Value(Value::InlineTable(mut table)) => {
                table.fmt();
                set(assignment, "extensions", Some(table.into()));
            }
            table => assignment["extensions"] = table,
        }
    })
}

pub(super) fn name_roster(catalog: &Catalog, file: &str) -> Result<Draft> {
    edit_text(catalog, |text| {
        Ok(format!("roster = {}\n{}{text}", Value::from(file), if text.is_empty() { "" } else { "\n" }))
    })
}

/// A time as a browser's field sends it, on the course's clocks.
pub fn time_value(typed: &str) -> Result<Value> {
    let mistake = || anyhow!("`{typed}` is not a date and a time; write it like 2027-01-15 23:59");
    let time: jiff::civil::DateTime = typed.parse().ok().filter(|_| typed.contains(':')).ok_or_else(mistake)?;
    time.strftime("%Y-%m-%dT%H:%M:%S").to_string().parse().map_err(|_| mistake())
}

fn edit_assignment(catalog: &Catalog, id: &str, edit: impl FnOnce(&mut Item)) -> Result<Draft> {
    edit_text(catalog, |text| {
        let mut document: DocumentMut = text.parse()?;
        let all = document.get_mut("assignment").and_then(Item::as_table_like_mut);
        edit(all.and_then(|all| all.get_mut(id)).with_context(|| format!("{JUDGE_TOML} has no assignment `{id}`"))?);
        Ok(document.to_string())
    })
}

/// The file keeps its line ends.
fn edit_text(catalog: &Catalog, edit: impl FnOnce(&str) -> Result<String>) -> Result<Draft> {
    let path = familiar(&catalog.root.join(JUDGE_TOML));
    let text = files::read_text(&path)?;
    ensure!(!text.contains(char::REPLACEMENT_CHARACTER), "{} is not in UTF-8; save it so", path.display());
    let edited = edit(&text.replace("\r\n", "\n"))?;
    Ok(Draft { path, bytes: if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited }.into_bytes() })
}

/// A new value keeps the comments of the old one. Those of a key that is removed move above its table.
fn set(item: &mut Item, key: &str, value: Option<Value>) {
    let Some(table) = item.as_table_like_mut() else { return };
    match (table.get_mut(key).and_then(Item::as_value_mut), value) {
        (Some(old), Some(new)) => {
            let mut new = laid_out_like(old, &new).unwrap_or(new);
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        (None, Some(new)) => _ = table.insert(key, Item::Value(new)),
        (_, None) => {
            let comments = comments_of(table, key);
            table.remove(key);
            if let Some(decor) = item.as_table_mut().map(Table::decor_mut).filter(|_| !comments.is_empty()) {
                decor.set_prefix(format!("{}{comments}", text_of(decor.prefix())));
            }
        }
    }
}

fn comments_of(table: &dyn TableLike, key: &str) -> String {
    let Some((key, item)) = table.get_key_value(key) else { return String::new() };
    let around = [key.leaf_decor().prefix(), item.as_value().map(Value::decor).and_then(Decor::suffix)];
    let lines = around.into_iter().flat_map(|text| text_of(text).lines()).map(str::trim);
    lines.filter(|line| line.starts_with('#')).map(|line| format!("{line}\n")).collect()
}

pub(super) fn text_of(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}
