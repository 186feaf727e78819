//! Whose each file is, in the layouts that need no `--pattern`.
//!
//! A layout is told from the names at the top of the class, which students do not choose. docs/classes.md gives the
//! rules in the order in which [`LayoutReader::read`] tries them.

mod shape;

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::lms::{self, Lms, UploadName};
use super::problems::{Problems, is_generic};
use super::tree::{Leaf, Node};
use super::work::{self, ClassWork, Item, Placement};
use super::{Class, ClassSearch, names, student_file};

/// How many folders around a class are looked through.
const MAX_WRAPPERS: usize = 8;

pub fn read_class(root: &Node, search: &ClassSearch, problems: &Problems) -> Result<ClassWork> {
    let mut reader = LayoutReader { search, problems, owned: Vec::new(), class: Class::default() };
    reader.read(root, 0)?;
    let items = |StudentNode { upload, node, placement }: &StudentNode| {
        let item = |(shown, found): (String, Leaf)| {
            let own = format!("{}{}", upload.own, &shown[node.shown.len()..]).trim_start_matches('/').to_owned();
            Item::new(shown, own, found, upload.attempt.clone(), placement.clone())
        };
        node.leaves(search).into_iter().map(item).collect::<Vec<_>>()
    };
    let items: Vec<_> = reader.owned.par_iter().map(items).collect();
    let mut works = ClassWork { class: reader.class, ..ClassWork::default() };
    for (StudentNode { upload, .. }, items) in reader.owned.into_iter().zip(items) {
        let work = works.by_student.entry(upload.id).or_default();
        work.name = upload.name;
        work.items.extend(items);
    }
    Ok(works)
}

/// A file or folder that is one student's.
struct StudentNode<'a> {
    upload: UploadName,
    node: &'a Node,
    placement: Placement,
}

struct LayoutReader<'a> {
    search: &'a ClassSearch<'a>,
    problems: &'a Problems<'a>,
    owned: Vec<StudentNode<'a>>,
    class: Class,
}

impl<'a> LayoutReader<'a> {
    fn read(&mut self, top: &'a Node, depth: usize) -> Result<()> {
        if self.search.one_student {
            self.one_student(top);
            return Ok(());
        }
        let (folders, has_sources) = (self.folders(top), !self.sources(top).is_empty());
        let joins_as_one = self.joins_as_one_student(top);
        if joins_as_one == Some(false) && self.search.known_students.has(top.title()) {
            bail!(
                "{} is a student of the class, but its folder holds names like other students'; \
                 pass --one-student if it is all this student's work, or else --pattern '{{student}}'",
                top.title()
            );
        }
        if let Some(system) = self.system(top) {
            self.download(top, system);
        } else if joins_as_one == Some(true) {
            self.one_student(top);
        } else if let Some(inner) = self.wrapped(top).filter(|_| depth < MAX_WRAPPERS) {
            self.leave_all_but(top, &[inner]);
            self.read(inner, depth + 1)?;
        } else if !has_sources && folders.len() > 1 && folders.iter().all(|one| self.system(one).is_some()) {
            self.leave_all_but(top, &folders);
            folders.iter().try_for_each(|folder| self.read(folder, depth + 1))?;
        } else if joins_as_one.is_none() && self.is_one_student(top) {
            self.one_student(top);
        } else if !has_sources && self.is_by_problem(&folders) {
            self.leave_all_but(top, &folders);
            folders.iter().for_each(|folder| self.students(folder, self.problems.named(folder.title())));
            self.class.layout = "a folder for each problem";
        } else if !has_sources && self.is_by_group(&folders) {
            self.leave_all_but(top, &folders);
            self.groups(&folders)?;
        } else {
            self.students(top, None);
            self.note_other_readings(top, joins_as_one.is_some());
        }
        Ok(())
    }

    /// Says where a folder that was read as a folder of students might be something else.
    fn note_other_readings(&mut self, top: &'a Node, has_known_students: bool) {
        let folders = self.folders(top);
        if !has_known_students && !self.search.known_students.is_empty() && !self.solves_a_problem_twice(top) {
            let cure = "if it is one student's own, pass --one-student";
            self.class.notes.push(format!("{} was taken for a folder of new students; {cure}", top.title()));
        }
        if self.may_be_groups(&folders)
            && let Some(group) = folders.iter().find(|one| self.may_hold_students(one))
        {
            let cure = "if it is a group, pass --pattern '{group}/{student}'";
            self.class.notes.push(format!("{} was taken for one student; {cure}", group.shown));
        }
    }

    fn one_student(&mut self, folder: &'a Node) {
        self.class.layout = "one student's folder";
        self.give(names::original(folder.title()), "", folder, None);
    }

    fn groups(&mut self, groups: &[&'a Node]) -> Result<()> {
        let mut members = Vec::new();
        for group in groups {
            self.students(group, None);
            members.extend(self.owned[members.len()..].iter().map(|owned| (group.title(), owned.upload.id.clone())));
        }
        let ids = work::ids_in_groups(members.iter().map(|(group, name)| (*group, name.as_str())));
        if let Some(((_, name), _)) = members.iter().zip(&ids).find(|((_, name), id)| name != *id) {
            let mut solved = BTreeSet::new();
            if groups.iter().flat_map(|group| self.problems_in(group)).all(|problem| solved.insert(problem)) {
                bail!(
                    "{name} is in several folders, which hold different problems; pass --pattern '*/{{student}}' \
                     if that is one student, or --pattern '{{group}}/{{student}}' if they are namesakes"
                );
            }
        }
        if let Some(group) = groups.iter().find(|group| !self.solves_a_problem_twice(group)) {
            let cure = "if it is one student, pass --pattern '{student}'";
            self.class.notes.push(format!("{} was taken for a group of students; {cure}", group.shown));
        }
        self.owned.iter_mut().zip(ids).for_each(|(owned, id)| owned.upload.id = id);
        self.class.layout = "a folder for each group, and in it for each student";
        Ok(())
    }

    fn download(&mut self, folder: &'a Node, system: Lms) {
        let (mut uploads, mut nodes) = (Vec::new(), Vec::new());
        let stray = format!("it is not named like the rest of {}", system.download());
        for entry in self.children(folder) {
            if let Some(upload) = system.read(&entry.name).filter(|_| !entry.is_clutter()) {
                uploads.push(upload);
                nodes.push(entry);
            } else if lms::is_index(&entry.name) {
                self.class.ignored.push(entry.shown.clone());
            } else if let Some(id) = self.student_beside_download(entry) {
                self.class.notes.push(format!("{} was taken for the work of {id}, though {stray}", entry.shown));
                self.give(&id, if entry.holds_files() { "" } else { &entry.name }, entry, None);
            } else {
                self.leave(entry, &stray);
            }
        }
        system.resolve_ids(&mut uploads);
        for (upload, node) in uploads.into_iter().zip(nodes) {
            if let Some(other) = &upload.other_reading {
                self.class.notes.push(format!(
                    "{} was taken for the work of {}, but may be that of {}; \
                     rename it so that only the student's and the file's numbers stand side by side",
                    node.shown, upload.id, other.id
                ));
            }
            self.owned.push(StudentNode { upload, node, placement: Placement::Unknown });
        }
        self.class.layout = system.download();
    }

    /// Whose a file or folder is that was put beside a download, if its name says so and it has work for a problem.
    fn student_beside_download(&self, entry: &'a Node) -> Option<String> {
        let id = match entry.source_stem(self.search.languages) {
            Some(stem) => self.problems.split(stem)?.0.to_owned(),
            None if entry.holds_files() && !self.problems_in(entry).is_empty() => entry.title().to_owned(),
            None => return None,
        };
        (!self.problems.is_impersonal(&id) && !names::is_auxiliary(&id)).then_some(id)
    }

    /// A folder, a zip or a file for each student. `problem` is the one that `top` is named for.
    fn students(&mut self, top: &'a Node, problem: Option<&'a str>) {
        let (folders, sources) = (self.folders(top), self.sources(top));
        self.class.layout = if folders.is_empty() { "a file for each student" } else { "a folder for each student" };
        // GitHub Classroom clones `homework-login` into `homework-submissions`.
        let prefix = top.title().strip_suffix("submissions").filter(|prefix| prefix.ends_with('-')).unwrap_or("");
        let given = problem.or(self.problems.only());
        // With one problem, `s01_camelot.cpp` is the student `s01_camelot`, unless other names tell of other problems.
        let stems = sources.iter().copied().chain(folders.iter().map(|folder| folder.title()));
        let names_tell = problem.is_none()
            && (given.is_none()
                || !self.search.known_students.is_empty() && self.splits_as_earlier(&sources)
                || stems.filter_map(|stem| self.problems.split(stem)).any(|(_, named)| Some(named) != given));

        for entry in self.children(top) {
            let source_stem = entry.source_stem(self.search.languages);
            let stem = source_stem.unwrap_or(entry.title());
            let told = self.problems.split(stem).filter(|_| names_tell);
            let is_program = source_stem.is_some()
                || matches!(entry.found(), Some(Leaf::File(path))
                    if names::is_in_another_language(&entry.name) || student_file::is_executable(path));
            if entry.holds_files() {
                let id = if entry.is_zip() { names::original(stem) } else { stem };
                match told.filter(|_| entry.is_zip()) {
                    Some((id, problem)) => self.give(id, "", entry, Some(problem)),
                    // `camelot/s01/main.cpp` is then read as `s01/camelot/main.cpp` is.
                    None => self.give(id.strip_prefix(prefix).unwrap_or(id), problem.unwrap_or(""), entry, None),
                }
            } else if !is_program && names::is_by_product(&entry.name) && !entry.is_clutter() {
                self.class.ignored.push(entry.shown.clone());
            } else if !is_program {
                self.leave(entry, "it is neither a student's folder nor a program");
            } else if (!folders.is_empty() || given.is_none()) && self.problems.is_impersonal(stem) {
                self.leave(entry, "its name does not say whose it is; move it into a student's folder");
            } else if let Some((id, problem)) = told.or(given.map(|problem| (stem, problem))) {
                let id = if source_stem.is_some() || told.is_some() { id } else { without_program_extension(id) };
                self.give(id, &entry.name, entry, Some(problem));
            } else {
                self.leave(entry, "its name does not say which problem it is for; name one with --problem");
            }
        }
    }

    /// Whether a source is named for a problem and for a student as the earlier class has them.
    fn splits_as_earlier(&self, stems: &[&str]) -> bool {
        stems
            .iter()
            .filter_map(|stem| self.problems.split(stem))
            .any(|(id, _)| self.search.known_students.could_have(id))
    }

    fn give(&mut self, id: &str, own: &str, node: &'a Node, problem: Option<&str>) {
        if self.problems.version_of(id).is_some() || is_generic(id) || names::is_among(id, "tests testdata data docs") {
            let shown = if node.shown.is_empty() { &node.name } else { &node.shown };
            self.class.notes.push(format!("{shown} was taken for the work of a student called {id}"));
        }
        let upload = UploadName { id: id.into(), own: own.into(), ..UploadName::default() };
        self.owned.push(StudentNode {
            upload,
            node,
            placement: problem.map_or(Placement::Unknown, |id| Placement::Problem(id.into())),
        });
    }

    fn leave_all_but(&mut self, top: &'a Node, kept: &[&Node]) {
        let kept: BTreeSet<_> = kept.iter().map(|node| &node.shown).collect();
        for entry in self.children(top).filter(|entry| !kept.contains(&entry.shown)) {
            self.leave(entry, "it lies outside the folder that holds the students");
        }
    }

    fn leave(&mut self, entry: &Node, reason: &str) {
        match entry.found() {
            Some(Leaf::ClutterFolder) if !names::is_usual_clutter(&entry.name) => {
                self.class.cannot_place(&entry.shown, names::CLUTTER_FOLDER);
            }
            Some(Leaf::Clutter | Leaf::ClutterFolder) => self.class.ignored.push(entry.shown.clone()),
            Some(Leaf::Refused(why) | Leaf::UnreadableFile(why)) => self.class.cannot_place(&entry.shown, why),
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
