//! The coach's pages, and the files that they edit.

use super::client::{assert_says, between};
use super::school::*;

#[test]
fn assignments_are_written_into_judge_toml_with_all_else_as_it_was() {
    let school = School::prepare("");
    let typed = "# The course\r\nroster = 'roster.csv'\r\ntime_zone='UTC'\r\n\r\n[assignment.hw] # first\r\nproblems = [ 'sum' ]\r\n\
                 due   = 2030-01-15T23:59:00   # Tuesday\r\n# Agreed with the class\r\nlate_penalty = 10\r\n# weight = 2\r\n";
    school.desk.write("course.toml", typed);
    std::fs::remove_file(school.desk.path("judge.toml")).unwrap();
    std::os::unix::fs::symlink("course.toml", school.desk.path("judge.toml")).unwrap();
    let school = school.serve("");
    let (coach, file) = (&school.coach, || school.desk.read("course.toml"));

    coach.post("/coach/new-assignment", &[("id", "HW"), ("problems", "sum")]).is(400).says("already");
    coach.post("/coach/new-assignment", &[("id", "a b"), ("problems", "sum")]).is(400).says("cannot be an assignment");
    coach
        .post("/coach/new-assignment", &[("id", "two"), ("problems", "sum"), ("late_penalty", "5")])
        .is(400)
        .says("needs `due`");
    coach
        .post("/coach/new-assignment", &[("id", "two"), ("problems", "sum"), ("class", "7c")])
        .is(400)
        .says("nobody in the class");
    assert_eq!(file(), typed);

    let fields = [
        ("id", "two"),
        ("title", "A \"second\""),
        ("problems", "sum"),
        ("class", "7a"),
        ("due", "2030-02-01T10:00"),
        ("explain", "false"),
    ];
    coach.post("/coach/new-assignment", &fields).is(303);
    let added = "\r\n[assignment.two]\r\ntitle = 'A \"second\"'\r\nproblems = [\"sum\"]\r\nclass = \"7a\"\r\ndue = 2030-02-01T10:00:00\r\nexplain = false\r\n";
    assert_eq!(file(), format!("{typed}{added}"));

    let fields = [("due", "2030-01-16T12:00"), ("was-due", "2030-01-15T23:59"), ("was-late_penalty", "10")];
    coach.post("/coach/assignment/hw/settings", &fields).is(303);
    coach
        .post("/coach/assignment/hw/extension", &[("student", "s2"), ("until", "2030-01-01T00:00")])
        .is(400)
        .says("cannot come before");
    for (student, until) in [("s1", "2030-01-20T08:00"), ("s2", "2030-01-21T08:00"), ("s1", "")] {
        coach.post("/coach/assignment/hw/extension", &[("student", student), ("until", until)]).is(303);
    }
    let changed = "# The course\r\nroster = 'roster.csv'\r\ntime_zone='UTC'\r\n\r\n# Agreed with the class\r\n[assignment.hw] # first\r\n\
                   problems = [ 'sum' ]\r\ndue   = 2030-01-16T12:00:00   # Tuesday\r\nextensions = { s2 = 2030-01-21T08:00:00 }\r\n# weight = 2\r\n";
    assert_eq!(file(), format!("{changed}{added}"));
    assert_says(&school.student("s2").page("/"), "due 2030-01-21 08:00, by extension");
}

#[test]
fn a_mark_replaces_only_its_own_rows_of_the_coachs_file() {
    let school = School::prepare(HOMEWORK);
    let start = "\u{feff}Marks of the term\r\n\r\nStudent;Assignment;Problem;Score;Comment;Mine\r\n\"s2\" ; hw;sum;10;Stays, as typed;x\r\n";
    school.desk.write(
        "adjustments.csv",
        format!("{start}Student One;HW;sum;20;\"Two\r\nlines\";note\r\ns3;hw;;;Last, with no end;"),
    );
    let school = school.serve("");
    let student = school.student("s1");
    student.solve("sum", HALF);
    let adjust = |score: &str, comment: &str| {
        school.coach.post(
            "/coach/assignment/hw/adjustment",
            &[("student", "s1"), ("problem", "sum"), ("score", score), ("comment", comment)],
        )
    };
    adjust("lots", "").is(400).says("is not a score");
    adjust("+5", "=good; really").is(303);
    assert_eq!(
        school.desk.read("adjustments.csv"),
        format!("{start}s3;hw;;;Last, with no end;\r\ns1;hw;sum;plus 5;\" =good; really\";note\r\n")
    );
    assert_eq!([school.totals("hw"), school.grid("hw")], ["s1=55 s2=10 s3=", "s1=55 s2=10 s3=0"]);
    assert_says(&student.page("/"), "Sum =good; really adjusted WA 55");
    assert_says(&student.page("/submission/1"), "Adjustment +5 Final score 55");
    // `grade` would take a bare 5 after +5 for a spreadsheet's doing.
    crate::background::eventually(|| {
        adjust("5", "").status == 303 && school.desk.read("adjustments.csv").contains("set 5")
    });
    assert_eq!(school.totals("hw"), "s1=5 s2=10 s3=");
    adjust("", "").is(303);
    assert_eq!(school.grid("hw"), "s1=50 s2=10 s3=0");
}

#[test]
fn students_are_added_to_any_roster_and_sign_in_from_their_slips() {
    let mut school = School::prepare("");
    school.desk.write("judge.toml", HOMEWORK);
    school.start(school.command(""));
    let (coach, desk) = (&school.coach, &school.desk);
    let add = |typed: &str| coach.post("/coach/students", &[("students", typed)]);
    add("s1, One").is(400).says("roster.csv is there already");
    std::fs::remove_file(desk.path("roster.csv")).unwrap();
    add("id\tname\r\ns1\tStudent One\t7a\r\n\r\nу2\tУченик Два\r\n").is(303);
    assert_eq!(desk.read("roster.csv"), "\u{feff}id,name,class\ns1,Student One,7a\nу2,Ученик Два,\n");
    assert_eq!(desk.read("judge.toml"), format!("roster = \"roster.csv\"\n\n{HOMEWORK}"));

    let typed = "Last name;First name;Login;Email\r\nOne;Student;s1;\r\nДва;Ученик;у2;";
    desk.write("roster.csv", typed);
    for (typed, cause) in [
        ("S1, Again", "is taken"),
        ("coach, Coach", "own"),
        ("No Id", "must start with an id"),
        ("s3, Name, 7a", "no column"),
    ] {
        add(typed).is(400).says(cause);
    }
    add("s3, Student Three").is(303);
    assert_eq!(desk.read("roster.csv"), format!("{typed}\r\nThree;Student;s3;\r\n"));

    let slips = coach.post("/coach/slips", &[("for", "new")]).is(200).text();
    assert_eq!(slips.matches("data:image/svg+xml;base64").count(), 3);
    let sign_in = |slip: &str| {
        let [id, password] =
            ["id", "password"].map(|class| between(slip, &format!("<dd class=\"{class}\">"), "<").unwrap());
        school.nobody.post_bare("/sign-in", &[("id", id), ("password", password)]).status
    };
    let again = coach.post("/coach/slips", &[("student", "s3")]).is(200).text();
    let statuses: Vec<_> =
        [&slips, &again].iter().flat_map(|page| page.split("class=\"slip\"").skip(1)).map(sign_in).collect();
    assert_eq!(statuses, [303, 303, 401, 303]);
}

#[test]
fn a_broken_file_leaves_the_last_good_state_and_tells_the_coach() {
    let school = School::prepare(HOMEWORK);
    school.desk.write("adjustments.csv", "assignment,student,problem,score,comment\nhw,s1,sum,70,\n");
    let school = school.serve("");
    let student = school.student("s1");
    let files = [
        ("judge.toml", "[assignment", "judge.toml:1"),
        ("judge.toml", &(school.desk.read("judge.toml") + "due = 'soon'"), "write a date"),
        ("roster.csv", "", "roster.csv is empty"),
        ("adjustments.csv", "assignment,student,problem,score,comment\nhw,s9,sum,1,\n", "no student `s9`"),
        ("adjustments.csv", "\"", "adjustments.csv"),
        ("problems/sum/problem.toml", "titel = 'Sum'", "did you mean `title`"),
    ];
    for (file, broken, cause) in files {
        let good = school.desk.read(file);
        school.desk.write(file, broken);
        school.coach.until("/", cause);
        assert_says(&student.page("/"), "Homework 70 / 100");
        assert_says(&student.solve("sum", RIGHT), "AC accepted");
        assert!(!student.page("/").contains(cause));
        school.desk.write(file, good);
        assert!(crate::background::eventually(|| !school.coach.page("/").contains("A mistake")));
    }
    school.desk.write("problems/sum/statement.md", "Newer words");
    student.until("/problem/sum", "Newer words");
}

#[test]
fn the_coach_sees_who_fails_alike_and_whose_code_is_similar() {
    let school = School::open(HOMEWORK);
    let source = |name: &str| {
        let steps: String = (1..12)
            .map(|step| format!("for i in range({step}):\n    {name} = {name} * {step} % 7 + i - len(str({name}))\n"))
            .collect();
        format!("{name} = int(input().split()[0])\n{steps}print({name} + 1000)\n")
    };
    for (id, source) in [("s1", source("total")), ("s2", source("x")), ("s3", "print(0)".to_owned())] {
        let student = school.student(id);
        student.until(
            &student.post("/problem/sum/submit", &[("language", "python"), ("source", &source)]).header("location"),
            "<dt>Verdict",
        );
    }
    let page = school.coach.page("/coach/assignment/hw/alike");
    assert_says(&page, "Sum: these 2 fail alike Student One , Student Two WA from test sample/1");
    assert_says(&school.coach.page("/coach/assignment/hw/similar"), "Alike Student One and Student Two Sum 100%");
    assert_says(&school.coach.page("/coach/assignment/hw/similar?pair=1-2"), "print(x + 1000 )");
}
