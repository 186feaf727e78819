//! A workspace with a roster, and its server.

use std::collections::HashMap;
use std::process::Command;

use jiff::{SignedDuration, Timestamp};

use super::client::{Client, between};
use crate::background::{Process, eventually};
use crate::support::Desk;

pub const RIGHT: &str = "read a b; echo $((a + b))";
/// It passes the sample and the last test, which makes 50 points.
pub const HALF: &str = "read a b; if [ $a = 7001 ]; then echo 0; else echo $((a + b)); fi";
pub const WRONG: &str = "echo 13";
pub const ROSTER: &str = "id,name,class\ns1,Student One,7a\ns2,Student Two,7a\ns3,Student Three,7b\n";
/// Shell scripts start at once, so tests that are not about a language use them.
const SHELL: &str = "[languages.sh]\nextensions = ['sh']\nrun = ['sh', '{folder}/{main}']\nhello = 'echo hello'\n";
pub const HOMEWORK: &str = "[assignment.hw]\ntitle = 'Homework'\nproblems = ['sum']\n";

pub struct School {
    pub desk: Desk,
    pub server: Option<Process>,
    pub passwords: HashMap<String, String>,
    /// It has no session and no password.
    pub nobody: Client,
    pub coach: Client,
}

/// So many minutes from now, as judge.toml takes it.
pub fn in_minutes(minutes: i64) -> String {
    in_seconds(60 * minutes)
}

pub fn in_seconds(seconds: i64) -> String {
    (Timestamp::now() + SignedDuration::from_secs(seconds)).strftime("%Y-%m-%dT%H:%M:%S").to_string()
}

impl School {
    /// Its files, with the problem `sum`: a sample, and two hidden tests.
    pub fn prepare(assignments: &str) -> Self {
        let (desk, server, passwords, nobody, coach) =
            (Desk::new(), None, HashMap::new(), Client::default(), Client::default());
        let school = Self { desk, server, passwords, nobody, coach };
        school.desk.write("roster.csv", ROSTER);
        school.add_problem("sum", "title = 'Sum'");
        school.set(assignments);
        school
    }

    pub fn open(assignments: &str) -> Self {
        Self::prepare(assignments).serve("")
    }

    pub fn add_problem(&self, id: &str, keys: &str) {
        let desk = &self.desk;
        desk.test(&format!("testdata/{id}/sample/1"), "1 2\n", "3\n");
        desk.test(&format!("testdata/{id}/main/2"), "7001 8002\n", "15003\n").test(
            &format!("testdata/{id}/main/3"),
            "-5 5\n",
            "0\n",
        );
        desk.write(format!("problems/{id}/statement.md"), format!("Statement of {id}: add $a^2$."));
        desk.write(format!("problems/{id}/analysis.md"), format!("Analysis of {id}: use a plus."));
        desk.write(format!("problems/{id}/problem.toml"), keys);
    }

    pub fn set(&self, assignments: &str) {
        self.desk.write("judge.toml", format!("roster = 'roster.csv'\ntime_zone = 'UTC'\n{SHELL}{assignments}"));
    }

    /// Gives the students their passwords, and starts the server.
    pub fn serve(mut self, args: &str) -> Self {
        self.make_accounts("");
        self.start(self.command(args));
        self
    }

    pub fn make_accounts(&mut self, args: &str) {
        for account in
            self.desk.grader(&format!("accounts --format json {args}")).exits(0).json()["accounts"].as_array().unwrap()
        {
            self.passwords
                .insert(account["id"].as_str().unwrap().to_owned(), account["password"].as_str().unwrap().to_owned());
        }
    }

    /// A server that has run before gets its port again.
    pub fn command(&self, args: &str) -> Command {
        let address = if self.nobody.address.is_empty() { "127.0.0.1:0" } else { &self.nobody.address };
        self.desk.command(&format!("serve -j 2 --listen {address} {args}"))
    }

    pub fn start(&mut self, command: Command) {
        let link = self.start_unvisited(command);
        self.coach = self.nobody.with_session_of(&self.nobody.get(&link).is(303));
    }

    /// Returns the path of the coach's link.
    pub fn start_unvisited(&mut self, command: Command) -> String {
        self.kill();
        let server = Process::start(command);
        assert!(eventually(|| server.stdout().contains("/sign-in/") || server.log().contains("error:")));
        let stdout = server.stdout();
        let token = between(&stdout, "/sign-in/", "\n").unwrap_or_else(|| panic!("{}", server.log()));
        let address = between(&stdout, "listening on ", "\n").or(between(&stdout, "://", "/")).unwrap();
        (self.nobody.address, self.server) = (address.to_owned(), Some(server));
        format!("/sign-in/{token}")
    }

    /// With SIGKILL.
    pub fn kill(&mut self) {
        self.server = None;
    }

    pub fn restart(&mut self) {
        self.start(self.command(""));
    }

    /// Signed in, and with their password for the API.
    #[track_caller]
    pub fn student(&self, id: &str) -> Client {
        let reply = self.nobody.post_bare("/sign-in", &[("id", id), ("password", &self.passwords[id])]).is(303);
        self.nobody.with_session_of(&reply).with_password(id, &self.passwords[id])
    }

    /// The coach, with a new password for the API.
    pub fn admin(&mut self) -> Client {
        self.make_accounts("--reset coach");
        self.coach = self.student("coach");
        self.coach.clone()
    }

    /// Each student's total as `grade` gives it, which the site's own sheet must agree with.
    #[track_caller]
    pub fn totals(&self, assignment: &str) -> String {
        self.desk.grader(&format!("grade --assignment {assignment}")).exits(0);
        let sheet = self.desk.read(format!("results/{assignment}/scores.csv"));
        assert_eq!(self.coach.page(&format!("/coach/assignment/{assignment}/sheet/csv")), sheet);
        let mut reader = csv::Reader::from_reader(sheet.as_bytes());
        let total = |row: csv::StringRecord| format!("{}={}", &row[0], &row[row.len() - 2]);
        Vec::from_iter(reader.records().flatten().map(total)).join(" ")
    }

    /// The same, as the coach's grid shows it.
    pub fn grid(&self, assignment: &str) -> String {
        let page = self.coach.page(&format!("/coach/assignment/{assignment}"));
        let total = |row: &str| {
            let total = row.rsplit_once("%\">").unwrap().1.split(['<', '\n', ' ']).next().unwrap();
            format!("{}={total}", between(row, "student=", "\"").unwrap())
        };
        let table = between(&page, "<tbody>", "</table>").unwrap();
        Vec::from_iter(table.split("<tr>").skip(1).map(total)).join(" ")
    }
}
