//! A mistake in a TOML file is shown at its place, with its cure.

use proptest::prelude::*;

use super::Disk;

fn problem(config: &str) -> Disk {
    let disk = Disk::with(&[("judge.toml", ""), ("problems/p/problem.toml", config), ("problems/p/main.py", "")]);
    disk.add_tests("testdata/p", &["a/1"]);
    disk
}

/// Each has its mistake on its last line.
const MISTAKES: [(&str, &str); 32] = [
    ("title = 'x'\ntime_limt = 2", "did you mean `time_limit`?"),
    ("title = 'x", "invalid literal string"),
    ("time_limit = '2 parsecs'", "write it like 2s"),
    ("memory_limit = true", "a string or a number"),
    ("[compare]\nmode = 'token'", "did you mean `tokens`?"),
    ("[compare]\ntime_limit = 2", "move it above the first [table]"),
    ("[compare]\nmode = 'exact'\ntolerance = 0.1", "cannot have a tolerance"),
    ("[compare]\ntolerance = -1", "zero or more"),
    ("files = { input = '../x' }", "plain name"),
    ("checker = 'mian.py'", "did you mean `main.py`?"),
    ("[checker]\npath = 'main.py'\nprotocl = 'cms'", "did you mean `protocol`?"),
    ("checker = { path = 'main.py', protocol = 'cms', points = 'percent' }", "for the testlib protocol"),
    ("interactor = { path = 'main.py', protocol = 'cms' }", "has no interactors"),
    ("reference = { args = ['x'] }", "either a `path` or a `cargo`"),
    ("reference = { path = 'main.py', language = 'pyton' }", "did you mean `python`?"),
    ("reference = { cargo = 'solver' }", "no Cargo.toml"),
    ("passes = 2", "protocol = \"kattis\""),
    ("exclude = ['a/2']", "no test is named `a/2`"),
    ("[[group]]\nname = 'a'\n[[group]]\nname = 'b'", "the group `b` has no tests"),
    ("[[group]]\nname = 'a'\n[[group]]\nname = 'a'", "another group has this name"),
    ("[[group]]\nname = 'a'\nrequires = ['z']", "no [[group]] is named `z`"),
    ("[[group]]\nrequires = ['a']\nname = 'a'", "requires itself"),
    ("[[group]]\nname = 'a'\npoints = nan", "from 0"),
    ("[[group]]\nname = 'sample'\ntests = 'a'\npoints = 5", "worth nothing"),
    ("[[group]]\nname = 'a'\npoints = '40'", "a number, with no quotation marks"),
    ("[[generate]]", "needs a generator"),
    ("generator = 'main.py'\n[[generate]]\nsize = 1000", "from 1 to 100"),
    ("generator = 'main.py'\n[[generate]]\n[[generate]]", "another recipe"),
    ("generator = 'main.py'\n[[generate]]\ngroup = '../up'", "plain name"),
    ("[solutions]\n'gone.py' = 'WA'", "solutions/gone.py is missing"),
    ("[solutions]\n'a.py' = 'WRONG'", "is not a verdict"),
    ("[solutions]\na.py = 'WA'", "in quotation marks"),
];

#[test]
fn a_mistake_in_problem_toml_is_shown_at_its_line() {
    for (config, reason) in MISTAKES {
        let message = problem(config).refuses("p", reason);
        assert!(message.contains(&format!("problem.toml:{}:", config.lines().count())), "{message}");
    }
}

#[test]
fn a_mistake_in_judge_toml_is_shown_at_its_line() {
    for (config, reason) in [
        ("\njob = 2", "did you mean `jobs`?"),
        ("\njobs = 0", "a whole number from 1 up"),
        ("\nfeedback = 'ful'", "did you mean `full`?"),
        ("\ninclude = ['lib']", "no folder lib"),
        ("[languages.cpp]\ncompil = []", "did you mean `compile`?"),
    ] {
        let disk = problem("");
        disk.write("judge.toml", config);
        assert!(disk.refuses("p", reason).contains("judge.toml:2:"), "{config}");
    }
}

#[test]
fn a_test_outside_the_declared_groups_is_an_error() {
    let disk = problem("[[group]]\nname = 'a'");
    disk.add_tests("testdata/p", &["b/1"]);
    disk.refuses("p", "the test `b/1` is in no group");
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn a_damaged_file_loads_or_is_named(first in 0..MISTAKES.len(), cut in 0..60usize, noise in "[я\"'=\\[\\]{}.,\n\r\t 0a]{0,4}") {
        let (before, after) = MISTAKES[first].0.split_at(cut.min(MISTAKES[first].0.len()));
        if let Err(error) = problem(&[before, &noise, after].concat()).load("p") {
            prop_assert!(error.to_string().contains("problem.toml:"), "{error:#}");
        }
    }
}
