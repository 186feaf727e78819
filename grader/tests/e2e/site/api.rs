//! The CLICS Contest API.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::client::Client;
use super::school::*;
use crate::background::eventually;

pub fn column(list: &Value, property: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|object| object[property].as_str().unwrap_or("-").to_owned()).collect()
}

fn judgement_of(client: &Client, id: &str) -> Value {
    let target = format!("/api/contests/hw/judgements?submission_id={id}");
    assert!(eventually(|| client.json(&target) != json!([])));
    client.json(&target)[0].take()
}

#[test]
fn a_client_finds_its_contest_submits_and_reads_the_verdict() {
    let school =
        School::open(&format!("{HOMEWORK}start = 2020-01-01T10:00:00\nend = 2090-01-01T10:00:00\ntime_limit = '2x'"));
    let student = school.student("s1");
    assert!(school.nobody.get("/api/contests").is(401).header("www-authenticate").starts_with("Basic"));
    assert_eq!(student.json("/api")["version"], "2026-01");
    assert_eq!(column(&student.json("/api/contests"), "shortname"), ["hw"]);
    assert_eq!(column(&student.json("/api/contests?strict=1"), "shortname"), ["-"]);
    assert_eq!(student.json("/api/contests/hw/state")["started"], "2020-01-01T10:00:00.000+00:00");
    let problem = student.json("/api/contests/hw/problems/sum");
    assert_eq!(
        [&problem["label"], &problem["time_limit"], &problem["max_score"]],
        [&json!("A"), &json!(2.0), &json!(100.0)]
    );
    assert!(column(&student.json("/api/contests/hw/languages"), "id").contains(&"python".to_owned()));

    let submit = |language: &str, file: &str, source: &str| {
        student.upload(
            "/api/contests/hw/submissions",
            &[("problem", "sum"), ("language", language)],
            &[(file, source.as_bytes())],
        )
    };
    submit("cobol", "a.sh", RIGHT).is(400).says("takes the languages");
    let programs = [
        ("sh", RIGHT, "AC"),
        ("sh", HALF, "WA"),
        ("sh", "exit 1", "RTE"),
        ("python", "print(", "CE"),
        ("python", "kept = b'x' * (400 << 20)", "RTE"),
        ("python", "print('x' * (70 << 20))", "WA"),
    ];
    for (language, source, expected) in programs {
        let submission = submit(language, "C:\\\\work\\\\a.txt", source).is(200).json();
        submission["time"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        let id = submission["id"].as_str().unwrap();
        assert_eq!(judgement_of(&student, id)["judgement_type_id"], expected, "{source}");
        assert_eq!(student.json(&format!("/api/contests/hw/submissions/{id}")), submission);
        assert_eq!(student.get(&format!("/team/submission/{id}")).header("location"), format!("/submission/{id}"));
    }
    assert_eq!(judgement_of(&student, "2")["score"], 50.0);
    assert_eq!(column(&student.json("/api/contests/hw/submissions?language_id=sh&team_id=s1"), "id"), ["1", "2", "3"]);
    assert_eq!(student.get("/api/contests/hw/nothing").is(404).json()["code"], 404);
}

#[test]
fn the_specifications_own_form_of_a_submission_is_taken_too() {
    let school = School::prepare(HOMEWORK);
    school.desk.write("roster.csv", "id,name,class\nу1,Ученик,7а\n");
    let school = school.serve("");
    let student = school.student("у1");
    student.submit("sum", RIGHT);
    let data = BASE64_STANDARD.encode(student.get("/api/contests/hw/submissions/1/files").is(200).bytes);
    let post = |more: Value| {
        let mut body = json!({ "problem_id": "sum", "language_id": "sh", "files": [{ "data": data }] });
        body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let client = student.with("Content-Type", "application/json").with("Idempotency-Key", "one");
        client.request("POST", "/api/contests/hw/submissions", body.to_string().as_bytes())
    };
    post(json!({ "time": "2020-01-01T00:00:00Z" })).is(403);
    post(json!({ "team_id": "s2" })).is(403);
    post(json!({ "problem_id": "max" })).is(400).says("no problem");
    assert_eq!(
        [post(json!({})), post(json!({}))].map(|reply| reply.header("location")),
        ["/api/contests/hw/submissions/2"; 2]
    );
    assert_eq!(judgement_of(&student, "2")["judgement_type_id"], "AC");

    let (team, submission) =
        (student.json("/api/contests/hw/teams")[0].take(), student.json("/api/contests/hw/submissions/2"));
    assert!(
        team["id"].as_str().unwrap().is_ascii() && team["id"] == submission["team_id"] && team["label"] == "у1",
        "{team}"
    );
    assert_eq!(team["group_ids"][0], student.json("/api/contests/hw/groups")[0]["id"]);
}
