//! Contests: the board, the freeze, messages, and what the API tells of them.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::client::{Client, Stream, assert_says, between, words};
use super::school::*;
use crate::background::eventually;

const API: &str = "/api/contests/round";
const BOARD: &str = "/assignment/round/scoreboard";
const QUESTIONS: &str = "/assignment/round/questions";

/// A contest of `sum` and `add` that began ten minutes ago, and whose times the test moves.
pub struct Round {
    pub school: School,
    pub keys: String,
    pub start: Timestamp,
    frozen_from: Timestamp,
    end: Timestamp,
}

/// A whole second that is after all that has happened, and before all that will.
fn next_second() -> Timestamp {
    std::thread::sleep(Duration::from_millis(1010));
    Timestamp::from_second(Timestamp::now().as_second()).unwrap()
}

impl Round {
    fn open(keys: &str) -> Self {
        let school = School::prepare("");
        school.add_problem("add", "title = 'Add'\npublic = true");
        let mut round = Self::of(school.serve(""), keys);
        round.school.admin();
        round.write();
        round
    }

    pub fn of(school: School, keys: &str) -> Self {
        let start = Timestamp::from_second(Timestamp::now().as_second() - 600).unwrap();
        let end = start + SignedDuration::from_hours(2);
        Self { school, keys: keys.to_owned(), start, frozen_from: end, end }
    }

    pub fn write(&self) {
        let Self { school, keys, start, frozen_from, end } = self;
        let times = format!("start = {start}\nend = {end}\nfreeze = '{}s'", end.duration_since(*frozen_from).as_secs());
        school.set(&format!("[assignment.round]\ntitle = 'Round'\nproblems = ['sum', 'add']\n{times}\n{keys}"));
    }

    pub fn freeze(&mut self) {
        self.frozen_from = next_second();
        self.write();
    }

    pub fn finish(&mut self) {
        self.end = next_second();
        self.frozen_from = self.frozen_from.min(self.end);
        self.write();
    }

    fn teams(&self) -> [Client; 3] {
        ["s1", "s2", "s3"].map(|id| self.school.student(id))
    }

    fn thaw(&self, action: &str, status: u16) {
        self.school.coach.post("/coach/assignment/round/thaw", &[("action", action)]).is(status);
    }
}

/// Each row as `rank team score`, then for each problem `judged`, with `+` if it has points and `?` for each pending.
fn standings(viewer: &Client) -> String {
    let cell = |it: &Value| {
        let pending = "?".repeat(it["num_pending"].as_u64().unwrap() as usize);
        format!("{}{}{pending}", it["num_judged"], if it["time"].is_null() { "" } else { "+" })
    };
    let row = |row: &Value| {
        let score = row["score"]["num_solved"].as_f64().or(row["score"]["score"].as_f64()).unwrap();
        let cells = Vec::from_iter(row["problems"].as_array().unwrap().iter().map(cell)).join(" ");
        format!("{} {} {score} [{cells}]", row["rank"], row["team_id"].as_str().unwrap())
    };
    Vec::from_iter(viewer.json(&format!("{API}/scoreboard"))["rows"].as_array().unwrap().iter().map(row)).join(", ")
}

fn send_json(client: &Client, method: &str, target: &str, body: Value) -> super::client::Reply {
    client.with("Content-Type", "application/json").request(method, target, body.to_string().as_bytes())
}

/// The next event of this type.
fn next_event(feed: &mut Stream, kind: &str) -> Value {
    let event = |line: String| serde_json::from_str::<Value>(&format!("{{{line}")).unwrap();
    std::iter::repeat_with(|| event(feed.next("{"))).find(|event| event["type"] == kind).unwrap()
}

#[test]
fn icpc_standings_are_the_same_on_the_page_in_the_files_and_in_the_api() {
    let mut round = Round::open("scoring = 'ICPC'\npenalty = '15 min'");
    round.school.desk.write("roster.csv", ROSTER.replace("Student One", "=<b>One"));
    let [first, second, _] = round.teams();
    first.until(
        &first.post("/problem/sum/submit", &[("language", "python"), ("source", "print(")]).header("location"),
        "<dt>Verdict",
    );
    // No way of sending avoids the penalty.
    assert_says(&first.solve("sum?assignment=", HALF), "It came in time for Round.");
    for script in [RIGHT, WRONG] {
        first.solve("sum", script);
    }
    second.solve("sum", RIGHT);
    round.school.coach.solve("add?assignment=round", RIGHT);
    round.finish();
    assert_says(&first.solve("add?assignment=round", RIGHT), "It came after the end of Round");
    round.school.kill();
    let database = rusqlite::Connection::open(round.school.desk.path(".site/site.db")).unwrap();
    database
        .execute("UPDATE submissions SET sent = ? + id * 59000 WHERE id <= 5", [round.start.as_millisecond()])
        .unwrap();
    round.school.restart();
    let coach = round.school.admin();

    assert_eq!(standings(&first), "1 s2 1 [1+ 0], 2 s1 1 [3+ 0], 3 s3 0 [0 0]");
    let score = &first.json(&format!("{API}/scoreboard"))["rows"][1]["score"];
    assert_eq!(score, &json!({ "num_solved": 1, "total_time": "0:17:00.000", "time": "0:02:00.000" }));
    assert_eq!(first.json(&format!("{API}/awards/first-to-solve-sum"))["team_ids"], json!(["s1"]));
    assert_eq!(first.json(&format!("{API}/scoreboard?group_id=7b"))["rows"][0]["rank"], 1);
    let table = "Final standings # Team Solved Penalty Last A Sum 2 / 4 B Add 0 / 0 \
                 1 Student Two 1 4 4 4 ✓ 1 try 2 =&#60;b&#62;One 1 17 2 2 ★ 2 tries 3 Student Three 0 0 The leaders";
    let published = coach.page("/coach/assignment/round/scoreboard/html");
    [&first.page(BOARD), &published].into_iter().for_each(|page| assert_says(page, table));
    let body = published.split_once("</style>").unwrap().1;
    assert!(["<script", "href", "csrf", "s1"].iter().all(|part| !body.contains(part)), "{body}");
    let csv = coach.page("/coach/assignment/round/scoreboard/csv");
    assert_eq!(
        Vec::from_iter(csv.lines())[..3],
        [
            "rank,student,name,solved,penalty,last solve,A minute,A rejected,B minute,B rejected,pending",
            "1,s2,Student Two,1,4,4,4,0,,,0",
            "2,s1,'=<b>One,1,17,2,2,1,,,0"
        ]
    );
    assert_eq!(round.school.totals("round"), "s1=100 s2=100 s3=");
}

#[test]
fn ioi_takes_the_best_of_each_group_and_a_rejudge_shows_the_places_first() {
    let round = Round::open("scoring = 'ioi'");
    let (school, [first, second, _]) = (&round.school, round.teams());
    school.desk.write(
        "problems/sum/problem.toml",
        "group = [{ name = 'main', points = 60 }, { name = 'other', points = 40 }]",
    );
    school.desk.test("testdata/sum/other/4", "9 9\n", "18\n");
    assert!(eventually(|| first.json(&format!("{API}/problems/sum"))["test_data_count"] == 4));
    first.solve("sum", "read a b; [ $a = 9 ] || echo $((a + b))");
    first.solve("sum", "echo 18");
    second.solve("sum", "read a b; [ $a = 9 ] && echo 19 || echo $((a + b))");
    assert!(standings(&first).starts_with("1 s1 100 [2+ 0], 2 s2 "), "{}", standings(&first));
    assert_says(&first.page("/"), "Round 100 / 200");

    school.desk.write("testdata/sum/other/4.ans", "19\n");
    let path = school.coach.post("/coach/rejudge", &[("assignment", "round")]).header("location");
    let page = school.coach.until(&path, "Places that would change");
    assert_says(&page, "Round Student Two 2 1 Round Student One 1 2");
    assert!(standings(&first).starts_with("1 s1 100"));
    school.coach.post(&path, &[("action", "apply")]).is(303);
    assert!(standings(&first).starts_with("1 s2 100 [1+ 0], 2 s1 "));
}

#[test]
fn nothing_shows_through_the_freeze() {
    // Two contests that differ only in the verdicts of frozen work look the same to a rival.
    let seen = [[RIGHT, WRONG], [WRONG, RIGHT]].map(|scripts| {
        let mut round = Round::open("scoring = 'icpc'");
        let [first, rival, _] = round.teams();
        rival.solve("add", WRONG);
        round.freeze();
        let mut events = rival.stream(&format!("{BOARD}/events"));
        events.next("data: {");
        for (problem, script) in ["sum", "add"].into_iter().zip(scripts) {
            first.solve(problem, script);
            first.solve(problem, WRONG);
        }
        round.finish();
        assert_says(&first.page("/"), "Round 1 solved");
        assert!(standings(&round.school.coach).starts_with("1 s1 1 ["));
        assert_says(&round.school.coach.page(&format!("{BOARD}?unfrozen")), "★ 1 try");
        for closed in [&format!("{BOARD}?unfrozen"), &format!("{BOARD}/events?unfrozen"), "/submission/2"] {
            rival.get(closed).is(404);
        }
        for closed in ["judgements/2", "submissions/2/files", "accounts/s1"] {
            rival.get(&format!("{API}/{closed}")).is(404);
        }
        loop {
            let parts = events.next("data: {");
            assert!(!parts.contains("AC") && !parts.contains("<path"), "{parts}");
            if parts.contains("\"focus\":\"0:0\"") {
                break;
            }
        }
        let feed = rival.page(&format!("{API}/event-feed?stream=false"));
        assert_eq!(feed.matches("\"type\":\"judgements\"").count(), 1, "{feed}");
        assert_eq!(round.school.coach.json(&format!("{API}/judgements?public=1")).as_array().unwrap().len(), 1);
        let files =
            ["html", "csv"].map(|it| round.school.coach.page(&format!("/coach/assignment/round/scoreboard/{it}")));
        let table = |page: &str| between(page, "<table>", "</main>").unwrap().to_owned();
        let awards = rival.page(&format!("{API}/awards"));
        [standings(&rival), table(&rival.page(BOARD)), table(&files[0]), files[1].clone(), awards]
    });
    assert_eq!(seen[0], seen[1]);
    assert_eq!(seen[0][0], "1 s1 0 [0?? 0??], 1 s3 0 [0 0], 1 s2 0 [0 1]");
}

#[test]
fn a_later_end_unfreezes_nothing() {
    let mut round = Round::open("scoring = 'icpc'");
    let [first, rival, _] = round.teams();
    round.freeze();
    first.solve("sum", RIGHT);
    assert!(standings(&rival).contains("s1 0 [0? 0]"));
    let more = SignedDuration::from_mins(15);
    (round.frozen_from, round.end) = (round.frozen_from + more, round.end + more);
    round.write();
    round.school.restart();
    assert!(standings(&rival).contains("s1 0 [0? 0]"));
    round.frozen_from += more;
    round.write();
    assert!(standings(&rival).contains("s1 1 [1+ 0]"));
}

#[test]
fn beside_a_contest_a_problem_can_be_sent_only_to_an_open_homework() {
    let mut round = Round::open(&format!("scoring = 'icpc'\n{HOMEWORK}"));
    let student = round.school.student("s1");
    let send = || student.upload("/api/contests/hw/submissions", &[("problem", "sum")], &[("a.sh", RIGHT.as_bytes())]);
    send().is(200);
    assert_says(&student.solve("sum", RIGHT), "It came in time for Round");
    round.keys += &format!("due = {}", in_minutes(-1));
    round.write();
    send().is(409).says("Round");
}

#[test]
fn the_thaw_goes_from_the_bottom_and_outlasts_a_restart() {
    let mut round = Round::open("scoring = 'icpc'");
    let [first, second, third] = round.teams();
    first.solve("sum", WRONG);
    first.solve("sum", RIGHT);
    round.freeze();
    for (team, problem, script) in [(&first, "add", WRONG), (&second, "sum", RIGHT), (&second, "add", RIGHT)] {
        team.solve(problem, script);
    }
    round.thaw("step", 400);
    round.finish();
    let steps = [
        "1 s1 1 [2+ 0?], 2 s3 0 [0 0], 2 s2 0 [0? 0?]",
        "1 s2 1 [1+ 0?], 2 s1 1 [2+ 0?], 3 s3 0 [0 0]",
        "1 s2 1 [1+ 0?], 2 s1 1 [2+ 1], 3 s3 0 [0 0]",
        "1 s2 2 [1+ 1+], 2 s1 1 [2+ 1], 3 s3 0 [0 0]",
    ];
    for step in steps {
        round.school.restart();
        assert_eq!(standings(&third), step);
        assert!(third.json(&format!("{API}/state"))["thawed"].is_null());
        round.thaw("step", 303);
    }
    assert_says(&third.page(BOARD), "Final standings");
    round.thaw("refreeze", 303);
    assert_eq!(standings(&third), steps[0]);

    let mut feed = third.stream(&format!("{API}/event-feed"));
    assert!(next_event(&mut feed, "state")["data"]["finalized"].is_string());
    let thaw = json!({ "id": "round", "scoreboard_thaw_time": round.end.to_string() });
    send_json(&third, "PATCH", API, thaw.clone()).is(403);
    send_json(&round.school.admin(), "PATCH", API, thaw).is(200);
    assert_eq!(next_event(&mut feed, "judgements")["data"]["submission_id"], "3");
    assert!(next_event(&mut feed, "state")["data"]["end_of_updates"].is_string());

    // The same contest at a later time is not thawed yet.
    round.finish();
    assert_eq!(standings(&third), steps[0]);
}

#[test]
fn problems_open_at_the_start_and_extra_time_holds_the_rest_back() {
    let mut round = Round::open("scoring = 'icpc'");
    let [first, second, _] = round.teams();
    let began =
        std::mem::replace(&mut round.start, Timestamp::from_second(Timestamp::now().as_second() + 3600).unwrap());
    round.write();
    round.school.coach.post(QUESTIONS, &[("text", "Soon"), ("problem", "add")]).is(303);
    let api = ["/scoreboard", "/awards", "/problems", "/clarifications", "/event-feed?stream=false"]
        .map(|it| format!("{API}{it}"));
    for path in
        ["/", "/problems", "/assignment/round", BOARD, QUESTIONS].into_iter().chain(api.iter().map(String::as_str))
    {
        let page = first.page(path);
        assert!(["Add", "Sum", "add\"", "/add"].iter().all(|name| !page.contains(name)), "{path}: {page}");
    }
    first.get("/problem/add").is(404);
    assert_says(&first.page("/"), "Starts in");
    let mut events = first.stream(&format!("{BOARD}/events"));
    assert!(!events.next("data: {").contains("Sum"));
    round.start = began;
    round.write();
    assert!(events.next("data: {").contains("Sum"));

    round.freeze();
    round.finish();
    let extend = |until: &str| {
        round.school.coach.post("/coach/assignment/round/extension", &[("student", "s2"), ("until", until)]).is(303)
    };
    extend(&in_minutes(5));
    assert_says(&second.page("/assignment/round"), "Ends in");
    assert_says(&first.solve("sum", RIGHT), "It is practice");
    assert_says(&second.solve("sum", RIGHT), "It came in time");
    first.get("/problem/sum/analysis").is(404);
    round.thaw("all", 400);
    extend(&next_second().strftime("%Y-%m-%dT%H:%M:%S").to_string());
    assert_says(&second.solve("add?assignment=round", RIGHT), "It came after the end");
    round.thaw("all", 303);
    assert_eq!(standings(&first), "1 s2 1 [1+ 0], 2 s1 0 [0 0], 2 s3 0 [0 0]");
    assert_eq!(first.json(&format!("{API}/submissions")).as_array().unwrap().len(), 1);
    first.get("/problem/sum/analysis").is(200);
}

#[test]
fn a_contest_shows_diffs_but_explains_only_afterwards_or_when_told_to() {
    let mut round = Round::open("scoring = 'icpc'\nexplain = true");
    let student = round.school.student("s1");
    let crash = [("language", "python"), ("source", "a, b = map(int, input().split())\nprint(13 + 0 // (a + b))")];
    let path = student.post("/problem/sum/submit", &[crash[0], ("source", "print(1 // 0)")]).header("location");
    student.until(&path, "<li value=\"1\"");
    round.keys = "scoring = 'icpc'".to_owned();
    round.write();
    round.school.desk.write("judge.toml", format!("feedback = 'full'\n{}", round.school.desk.read("judge.toml")));
    assert!(!student.page(&path).contains("<li value=\"1\""));
    let page = student.until(&student.post("/problem/sum/submit", &crash).header("location"), "<dt>Verdict");
    assert!(page.contains("class=\"diff") && !page.contains("7001"), "{page}");
    round.finish();
    assert!(student.page(&path).contains("<li value=\"1\""));
}

#[test]
fn questions_are_private_until_the_answer_is_for_all() {
    let mut round = Round::open("scoring = 'ioi'");
    let ([first, second, _], coach) = (round.teams(), round.school.coach.clone());
    let text = "Is `a < b && c` <script>so</script> <b> ![x](http://127.0.0.1/x.png) [y](javascript:z)?";
    for _ in 0..2 {
        first.post(QUESTIONS, &[("text", text), ("problem", "sum")]).is(303);
    }
    assert_says(&coach.page("/problems"), "Round: 1 question with no answer.");
    let page = coach.page(QUESTIONS);
    assert!(
        page.contains("Is <code>a &lt; b &amp;&amp; c</code> &lt;script&gt;so&lt;/script&gt; &lt;b&gt; x y?"),
        "{page}"
    );
    second.post(QUESTIONS, &[("text", "Mine"), ("reply_to", "1"), ("to", "all")]).is(400);

    let mut live = first.stream("/live");
    live.next("data: ");
    coach.post(QUESTIONS, &[("text", "Secret hint"), ("reply_to", "1"), ("to", "team")]).is(303);
    live.next("data: ");
    assert_says(&first.page("/problem/add"), "Round: 1 new message Open Secret hint");
    assert_eq!(first.json(&format!("{API}/clarifications/2"))["to_team_ids"], json!(["s1"]));
    assert_says(&second.page(QUESTIONS), "There are no messages yet");
    assert_eq!(second.json(&format!("{API}/clarifications")), json!([]));

    let post = |client: &Client, body| send_json(client, "POST", &format!("{API}/clarifications"), body);
    post(&coach, json!({ "text": "Yes", "reply_to_id": "1" })).is(201);
    post(&second, json!({ "text": "As a rival", "from_team_id": "s1" })).is(403);
    let seen = words(&second.page(QUESTIONS)) + &second.page(&format!("{API}/clarifications"));
    assert!(seen.contains("A team asked about A. Sum") && seen.contains("> Is `a"), "{seen}");
    assert!(["Secret", "One", "s1"].iter().all(|secret| !seen.contains(secret)), "{seen}");
    round.school.restart();
    assert_says(&first.page("/"), "Round: 2 new messages Open Yes");
    assert!(!second.page("/").contains("Yes"));

    second.post(QUESTIONS, &[("text", &"x".repeat(4001))]).is(400);
    for number in 0..=20 {
        second.post(QUESTIONS, &[("text", &number.to_string())]).is(if number < 20 { 303 } else { 429 });
    }
}

#[test]
fn the_feed_follows_changes_and_ends_with_the_right_to_it() {
    let mut round = Round::open("scoring = 'icpc'");
    let (coach, [first, ..]) = (round.school.coach.clone(), round.teams());
    coach.get(&format!("{API}/event-feed?since_token=1")).is(400);
    let mut feed = coach.stream(&format!("{API}/event-feed"));
    assert_eq!(next_event(&mut feed, "contest")["data"]["penalty_time"], "0:20:00.000");
    next_event(&mut feed, "state");
    first.solve("sum", RIGHT);
    assert_eq!(next_event(&mut feed, "submissions")["id"], "1");
    assert_eq!(next_event(&mut feed, "judgements")["data"]["judgement_type_id"], "AC");

    round.school.desk.write("testdata/sum/main/2.ans", "0\n");
    let path = coach.post("/coach/rejudge", &[("submission", "1")]).header("location");
    coach.until(&path, "1 of 1");
    coach.post(&path, &[("action", "apply")]).is(303);
    assert_eq!(next_event(&mut feed, "judgements"), json!({ "type": "judgements", "id": "1", "data": null }));
    assert_eq!(next_event(&mut feed, "judgements")["data"]["judgement_type_id"], "WA");

    round.school.make_accounts("--reset coach");
    first.solve("add", RIGHT);
    assert!(!feed.rest().contains("\"problem_id\":\"add\""));
}

#[test]
fn a_mistake_in_a_contests_keys_is_named() {
    let times = "start = 2027-02-01T10:00:00\nend = 2027-02-01T12:00:00\n";
    let mistakes = [
        ("scoring = 'icpc'".to_owned(), "needs `start` and `end`"),
        ("freeze = '30m'".to_owned(), "add `scoring"),
        (format!("{times}scoring = 'acm'"), "write \"icpc\" or \"ioi\""),
        (format!("{times}scoring = 'icpc'\nfreeze = 30"), "with its unit"),
        (format!("{times}scoring = 'icpc'\nfreeze = '3h'"), "longer than the contest"),
        (format!("{times}scoring = 'icpc'\npenalty = '90s'"), "whole minutes"),
        (format!("{times}scoring = 'ioi'\npenalty = '20m'"), "has no penalty"),
        (format!("{times}scoring = 'ioi'\ndue = 2027-02-01T11:00:00"), "instead of `due`"),
    ];
    let school = School::prepare("");
    for (keys, message) in mistakes {
        school.set(&format!("{HOMEWORK}{keys}"));
        school.desk.grader("grade --assignment hw").exits(2).says("judge.toml:").says(message);
    }
}
