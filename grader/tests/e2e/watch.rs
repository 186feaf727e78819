//! `run --watch`, on an engine that outlives each round.

use std::fs;

use crate::background::{Process, eventually};
use crate::hosts::chain;
use crate::support::*;

const IDLE: &str = "watching for changes";

/// Makes a change, waits for the round that it starts, and returns what that printed.
fn round(watcher: &Process, change: impl FnOnce()) -> String {
    let (printed, logged, rounds) = (watcher.stdout().len(), watcher.log().len(), watcher.log().matches(IDLE).count());
    change();
    assert!(eventually(|| watcher.log().matches(IDLE).count() > rounds), "{}", watcher.log());
    format!("{}{}", &watcher.stdout()[printed..], &watcher.log()[logged..])
}

#[test]
fn it_judges_again_when_the_source_or_the_problem_changes() {
    let desk = Desk::with_sum("");
    desk.write("a.py", "import helper\nprint(helper.ANSWER)").write("helper.py", "ANSWER = 4");
    let watcher = Process::start(desk.command("run a.py --test 1 --watch --no-explain"));
    watcher.until(IDLE);
    assert!(watcher.stdout().contains("a.py: WA"));

    let changes = [
        ("helper.py", "ANSWER = 3", "a.py: AC"),
        ("testdata/sum/1.ans", "5", "a.py: WA"),
        ("problems/sum/problem.toml", "time_limit = ", "error"),
        ("problems/sum/problem.toml", "time_limit = 7", "1 test, 7 s"),
        ("judge.toml", "[languages.python]\nrun = ['no-such-python']", "a.py: JE"),
        ("judge.toml", "", "a.py: WA"),
    ];
    for (file, text, expected) in changes {
        let printed = round(&watcher, || _ = desk.write(file, text));
        assert!(printed.contains(expected), "{file}: {printed}");
    }
    assert!(round(&watcher, || fs::remove_file(desk.path("a.py")).unwrap()).contains("cannot read"));
    // Many editors save by renaming.
    desk.write(".a.py.new", "print(5)");
    assert!(round(&watcher, || fs::rename(desk.path(".a.py.new"), desk.path("a.py")).unwrap()).contains("a.py: AC"));
}

#[test]
fn a_change_cancels_what_is_under_way_and_nothing_piles_up() {
    let desk = Desk::with_sum("time_limit = 1000");
    desk.write("a.sh", "#!/bin/sh\necho 3");
    let watcher = Process::start(desk.command("run a.sh --test 1 --watch"));
    watcher.until(IDLE);
    let mut holdings = Vec::new();
    for turn in 0..8 {
        desk.write("a.sh", format!("#!/bin/sh\nsleep 1000 # {turn}"));
        assert!(eventually(|| chain(watcher.id()).is_some()));
        let printed = round(&watcher, || _ = desk.write("a.sh", format!("#!/bin/sh\necho 3 # {turn}")));
        assert!(printed.matches("a.sh: ").count() == 1 && printed.contains("a.sh: AC"), "{printed}");
        assert_eq!(chain(watcher.id()), None);
        holdings.push(watcher.holdings());
    }
    // The watcher's own look at the files may hold a few descriptors at any moment.
    let ([descriptors, threads, children], last) = (holdings[1], holdings[7]);
    assert!(last[0] <= descriptors + 4 && last[1] <= threads + 1 && last[2] <= children, "{holdings:?}");
}
