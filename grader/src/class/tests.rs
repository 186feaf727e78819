use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;

use proptest::prelude::*;
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use super::find::find;
use super::lms::Lms::{Blackboard, Brightspace, Canvas, Moodle};
use super::pattern::LayoutPattern;
use super::problems::Problems;
use super::work::Placement;
use super::*;
use crate::cache::Cache;
use crate::language::Languages;

const MAIN: &str = "int main() {}";

/// A class on disk. A path through `x.zip/` makes a zip, and one that ends with `/` an empty folder.
struct Fixture {
    folder: TempDir,
    problems: Vec<String>,
    others: Vec<String>,
    output_only: Vec<String>,
    pattern: Option<&'static str>,
    roster: Option<PathBuf>,
    earlier: KnownStudents,
    languages: Languages,
    cache: Cache,
}

fn packed(files: &[(&str, &str)]) -> BTreeMap<String, Vec<u8>> {
    let (mut plain, mut zips) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (path, text) in files {
        match path.split_once(".zip/") {
            Some((zip, inner)) => zips.entry(format!("{zip}.zip")).or_default().push((inner, *text)),
            None => drop(plain.insert(path.to_string(), text.as_bytes().to_vec())),
        }
    }
    for (name, files) in zips {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (path, bytes) in packed(&files) {
            zip.start_file(path, SimpleFileOptions::default()).unwrap();
            zip.write_all(&bytes).unwrap();
        }
        plain.insert(name, zip.finish().unwrap().into_inner());
    }
    plain
}

impl Fixture {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (path, bytes) in packed(files) {
            let full = folder.path().join("top").join(&path);
            if path.ends_with('/') {
                fs::create_dir_all(full).unwrap()
            } else {
                crate::files::write(&full, &bytes).unwrap()
            }
        }
        Self {
            folder,
            problems: vec!["camelot".into(), "chess".into()],
            others: Vec::new(),
            output_only: Vec::new(),
            pattern: None,
            roster: None,
            earlier: KnownStudents::default(),
            languages: Languages::new(&BTreeMap::new()).unwrap(),
            cache: Cache::temporary().unwrap(),
        }
    }

    /// Every file gets a program of its own.
    fn of(paths: &[&str]) -> Self {
        let texts: Vec<_> =
            paths.iter().map(|path| format!("{MAIN} // {}", crate::content::Digest::of(path))).collect();
        Self::new(&paths.iter().copied().zip(texts.iter().map(String::as_str)).collect::<Vec<_>>())
    }

    fn problems(self, ids: &str) -> Self {
        Self { problems: ids.split(' ').map(str::to_owned).collect(), ..self }
    }

    fn roster(self, text: &str) -> Self {
        let path = self.folder.path().join("roster.csv");
        fs::write(&path, text).unwrap();
        Self { roster: Some(path), ..self }
    }

    /// The class that the files join, as the file of each student's submission.
    fn joining(mut self, students: &[(&str, &str)]) -> Self {
        students.iter().for_each(|(id, file)| self.earlier.add(id, Some(file)));
        self
    }

    fn error_in(&self, path: &str) -> String {
        format!("{:#}", find(&self.folder.path().join("top").join(path), &self.search()).unwrap_err())
    }

    fn search(&self) -> ClassSearch<'_> {
        ClassSearch {
            problems: &self.problems,
            choice: if self.problems.len() == 1 { ProblemChoice::Named } else { ProblemChoice::Submitted },
            others: &self.others,
            output_only: &self.output_only,
            languages: &self.languages,
            pattern: self.pattern,
            roster: self.roster.as_deref(),
            excluded: &[],
            known_students: &self.earlier,
            one_student: false,
            encoding: None,
            cache: &self.cache,
        }
    }

    fn find_in(&self, path: &str) -> Class {
        find(&self.folder.path().join("top").join(path), &self.search()).unwrap()
    }

    fn find(&self) -> Class {
        self.find_in("")
    }
}

/// `student problem files`, with the entry first; then `? file` for what was not placed.
fn lines(class: &Class) -> Vec<String> {
    let mut lines = Vec::new();
    for Student { id, name, submissions, .. } in &class.students {
        let who = name.as_ref().map_or(id.clone(), |name| format!("{id}={name}"));
        lines.extend(submissions.is_empty().then(|| who.clone()));
        for (problem, submission) in submissions {
            let files = submission.source.as_ref().map_or("JE".into(), |source| {
                let rest = source.files.keys().filter(|file| Some(*file) != source.entry.as_ref());
                source.entry.iter().chain(rest).cloned().collect::<Vec<_>>().join(" ")
            });
            lines.push(format!("{who} {problem} {files}{}", if submission.late { " late" } else { "" }));
        }
    }
    lines.extend(class.unplaced.iter().map(|unplaced| format!("? {}", unplaced.file)));
    lines
}

#[track_caller]
fn check(fixture: Fixture, expected: &[&str]) -> Class {
    let class = fixture.find();
    assert_eq!(lines(&class), expected);
    class
}

#[test]
fn a_folder_for_each_student() {
    let fixture = Fixture::of(&[
        "s10/Camelot (1).CPP",
        "s10/chess.cpp.txt",
        "s2/camelot/main.cpp",
        "s2/hw/CHESS.py",
        "s2/notes.pdf",
        "s3/",
        "s4.zip/work/inner.zip/сhess.c",
        "Иван/hw3_camelot_final.cpp",
        "Иван/chses.cpp",
    ]);
    let expected = [
        "s2 camelot main.cpp",
        "s2 chess CHESS.py",
        "s3",
        "s4 chess сhess.c",
        "s10 camelot Camelot.cpp",
        "s10 chess chess.cpp",
        "Иван camelot hw3_camelot_final.cpp",
        "? s2/notes.pdf",
        "? Иван/chses.cpp",
    ];
    let class = check(fixture, &expected);
    assert_eq!(class.notes, ["Иван/hw3_camelot_final.cpp was taken for camelot"]);
    assert!(class.unplaced[1].reason.contains("if it is for chess"));
}

#[test]
fn by_products_are_ignored_unless_they_are_all_there_is() {
    let elf = "\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0";
    let mut files = vec![("a/camelot", elf), ("a/chess", elf), ("b/camelot.sh", "#!/bin/sh"), ("b/chess.cpp~", MAIN)];
    let by_products = ["a/camelot.cpp", "a/camelot.cpp~", "a/camelot.o", "a/.git/x", "__MACOSX/a/._camelot.cpp"];
    files.extend(by_products.map(|path| (path, MAIN)));
    let class = check(
        Fixture::new(&files),
        &["a camelot camelot.cpp", "a chess chess", "b camelot camelot.sh", "? b/chess.cpp~"],
    );
    assert_eq!(class.ignored.len(), 5);
}

#[test]
fn rival_files_are_named_and_copies_are_not_rivals() {
    let fixture = Fixture::of(&[
        "a/camelot.cpp",
        "a/camelot.py",
        "b/chess.cpp",
        "b/chess (1).cpp",
        "c/chess.cpp",
        "c/old/chess.cpp",
    ]);
    let class = check(fixture, &["a camelot JE", "b chess JE", "c chess chess.cpp", "? c/old/chess.cpp"]);
    let why = class.students[0].submissions["camelot"].source.clone().unwrap_err();
    assert!(why.contains("a/camelot.cpp") && why.contains("a/camelot.py"), "{why}");
    check(Fixture::new(&[("a/chess.cpp", MAIN), ("a/chess/chess.cpp", MAIN), ("b/", "")]), &["a chess chess.cpp", "b"]);
}

#[test]
fn a_program_gets_what_it_asks_for_and_nothing_of_a_classmate() {
    let fixture = Fixture::new(&[
        (
            "a/camelot.cpp",
            "#include \"Board.h\"\n#include \"../b/secret.h\"\nint far(int);\nvoid bfs() {}\nint main() {}",
        ),
        ("a/board.h", "struct Board { int size(); };"),
        ("a/board.cpp", "#include \"board.h\"\nint Board::size() { return 8; }"),
        ("a/extra.cpp", "int far(int x) { return x; }"),
        ("a/bfs.cpp", "void bfs() { draft"),
        ("a/chess.py", "import sys, moves\nfrom lib import grid"),
        ("a/moves.py", ""),
        ("a/lib/__init__.py", ""),
        ("a/lib/grid.py", ""),
        ("b/secret.h", ""),
        ("b/camelot/Main.java", "class Main { /* Draft */ public static void main(String[] a) { new Board(); } }"),
        ("b/camelot/Board.java", "class Board {}"),
        ("b/camelot/Draft.java", "class Draft {"),
        ("b/chess/run.py", "import solve"),
        ("b/chess/solve.py", "pass"),
        ("c/camelot.go", "func main() { far() }"),
        ("c/util.go", "func far() {}"),
        ("c/chess.pas", "uses\n Moves;"),
        ("c/moves.pas", "unit Moves;"),
    ]);
    let expected = [
        "a camelot camelot.cpp Board.h board.cpp board.h extra.cpp",
        "a chess chess.py lib/__init__.py lib/grid.py moves.py",
        "b camelot Main.java Board.java",
        "b chess run.py solve.py",
        "c camelot camelot.go util.go",
        "c chess chess.pas moves.pas",
        "? a/bfs.cpp",
        "? b/camelot/Draft.java",
        "? b/secret.h",
    ];
    check(fixture, &expected);
}

#[test]
fn with_one_problem_any_name_will_do_but_another_problems() {
    let fixture = || {
        Fixture::of(&["a/camelot.cpp", "a/chess.cpp", "b/chess.cpp", "c/main.cpp", "c/brute.cpp"]).problems("camelot")
    };
    let placed = ["a camelot camelot.cpp", "b", "c camelot main.cpp"];
    check(Fixture { others: vec!["chess".into()], ..fixture() }, &[&placed[..], &["? c/brute.cpp"]].concat());
    // With no other problem known, a note is all that can be said of `chess.cpp`.
    let expected = [placed[0], "b camelot chess.cpp", placed[2], "? a/chess.cpp", "? c/brute.cpp"];
    assert_eq!(check(fixture(), &expected).notes, ["b/chess.cpp was taken for camelot"]);
}

#[test]
fn flat_folders() {
    let fixture =
        Fixture::new(&[("a.cpp", "#include \"b.h\""), ("b.h", ""), ("b.c.py", "import a"), ("c.sh", "#!/bin/sh")]);
    check(fixture.problems("sum"), &["a sum a.cpp", "b.c sum b.c.py", "c sum c.sh", "? b.h"]);
    let fixture = Fixture::of(&["s_1_camelot.cpp", "chess - s_1.py", "s2.cpp"]);
    check(fixture, &["s_1 camelot s_1_camelot.cpp", "s_1 chess chess - s_1.py", "? s2.cpp"]);
    check(Fixture::of(&["camelot/s1.cpp", "chess/s1/main.cpp"]), &["s1 camelot s1.cpp", "s1 chess main.cpp"]);
}

#[test]
fn wrappers_are_looked_through_and_a_lone_student_is_not() {
    let one = ["s1 chess chess.cpp"];
    for path in
        ["s1/chess.cpp", "s1/chess/chess.cpp", "s1/src/chess.cpp", "s1/homework/chess.cpp", "s1/w.zip/chess.cpp"]
    {
        check(Fixture::of(&[path]), &one);
    }
    assert_eq!(lines(&Fixture::of(&["s1/chess.cpp"]).find_in("s1")), one);
    assert_eq!(lines(&Fixture::of(&["7a.zip/7a/s1/chess.cpp"]).find_in("7a.zip")), one);
    check(Fixture::of(&["hw-3-submissions/hw-3-s1/chess.cpp"]), &one);
    let two = ["s1 chess chess.cpp", "s2 chess chess.cpp"];
    check(Fixture::of(&["players/day1/s1/chess/chess.cpp", "players/day1/s2/chess/chess.cpp"]), &two);
    check(Fixture::of(&["source/s1/chess.cpp", "source/s2/chess.cpp", "data/chess/1.in"]), &[two[0], two[1], "? data"]);
}

#[test]
fn groups_of_students_are_told_from_versions() {
    let fixture = Fixture::of(&["7a/s1/chess.c", "7a/s2/chess.c", "7b/s3/chess.c", "7b/s4/chess.c"]);
    check(fixture, &["s1 chess chess.c", "s2 chess chess.c", "s3 chess chess.c", "s4 chess chess.c"]);
    check(
        Fixture::of(&["a/v1/chess.c", "a/v2/chess.c", "b/v1/chess.c", "b/v2/chess.c"]),
        &["a chess JE", "b chess JE"],
    );
}

#[test]
fn namesakes_in_two_groups_are_two_students() {
    let groups = || Fixture::of(&["7a/ann/chess.c", "7a/bob/chess/main.c", "7b/ann/chess_v2.c"]);
    let expected = ["7a/ann chess chess.c", "7b/ann chess chess_v2.c", "bob chess main.c"];
    check(groups(), &expected);
    check(Fixture { pattern: Some("{group}/{student}"), ..groups() }, &expected);
    assert!(Fixture { pattern: Some("*/{student}"), ..groups() }.find().notes[0].contains("put {group} in --pattern"));
    let class = groups().roster("id,name,class\nann,Student A,7b\nann,Student B,7a\nbob,Student C,7a\n").find();
    assert_eq!(lines(&class)[..2], ["7a/ann=Student B chess chess.c", "7b/ann=Student A chess chess_v2.c"]);
    let class = check(groups().roster("id\nann\nbob\n"), &expected);
    assert!(class.notes[1].contains("ambiguous whether this is 7a/ann or 7b/ann"), "{:?}", class.notes);

    let unclear = Fixture::of(&["7a/ann/chess.c", "7a/bob/camelot.c", "7b/cy/chess.c"]).find();
    assert!(unclear.notes[0].starts_with("7a was taken for one student; if it is a group"));
    for paths in [["7a/ann/chess.c", "7b/ann/chess.c"], ["7a/ann/chess.c", "7b/bob/chess.c"]] {
        assert!(Fixture::of(&paths).find().notes[0].starts_with("7a was taken for one student; if it is a group"));
    }
    assert!(Fixture::of(&["s1/s1/chess.c", "s2/work.zip/chess.c"]).find().notes.is_empty());
    let days = Fixture::of(&["day1/ann/chess.c", "day1/bob/chess.c", "day2/ann/camelot.c"]);
    assert!(days.error_in("").contains("--pattern '*/{student}'"));
    let late = Fixture::of(&["7b/ann/chess.c", "ann/chess.c"]).joining(&[("7a/ann", ""), ("7b/ann", "")]);
    assert_eq!(lines(&late.find_in("7b/ann")), ["7b/ann chess chess.c"]);
    assert!(late.error_in("ann").contains("7a/ann or 7b/ann"));
}

#[test]
fn late_work_is_one_students_unless_it_holds_students() {
    let late = |paths: &[&str], path, earlier| {
        lines(&Fixture::of(paths).problems("chess").joining(&[earlier]).find_in(path)).join(", ")
    };
    let (numbered, named) = (("s1", "s1/chess.c"), ("ann", "ann/chess.c"));
    for file in ["chess_final.c", "mine.c", "src/chess.c", "Knights/Knights/x.c", "s3_chess.c", "w.zip/a/chess.c"] {
        let expected = format!("s3 chess {}", names::split(file).1);
        assert_eq!(late(&[&format!("s3/{file}")], "s3", numbered), expected);
        assert_eq!(late(&[&format!("s3/{file}")], "", numbered), expected);
    }
    assert_eq!(late(&["s3.zip/s3/mine.c"], "s3.zip", numbered), "s3 chess mine.c");
    assert_eq!(late(&["s3.c", "s4.c"], "", numbered), "s3 chess s3.c, s4 chess s4.c");
    assert_eq!(late(&["s3_chess.c"], "", numbered), "s3 chess s3_chess.c");
    assert_eq!(late(&["cy/mine.c"], "cy", named), "cy chess mine.c");
    assert_eq!(late(&["cy/mine.c"], "", named), "cy chess mine.c");
    assert_eq!(late(&["cy/hw3/chess.c"], "cy", named), "cy chess chess.c");
    assert_eq!(late(&["ann/Knights/x.c"], "ann", named), "ann chess x.c");
    assert_eq!(late(&["cy.c"], "", ("ann", "ann.c")), "cy chess cy.c");

    let unclear = Fixture::of(&["cy/Knights/chess.c"]).joining(&[named]);
    assert!(unclear.find_in("cy").notes[0].contains("--one-student"));
    let class = find(&unclear.folder.path().join("top/cy"), &ClassSearch { one_student: true, ..unclear.search() });
    assert_eq!(lines(&class.unwrap()), ["cy chess chess.c"]);
    let attempts = Fixture::of(&["7/1/chess.c", "7/2/chess.c"]).joining(&[("1", ""), ("7", "")]);
    assert!(attempts.error_in("7").contains("--one-student"));
}

#[test]
fn a_lone_students_folder_is_told_by_its_names() {
    for file in ["chess_final.c", "src/chess.c", "ConsoleApplication1/main.c", "2026-03-02-09-15-00/chess.c"] {
        let class = Fixture::of(&[&format!("ann/{file}")]).problems("chess").find_in("ann");
        assert_eq!(lines(&class), [format!("ann chess {}", names::split(file).1)]);
    }
    let fixture = Fixture::new(&[("ann/chess.py", "import moves"), ("ann/moves.py", "")]);
    assert_eq!(lines(&fixture.find_in("ann")), ["ann chess chess.py moves.py"]);
}

#[test]
fn versions_of_a_solution_have_an_equal_claim() {
    let fixture = Fixture::of(&["a/chess.py", "a/chess_v2.py", "a/chess_final.py", "b/chess.py", "b/chess/main.py"]);
    let class = check(fixture, &["a chess JE", "b chess JE"]);
    let why = class.students[0].submissions["chess"].source.clone().unwrap_err();
    assert!(why.contains("a/chess.py, a/chess_v2.py, a/chess_final.py"), "{why}");
    let fixture = Fixture::of(&["a/chess.py", "a/chess_old.py", "b/chess/chess.py", "b/chess/scratch.py"]);
    check(fixture, &["a chess chess.py", "b chess chess.py", "? a/chess_old.py", "? b/chess/scratch.py"]);
}

#[test]
fn a_files_name_wins_over_its_folders_unless_its_problem_has_a_folder() {
    let fixture = Fixture::of(&["a/camelot/chess.c", "b/camelot/chess.c", "b/chess/chess.c", "c/camelot/chess_v2.c"]);
    let class = check(fixture, &["a chess chess.c", "b camelot chess.c", "b chess chess.c", "c chess chess_v2.c"]);
    assert_eq!(
        class.notes[0],
        "a/camelot/chess.c is named for chess in the folder of camelot, and was taken for chess"
    );
    check(Fixture::of(&["camelot/a/chess.c", "chess/b/x.c"]), &["a chess chess.c", "b chess x.c"]);
    assert_eq!(class.inferred_problems, BTreeMap::from([("camelot".into(), 1), ("chess".into(), 3)]));
}

#[test]
fn the_latest_dated_folder_counts() {
    let fixture = Fixture::of(&[
        "A 1 a/2026-03-01-18-02-07/chess.c",
        "A 1 a/2026-03-02-09-15-00/chess.py",
        "A 1 a/2026-03-02-09-15-00.ceg/execution.txt",
        "B 2 b/2026-03-01-10-00-00/chess.c",
        "B 2 b/2026-03-01-11-00-00/chess.c",
    ]);
    let class = check(fixture, &["A 1 a chess chess.py", "B 2 b chess chess.c"]);
    assert_eq!(class.students[1].submissions["chess"].earlier_attempts[0].file, "B 2 b/2026-03-01-10-00-00/chess.c");
    check(Fixture::of(&["a/chess.c", "a/2026-03-01-10-00-00/chess.c"]), &["a chess JE"]);
}

#[test]
fn no_student_is_lost_to_the_name_of_their_folder() {
    let paths =
        ["venv/chess.c", "node_modules/chess.c", ".ann/chess.c", "b/.chess.c", "b/env/pyvenv.cfg", "b/env/chess.py"];
    let expected = ["b", "venv chess chess.c", "? .ann", "? b/.chess.c", "? node_modules"];
    check(Fixture::of(&paths), &expected);
    let zipped = paths.map(|path| format!("d.zip/{path}"));
    assert_eq!(lines(&Fixture::of(&zipped.each_ref().map(String::as_str)).find_in("d.zip")), expected);

    let class = check(
        Fixture::of(&["Jos\u{e9}/chess.c", "Jose\u{301}/chess.py"]),
        &["Jose\\u{301} chess chess.py", "Jos\u{e9} chess chess.c"],
    );
    assert!(class.notes[0].contains("different Unicode forms"));
}

#[test]
fn a_source_may_lie_64_folders_deep() {
    let path = |student: &str, depth: usize| format!("{student}/{}chess.c", "d/".repeat(depth - 1));
    let class = Fixture::of(&[&path("a", 64), &path("b", 65), &path("c", 70), "c/chess.c"]).find();
    assert_eq!(lines(&class)[..3], ["a chess chess.c", "b chess JE", "c chess JE"]);
}

#[test]
fn canvas_names_may_hold_underscores_and_numbers() {
    for (entry, name, id, own) in [
        ("red_1_3143_207797_sum.py", "red_1", "3143", "sum.py"),
        ("team_a_b_LATE_3143_207797_my_sum.py", "team_a_b", "3143", "my_sum.py"),
        ("red_101_LATE_31_207797_sum.py", "red_101", "31", "sum.py"),
        ("red_2024_LATE_31_207797_sum.py", "red_2024", "31", "sum.py"),
        ("red_1_3143_text.html", "red_1", "3143", "text.html"),
        ("ann_31_207797_1_sum.py", "ann", "31", "1_sum.py"),
        ("ann_3143_207797_20231234_sum.py", "ann", "3143", "20231234_sum.py"),
    ] {
        let upload = Canvas.read(entry).unwrap();
        assert_eq!((upload.name.as_deref(), &*upload.id, &*upload.own), (Some(name), id, own), "{entry}");
    }
    check(Fixture::of(&["a_7_1_chess.c", "b_7_2_chess.c"]), &["a_7 chess chess.c", "b_7 chess chess.c"]);
}

#[test]
fn three_numbers_in_a_canvas_name_are_told_by_other_files_or_named() {
    let class = Fixture::of(&["red_1_3143_207797_chess.c"]).find();
    assert!(class.notes[0].contains("taken for the work of 3143, but may be that of 1"), "{:?}", class.notes);
    let namesakes = Fixture::of(&["red_1_3143_207797_chess.c", "red_1_3144_207798_chess.c"]).find();
    assert_eq!(namesakes.students.len(), 2);
    // In the second, the lengths of the numbers suggest the wrong reading.
    for (files, id) in [
        (["red_1_3143_207797_chess.c", "red_1_3143_207798_camelot.c"], "3143"),
        (["ann_31_900_2024_chess.c", "ann_31_901_camelot.c"], "31"),
    ] {
        let class = Fixture::of(&files).find();
        assert_eq!(Vec::from_iter(class.students.iter().map(|one| (&*one.id, one.submissions.len()))), [(id, 2)]);
        assert!(!class.notes.iter().any(|note| note.contains("may be that of")), "{:?}", class.notes);
    }
}

#[test]
fn sources_get_the_encoding_of_their_class() {
    let fixture = Fixture::of(&["a/chess.c", "b/chess.c"]);
    let search = ClassSearch { encoding: Some(encoding_rs::GBK), ..fixture.search() };
    let class = find(&fixture.folder.path().join("top"), &search).unwrap();
    assert_eq!(class.students[0].submissions["chess"].source.as_ref().unwrap().encoding.as_deref(), Some("GBK"));
}

#[test]
fn work_beside_a_download_is_judged_with_a_note() {
    let fixture = Fixture::of(&["A_1_assignsubmission_file/chess.c", "b/chess.c", "c/chess.c", "solutions/chess.c"]);
    let class = check(fixture, &["1=A chess chess.c", "b chess chess.c", "c chess chess.c", "? solutions"]);
    assert_eq!(class.notes.len(), 2);
}

#[test]
fn helpers_and_copies_give_way_and_an_unknown_language_is_not_missing() {
    let fixture = Fixture::new(&[
        ("a/test_chess.py", "1"),
        ("a/main.cpp", "#include \"u.h\""),
        ("a/u (1).h", "old"),
        ("a/u.h", "new"),
        ("b/chess.hs", ""),
    ]);
    check(fixture.problems("chess"), &["a chess main.cpp u.h", "b chess chess.hs", "? a/test_chess.py", "? a/u (1).h"]);
    let fixture = Fixture::of(&["a_chess.c", "b.c"]).problems("camelot");
    check(Fixture { others: vec!["chess".into()], ..fixture }, &["a", "b camelot b.c"]);
    assert_eq!(lines(&Fixture::of(&["s1/main.c"]).problems("chess").find_in("s1")), ["s1 chess main.c"]);
}

#[test]
fn moodle_in_every_form() {
    let fixture = Fixture::of(&[
        "d.zip/Student A_11_assignsubmission_file/chess.cpp",
        "d.zip/Student A_12_assignsubmission_file_/sub/chess.cpp",
        "d.zip/Học Sinh_13_assignsubmission_file_my_chess.cpp",
        "d.zip/Student D_14_assignsubmission_onlinetext/onlinetext.html",
        "d.zip/Default team_assignsubmission_file/chess.cpp",
    ]);
    let expected = [
        "Default team chess chess.cpp",
        "13=Học Sinh chess my_chess.cpp",
        "11=Student A chess chess.cpp",
        "12=Student A chess chess.cpp",
        "14=Student D",
        "? d.zip/Student D_14_assignsubmission_onlinetext/onlinetext.html",
    ];
    check(fixture, &expected);
}

#[test]
fn canvas_counts_the_latest_upload() {
    let fixture = Fixture::new(&[
        ("a_31_900_task.cpp", "old"),
        ("a_LATE_31_1000_task-2.cpp", "#include \"util.h\""),
        ("a_31_902_util-1.h", ""),
        ("a_31_903_task-1.cpp", MAIN),
        ("LATE_anon_aB3xZ_904_task-1-1.py", ""),
    ]);
    let expected = ["31=a task task.cpp util.h late", "31=a task-1 task-1.cpp", "aB3xZ task-1 task-1.py late"];
    let class = check(fixture.problems("task task-1"), &expected);
    assert_eq!(class.students[0].submissions["task"].earlier_attempts[0].file, "a_31_900_task.cpp");
}

#[test]
fn blackboard_and_brightspace_count_the_latest_attempt() {
    let fixture = Fixture::of(&[
        "HW_3_a_1_attempt_2021-12-10-22-29-43_chess.cpp",
        "HW_3_a_1_attempt_2021-12-10-22-29-43.txt",
        "HW_3_a_1_attempt_2021-12-11-08-00-00_chess.py",
        "HW_3_b2_attempt_2021-12-10-22-29-43.txt",
    ]);
    check(fixture, &["a_1 chess chess.py", "b2"]);
    let fixture = Fixture::of(&[
        "27-44 - Student A - Dec 5, 2024 1149 AM - Sum.zip/chess.cpp",
        "27-44 - Student A - Dec 5, 2024 105 PM - chess.py",
        "27-44 - Student A - Nov 30, 2024 1159 PM/chess.c",
        "index.html",
    ]);
    let class = check(fixture, &["27=Student A chess chess.py"]);
    assert_eq!(class.students[0].submissions["chess"].earlier_attempts.len(), 2);
}

#[test]
fn a_student_cannot_pose_as_a_download() {
    let fixture = Fixture::of(&["a/x_1_assignsubmission_file/chess.cpp", "b/chess.cpp"]);
    check(fixture, &["a chess chess.cpp", "b chess chess.cpp"]);
}

#[test]
fn what_cannot_be_opened_costs_only_its_student() {
    let fixture = Fixture::of(&[
        "a/chess.cpp",
        "b/work.zip",
        "c.rar",
        "d/chess.cpp",
        "d/old.7z",
        "e/1.zip/2.zip/3.zip/4.zip/5.zip/6.zip/chess.c",
    ]);
    let placed = ["a chess chess.cpp", "b chess JE", "c chess JE", "d chess chess.cpp", "e chess JE"];
    assert_eq!(lines(&fixture.find())[..5], placed);
}

#[test]
fn links_and_pipes_are_named_and_never_opened() {
    let fixture = Fixture::of(&["a/chess.cpp", "b/"]);
    let top = fixture.folder.path().join("top");
    std::os::unix::fs::symlink("../a/chess.cpp", top.join("b/chess.cpp")).unwrap();
    std::os::unix::fs::symlink("a", top.join("c")).unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, top.join("b/camelot.cpp"), rustix::fs::Mode::RWXU).unwrap();
    check(fixture, &["a chess chess.cpp", "b", "? b/camelot.cpp", "? b/chess.cpp", "? c"]);
}

#[test]
fn outputs_are_a_submission_to_an_output_only_problem() {
    let fixture =
        Fixture::of(&["a/maze/1.out", "a/maze/2.out", "a/chess.cpp", "b/all.zip/output_01.txt"]).problems("chess maze");
    let expected = ["a chess chess.cpp", "a maze 1.out 2.out", "b maze output_01.txt"];
    check(Fixture { output_only: vec!["maze".into()], ..fixture }, &expected);
}

#[test]
fn a_pattern_describes_any_layout() {
    let fixture = Fixture::new(&[
        ("7a/s1/Chess (1).cpp", "#include \"u.h\""),
        ("7a/s1/u.h", ""),
        ("7a/s1/draft.cpp", ""),
        ("7b/s2.zip/chess.py", ""),
        ("7b/s3.zip", "damaged"),
        ("x.cpp", ""),
    ]);
    let expected =
        ["s1 chess Chess.cpp u.h", "s2 chess chess.py", "s3 chess JE", "? 7a/s1/draft.cpp", "? 7b/s3.zip", "? x.cpp"];
    check(Fixture { pattern: Some("*/{student}/{problem}.*"), ..fixture }, &expected);
    for (pattern, cause) in
        [("{problem}.*", "needs {student}"), ("{student}/{task}", "braces"), ("x/{student}", "a/chess.c")]
    {
        let fixture = Fixture { pattern: Some(pattern), ..Fixture::of(&["a/chess.c"]) };
        let error = format!("{:#}", find(&fixture.folder.path().join("top"), &fixture.search()).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_roster_gives_names_and_absentees_however_it_is_saved() {
    let rosters = [
        "id,name\ns1,Student A\ns2,Student B\n",
        "s1,Student A\ns2,Student B",
        "\u{feff}Class 7a;\r\n;\r\nName;ID\r\nStudent A ; S1\r\n\r\nStudent B;s2\r\n",
        "No.\tFirst name\tSurname\tLogin\n1\tStudent\tA\ts1\n2\tStudent\tB\ts2\n",
        "Tunnus,Nimi\ns1,Student A\ns2,Student B\n",
    ];
    for roster in rosters {
        let fixture = Fixture::of(&["s1/chess.c", "s3/"]).roster(roster);
        let class = check(fixture, &["s1=Student A chess chess.c", "s2=Student B", "s3"]);
        assert!(class.notes[0].ends_with("but graded: s3"));
    }
    let fixture = Fixture::of(&["sinhhoc_31_900_chess.c", "b_32_901_chess.c"]).roster("Học Sinh\nStudent C\n");
    check(fixture, &["31=Học Sinh chess chess.c", "Student C", "32=b chess chess.c"]);
}

#[test]
fn namesakes_in_a_roster_are_not_guessed() {
    let fixture =
        Fixture::of(&["Student A/chess.c"]).roster("email,name\nx@example.org,Student A\ny@example.org,A Student\n");
    assert!(fixture.find().notes.iter().all(|note| !note.contains("ambiguous")));
    let fixture =
        Fixture::of(&["student_a/chess.c"]).roster("email,name\nx@example.org,Student A\ny@example.org,A Student\n");
    assert!(check(fixture, &["student_a chess chess.c"]).notes[0].contains("line 2: it is ambiguous"));
}

proptest! {
    #![proptest_config(crate::seeded(96))]

    #[test]
    fn a_pattern_reads_back_what_it_describes(
        student in "[a-zЯ0-9]([a-zЯ0-9 ._()+-]{0,8}[a-zЯ0-9])?",
        problem in prop::sample::select(vec!["sum", "a+b", "task-1", "task"]),
        pattern in prop::sample::select(vec![
            "{student}/{problem}.*", "{student}_{problem}.*", "{problem}/{student}.*", "{problem} - {student}.*",
            "**/{student}/{problem}/*", "hw[1]/{student}/{problem}/{problem}.*",
        ]),
    ) {
        let fixture = Fixture::new(&[]).problems("sum a+b task-1 task");
        let search = fixture.search();
        let problems = Problems::new(&search);
        let path = pattern.replace("**", "x/y").replace(".*", ".cpp").replace('*', "m.c");
        let path = path.replace("{problem}", &problem.to_uppercase()).replace("{student}", &student);
        let reading = LayoutPattern::new(pattern, &problems).unwrap().read(&path).unwrap();
        prop_assert_eq!((reading.student, reading.placement), (student, Placement::Problem(problem.into())));
    }

    #[test]
    fn a_name_is_repaired_whatever_was_added(
        stem in "[A-Za-zЯ][a-z0-9_]{0,6}",
        extension in "cpp|CPP|Py|java|h",
        copy in r"( ?\([1-9]\)| - Copy| copy){0,2}",
        ending in r"(\.txt| \(1\)\.TXT)?",
    ) {
        let languages = Languages::new(&BTreeMap::new()).unwrap();
        let repaired = names::repair(&format!("{stem}{copy}.{extension}{ending}"), &languages);
        prop_assert_eq!(&repaired, &format!("{stem}.{}", extension.to_lowercase()));
        prop_assert_eq!(names::repair(&repaired, &languages), repaired);
    }

    #[test]
    fn a_download_gives_back_the_student_and_the_file(
        name in "[a-zя]{1,8}",
        id in 1..2000u32,
        own in "[a-z0-9][a-z0-9_ -]{0,10}\\.cpp",
    ) {
        let entries = [
            format!("{name}_{id}_assignsubmission_file_{own}"),
            format!("{name}_{id}_attempt_2024-01-02-03-04-05_{own}"),
            format!("{id}-7 - {name} - Jan 2, 2024 304 AM - {own}"),
            format!("{name}_LATE_{id}_207797_{own}"),
        ];
        for (entry, system) in entries.iter().zip([Moodle, Blackboard, Brightspace, Canvas]) {
            let (read_as, upload) = lms::read_upload_name(entry).unwrap();
            prop_assert_eq!((read_as, &upload.own), (system, &own));
            prop_assert!(upload.id.ends_with(&id.to_string()));
        }
    }

    #[test]
    fn no_file_is_dropped_silently(
        paths in prop::collection::btree_set(
            r"(s1/|s2/|s3\.zip/|class/|)(chess/|src/|old/|w\.zip/|)(chess|Camelot|main|x_chess|s1|chess \(1\))\.(cpp|py|h|exe|txt|rar)",
            1..7,
        ),
        problems in "chess|camelot chess",
    ) {
        let class = Fixture::of(&paths.iter().map(String::as_str).collect::<Vec<_>>()).problems(&problems).find();
        let submissions = || class.students.iter().flat_map(|student| student.submissions.values());
        for path in &paths {
            let is_at = |named: &String| path == named || path.starts_with(&format!("{named}/"));
            let is_judged = submissions().any(|one| one.file == *path || one.source.as_ref().is_err_and(|why| why.contains(path)));
            let is_listed = class.unplaced.iter().map(|unplaced| &unplaced.file).chain(&class.ignored).any(is_at);
            prop_assert!(is_judged || is_listed, "{path} in {class:?}");
        }
    }
}
