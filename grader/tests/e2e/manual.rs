//! The manual is true, and the command line keeps the usual habits.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::support::*;

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([root.join("README.md")])
        .collect()
}

/// The `$ grader` lines of a page's console blocks.
fn commands(page: &str) -> Vec<String> {
    let events: Vec<_> = Parser::new(page).collect();
    let blocks = events.windows(2).filter_map(|pair| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(kind))), Event::Text(text)] if &**kind == "console" => {
            Some(text)
        }
        _ => None,
    });
    blocks
        .flat_map(|block| block.lines())
        .filter_map(|line| line.strip_prefix("$ grader "))
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_commands_of_each_page_work_in_a_starter_workspace() {
    let mut count = 0;
    for page in pages() {
        let desk = Desk::new();
        desk.grader("init").exits(0);
        for command in commands(&fs::read_to_string(&page).unwrap()) {
            let ran = desk.grader(&command);
            let may_find_a_failure = ["run ", "stress ", "diff "].iter().any(|name| command.starts_with(name));
            assert!(
                ran.status == 0 || ran.status == 1 && may_find_a_failure,
                "{}: {command}: {ran:#?}",
                page.display()
            );
            count += 1;
        }
    }
    assert!(count >= 10);
}

#[test]
fn every_link_of_the_manual_leads_to_a_file() {
    for page in pages() {
        for event in Parser::new_ext(&fs::read_to_string(&page).unwrap(), pulldown_cmark::Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                let file = dest_url.split('#').next().unwrap();
                assert!(file.contains("://") || page.with_file_name(file).exists(), "{}: {dest_url}", page.display());
            }
        }
    }
}

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let desk = Desk::new();
    let help = desk.grader("--help").exits(0).says("Examples:").stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names: Vec<_> = listed
        .lines()
        .filter_map(|line| line[2..].split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(names.len() >= 12, "{names:?}");
    desk.grader("man pages").exits(0);
    let completions = desk.grader("completions fish").exits(0).stdout;
    for name in names {
        desk.grader(&format!("{name} --help")).exits(0).says("Example").says(&format!("grader {name}"));
        assert!(desk.read(format!("pages/grader-{name}.1")).contains(".SH SYNOPSIS"));
        assert!(completions.contains(&format!("-a \"{name}\"")), "{name}");
    }
}

#[test]
fn colour_follows_the_environment() {
    let desk = Desk::new();
    desk.write("a", "1").write("b", "2");
    let coloured = |variables: &[&str]| {
        let output = desk.command("diff a b").envs(variables.iter().map(|name| (name, "1"))).output().unwrap();
        output.stdout.contains(&0x1b)
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(coloured), [false, true, false]);
}

#[test]
fn twelve_problems_fit_eighty_columns_and_names_line_up_in_any_script() {
    let desk = Desk::new();
    desk.write("judge.toml", "");
    for problem in (b'a'..=b'l').map(|letter| format!("problem-{}", letter as char)) {
        desk.write(format!("problems/{problem}/problem.toml"), "");
        desk.test(&format!("testdata/{problem}/1"), "", "1").test(&format!("testdata/{problem}/2"), "", "2");
        for (student, output) in [("学生一", 1), ("ученик", 2), ("a student with a very long name indeed", 3)]
        {
            desk.write(format!("class/{student}/{problem}"), format!("#!/bin/sh\necho {output}"));
        }
    }
    let stdout = desk.grader("grade class").exits(0).says("50W").says("#12 problem-l").stdout;
    let table = stdout.split("\n\n").nth(1).unwrap();
    let widths: Vec<_> = table.lines().map(unicode_width::UnicodeWidthStr::width).collect();
    assert!(widths.iter().all(|width| *width <= 80) && widths[..4].iter().all(|width| *width == widths[0]), "{table}");
}

#[test]
fn a_test_that_nobody_passes_is_a_warning() {
    let desk = Desk::with_sum("");
    desk.write("testdata/sum/2.ans", "41").write("class/s1.py", SUM_PY).write("class/s2.py", format!("{SUM_PY}\n"));
    desk.grader("grade class --problem sum").exits(0).says("nobody passes test 2");
}
