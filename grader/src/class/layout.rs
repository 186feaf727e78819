//! Whose each file is, in the layouts that need no `--pattern`.
//!
//! A layout is told from the names at the top of the class, which students do not choose.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::lms::{self, Attempt, Upload};
use super::problems::{Problems, single};
use super::tree::{Found, Node};
use super::{Class, Search, names, piece};

/// Folders in which olympiad systems and coaches keep the students.
const HOLDERS: &str = "source src players contestants submissions students class thisinh bailam";

/// The files of each student by id, and a class with what belongs to nobody.
#[derive(Default)]
pub struct Sorted {
    pub works: BTreeMap<String, Work>,
    pub class: Class,
}

#[derive(Default)]
pub struct Work {
    pub name: Option<String>,
    pub items: Vec<Item>,
}

/// One file of a student's.
pub struct Item {
    /// The path from the top of the class.
    pub shown: String,
    /// The path that the student gave it.
    pub own: String,
    pub found: Found,
    pub attempt: Attempt,
    pub role: Role,
}

/// What the layout says a file is for.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Unknown,
    Problem(String),
    /// Only for another file to include or import.
    Spare,
}

pub fn sort(root: &Node, search: &Search, problems: &Problems) -> Sorted {
    let mut reader = Reader { search, problems, shares: Vec::new(), class: Class::default() };
    reader.read(root, 0);
    let items = |(upload, node, role): &(Upload, &Node, Role)| {
        let item = |(shown, found): (String, Found)| {
            let own = format!("{}{}", upload.own, &shown[node.shown.len()..]).trim_start_matches('/').to_owned();
            Item { shown, own, found, attempt: upload.attempt.clone(), role: role.clone() }
        };
        node.leaves(search.cache).into_iter().map(item).collect::<Vec<_>>()
    };
    let items: Vec<_> = reader.shares.par_iter().map(items).collect();
    let mut works = BTreeMap::<_, Work>::new();
    for ((upload, ..), items) in reader.shares.into_iter().zip(items) {
        let work = works.entry(upload.id).or_default();
        work.name = upload.name;
        work.items.extend(items);
    }
    Sorted { works, class: reader.class }
}

struct Reader<'a> {
    search: &'a Search<'a>,
    problems: &'a Problems<'a>,
    /// Each file or folder that is one student's.
    shares: Vec<(Upload, &'a Node, Role)>,
    class: Class,
}

impl<'a> Reader<'a> {
    fn read(&mut self, top: &'a Node, depth: usize) {
        let folders = self.folders(top);
        let programs = self.programs(top);
        if let Some(system) = self.system(top) {
            self.download(top, system);
        } else if self.search.one_student || self.search.earlier.could_have(top.title()) {
            self.class.layout = "one student's folder";
            self.share(top.title(), "", top, Role::Unknown);
        } else if let Some(inner) = self.wrapped(top, &folders, &programs).filter(|_| depth < 8) {
            self.leave_all_but(top, &[inner]);
            self.read(inner, depth + 1);
        } else if programs.is_empty() && folders.len() > 1 && folders.iter().all(|one| self.system(one).is_some()) {
            self.leave_all_but(top, &folders);
            folders.iter().for_each(|folder| self.read(folder, depth + 1));
        } else if self.is_one_student(top) {
            self.class.layout = "one student's folder";
            self.share(top.title(), "", top, Role::Unknown);
        } else if programs.is_empty() && !folders.is_empty() && self.is_by_problem(&folders) {
            self.leave_all_but(top, &folders);
            folders.iter().for_each(|folder| self.plain(folder, self.problems.named(folder.title())));
            self.class.layout = "a folder for each problem";
        } else if programs.is_empty() && self.is_by_group(&folders) {
            self.leave_all_but(top, &folders);
            folders.iter().for_each(|folder| self.plain(folder, None));
            self.class.layout = "a folder for each group, and in it for each student";
        } else {
            self.plain(top, None);
        }
    }

    fn children(&self, node: &'a Node) -> impl Iterator<Item = &'a Node> + use<'a> {
        node.children(self.search.cache).into_iter().flat_map(|children| children.values())
    }

    fn folders(&self, node: &'a Node) -> Vec<&'a Node> {
        self.children(node).filter(|child| child.holds_files()).collect()
    }

    /// The stems of the sources that lie right in a folder.
    fn programs(&self, node: &'a Node) -> Vec<String> {
        let files = self.children(node).filter(|child| matches!(child.found(), Some(Found::File(_) | Found::Lost(_))));
        let repaired = files.map(|file| names::repair(&file.name, self.search.languages));
        let sources = repaired.filter(|name| self.search.languages.of_file(name).is_some());
        sources.map(|name| names::stem(&name).to_owned()).collect()
    }

    /// The system that named most of what is in a folder.
    fn system(&self, folder: &'a Node) -> Option<(&'static str, lms::Reader)> {
        let counts = |child: &&Node| !matches!(child.found(), Some(Found::Clutter)) && !lms::is_index(&child.name);
        let entries: Vec<_> = self.children(folder).filter(counts).collect();
        lms::SYSTEMS.into_iter().find(|(_, read)| {
            let named = entries.iter().filter(|entry| read(&entry.name).is_some()).count();
            named > 0 && named * 2 >= entries.len()
        })
    }

    /// The folder that holds the class, where `top` only wraps it.
    fn wrapped(&self, top: &'a Node, folders: &[&'a Node], programs: &[String]) -> Option<&'a Node> {
        let is_holder = |folder: &Node| names::is_among(folder.title(), HOLDERS);
        let is_class = |folder: &'a Node| !self.is_one_student(folder) && folder.children(self.search.cache).is_some();
        if let Some(holder) = single(folders.iter().filter(|folder| is_holder(folder) && is_class(folder)))
            && (folders.len() == 1 || self.children(holder).any(Node::holds_files))
        {
            return Some(holder);
        }
        let inner = *single(folders).filter(|inner| programs.is_empty() && is_class(inner))?;
        let (students, sources) = (self.folders(inner), self.programs(inner));
        let is_student = |name: &str| self.problems.mentioned(name).is_none() && !names::is_generic(name);
        let count = students.iter().filter(|folder| is_student(folder.title())).count();
        let is_flat = sources.len() > 1 && !sources.iter().any(|stem| names::is_generic(stem));
        // A folder that was zipped has the zip's name.
        let is_zipped = top.is_zip() && (top.title() == inner.title() || sources.len() > 2);
        let is_wrapper = self.system(inner).is_some()
            || count > 1 && sources.is_empty()
            || (count > 0 || is_flat) && is_zipped
            || count > 0 && inner.title().ends_with("-submissions")
            || is_flat && inner.is_zip()
            || students.iter().any(|folder| is_holder(folder) && is_class(folder) && self.folders(folder).len() > 1)
            || students.len() > 1 && self.is_by_problem(&students) && is_zipped;
        (is_wrapper && self.problems.named(inner.title()).is_none() || count > 1 && is_zipped).then_some(inner)
    }

    /// Whether a folder holds work named for problems, and nothing named for a student.
    fn is_one_student(&self, folder: &'a Node) -> bool {
        let is_problem = |name: &str| self.problems.named(name).is_some();
        let is_impersonal = |name: &str| is_problem(name) || names::is_generic(name);
        let (folders, programs) = (self.folders(folder), self.programs(folder));
        let is_task =
            |task: &&'a Node| is_problem(task.title()) && self.programs(task).iter().any(|stem| is_impersonal(stem));
        let is_lone_main =
            folders.is_empty() && matches!(&programs[..], [only] if names::is_among(only, "main solution"));
        (is_lone_main || programs.iter().any(|stem| is_problem(stem)) || folders.iter().any(is_task))
            && programs.iter().all(|stem| is_impersonal(stem))
            && folders.iter().all(|one| is_impersonal(one.title()) || names::is_by_product(&format!("{}/", one.name)))
    }

    fn is_by_problem(&self, folders: &[&'a Node]) -> bool {
        let is_open = |folder: &Node| folder.children(self.search.cache).is_some();
        folders.iter().all(|folder| self.problems.named(folder.title()).is_some() && is_open(folder))
    }

    /// Whether each folder holds several students. Unlike one student's versions, they have names that occur once.
    fn is_by_group(&self, folders: &[&'a Node]) -> bool {
        let mut titles = BTreeSet::new();
        let mut is_group = |group: &'a Node| {
            let members = self.folders(group);
            let has_own_name =
                |one: &&Node| self.problems.mentioned(one.title()).is_none() && !names::is_generic(one.title());
            let stems = || members.iter().flat_map(|one| self.programs(one));
            let solved = || stems().filter_map(|stem| self.problems.named(&stem)).collect::<Vec<_>>();
            self.programs(group).is_empty()
                && members.iter().all(|one| has_own_name(one) && !one.is_zip() && titles.insert(one.title()))
                && BTreeSet::from_iter(solved()).len() < solved().len()
        };
        folders.len() > 1 && folders.iter().all(|group| is_group(group))
    }

    fn download(&mut self, folder: &'a Node, (system, read): (&'static str, lms::Reader)) {
        self.class.layout = system;
        let first = self.shares.len();
        for entry in self.children(folder) {
            match read(&entry.name).filter(|_| !matches!(entry.found(), Some(Found::Clutter))) {
                Some(upload) => self.shares.push((upload, entry, Role::Unknown)),
                None if lms::is_index(&entry.name) => self.class.ignored.push(entry.shown.clone()),
                None => self.leave(entry, &format!("it is not named like the rest of {system}")),
            }
        }
        if system.contains("Blackboard") {
            lms::same_title(self.shares[first..].iter_mut().map(|(upload, ..)| upload));
        }
    }

    /// A folder, a zip or a file for each student.
    fn plain(&mut self, top: &'a Node, problem: Option<&'a str>) {
        let role = |problem: Option<&str>| problem.map_or(Role::Unknown, |id| Role::Problem(id.into()));
        let (folders, programs) = (self.folders(top), self.programs(top));
        self.class.layout = if folders.is_empty() { "a file for each student" } else { "a folder for each student" };
        // GitHub Classroom clones `homework-login` into `homework-submissions`.
        let prefix = top.title().strip_suffix("submissions").filter(|prefix| prefix.ends_with('-')).unwrap_or("");
        let stems = programs.iter().map(String::as_str).chain(folders.iter().map(|folder| folder.title()));
        let named: BTreeSet<_> = stems.filter_map(|stem| Some(self.problems.split(stem)?.1)).collect();
        let given = problem.or(self.problems.only());
        let names_tell = problem.is_none() && (given.is_none() || named.iter().any(|id| Some(*id) != given));

        for entry in self.children(top) {
            let repaired = names::repair(&entry.name, self.search.languages);
            let is_source = self.search.languages.of_file(&repaired).is_some();
            let stem = if is_source { names::stem(&repaired) } else { entry.title() };
            let told = self.problems.split(stem).filter(|_| names_tell);
            let is_program = match entry.found() {
                Some(Found::File(path)) => {
                    is_source || names::is_in_another_language(&entry.name) || piece::is_executable(path)
                }
                Some(Found::Lost(_)) => is_source,
                _ => false,
            };
            if entry.holds_files() {
                let id = if entry.is_zip() { names::original(stem) } else { stem };
                match told.filter(|_| entry.is_zip()) {
                    Some((id, problem)) => self.share(id, "", entry, role(Some(problem))),
                    None => self.share(id.strip_prefix(prefix).unwrap_or(id), "", entry, role(problem)),
                }
            } else if !is_program && names::is_by_product(&entry.name) {
                self.class.ignored.push(entry.shown.clone());
            } else if !is_program {
                self.leave(entry, "it is neither a student's folder nor a program");
            } else if self.problems.named(stem).is_some() && !(folders.is_empty() && given.is_some()) {
                self.leave(entry, "its name does not say whose it is; move it into a student's folder");
            } else if let Some((id, problem)) = told.or(given.map(|problem| (stem, problem))) {
                let id = if is_source || told.is_some() { id } else { without_program_extension(id) };
                self.share(id, &entry.name, entry, role(Some(problem)));
            } else {
                self.leave(entry, "its name does not say which problem it is for; name one with --problem");
            }
        }
    }

    fn share(&mut self, id: &str, own: &str, node: &'a Node, role: Role) {
        self.shares.push((Upload { id: id.into(), own: own.into(), ..Upload::default() }, node, role));
    }

    fn leave_all_but(&mut self, top: &'a Node, kept: &[&Node]) {
        for entry in self.children(top).filter(|entry| !kept.iter().any(|kept| std::ptr::eq(*kept, *entry))) {
            self.leave(entry, "it lies outside the folder that holds the students");
        }
    }

    fn leave(&mut self, entry: &Node, reason: &str) {
        match entry.found() {
            Some(Found::Clutter) => self.class.ignored.push(entry.shown.clone()),
            Some(Found::Refused(why) | Found::Lost(why)) => self.class.cannot_place(&entry.shown, why),
            _ => self.class.cannot_place(&entry.shown, reason),
        }
    }
}

/// `s01.sh` is `s01`, but `first.last` keeps its dot.
fn without_program_extension(name: &str) -> &str {
    if names::is_among(&names::extension(name), "sh bash awk out bin exe elf") || names::is_in_another_language(name) {
        names::stem(name)
    } else {
        name
    }
}
