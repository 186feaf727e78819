//! What a student does, without a browser.

use super::client::{assert_says, words};
use super::school::*;
use crate::support::*;

#[test]
fn a_workspace_with_no_roster_lets_the_coach_solve_a_problem_at_once() {
    let mut school = School { desk: Desk::new(), ..School::prepare("") };
    school.desk.grader("init").exits(0);
    school.start(school.command(""));
    let (coach, source) = (&school.coach, school.desk.read("class/s01/max-subarray.py"));
    assert_says(&coach.page("/problems"), "Maximum Subarray");
    let page = coach
        .post("/problem/max-subarray/submit", &[("language", "python"), ("source", &source)])
        .is(303)
        .header("location");
    assert_says(&coach.until(&page, "<dt>Verdict"), "AC accepted Score 100");
}

#[test]
fn the_archive_searches_filters_and_marks_what_is_solved() {
    let school = School::prepare("");
    school.add_problem("a", "public = true\ntitle = 'Café'\ntopics = ['Graphs', 'bfs']\ndifficulty = 'hard'");
    school.add_problem("b", "public = true\ntitle = 'Bridge'\ntopics = 'graphs'\ndifficulty = 'Easy'");
    let school = school.serve("");
    let student = school.student("s1");
    student.solve("b", RIGHT);
    let found = |query: &str| {
        let page = student.page(&format!("/problems?{query}"));
        ["a", "b", "sum"].into_iter().filter(|id| page.contains(&format!("/problem/{id}\""))).collect::<String>()
    };
    let queries =
        ["", "q=CAFE", "q=bfs", "topic=graphs", "difficulty=easy", "solved=yes", "solved=no&topic=bfs", "q=sum"];
    assert_eq!(queries.map(found), ["ab", "a", "a", "ab", "b", "b", "a", ""]);
    assert_says(&student.page("/problems"), "1 of 2 solved");
}

#[test]
fn a_run_shows_the_diff_or_the_output_and_is_no_submission() {
    let school = School::open(HOMEWORK);
    let student = school.student("s1");
    let page = student.page("/problem/sum");
    assert!(page.contains("<msup>") && page.contains("<code>1 2\n</code>") && !page.contains("7001"), "{page}");
    assert_eq!(student.page("/problem/sum/sample/1/answer"), "3\n");
    student.get("/problem/sum/sample/2/input").is(404);

    let run = |language: &str, source: &str, on: &str, input: &str, end: &str| {
        let fields = [("language", language), ("source", source), ("on", on), ("input", input)];
        student.until(&student.post("/problem/sum/run", &fields).is(303).header("location"), end)
    };
    assert_says(&run("sh", WRONG, "samples", "", "<dt>Verdict"), "expected 3, found 13");
    assert!(run("sh", RIGHT, "input", "20 22", "output\"").contains("\n42\n</pre>"));
    assert_says(&run("sh", "while :; do :; done", "input", "", "TLE"), "TLE");
    assert!(run("python", "\n\nprint(1 // 0)", "input", "", "<li value").contains("<li value=\"3\">ZeroDivisionError"));
    assert!(run("python", "x = 1\nprint(", "samples", "", "<li value").contains("<li value=\"2\">SyntaxError"));
    assert_says(&student.page("/submissions"), "There are none yet");
}

#[test]
fn a_failure_is_explained_once_it_is_opened_unless_the_coach_has_turned_that_off() {
    let school = School::prepare(HOMEWORK);
    let programs = "reference = 'ref.sh'\ngenerator = 'gen.sh'\nvalidator = 'valid.sh'\nvisualizer = 'draw.sh'";
    school.add_problem("sum", &format!("public = true\n{programs}"));
    let desk = &school.desk;
    desk.write("problems/sum/ref.sh", RIGHT)
        .write("problems/sum/gen.sh", "echo $2 -9")
        .write("problems/sum/valid.sh", "read a b; [ -n \"$b\" ]");
    desk.write("problems/sum/draw.sh", "echo '<svg xmlns=\"http://www.w3.org/2000/svg\"/>'");
    let school = school.serve("");
    let student = school.student("s1");
    let crash = "a, b = map(int, input().split())\nprint(a + b + 1 if b > 0 else 1 // 0)";
    let submit = |query: &str, source: &str| {
        student
            .post(&format!("/problem/sum/submit?{query}"), &[("language", "python"), ("source", source)])
            .is(303)
            .header("location")
    };
    let paths = [submit("", "\n\n1 // 0"), submit("assignment=", crash)];
    assert!(student.until(&paths[0], "line 3 of").contains("<li value=\"3\">"));
    let page = student.until(&paths[1], "A small input that it fails on");
    assert!(
        page.contains("class=\"diff\"") && page.contains("data:image/svg+xml;base64") && !page.contains("8002"),
        "{page}"
    );

    school.set(&format!("{HOMEWORK}explain = false"));
    for path in &paths {
        let page = student.page(path);
        let shown = ["line 3 of", "A small input", "class=\"diff\"", "base64", "Traceback", "<li value"]
            .map(|text| page.contains(text));
        assert_eq!(shown, [false; 6], "{page}");
    }
    assert!(school.coach.page(&paths[1]).contains("A small input that it fails on"));
}

#[test]
fn two_attempts_can_be_compared() {
    let school = School::open(HOMEWORK);
    let student = school.student("s1");
    student.solve("sum", "read a b\necho $((a - b))\n");
    assert!(student.solve("sum", "read a b\necho $((a + b))").contains("/compare?id=1&amp;id=2"));
    let page = student.page("/compare?id=2&id=1");
    assert!(
        page.contains("<mark>-</mark>") && page.contains("<mark>+</mark>") && page.matches("<tr class").count() == 2,
        "{page}"
    );
    student.get("/compare?id=1").is(400).says("Tick two");
}

#[test]
fn the_same_request_twice_is_one_submission_also_after_a_restart() {
    let mut school = School::open(HOMEWORK);
    let student = school.student("s1");
    let send = |key: &str, source: &str| {
        student
            .post("/problem/sum/submit", &[("language", "sh"), ("source", source), ("key", key)])
            .is(303)
            .header("location")
    };
    let twins =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(|| send("a", RIGHT))).map(|it| it.join().unwrap()));
    assert_eq!(twins, ["/submission/1"; 4]);
    school.restart();
    assert_eq!(
        [send("a", RIGHT), send("a", WRONG), send("b", RIGHT)],
        ["/submission/1", "/submission/2", "/submission/3"]
    );
}

#[test]
fn files_are_kept_as_their_bytes_and_shown_as_text() {
    let school = School::prepare(HOMEWORK);
    school.desk.write("roster.csv", "id,name\ns1,<b>Bold</b> & \"\"Co\n");
    let school = school.serve("");
    let (student, gbk) =
        (school.student("s1"), [b"# \xd6\xd0\xce\xc4 </textarea><script>\r\n", SUM_PY.as_bytes()].concat());
    let fields = [("csrf", &*student.form_token()), ("language", "cpp")];
    let path = student.upload("/problem/sum/submit", &fields, &[("<i>.PY", &gbk)]).is(303).header("location");
    assert_says(&student.until(&path, "<dt>Verdict"), "AC accepted");
    assert_eq!(student.get(&format!("{path}/files")).is(200).bytes, gbk);
    student.solve("sum", "# </textarea><script>\u{a0}\necho '<script>'");
    assert!(student.page("/problem/sum").contains("&#60;script&#62;\u{a0}"), "the editor gets the text back as it was");
    for target in [
        "/",
        "/submissions",
        "/submission/1",
        "/submission/2",
        "/problem/sum",
        "/compare?id=1&id=2",
        "/coach/assignment/hw",
        "/coach/students",
    ] {
        for page in [student.get(target).text(), school.coach.get(target).text()] {
            assert!(
                !page.contains("<script>") && !page.contains("<b>Bold") && !page.contains("<i>.PY"),
                "{target}: {page}"
            );
        }
    }

    let several: [(&str, &[u8]); 2] = [("main.py", b"import helper"), ("helper.py", SUM_PY.as_bytes())];
    let path = student.upload("/problem/sum/submit", &fields, &several).is(303).header("location");
    assert_says(&student.until(&path, "<dt>Verdict"), "AC accepted");
    let zip = student.get(&format!("{path}/files")).bytes;
    let path = student.upload("/problem/sum/submit", &fields, &[("work.zip", &zip)]).is(303).header("location");
    assert_says(&student.until(&path, "<dt>Verdict"), "AC accepted");
}

#[test]
fn exercises_and_output_only_tasks_work_too() {
    let school = School::prepare("[assignment.hw]\nproblems = ['leap', 'outputs']");
    school.desk.grader("new leap --kind calls").exits(0);
    school.add_problem("outputs", "output_only = true");
    let school = school.serve("");
    let (student, reference) = (school.student("s1"), school.desk.read("problems/leap/reference.py"));
    student.post("/problem/leap/submit", &[("language", "sh"), ("source", RIGHT)]).is(400).says("python");
    let path = student
        .post("/problem/leap/submit", &[("language", "python"), ("source", &reference)])
        .is(303)
        .header("location");
    assert_says(&student.until(&path, "<dt>Verdict"), "AC accepted");

    let page = student.page("/problem/outputs");
    assert!(page.contains("7001 8002") && !page.contains("15003") && !page.contains("<textarea"), "{page}");
    let text = words(&page);
    let name = text.split(' ').find(|word| word.ends_with("2.out")).unwrap().rsplit('/').next().unwrap();
    let path = student
        .upload("/problem/outputs/submit", &[("csrf", &student.form_token())], &[(name, b"15003\n")])
        .is(303)
        .header("location");
    assert_says(&student.until(&path, "<dt>Verdict"), "Score 50");
}

#[test]
fn one_students_endless_loops_hold_nobody_else_up() {
    let school = School::prepare(HOMEWORK);
    school.add_problem("sum", "time_limit = '1s'");
    for test in 0..20 {
        school.desk.test(&format!("testdata/sum/main/more{test}"), format!("{test} 0\n"), format!("{test}\n"));
    }
    let school = school.serve("");
    let (hog, other) = (school.student("s1"), school.student("s2"));
    let loops: Vec<_> = (0..50).map(|number| hog.submit("sum", &format!("while :; do :; done # {number}"))).collect();
    let refusal = hog.post("/problem/sum/submit", &[("language", "sh"), ("source", RIGHT)]);
    refusal.is(429).says("50 submissions waiting");
    hog.until(&loops[0], "Testing: ");
    assert_says(&other.solve("sum", RIGHT), "AC accepted");
    assert!(!hog.page(&loops[0]).contains("<dt>Verdict"), "the first loop has tests left");
    assert_says(&hog.page(&loops[49]), "Waiting for its turn");
    assert_says(&school.coach.page("/coach/queue"), "Waiting for a verdict 50");
}

#[test]
fn the_stream_tells_a_student_of_their_own_work_alone() {
    let school = School::open(HOMEWORK);
    let [student, classmate] = ["s1", "s2"].map(|id| school.student(id));
    student.solve("sum", RIGHT);
    let version = |client: &super::client::Client| client.stream("/live").next("data: ");
    let (mut stream, before) = (student.stream("/live"), [version(&classmate), version(&school.coach)]);
    let first = stream.next("data: ");
    student.solve("sum", HALF);
    assert_ne!(stream.next("data: "), first);
    assert_eq!([version(&classmate) == before[0], version(&school.coach) == before[1]], [true, false]);
}
