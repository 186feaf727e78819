//! Signing in and out, and changing one's own password.

use askama::Template;
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;

use crate::database::COACH;
use crate::site::refusal::Refusal;
use crate::site::sign_in::Credentials;
use crate::site::web::{Reply, Visit};

const PASSWORD_LENGTH: std::ops::RangeInclusive<usize> = 10..=200;

#[derive(Template)]
#[template(path = "templates/sign_in.html")]
struct SignInPage<'a> {
    visit: &'a Visit,
    mistake: &'a str,
}

#[derive(Template)]
#[template(path = "templates/account.html")]
struct AccountPage<'a> {
    visit: &'a Visit,
    has_password: bool,
}

pub fn form(visit: &Visit) -> Reply {
    visit.page(SignInPage { visit, mistake: "" })
}

pub fn sign_in(visit: &Visit) -> Reply {
    let credentials = Credentials { id: visit.text("id"), password: visit.text("password"), client: visit.client };
    match visit.site.sign_ins.verify(visit.catalog(), &credentials) {
        Ok(account) => {
            // Only a path of this site will do, or a link could send students to a stranger's page.
            let is_own = |next: &&str| {
                next.starts_with('/')
                    && !next.starts_with("//")
                    && next.chars().all(|it| it.is_ascii_graphic() && it != '\\')
            };
            start_session(visit, &account, visit.filled("next").filter(is_own).unwrap_or("/"))
        }
        Err(Refusal { status, message, .. }) => {
            Ok((status, visit.page(SignInPage { visit, mistake: &message })?).into_response())
        }
    }
}

pub fn by_link(visit: &Visit) -> Reply {
    let first_page = if visit.catalog().assignments.is_empty() { "/problems" } else { "/" };
    if visit.method == Method::GET && visit.site.sign_ins.use_coach_token(visit.text("token")) {
        return start_session(visit, COACH, first_page);
    }
    if visit.access.is_coach() {
        return visit.redirect(first_page);
    }
    let message = "This link works only once. Start `grader serve` again for a new one, or get a password with `grader accounts --reset coach`.";
    Err(Refusal::new(StatusCode::FORBIDDEN, message))
}

fn start_session(visit: &Visit, account: &str, next: &str) -> Reply {
    visit.redirect_with_session(next, Some(visit.site.sign_ins.start_session(account)?))
}

pub fn sign_out(visit: &Visit) -> Reply {
    visit.session.iter().try_for_each(|token| visit.site.sign_ins.end_session(token))?;
    // Their other pages find that they are signed out.
    visit.site.live.notify_only(visit.access.account());
    visit.redirect_with_session("/sign-in", None)
}

pub fn account(visit: &Visit) -> Reply {
    visit
        .page(AccountPage { visit, has_password: visit.site.database.password_hash(visit.access.account())?.is_some() })
}

pub fn change_password(visit: &Visit) -> Reply {
    let (account, sign_ins, new) = (visit.access.account(), &visit.site.sign_ins, visit.text("new"));
    if !PASSWORD_LENGTH.contains(&new.chars().count()) {
        let (least, most) = PASSWORD_LENGTH.into_inner();
        return Err(Refusal::bad_request(format!("A password has from {least} to {most} characters.")));
    }
    if new != visit.text("again") {
        return Err(Refusal::bad_request("The two new passwords differ."));
    }
    if visit.site.database.password_hash(account)?.is_some() {
        let credentials = Credentials { id: account, password: visit.text("password"), client: visit.client };
        sign_ins.verify(visit.catalog(), &credentials).map_err(|refusal| match refusal.status {
            StatusCode::UNAUTHORIZED => Refusal::bad_request("The present password is wrong."),
            _ => refusal,
        })?;
    }
    sign_ins.set_password(account, new)?;
    start_session(visit, account, "/account?changed")
}
