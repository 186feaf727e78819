//! The student's and the coach's jobs, in real browsers.

use std::path::Path;

use serde_json::{Value, json};

use super::contests::Round;
use super::firefox::Firefox;
use super::school::*;
use crate::background::eventually;
use crate::browser::Browser;
use crate::support::Desk;

const EDITOR: &str = "document.querySelector('[name=source]').value";

/// What a person does in any browser.
pub trait Driver {
    fn go(&mut self, address: &str);
    /// It is null while the page is being replaced.
    fn try_eval(&mut self, expression: &str) -> Value;
    fn click_on(&mut self, selector: &str);
    fn key(&mut self, key: &str, modifier: Option<&str>);
    fn choose_file(&mut self, selector: &str, file: &Path);

    fn write(&mut self, text: &str) {
        for letter in text.chars() {
            self.key(&if letter == '\n' { "Enter".to_owned() } else { letter.to_string() }, None);
        }
    }

    /// For fields whose keys differ from one browser or country to the next.
    fn fill(&mut self, selector: &str, value: &str) {
        let events = "['input', 'change'].map(name => field.dispatchEvent(new Event(name, { bubbles: true }))).length";
        assert_eq!(
            self.try_eval(&format!(
                "(field => (field.value = {value:?}, {events}))(document.querySelector({selector:?}))"
            )),
            2
        );
    }

    /// Waits until the page has loaded, and a visible element that matches has this text.
    #[track_caller]
    fn see(&mut self, selector: &str, text: &str) {
        let all = format!("[...document.querySelectorAll({selector:?})].filter(one => one.checkVisibility())");
        let is_there = format!(
            "document.readyState == 'complete' && {all}.some(one => one.innerText.replace(/\\s+/g, ' ').includes({text:?}))"
        );
        assert!(
            eventually(|| self.try_eval(&is_there) == true),
            "no {text:?} in {selector}: {}",
            self.try_eval("document.body.innerText")
        );
    }

    /// Clicks, and waits for the page that this leads to.
    #[track_caller]
    fn follow(&mut self, selector: &str) {
        self.try_eval("window.isOld = true");
        self.click_on(selector);
        let has_come = eventually(|| self.try_eval("!window.isOld && document.readyState == 'complete'") == true);
        assert!(has_come, "{}", self.try_eval("document.body.innerText"));
    }

    fn sign_in(&mut self, id: &str, password: &str) {
        self.see("h1", "Sign in");
        self.click_on("[name=id]");
        self.write(id);
        self.key("Tab", None);
        self.write(&format!("{password}\n"));
    }
}

impl Driver for Browser {
    fn go(&mut self, address: &str) {
        self.visit(address);
    }

    fn try_eval(&mut self, expression: &str) -> Value {
        self.try_call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }))["result"]["result"]["value"].clone()
    }

    fn click_on(&mut self, selector: &str) {
        self.click(selector);
    }

    fn key(&mut self, key: &str, modifier: Option<&str>) {
        let (code, text) = match key {
            "Backspace" => (8, ""),
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            "ArrowRight" => (39, ""),
            letter if modifier.is_some() => (letter.to_uppercase().as_bytes()[0], ""),
            letter => (0, letter),
        };
        let modifiers = modifier.map_or(0, |name| if name == "Control" { 2 } else { 8 });
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            let event = json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code, "modifiers": modifiers });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    fn choose_file(&mut self, selector: &str, file: &Path) {
        let found =
            self.call("Runtime.evaluate", json!({ "expression": format!("document.querySelector({selector:?})") }));
        self.call("DOM.setFileInputFiles", json!({ "objectId": found["result"]["objectId"], "files": [file] }));
    }
}

fn use_a_phone(browser: &mut Browser) {
    let screen = json!({ "width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": false });
    browser.call("Emulation.setDeviceMetricsOverride", screen);
}

fn a_student_solves_a_problem(browser: &mut impl Driver) {
    let mut school = School::prepare(&format!("{HOMEWORK}due = {}", in_minutes(90)));
    school.add_problem("sum", "title = 'Sum'\ntopics = 'arithmetic'\ntime_limit = '5s'");
    school.add_problem("other", "title = 'Other'\npublic = true");
    school = school.serve("");
    let site = format!("http://{}", school.nobody.address);
    browser.go(&site);
    browser.sign_in("s1", &school.passwords["s1"]);
    browser.see(".countdown", "Due in 1:");
    browser.go(&format!("{site}/problems"));
    browser.click_on("[name=q]");
    browser.write("arith");
    assert!(eventually(|| browser.try_eval("document.querySelectorAll('tbody tr').length") == 1));
    browser.click_on("tbody a");
    browser.see(".statement", "add");
    assert_eq!(browser.try_eval("document.querySelector('math').getBoundingClientRect().width > 0"), true);

    // Indentation, colours, line numbers, undo, and a way out by the keyboard.
    browser.fill("[name=language]", "python");
    browser.click_on("[name=source]");
    browser.write("if True:\nx = 1\n");
    browser.key("Backspace", None);
    browser.write("print(");
    let typed = "if True:\n    x = 1\nprint(";
    assert_eq!(browser.try_eval(EDITOR), typed);
    browser.key("Tab", None);
    assert_ne!(browser.try_eval(EDITOR), typed);
    browser.key("z", Some("Control"));
    assert!(typed.starts_with(browser.try_eval(EDITOR).as_str().unwrap()));
    browser.fill("[name=source]", typed);
    browser.see(".editor .code b", "True");
    browser.see(".editor .gutter", "1 2 3");
    browser.key("Enter", Some("Control"));
    browser.see(".editor .fault[data-message*=SyntaxError]", "print(");
    browser.key("Escape", None);
    browser.key("Tab", None);
    assert_eq!(browser.try_eval("document.activeElement.tagName"), "SUMMARY");

    // A draft for each language outlasts a reload, and a sign-in that has ended.
    browser.fill("[name=language]", "sh");
    browser.fill("[name=source]", WRONG);
    school.make_accounts("--reset s1");
    browser.click_on("[value=submit]");
    browser.see("#result", "Sign in first");
    browser.go(&format!("{site}/problem/sum"));
    browser.sign_in("s1", &school.passwords["s1"]);
    browser.see("h1", "Sum");
    assert_eq!(browser.try_eval(EDITOR), WRONG);
    browser.click_on("[value=samples]");
    browser.see("#result .diff", "13");
    browser.fill("[name=language]", "python");
    assert_eq!(browser.try_eval(EDITOR), typed);

    let crash = "import time\ntime.sleep(0.5)\na, b = map(int, input().split())\nprint((a + b) * (a + b) // (a + b))\n";
    browser.choose_file("[type=file]", &school.desk.write("crash.py", crash).path("crash.py"));
    browser.see(".editor .code", "time.sleep");
    browser.click_on("#own-input summary");
    browser.fill("[name=input]", "20 22");
    browser.click_on("[value=input]");
    browser.see("#result pre", "42");
    browser.try_eval("[1, 2].map(() => document.querySelector('[value=submit]').click()).length");
    browser.see("#result .progress", "Testing: ");
    browser.see("#result .facts", "runtime error");
    browser.see(".editor .fault", "print((a + b)");

    // The page outlasts the server, and goes on when it is back.
    school.restart();
    browser.fill("[name=source]", "print(sum(map(int, input().split())))");
    browser.click_on("[value=submit]");
    browser.see("#result .facts", "accepted");
    browser.see("#heading", "AC 100");
    assert_eq!(browser.try_eval("document.querySelectorAll('#attempts tbody tr').length"), 2);
    browser.click_on("#attempts [value='1']");
    browser.click_on("#attempts [value='2']");
    browser.click_on("#attempts button");
    browser.see(".diff .actual", "time.sleep");

    browser.click_on(".top form button");
    browser.sign_in("s2", &school.passwords["s2"]);
    browser.see("h1", "Assignments");
    browser.go(&format!("{site}/problem/sum"));
    assert_eq!(browser.try_eval(EDITOR), "");
}

#[test]
#[ignore = "needs Chromium"]
fn a_student_solves_a_problem_in_chromium() {
    let mut browser = Browser::start();
    a_student_solves_a_problem(&mut browser);
    // The refused submission and the restart are the only failures that the browser has seen.
    browser.errors.retain(|error| !error.contains("\"source\":\"network\""));
    assert_eq!(browser.errors, [""; 0]);
}

#[test]
#[ignore = "needs Firefox"]
fn a_student_solves_a_problem_in_firefox() {
    a_student_solves_a_problem(&mut Firefox::start());
}

/// The steps of docs/site.md.
#[test]
#[ignore = "needs Chromium"]
fn a_coach_goes_from_an_empty_folder_to_a_marked_class() {
    let (mut school, mut browser) = (School { desk: Desk::new(), ..School::prepare("") }, Browser::start());
    school.desk.grader("init").exits(0);
    let link = school.start_unvisited(school.command(""));
    let site = format!("http://{}", school.nobody.address);
    browser.go(&format!("{site}{link}"));
    browser.click_on(".notice a[href$=students]");
    browser.see("label", "Add students");
    browser.click_on("[name=students]");
    browser.write("s1, Student One\ns2, Student Two");
    browser.follow("form[data-inline] button");
    browser.see("button", "Make slips for 2 new students");
    browser.click_on("[name=for]");
    browser.see(".slip", "Student One");
    school.passwords.insert("s1".to_owned(), browser.texts(".password").remove(0));

    browser.go(&format!("{site}/coach/new-assignment"));
    browser.see("h1", "New assignment");
    browser.click_on("[name=id]");
    browser.write("hw2");
    browser.click_on("[name=problems]");
    browser.fill("[name=late_penalty]", "10");
    browser.click_on("button.primary");
    browser.see("#refusal", "a penalty needs `due`");
    browser.fill("[name=due]", &in_minutes(-60)[..16]);
    browser.click_on("button.primary");
    browser.see("#grid", "Student One s1 – 0");

    let (student, source) = (school.student("s1"), school.desk.read("class/s01/max-subarray.py"));
    student.post("/problem/max-subarray/submit?assignment=hw2", &[("language", "python"), ("source", &source)]).is(303);
    browser.see("#grid", "late AC 90");
    browser.click_on("#grid tbody th a");
    browser.see("h1", "Student One");
    browser.fill("[name=until]", &in_minutes(24 * 60)[..16]);
    browser.follow("[action$=extension] button");
    browser.see("#heading", "100 / 100");
    browser.click_on("[name=score]");
    browser.write("-5");
    browser.key("Tab", None);
    browser.write("Name your variables");
    browser.follow("[action$=adjustment] button");
    browser.see("#heading", "95 / 100");
    assert!(student.page("/").contains("Name your variables"));

    browser.go(&format!("{site}/coach/assignment/hw2"));
    browser.see(".head form button", "Rejudge");
    browser.click_on(".head form button");
    browser.see("#rejudge", "No verdict and no score would change");
    browser.click_on("[value=apply]");
    browser.see("h1", "Queue");
    school.desk.grader("grade --assignment hw2").exits(0).says("95");

    // No page is wider than a phone, in either theme.
    use_a_phone(&mut browser);
    let pages = "/ /problems /problem/max-subarray /problem/max-subarray/analysis /submissions /submission/1 /account /coach/students \
                 /coach/queue /coach/assignment/hw2 /coach/assignment/hw2/settings /coach/assignment/hw2/student?student=s1";
    for page in pages.split_whitespace() {
        browser.go(&format!("{site}{page}"));
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true, "{page}");
        let before = browser.eval("getComputedStyle(document.body).backgroundColor");
        browser.click_on("#theme");
        assert_ne!(browser.eval("getComputedStyle(document.body).backgroundColor"), before, "{page}");
    }
    browser.errors.retain(|error| !error.contains("400 (Bad Request)"));
    assert_eq!(browser.errors, [""; 0]);
}

/// The steps of docs/contests.md. No page is reloaded to see a change.
#[test]
#[ignore = "needs Chromium"]
fn a_coach_runs_a_contest_from_its_start_to_the_thaw() {
    let school = School::prepare("");
    school.add_problem("add", "title = 'Add'");
    let mut school = school.serve("");
    school.admin();
    let (site, mut coach, mut team) = (format!("http://{}", school.nobody.address), Browser::start(), Browser::start());
    coach.go(&format!("{site}/coach/new-assignment"));
    coach.sign_in("coach", &school.passwords["coach"]);
    coach.see("h1", "New assignment");
    for (name, value) in [
        ("id", "round"),
        ("start", &in_minutes(60)[..16]),
        ("end", &in_minutes(180)[..16]),
        ("scoring", "icpc"),
        ("freeze", "30"),
    ] {
        coach.fill(&format!("[name={name}]"), value);
    }
    coach.click_on("[value=sum]");
    coach.follow("button.primary");
    coach.see("#deadlines", "ICPC rules, 20 min for each rejection; the board freezes at");
    team.go(&format!("{site}/assignment/round"));
    team.sign_in("s1", &school.passwords["s1"]);
    team.see("#clock", "Starts in 0:5");

    let mut round = Round::of(school, "scoring = 'icpc'");
    round.write();
    team.see("#assignments", "A Sum");
    team.follow(".tabs [href$=questions]");
    team.fill("[name=text]", "May `a` be 0?");
    team.follow("#ask button");
    coach.see("#news", "1 question with no answer");
    coach.follow("#news a");
    coach.fill(".thread [name=text]", "It may.");
    team.follow(".tabs [href$=round]");
    team.follow("#assignments td a");
    coach.follow(".thread [value=all]");
    team.see("#news", "It may.");
    coach.follow(".tabs [href$=scoreboard]");
    coach.follow("[href$=projector]");

    let rival = round.school.student("s2");
    rival.solve("sum", WRONG);
    rival.solve("sum", RIGHT);
    coach.see(".standings tbody tr:first-child", "1 Student Two 1 ");
    coach.see(".standings .first", "★ 2 tries");
    coach.see(".leaders li", "Student Two");
    round.freeze();
    team.fill("[name=language]", "sh");
    team.fill("[name=source]", RIGHT);
    team.click_on("[value=submit]");
    team.see("#heading", "1 try");
    team.go(&format!("{site}/assignment/round/scoreboard"));
    team.see(".standings .own", "2 Student One 0 0 1 pending");

    round.finish();
    coach.see("#thaw", "Reveal the next");
    coach.see(".standings .next", "1 pending");
    coach.key("ArrowRight", None);
    team.see(".standings tbody tr:first-child", "1 Student One 1 ");
    coach.click_on("[value=step]");
    team.see("#board-status", "Final standings");
    use_a_phone(&mut team);
    assert_eq!(team.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    assert_eq!([coach.errors.clone(), team.errors.clone()].concat(), [""; 0]);
}
