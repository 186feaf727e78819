//! A contest's questions, answers and announcements.

use std::cmp::Reverse;
use std::sync::Arc;

use askama::Template;

use crate::database::Message;
use crate::site::catalog::{SiteAssignment, label};
use crate::site::contest::{MAX_LETTERS, MessageDraft, Post, Thread};
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, Visit, encode};
use crate::units::count;

#[derive(Template)]
#[template(path = "templates/contest/questions.html")]
struct QuestionsPage<'a> {
    visit: &'a Visit,
    assignment: &'a SiteAssignment,
    threads: Vec<Thread>,
}

/// What every page says of one contest's messages.
pub struct News {
    pub text: String,
    /// For a team, the coach's latest message.
    pub latest: Option<Arc<Post>>,
    pub link: String,
}

impl QuestionsPage<'_> {
    fn heading(&self, message: &Message) -> String {
        let access = &self.visit.access;
        let what = match message {
            _ if message.is_question() && access.is_coach() => {
                format!("{} asks", self.visit.catalog().name_of(&message.author))
            }
            _ if message.is_question() && access.sees_message(message) => "You asked".to_owned(),
            _ if message.is_question() => "A team asked".to_owned(),
            Message { recipient: Some(_), .. } => return "Private answer".to_owned(),
            Message { reply_to: Some(_), .. } => return "Answer to all".to_owned(),
            _ => "Announcement".to_owned(),
        };
        let problem = message.problem.as_deref().filter(|_| access.sees_problems_of(self.assignment));
        match problem.and_then(|id| Some((label(self.assignment.place_of(id)?), self.visit.catalog().title_of(id)))) {
            Some((label, title)) => format!("{what} about {label}. {title}"),
            None => what,
        }
    }
}

impl Visit {
    pub fn news(&self) -> Vec<News> {
        let mut news = Vec::new();
        for contest in self.access.contests() {
            let waiting = self.site.messages.waiting(&self.access, contest.id());
            let Some(latest) = waiting.iter().max_by_key(|post| post.message.id) else { continue };
            let (text, latest) = match self.access.is_coach() {
                true => (format!("{} with no answer.", count(waiting.len(), "question")), None),
                false => (count(waiting.len(), "new message"), Some(latest.clone())),
            };
            let link = format!("{}/questions", self.assignment_link(contest));
            news.push(News { text: format!("{}: {text}", contest.title()), latest, link });
        }
        news
    }
}

fn contest_of(visit: &Visit) -> Result<&SiteAssignment, Refusal> {
    Ok(visit.access.contest(visit.text("assignment")).ok_or_else(Refusal::not_found)?)
}

pub fn questions(visit: &Visit) -> Reply {
    let assignment = contest_of(visit)?;
    let mut threads = visit.site.messages.threads(&visit.access, assignment.id());
    if let Some(last) = threads.iter().map(Thread::last_id).max().filter(|_| !visit.access.is_coach()) {
        visit.site.mark_as_read(&visit.access, assignment.id(), last);
    }
    // Whoever has waited longest comes first, so that a new question does not move the one that is being answered.
    threads.sort_by_key(|it| Reverse(if it.is_unanswered() { i64::MAX - it.last_id() } else { it.last_id() }));
    visit.page(QuestionsPage { visit, assignment, threads })
}

pub fn send(visit: &Visit) -> Reply {
    let assignment = contest_of(visit)?;
    let draft = MessageDraft {
        text: visit.text("text"),
        problem: visit.filled("problem"),
        reply_to: visit.filled("reply_to").map(|_| visit.number("reply_to")).transpose()?,
        is_private: visit.text("to") != "all",
    };
    visit.site.send_message(&visit.access, assignment, &draft)?;
    visit.redirect(&format!("/assignment/{}/questions", encode(assignment.id())))
}
