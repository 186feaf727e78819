//! Sign-ins, foreign requests, limits and addresses.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::client::{assert_says, between};
use super::school::*;

#[test]
fn there_is_no_way_in_without_a_password_that_the_coach_has_made() {
    let mut school = School::prepare(HOMEWORK);
    school.desk.grader("serve --no-sandbox").exits(2).says("refuses --no-sandbox");
    let link = school.start_unvisited(school.command(""));
    assert!(school.nobody.address.starts_with("127.0.0.1:"));
    for (id, password) in [("coach", ""), ("coach", "coach"), ("s1", ""), ("s1", "s1")] {
        school.nobody.post_bare("/sign-in", &[("id", id), ("password", password)]).is(401);
    }
    school.nobody.request("HEAD", &link, b"").is(403);
    let cookie = school.nobody.get(&link).is(303).header("set-cookie");
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax"), "{cookie}");
    school.nobody.get(&link).is(403).says("only once");

    school.make_accounts("");
    assert_eq!(school.passwords.len(), 3);
    assert_eq!(school.desk.grader("accounts --format json").exits(0).json()["accounts"], serde_json::json!([]));
    let stored: Vec<u8> = ["site.db", "site.db-wal"]
        .iter()
        .flat_map(|name| std::fs::read(school.desk.path(".site").join(name)).unwrap())
        .collect();
    let has = |text: &str| memchr::memmem::find(&stored, text.as_bytes()).is_some();
    assert!(has("$argon2id$") && !has(&school.passwords["s1"]) && !has(between(&cookie, "=", ";").unwrap()));
    assert_eq!(school.desk.path(".site").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(school.desk.read(".site/.gitignore"), "*\n");
    school.desk.grader("serve --listen 127.0.0.1:0").exits(2).says("another `grader serve`");
}

#[test]
fn a_new_password_or_leaving_the_roster_ends_every_session() {
    let mut school = School::open(HOMEWORK);
    let statuses = |client: &super::client::Client| ["/", "/api"].map(|target| client.get(target).status);
    let [first, second] = ["s1", "s2"].map(|id| school.student(id));
    assert_eq!([statuses(&first), statuses(&second)], [[200, 200]; 2]);
    school.desk.grader("accounts --reset s4").exits(2).says("the roster has no `s4`");
    school.make_accounts("--reset S1");
    school.desk.write("roster.csv", "id,name\ns1,Student One\n");
    assert_eq!([statuses(&first), statuses(&second)], [[303, 401]; 2]);

    let (again, old) = (school.student("s1"), school.passwords["s1"].clone());
    let change =
        |present: &str, new: &str| again.post("/account", &[("password", present), ("new", new), ("again", new)]);
    change("guess", "a long enough one").is(400).says("present password");
    change(&old, "short").is(400).says("from 10");
    change(&old, "a long enough one").is(303);
    assert_eq!(statuses(&again), [303, 401]);
    school.nobody.post_bare("/sign-in", &[("id", " S1 "), ("password", "a long enough one ")]).is(303);
}

#[test]
fn a_session_outlasts_a_restart_and_slides_with_use() {
    let mut school = School::open(HOMEWORK);
    let student = school.student("s1");
    school.restart();
    let database = rusqlite::Connection::open(school.desk.path(".site/site.db")).unwrap();
    let expire_in =
        |seconds: i64| database.execute("UPDATE sessions SET expires = (unixepoch() + ?) * 1000", [seconds]).unwrap();
    expire_in(60);
    student.page("/");
    let sql = "SELECT expires / 1000 - unixepoch() FROM sessions WHERE account = 's1'";
    assert!(database.query_one(sql, [], |row| row.get::<_, i64>(0)).unwrap() > 29 * 24 * 3600);
    expire_in(-60);
    assert_eq!(
        student.get("/problem/sum?assignment=hw").is(303).header("location"),
        "/sign-in?next=%2Fproblem%2Fsum%3Fassignment%3Dhw"
    );
    for (next, expected) in [
        ("/problem/sum", "/problem/sum"),
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("https://example.org", "/"),
    ] {
        let fields = [("id", "s1"), ("password", &school.passwords["s1"]), ("next", next)];
        assert_eq!(school.nobody.post_bare("/sign-in", &fields).is(303).header("location"), expected);
    }
}

#[test]
fn guessing_is_slowed_on_the_form_and_in_the_api_alike() {
    let school = School::open(HOMEWORK);
    let student = school.student("s1");
    for id in ["s1", "nobody"] {
        let guess = || school.nobody.post_bare("/sign-in", &[("id", id), ("password", "guess")]).status;
        assert_eq!([(); 5].map(|()| guess()), [401; 5]);
        // Each wait is longer than the last, so one of these is sure to fall into one.
        assert!((0..6).any(|_| guess() == 429 && (id != "s1" || student.get("/api").status == 429)), "{id}");
    }
    student.page("/");
    school.student("s2");
}

#[test]
fn requests_from_other_sites_and_for_other_names_are_refused() {
    let school = School::open(HOMEWORK);
    let (student, fields) = (school.student("s1"), [("language", "sh"), ("source", RIGHT)]);
    let with_token = |token: &str| student.post_bare("/problem/sum/submit", &[fields[0], fields[1], ("csrf", token)]);
    with_token("").is(403);
    with_token(&school.student("s2").form_token()).is(403);
    for (name, value) in [
        ("Origin", "http://example.org"),
        ("Origin", "null"),
        ("Origin", "http://127.0.0.1:1"),
        ("Sec-Fetch-Site", "same-site"),
    ] {
        let foreign = student.with(name, value);
        foreign.post("/problem/sum/submit", &fields).is(403);
        foreign.post_bare("/sign-in", &[("id", "s1"), ("password", &school.passwords["s1"])]).is(403);
        foreign.upload("/api/contests/hw/submissions", &[("problem", "sum")], &[("a.sh", b"true")]).is(403);
    }
    student.with("Authorization", "").get("/api").is(401);
    for host in ["example.org", "127.0.0.1.example.org", "192.0.2.1", ""] {
        student.with("Host", host).get("/").is(400).says("--base-url");
    }
    assert_says(&student.page("/submissions"), "There are none yet");
    student
        .with("Host", "localhost:1")
        .with("Origin", "http://localhost:1")
        .post("/problem/sum/submit", &fields)
        .is(303);
}

#[test]
fn each_limit_is_named_in_its_refusal() {
    let school = School::open(HOMEWORK);
    let (student, mib) = (school.student("s1"), "#".repeat(1 << 20));
    let upload = |files: &[(&str, &[u8])]| {
        student.upload("/api/contests/hw/submissions", &[("problem", "sum"), ("language", "sh")], files)
    };
    upload(&[("a.sh", mib.as_bytes())]).is(200);
    upload(&[("a.sh", mib.as_bytes()), ("b.sh", b"#")]).is(413).says("1 MiB");
    let names: Vec<_> = (0..101).map(|number| format!("{number}.sh")).collect();
    upload(&Vec::from_iter(names.iter().map(|name| (name.as_str(), &b"#"[..])))).is(413).says("100 files");
    upload(&[("a.sh", b"")]).is(400).says("nothing to judge");
    upload(&[("-o.sh", b"#")]).is(400).says("cannot be named");
    upload(&[("a.zip", b"#")]).is(400).says("zip cannot be read");
    let input = mib.clone() + "#";
    student
        .post("/problem/sum/run", &[("language", "sh"), ("source", RIGHT), ("on", "input"), ("input", &input)])
        .is(413)
        .says("1 MiB");
    school.nobody.post_bare("/sign-in", &[("id", &mib[..8000])]).is(413);
}

#[test]
fn under_a_sub_path_every_link_redirect_cookie_and_stream_stays_in_it() {
    let school = School::prepare(HOMEWORK).serve("--base-url https://school.example/judge/");
    assert!(school.server.as_ref().unwrap().stdout().contains("once: https://school.example/judge/sign-in/"));
    let proxy = school.nobody.with("Host", "school.example").with("Origin", "https://school.example");
    assert_eq!(proxy.get("/judge").header("location"), "/judge/sign-in");
    let reply = proxy.post_bare("/judge/sign-in", &[("id", "s1"), ("password", &school.passwords["s1"])]).is(303);
    let cookie = reply.header("set-cookie");
    assert!(
        reply.header("location") == "/judge/" && cookie.contains("Path=/judge") && cookie.contains("Secure"),
        "{reply:?}"
    );
    let student = proxy.with_session_of(&reply);
    assert_eq!(student.submit("sum", WRONG), "/judge/submission/1");
    student.stream("/judge/live").next("data: ");

    // A proxy may keep the sub-path or take it off.
    let (mut seen, mut left) =
        (std::collections::BTreeSet::new(), vec![(&student, "/judge/".to_owned()), (&school.coach, "/".to_owned())]);
    while let Some((client, target)) = left.pop() {
        let page = client.get(&target).text();
        for link in ["href=\"", "src=\"", "action=\""].iter().flat_map(|start| page.split(start).skip(1)) {
            let link = link.split('"').next().unwrap().replace("&amp;", "&");
            assert!(
                ["/judge/", "#", "data:"].iter().any(|start| link.starts_with(start)) || target.contains("assets"),
                "{target}: {link}"
            );
            if link.starts_with('/') && seen.insert((client.headers.len(), link.clone())) {
                left.push((client, link));
            }
        }
    }
    assert!(seen.len() > 40, "{seen:?}");
}

#[test]
#[ignore = "needs openssl"]
fn it_serves_https_of_its_own() {
    let mut school = School::prepare(HOMEWORK);
    let make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem";
    assert!(
        Command::new("openssl").args(make.split(' ')).current_dir(&school.desk.root).output().unwrap().status.success()
    );
    school.desk.grader("serve --tls-cert key.pem --tls-key cert.pem").exits(2).says("a certificate and its key");
    let link = school.start_unvisited(school.command("--tls-cert cert.pem --tls-key key.pem"));
    let visit = "import http.client, ssl, sys\n\
                 connection = http.client.HTTPSConnection(sys.argv[1], context=ssl.create_default_context(cafile='cert.pem'))\n\
                 connection.request('GET', sys.argv[2])\nprint(connection.getresponse().getheader('set-cookie'))";
    let output = Command::new("python3")
        .args(["-c", visit, &school.nobody.address, &link])
        .current_dir(&school.desk.root)
        .output();
    crate::support::Ran::from(output.unwrap()).exits(0).says("Secure");
}
