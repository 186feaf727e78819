//! Questions to the coach, the answers, and announcements.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use axum::http::StatusCode;
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::database::{Database, Message};
use crate::report::html::markdown;
use crate::site::Site;
use crate::site::access::Access;
use crate::site::catalog::SiteAssignment;
use crate::site::refusal::Refusal;

pub const MAX_LETTERS: usize = 4000;
/// For each team in each contest.
const MAX_UNANSWERED: usize = 20;

/// All of them are in memory too, since every page says whether there is a new one.
pub struct Messages {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By assignment, the oldest first.
    threads: HashMap<String, Vec<Thread>>,
    /// By assignment and account.
    read_marks: HashMap<(String, String), i64>,
}

/// An announcement, or a question with its answers.
#[derive(Clone)]
pub struct Thread {
    pub first: Arc<Post>,
    pub answers: Vec<Arc<Post>>,
}

pub struct Post {
    pub message: Message,
    html: OnceLock<String>,
}

/// A message as it was typed.
pub struct Draft<'a> {
    pub text: &'a str,
    pub problem: Option<&'a str>,
    pub reply_to: Option<i64>,
    /// Whether an answer is only for the team that asked.
    pub is_private: bool,
}

impl Post {
    pub fn html(&self) -> &str {
        self.html.get_or_init(|| markdown::render_message(&self.message.text))
    }
}

impl Thread {
    pub fn posts(&self) -> impl Iterator<Item = &Arc<Post>> {
        [&self.first].into_iter().chain(&self.answers)
    }

    pub fn is_unanswered(&self) -> bool {
        self.first.message.is_question() && self.answers.is_empty()
    }

    pub fn last_id(&self) -> i64 {
        self.answers.last().unwrap_or(&self.first).message.id
    }
}

impl State {
    fn load(database: &Database) -> Result<Self> {
        let mut state = Self { read_marks: database.read_marks()?, ..Self::default() };
        database.messages()?.into_iter().for_each(|message| state.add(message));
        Ok(state)
    }

    fn add(&mut self, message: Message) {
        let threads = self.threads.entry(message.assignment.clone()).or_default();
        let post = Arc::new(Post { message, html: OnceLock::new() });
        match threads.iter_mut().rfind(|thread| Some(thread.first.message.id) == post.message.reply_to) {
            Some(thread) => thread.answers.push(post),
            None => threads.push(Thread { first: post, answers: Vec::new() }),
        }
    }

    fn of(&self, assignment: &str) -> &[Thread] {
        self.threads.get(assignment).map_or(&[], Vec::as_slice)
    }

    fn read_mark(&self, assignment: &str, account: &str) -> i64 {
        self.read_marks.get(&(assignment.to_owned(), account.to_owned())).copied().unwrap_or(0)
    }
}

impl Messages {
    pub fn load(database: &Database) -> Result<Self> {
        Ok(Self { state: Mutex::new(State::load(database)?) })
    }

    pub fn reload(&self, database: &Database) -> Result<()> {
        let mut state = self.state.lock();
        *state = State::load(database)?;
        Ok(())
    }

    /// Those that the viewer sees, the oldest first. An answer for all brings its question along.
    pub fn threads(&self, access: &Access, assignment: &str) -> Vec<Thread> {
        let mut threads = Vec::new();
        for Thread { first, answers } in self.state.lock().of(assignment) {
            let answers: Vec<_> = answers.iter().filter(|it| access.sees_message(&it.message)).cloned().collect();
            if access.sees_message(&first.message) || !answers.is_empty() {
                threads.push(Thread { first: first.clone(), answers });
            }
        }
        threads
    }

    /// For the coach, the questions that have no answer. For a team, the coach's messages that it has not seen.
    pub fn waiting(&self, access: &Access, assignment: &str) -> Vec<Arc<Post>> {
        let state = self.state.lock();
        let threads = state.of(assignment).iter();
        if access.is_coach() {
            return threads.filter(|thread| thread.is_unanswered()).map(|thread| thread.first.clone()).collect();
        }
        let seen = state.read_mark(assignment, access.account());
        let is_new = |it: &Message| it.id > seen && !it.is_question() && access.sees_message(it);
        threads.flat_map(Thread::posts).filter(|post| is_new(&post.message)).cloned().collect()
    }
}

impl Site {
    /// Notes that the viewer has seen the messages up to this one.
    pub(in crate::site) fn mark_as_read(&self, access: &Access, assignment: &str, last: i64) {
        let (mut state, account) = (self.messages.state.lock(), access.account());
        if state.read_mark(assignment, account) < last {
            state.read_marks.insert((assignment.to_owned(), account.to_owned()), last);
            drop(state);
            // If it cannot be stored, the notice only comes back after a restart.
            let _ = self.database.set_read_mark(assignment, account, last);
            self.live.notify_only(account);
        }
    }

    pub(in crate::site) fn send_message(
        &self,
        access: &Access,
        contest: &SiteAssignment,
        draft: &Draft,
    ) -> Result<Message, Refusal> {
        let text = draft.text.trim().replace("\r\n", "\n");
        if text.is_empty() || text.chars().count() > MAX_LETTERS {
            return Err(Refusal::bad_request(format!("A message has from 1 to {MAX_LETTERS} characters.")));
        }
        if draft.problem.is_some_and(|id| !access.sees_problems_of(contest) || contest.place_of(id).is_none()) {
            return Err(Refusal::bad_request("The contest has no such problem."));
        }
        let mut state = self.messages.state.lock();
        let questions = || state.of(contest.id()).iter().filter(|thread| thread.first.message.is_question());
        let mut question = None;
        if let Some(id) = draft.reply_to {
            question = questions().map(|thread| &thread.first.message).find(|it| it.id == id && access.is_coach());
            question.ok_or_else(|| Refusal::bad_request("Only the coach can reply, and only to a question."))?;
        }
        let own = || questions().filter(|it| it.is_unanswered() && it.first.message.author == access.account());
        // A form that is sent twice asks once.
        if let Some(same) =
            own().find(|it| it.first.message.text == text && it.first.message.problem.as_deref() == draft.problem)
        {
            return Ok(same.first.message.clone());
        }
        if own().count() >= MAX_UNANSWERED {
            let message = format!("You have {MAX_UNANSWERED} questions with no answer yet, which is the limit.");
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, message));
        }
        let mut message = Message {
            id: 0,
            assignment: contest.id().to_owned(),
            author: access.account().to_owned(),
            recipient: question.filter(|_| draft.is_private).map(|question| question.author.clone()),
            reply_to: draft.reply_to,
            problem: question.map_or(draft.problem.map(str::to_owned), |question| question.problem.clone()),
            text,
            sent: Timestamp::from_millisecond(access.now.as_millisecond())?,
        };
        message.id = self.database.add_message(&message)?;
        state.add(message.clone());
        match &message.recipient {
            Some(team) => self.live.notify(team),
            None if message.is_question() => self.live.notify(&message.author),
            None => self.live.notify_all(),
        }
        Ok(message)
    }
}
