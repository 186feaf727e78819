//! Who may see what, on every route.

use super::client::{Client, assert_says, between};
use super::school::*;
use crate::background::eventually;

/// Each route with a request for it, and what nobody, the submission's owner, a classmate and the coach get. A 400 is
/// for somebody who is let in, and has left the form empty.
const ROUTES: &[(&str, &str, &str, [u16; 4])] = &[
    ("GET", "/assets/{name}", "/assets/site.css", [200, 200, 200, 200]),
    ("GET", "/sign-in", "", [200, 200, 200, 200]),
    ("POST", "/sign-in", "", [401, 401, 401, 401]),
    ("GET", "/sign-in/{token}", "/sign-in/guess", [403, 403, 403, 303]),
    ("GET", "/account", "", [303, 200, 200, 200]),
    ("POST", "/account", "", [401, 400, 400, 400]),
    ("GET", "/live", "", [303, 200, 200, 200]),
    ("GET", "/", "", [303, 200, 200, 200]),
    ("GET", "/assignment/{assignment}", "/assignment/hw", [303, 200, 200, 303]),
    ("GET", "/assignment/{assignment}", "/assignment/others", [303, 404, 404, 303]),
    ("GET", "/assignment/{assignment}/scoreboard", "/assignment/hw/scoreboard", [303, 404, 404, 404]),
    ("GET", "/assignment/{assignment}/scoreboard", "/assignment/round/scoreboard", [303, 404, 404, 200]),
    ("GET", "/assignment/{assignment}/scoreboard/events", "/assignment/round/scoreboard/events", [303, 404, 404, 200]),
    ("GET", "/assignment/{assignment}/questions", "/assignment/round/questions", [303, 404, 404, 200]),
    ("POST", "/assignment/{assignment}/questions", "/assignment/round/questions", [401, 404, 404, 400]),
    (
        "GET",
        "/coach/assignment/{assignment}/scoreboard/{format}",
        "/coach/assignment/round/scoreboard/html",
        [303, 403, 403, 200],
    ),
    (
        "POST",
        "/coach/assignment/{assignment}/thaw",
        "/coach/assignment/round/thaw?action=refreeze",
        [401, 403, 403, 303],
    ),
    ("PATCH", "/api/contests/{contest}", "/api/contests/round", [401, 404, 404, 400]),
    ("GET", "/api/contests/{contest}/event-feed", "/api/contests/hw/event-feed?stream=false", [401, 200, 200, 200]),
    ("GET", "/api/contests/{contest}/event-feed", "/api/contests/later/event-feed?stream=false", [401, 200, 200, 200]),
    ("GET", "/api/contests/{contest}/event-feed", "/api/contests/round/event-feed?stream=false", [401, 404, 404, 200]),
    ("GET", "/problems", "", [303, 200, 200, 200]),
    ("GET", "/problem/{problem}", "/problem/sum", [303, 200, 200, 200]),
    ("GET", "/problem/{problem}", "/problem/draft", [303, 404, 404, 200]),
    ("GET", "/problem/{problem}", "/problem/upcoming", [303, 404, 404, 200]),
    ("GET", "/problem/{problem}", "/problem/theirs", [303, 404, 404, 200]),
    ("GET", "/problem/{problem}", "/problem/sum?assignment=others", [303, 404, 404, 200]),
    ("GET", "/problem/{problem}/statement", "/problem/package/statement", [303, 404, 404, 200]),
    ("GET", "/problem/{problem}/analysis", "/problem/sum/analysis", [303, 200, 404, 200]),
    ("GET", "/problem/{problem}/sample/{number}/{part}", "/problem/sum/sample/1/input", [303, 200, 200, 200]),
    ("GET", "/problem/{problem}/sample/{number}/{part}", "/problem/upcoming/sample/1/input", [303, 404, 404, 200]),
    ("POST", "/problem/{problem}/run", "/problem/upcoming/run", [401, 404, 404, 400]),
    ("POST", "/problem/{problem}/submit", "/problem/upcoming/submit", [401, 404, 404, 400]),
    ("GET", "/run", "/run?problem=sum", [303, 200, 404, 404]),
    ("GET", "/submissions", "/submissions?student=s1", [303, 200, 200, 200]),
    ("GET", "/submission/{submission}", "/submission/1", [303, 200, 404, 200]),
    ("GET", "/submission/{submission}/files", "/submission/1/files", [303, 200, 404, 200]),
    ("GET", "/team/submission/{submission}", "/team/submission/1", [303, 303, 404, 303]),
    ("GET", "/compare", "/compare?id=1&id=2", [303, 200, 404, 200]),
    ("GET", "/problem/{problem}", "/problem/sum?from=1", [303, 200, 200, 200]),
    ("GET", "/coach/new-assignment", "", [303, 403, 403, 200]),
    ("POST", "/coach/new-assignment", "", [401, 403, 403, 400]),
    ("GET", "/coach/assignment/{assignment}", "/coach/assignment/hw", [303, 403, 403, 200]),
    ("GET", "/coach/assignment/{assignment}/settings", "/coach/assignment/hw/settings", [303, 403, 403, 200]),
    ("POST", "/coach/assignment/{assignment}/settings", "/coach/assignment/hw/settings", [401, 403, 403, 303]),
    ("GET", "/coach/assignment/{assignment}/student", "/coach/assignment/hw/student?student=s1", [303, 403, 403, 200]),
    (
        "POST",
        "/coach/assignment/{assignment}/adjustment",
        "/coach/assignment/hw/adjustment?student=s1",
        [401, 403, 403, 303],
    ),
    (
        "POST",
        "/coach/assignment/{assignment}/extension",
        "/coach/assignment/hw/extension?student=s1",
        [401, 403, 403, 303],
    ),
    ("GET", "/coach/assignment/{assignment}/alike", "/coach/assignment/hw/alike", [303, 403, 403, 200]),
    ("GET", "/coach/assignment/{assignment}/similar", "/coach/assignment/hw/similar", [303, 403, 403, 200]),
    ("GET", "/coach/assignment/{assignment}/sheet/{format}", "/coach/assignment/hw/sheet/xlsx", [303, 403, 403, 200]),
    ("GET", "/coach/term/{format}", "/coach/term/csv", [303, 403, 403, 200]),
    ("POST", "/coach/move-submissions", "/coach/move-submissions?of=assignment&from=hw", [401, 403, 403, 400]),
    ("GET", "/coach/students", "", [303, 403, 403, 200]),
    ("POST", "/coach/students", "", [401, 403, 403, 400]),
    ("POST", "/coach/slips", "", [401, 403, 403, 400]),
    ("GET", "/coach/queue", "", [303, 403, 403, 200]),
    ("POST", "/coach/rejudge", "/coach/rejudge?submission=1", [401, 403, 403, 303]),
    ("GET", "/coach/rejudge/{rejudge}", "/coach/rejudge/1", [303, 403, 403, 200]),
    ("POST", "/coach/rejudge/{rejudge}", "/coach/rejudge/1?action=discard", [401, 403, 403, 303]),
    ("GET", "/api", "", [401, 200, 200, 200]),
    ("GET", "/api/", "", [401, 200, 200, 200]),
    ("GET", "/api/contests", "", [401, 200, 200, 200]),
    ("GET", "/api/contests/{contest}", "/api/contests/others", [401, 404, 404, 200]),
    ("GET", "/api/contests/{contest}/{endpoint}", "/api/contests/later/problems", [401, 200, 200, 200]),
    ("GET", "/api/contests/{contest}/{endpoint}", "/api/contests/hw/teams", [401, 200, 200, 200]),
    ("GET", "/api/contests/{contest}/{endpoint}", "/api/contests/hw/submissions?team_id=s1", [401, 200, 200, 200]),
    ("POST", "/api/contests/{contest}/{endpoint}", "/api/contests/later/submissions", [401, 403, 403, 403]),
    (
        "GET",
        "/api/contests/{contest}/{endpoint}/{object}",
        "/api/contests/later/problems/upcoming",
        [401, 404, 404, 200],
    ),
    ("GET", "/api/contests/{contest}/{endpoint}/{object}", "/api/contests/hw/submissions/1", [401, 200, 404, 200]),
    ("GET", "/api/contests/{contest}/{endpoint}/{object}", "/api/contests/hw/judgements/1", [401, 200, 404, 200]),
    (
        "GET",
        "/api/contests/{contest}/submissions/{object}/files",
        "/api/contests/hw/submissions/1/files",
        [401, 200, 404, 200],
    ),
    ("POST", "/sign-out", "", [401, 303, 303, 303]),
];

#[test]
fn every_route_answers_each_viewer_as_the_rule_says() {
    for route in
        include_str!("../../../src/site/web/routes.rs").lines().filter_map(|line| between(line, "    (", "\", "))
    {
        let (method, path) = route.split_once(", \"").unwrap();
        assert!(ROUTES.iter().any(|row| (row.0, row.1) == (method, path)), "{method} {path} is not tested");
    }
    let later = format!("[assignment.later]\nproblems = ['upcoming']\nstart = {}\n", in_minutes(60));
    let others = "[assignment.others]\nproblems = ['theirs', 'sum']\nclass = '7b'\n";
    let times = format!("start = {}\nend = {}", in_minutes(-5), in_minutes(60));
    let round = format!("[assignment.round]\nproblems = ['theirs']\nclass = '7b'\nscoring = 'icpc'\n{times}");
    let school = School::prepare(&format!("{HOMEWORK}{later}{others}{round}"));
    [("draft", ""), ("upcoming", "public = true"), ("theirs", "")]
        .into_iter()
        .for_each(|(id, keys)| school.add_problem(id, keys));
    school
        .desk
        .write("problems/package/problem.yaml", "name: package")
        .write("problems/package/problem_statement/problem.pdf", "%PDF");
    school.desk.test("problems/package/data/secret/1", "1", "1");
    let mut school = school.serve("");
    let viewers = [school.nobody.clone(), school.student("s1"), school.student("s2"), school.admin()];
    viewers[1].solve("sum", &format!("{HALF} # my-own-words"));
    viewers[1].solve("sum", RIGHT);
    viewers[1].post("/problem/sum/run", &[("language", "sh"), ("source", RIGHT)]).is(303);

    let hidden_from_all = ["7001 8002", "15003", "Student Three", "upcoming", "theirs", "problem/draft"];
    let hidden_from_classmates = ["my-own-words", "Student One", "\"s1\"", "/submission/1", "use a plus"];
    for (method, pattern, target, statuses) in ROUTES {
        let target = if target.is_empty() { pattern } else { target };
        for (at, (viewer, status)) in viewers.iter().zip(statuses).enumerate() {
            let reply = if *method == "POST" { viewer.post(target, &[]) } else { viewer.request(method, target, b"") };
            assert_eq!(reply.status, *status, "{method} {target} for viewer {at}: {}", reply.text());
            assert!(reply.head.contains("content-security-policy: "), "{target}");
            let secrets = [&hidden_from_all[..], if at == 1 { &[] } else { &hidden_from_classmates }].concat();
            let leak = secrets.iter().find(|secret| at < 3 && reply.text().contains(**secret));
            assert_eq!(leak, None, "{method} {target} for viewer {at}: {}", reply.text());
        }
    }
}

#[test]
fn solving_a_problem_opens_nobody_elses_source() {
    let school = School::open(HOMEWORK);
    let [student, rival] = ["s1", "s2"].map(|id| school.student(id));
    student.solve("sum", RIGHT);
    rival.solve("sum", RIGHT);
    for target in ["/submission/1", "/submission/1/files", "/compare?id=1&id=2", "/api/contests/hw/submissions/1/files"]
    {
        rival.get(target).is(404);
    }
}

#[test]
fn a_problem_opens_at_the_start_and_hides_again_with_its_submissions() {
    let school = School::open(&format!("{HOMEWORK}start = {}", in_minutes(5)));
    let student = school.student("s1");
    assert_says(&student.page("/"), "Coming Homework starts");
    student.get("/problem/sum").is(404);
    school.set(&format!("{HOMEWORK}start = {}", in_seconds(2)));
    assert!(eventually(|| student.get("/problem/sum").status == 200));
    student.solve("sum", WRONG);

    // A public problem of an assignment that cannot be read may be that of a contest to come.
    school.add_problem("sum", "public = true");
    school.set("");
    student.until("/problems", "/problem/sum");
    for keys in [format!("start = {}\nclass = '7b'", in_minutes(5)), "start = 'tomorrow'".to_owned()] {
        school.set("");
        student.page("/submission/1");
        school.set(&format!("[assignment.next]\nproblems = ['sum']\n{keys}"));
        assert_eq!(["/problem/sum", "/submission/1"].map(|target| student.get(target).status), [404, 404], "{keys}");
    }
}

#[test]
fn an_analysis_opens_after_solving_and_after_everybodys_deadline() {
    let school = School::open(HOMEWORK);
    let student = school.student("s1");
    let is_open = |student: &Client| student.get("/problem/sum/analysis").status == 200;
    student.solve("sum", HALF);
    assert!(!is_open(&student));
    student.solve("sum", RIGHT);
    let (past, soon) = (in_minutes(-5), in_minutes(5));
    let cases = [
        (String::new(), true),
        (format!("due = {soon}"), false),
        (format!("due = {past}"), true),
        (format!("due = {past}\nend = {soon}"), false),
        (format!("due = {past}\nlate_penalty = 10"), false),
        (format!("due = {past}\nextensions = {{ s2 = {soon} }}"), false),
        (format!("due = {past}\n[assignment.other]\nproblems = ['sum']\nclass = '7b'\ndue = {soon}"), false),
    ];
    for (keys, expected) in cases {
        school.set(&format!("{HOMEWORK}{keys}"));
        assert_eq!(is_open(&student), expected, "{keys}");
    }
}

#[test]
fn no_program_reads_the_database_or_the_tests() {
    let school = School::open(HOMEWORK);
    let student = school.student("s1");
    for path in [".site/site.db", "testdata/sum/main/2.ans", "roster.csv"].map(|path| school.desk.path(path)) {
        assert!(path.exists());
        let script = format!("if read line < {}; then echo opened; else echo refused; fi", path.display());
        let run = student
            .post("/problem/sum/run", &[("language", "sh"), ("source", &script), ("on", "input")])
            .header("location");
        assert!(student.until(&run, "output\"").contains("\nrefused\n"));
    }
}
