//! `--pattern`: any layout, described by the user.

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::lms::UploadAttempt;
use super::problems::{Problems, single};
use super::tree::{Leaf, Node};
use super::work::{self, ClassWork, Item, Placement};
use super::{ClassSearch, names};

pub struct LayoutPattern<'a> {
    text: &'a str,
    problems: &'a Problems<'a>,
    whole: Regex,
    /// The part that ends with the student's folder, where students have folders.
    home: Option<Regex>,
}

/// What a path says.
#[derive(Debug, PartialEq)]
pub struct PatternMatch {
    pub student: String,
    /// What `{group}` matched, or nothing.
    group: String,
    pub placement: Placement,
    /// How many parts of the path come before the student's own.
    skipped: usize,
}

/// Finds the mistakes that show without knowing the problems.
pub fn check_pattern(pattern: &str) -> Result<()> {
    ensure!(pattern.matches("{student}").count() == 1, "it needs {{student}}, once");
    ensure!(pattern.matches("{group}").count() <= 1, "it may have {{group}} only once");
    Ok(())
}

impl<'a> LayoutPattern<'a> {
    pub fn new(text: &'a str, problems: &'a Problems) -> Result<Self> {
        let attempt = || {
            let tidy = text.nfc().collect::<String>().replace('\\', "/");
            let tidy = tidy.trim_start_matches("./").trim_matches('/');
            check_pattern(tidy)?;
            let student = tidy.find("{student}").unwrap_or(0);
            let home = tidy[student..].find('/').map(|slash| &tidy[..student + slash]);
            let whole = compile(tidy, "(?:/.*)?", problems)?;
            anyhow::Ok(Self {
                text,
                problems,
                whole,
                home: home.map(|home| compile(home, "/.*", problems)).transpose()?,
            })
        };
        attempt()
            .with_context(|| format!("cannot use --pattern {text:?}; one that works is '{{student}}/{{problem}}.*'"))
    }

    pub fn read_class(&self, root: &Node, search: &ClassSearch) -> Result<ClassWork> {
        let top: Vec<_> = root.children(search).into_iter().flat_map(|children| children.values()).collect();
        let leaves: Vec<_> = top.par_iter().flat_map_iter(|node| node.leaves(search)).collect();
        let read = |shown: &str, found: &Leaf, wrapper: usize| {
            let path = shown.get(wrapper..)?;
            let (folder, name) = names::split(path);
            let unzipped: String =
                folder.split_terminator('/').map(|part| format!("{}/", names::unarchived(part))).collect();
            let repaired = match found {
                Leaf::UnreadableArchive(_) => format!("{}/", names::unarchived(name)),
                _ => names::repair(name, search.languages),
            };
            let forms = [format!("{unzipped}{repaired}"), format!("{folder}{repaired}"), path.to_owned()];
            let reading = forms.iter().find_map(|form| self.read(form));
            reading.or_else(|| forms.iter().find_map(|form| self.read_home(form)))
        };
        let matches = |wrapper| {
            let reads = |(shown, found): &(String, Leaf)| read(shown, found, wrapper);
            leaves.iter().filter_map(reads).any(|reading| reading.placement != Placement::Unmatched)
        };
        // A zip often holds one folder with everything in it.
        let wrapper = single(top.iter().filter(|node| node.holds_files())).map(|node| node.shown.len() + 1);
        let Some(wrapper) = [0].into_iter().chain(wrapper).find(|wrapper| matches(*wrapper)) else {
            let example = leaves.iter().find(|(_, found)| matches!(found, Leaf::File(_)));
            let example = example.map_or(String::new(), |(shown, _)| format!("; the paths are like {shown:?}"));
            bail!("no file matches --pattern {:?}{example}", self.text)
        };

        let (mut works, mut matched) = (ClassWork::default(), Vec::new());
        works.class.layout = "laid out by --pattern";
        let inside = top.iter().find(|node| node.holds_files()).and_then(|node| node.shown.get(..wrapper.max(1) - 1));
        for (shown, found) in leaves {
            let reading = read(&shown, &found, wrapper).filter(|_| inside.is_none_or(|top| shown.starts_with(top)));
            match (reading, found) {
                (None, Leaf::ClutterFolder) if !names::is_usual_clutter(names::split(&shown).1) => {
                    works.class.cannot_place(&shown, names::CLUTTER_FOLDER);
                }
                (_, Leaf::Clutter | Leaf::ClutterFolder) => works.class.ignored.push(shown),
                (None, _) => works.class.cannot_place(&shown, "it does not match --pattern"),
                (Some(reading), found) => {
                    let own = shown[wrapper..].splitn(reading.skipped + 1, '/').last().unwrap_or_default().to_owned();
                    matched.push((
                        Item::new(shown, own, found, UploadAttempt::default(), reading.placement.clone()),
                        reading,
                    ));
                }
            }
        }
        let ids = work::ids_in_groups(matched.iter().map(|(_, reading)| (&*reading.group, &*reading.student)));
        for (id, (item, _)) in ids.into_iter().zip(matched) {
            works.by_student.entry(id).or_default().items.push(item);
        }
        works.class.notes.extend(self.note_on_joined_folders(&works));
        Ok(works)
    }

    /// With `*/{student}`, namesakes in two folders are one student, which the user may not have meant.
    fn note_on_joined_folders(&self, works: &ClassWork) -> Option<String> {
        let before_student = self.text.split("{student}").next()?;
        if !before_student.contains("*/") || self.text.contains("{group}") || before_student.contains("{problem}") {
            return None;
        }
        let (id, [one, other]) = works.by_student.iter().find_map(|(id, work)| {
            let mut homes = work.items.iter().filter_map(|item| item.shown.strip_suffix(&item.own));
            let first = homes.next()?;
            Some((id, [first, homes.find(|home| *home != first)?]))
        })?;
        Some(format!("{one} and {other} were both taken for {id}; to keep namesakes apart, put {{group}} in --pattern"))
    }

    pub fn read(&self, path: &str) -> Option<PatternMatch> {
        let captures = self.whole.captures(path)?;
        let mut named = (0..captures.len()).filter_map(|index| captures.name(&format!("problem{index}")));
        let placement = match named.next().map(|name| self.problems.named(name.as_str())) {
            None => Placement::Unknown,
            Some(problem) if named.all(|name| self.problems.named(name.as_str()) == problem) => {
                Placement::Problem(problem?.into())
            }
            Some(_) => return None,
        };
        reading(path, &captures, placement)
    }

    fn read_home(&self, path: &str) -> Option<PatternMatch> {
        reading(path, &self.home.as_ref()?.captures(path)?, Placement::Unmatched)
    }
}

fn reading(path: &str, captures: &regex::Captures, placement: Placement) -> Option<PatternMatch> {
    let (student, group) = (captures.name("student")?, captures.name("group").map_or("", |group| group.as_str()));
    let skipped = path[..student.start()].matches('/').count() + usize::from(path[student.end()..].contains('/'));
    let student = student.as_str().trim();
    (!student.is_empty()).then(|| PatternMatch { student: student.into(), group: group.into(), placement, skipped })
}

fn compile(pattern: &str, ending: &str, problems: &Problems) -> Result<Regex> {
    let mut ids: Vec<_> = problems.ids().map(regex::escape).collect();
    ids.sort_by_key(|id| std::cmp::Reverse(id.len()));
    let (mut regex, mut rest, mut count) = (String::from("(?is)^"), pattern, 0);
    while let Some(letter) = rest.chars().next() {
        let marks = ["{student}", "{group}", "{problem}", "**/", "**", "*", "?"];
        let mark = marks.into_iter().find(|mark| rest.starts_with(mark));
        let token = if rest == ".*" { rest } else { mark.unwrap_or(&rest[..letter.len_utf8()]) };
        regex += &match token {
            "{student}" => "(?<student>[^/]+?)".into(),
            "{group}" => "(?<group>[^/]+?)".into(),
            "{problem}" => {
                count += 1;
                format!("(?<problem{count}>{})", ids.join("|"))
            }
            "**/" => "(?:.*/)?".into(),
            "**" => ".*".into(),
            "*" => "[^/]*".into(),
            "?" => "[^/]".into(),
            // An executable has no extension.
            ".*" => r"(?:\.[^./]*)?".into(),
            "{" | "}" => bail!("only {{student}}, {{group}} and {{problem}} can stand in braces"),
            literal => regex::escape(literal),
        };
        rest = &rest[token.len()..];
    }
    Ok(Regex::new(&format!("{regex}{ending}$"))?)
}
