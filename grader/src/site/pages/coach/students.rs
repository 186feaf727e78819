//! The students, their accounts, and the slips that they sign in from.

use std::collections::HashSet;

use askama::Template;
use qrcode::QrCode;
use qrcode::render::svg;

use crate::report::html::markup::image_address;
use crate::site::accounts::{NewAccount, new_passwords};
use crate::site::catalog::{Catalog, Part, Student};
use crate::site::edits;
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, Visit, encode};
use crate::units::count;

#[derive(Template)]
#[template(path = "templates/coach/students.html")]
struct StudentsPage<'a> {
    visit: &'a Visit,
    accounts: HashSet<String>,
    /// For each student, how many submissions they have sent and how many problems they have solved.
    totals: Vec<(usize, usize)>,
    without_accounts: usize,
}

#[derive(Template)]
#[template(path = "templates/coach/slips.html")]
struct SlipsPage<'a> {
    visit: &'a Visit,
    accounts: Vec<NewAccount>,
}

impl SlipsPage<'_> {
    /// It leads to the form, with the id filled in. The password is not in it, since a neighbour's camera reads it too.
    fn qr_code(&self, account: &NewAccount) -> Option<String> {
        let code = QrCode::new(format!("{}/sign-in?id={}", self.visit.site.address.url, encode(&account.id))).ok()?;
        Some(image_address("image/svg+xml", code.render::<svg::Color>().module_dimensions(1, 1).build().as_bytes()))
    }
}

pub fn students(visit: &Visit) -> Reply {
    let (students, accounts) = (&visit.catalog().students, visit.site.database.account_ids()?);
    let index = visit.site.submissions.index();
    let totals = students.iter().map(|student| index.totals(&student.id)).collect();
    drop(index);
    let without_accounts = students.iter().filter(|student| !accounts.contains(&*student.id)).count();
    visit.page(StudentsPage { visit, accounts, totals, without_accounts })
}

pub fn add(visit: &Visit) -> Reply {
    let draft =
        |catalog: &Catalog| edits::add_students(catalog, visit.text("students"), &visit.site.leftovers(catalog)?);
    visit.site.catalog.edit(Part::Roster, draft)?;
    visit.redirect("/coach/students")
}

/// New passwords for the students who are named, or else for those who have none.
pub fn slips(visit: &Visit) -> Reply {
    let (named, known): (HashSet<_>, _) = (visit.values("student").collect(), visit.site.database.account_ids()?);
    let is_wanted = |student: &&Student| match visit.text("for") {
        "new" => !known.contains(&*student.id),
        _ => named.contains(&*student.id),
    };
    let accounts = new_passwords(&visit.site.database, visit.catalog().students.iter().filter(is_wanted))?;
    if accounts.is_empty() {
        return Err(Refusal::bad_request(
            "Tick the students who need a new password. Slips that were made earlier cannot be shown again.",
        ));
    }
    accounts.iter().for_each(|account| visit.site.live.notify_only(&account.id));
    visit.page(SlipsPage { visit, accounts })
}
