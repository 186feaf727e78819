//! A contest's scoreboard: the pieces that all viewers share, the page that is made of them, and its files.

use askama::Template;

use super::chart::Chart;
use crate::ranking::{Cell, Row};
use crate::report::html::markup;
use crate::report::sheets::table::{number, optional, text, to_csv};
use crate::site::catalog::{SiteAssignment, label};
use crate::site::contest::{Published, Scoreboard, View};
use crate::site::refusal::Refusal;
use crate::site::web::{Reply, STYLE, Visit, download, encode};
use crate::units::count;

#[derive(Template)]
#[template(path = "templates/contest/scoreboard.html")]
struct ScoreboardPage<'a> {
    visit: &'a Visit,
    assignment: &'a SiteAssignment,
    published: &'a Published,
    own_team: Option<usize>,
    is_projected: bool,
}

/// It has no script, no link and no account's id, unless the roster gives a team no name.
#[derive(Template)]
#[template(path = "templates/contest/published.html")]
struct StaticPage<'a> {
    published: &'a Published,
    own_team: Option<usize>,
    date: String,
}

#[derive(Template)]
#[template(path = "templates/contest/heading.html")]
struct Heading<'a> {
    board: &'a Scoreboard,
    columns: Vec<Column<'a>>,
}

struct Column<'a> {
    title: &'a str,
    /// By how many teams.
    solved: usize,
    submissions: u32,
}

#[derive(Template)]
#[template(path = "templates/contest/row.html")]
struct RowView<'a> {
    board: &'a Scoreboard,
    row: &'a Row,
}

#[derive(Template)]
#[template(path = "templates/contest/cell.html")]
pub struct CellView {
    pub cell: Cell,
    pub is_icpc: bool,
    pub max_score: f64,
}

impl ScoreboardPage<'_> {
    fn query(&self) -> &'static str {
        if self.published.board.view == View::Unfrozen { "?unfrozen" } else { "" }
    }
}

impl CellView {
    pub fn new(assignment: &SiteAssignment, row: &Row, problem: usize) -> Self {
        let is_icpc = assignment.is_icpc();
        let max_score = if is_icpc { 1.0 } else { assignment.problems[problem].max_score };
        Self { cell: row.cells[problem], is_icpc, max_score }
    }

    fn is_solved(&self) -> bool {
        self.cell.score > 0.0 && self.cell.score >= self.max_score
    }

    fn class(&self) -> &'static str {
        match self.cell {
            Cell { is_first: true, .. } => "AC first",
            _ if self.is_solved() => "AC",
            Cell { pending: 1.., .. } => "CE",
            Cell { minute: Some(_), .. } => "PA",
            _ => "WA",
        }
    }
}

/// By their ids. A row leaves its rank to `order`, so that a team that climbs changes no other row.
pub fn draw_parts(board: &Scoreboard) -> askama::Result<Vec<(String, String)>> {
    let mut columns = Vec::new();
    for (at, problem) in board.assignment.problems.iter().enumerate().filter(|_| board.shows_problems()) {
        let cells = || board.rows.iter().map(|row| CellView::new(&board.assignment, row, at));
        columns.push(Column {
            title: board.catalog.title_of(&problem.id),
            solved: cells().filter(CellView::is_solved).count(),
            submissions: cells().map(|it| it.cell.judged + it.cell.pending).sum(),
        });
    }
    let focus = board.next_to_reveal().filter(|_| board.is_over());
    let mut parts = Vec::from(
        [
            ("teams", board.rows.len().to_string()),
            ("status", status(board)),
            ("heading", Heading { board, columns }.render()?),
            ("order", Vec::from_iter(board.rows.iter().map(|row| format!("{}:{}", row.team, row.rank))).join(" ")),
            ("focus", focus.map(|(team, problem)| format!("{team}:{problem}")).unwrap_or_default()),
            ("chart", Chart::new(board).render()?),
        ]
        .map(|(id, html)| (id.to_owned(), html)),
    );
    for row in &board.rows {
        parts.push((row.team.to_string(), RowView { board, row }.render()?));
    }
    Ok(parts)
}

fn status(board: &Scoreboard) -> String {
    let frozen_from = board.contest.frozen_from.filter(|_| board.is_frozen());
    let minute = frozen_from.map(|from| from.duration_since(board.contest.start).as_mins());
    match minute {
        _ if board.time < board.contest.start => "The contest has not started.".to_owned(),
        Some(_) if board.view == View::Unfrozen => {
            "Unfrozen standings, which the teams’ board does not show yet".to_owned()
        }
        Some(minute) => format!("Frozen: work sent from minute {minute} on is shown as pending."),
        None if !board.is_over() => "Live standings".to_owned(),
        None if board.all_judged.is_none() => {
            "The contest is over, but some submissions have no verdict yet.".to_owned()
        }
        None => "Final standings".to_owned(),
    }
}

/// The contest that the path names, and the view that the query does.
pub fn view_of(visit: &Visit) -> Result<(&SiteAssignment, View), Refusal> {
    let view = if visit.value("unfrozen").is_some() { View::Unfrozen } else { View::Public };
    let contest = visit.access.contest(visit.text("assignment")).filter(|_| visit.access.sees_view(view));
    Ok((contest.ok_or_else(Refusal::not_found)?, view))
}

pub fn scoreboard(visit: &Visit) -> Reply {
    let (assignment, view) = view_of(visit)?;
    let published = &visit.site.scoreboard(assignment.id(), view)?;
    let own_team = published.board.assignment.team_of(visit.access.account());
    visit.page(ScoreboardPage {
        visit,
        assignment,
        published,
        own_team,
        is_projected: visit.value("projector").is_some(),
    })
}

pub fn thaw(visit: &Visit) -> Reply {
    let (assignment, _) = view_of(visit)?;
    let action = visit.text("action").parse().map_err(|_| Refusal::bad_request("Choose a step, or all."))?;
    visit.site.thaw(assignment.id(), action)?;
    visit.site.live.notify_coach();
    visit.redirect(&format!("/assignment/{}/scoreboard", encode(assignment.id())))
}

pub fn file(visit: &Visit) -> Reply {
    let (assignment, view) = view_of(visit)?;
    let published = &visit.site.scoreboard(assignment.id(), view)?;
    let name = format!("{}-scoreboard.{}", assignment.id(), visit.text("format"));
    match visit.text("format") {
        "html" => {
            let page =
                StaticPage { published, own_team: None, date: visit.local(&published.board.contest.start, "%Y-%m-%d") };
            download(&name, "text/html; charset=utf-8", page.render()?.into_bytes())
        }
        "csv" => download(&name, "text/csv; charset=utf-8", csv(&published.board)?),
        _ => Err(Refusal::not_found()),
    }
}

fn csv(board: &Scoreboard) -> anyhow::Result<Vec<u8>> {
    let is_icpc = board.contest.scoring.is_icpc();
    let (totals, parts): (&[_], &[_]) =
        if is_icpc { (&["solved", "penalty", "last solve"], &[" minute", " rejected"]) } else { (&["score"], &[""]) };
    let mut heading: Vec<_> = ["rank", "student", "name"].iter().chain(totals).map(|name| text(name)).collect();
    for at in (0..board.assignment.problems.len()).filter(|_| board.shows_problems()) {
        heading.extend(parts.iter().map(|part| text(&format!("{}{part}", label(at)))));
    }
    heading.push(text("pending"));

    let mut sheet = vec![heading];
    for row @ Row { rank, total, cells, .. } in &board.rows {
        let mut numbers = vec![Some(total.score)];
        if is_icpc {
            numbers.extend([
                Some(total.penalty_minutes as f64),
                (total.score > 0.0).then_some(total.last_solve_minute as f64),
            ]);
        }
        for cell in cells {
            let tried = |number: f64| (cell.judged > 0).then_some(number);
            match is_icpc {
                true => numbers.extend([cell.minute.map(|minute| minute as f64), tried(cell.rejected.into())]),
                false => numbers.push(tried(cell.score)),
            }
        }
        numbers.push(Some(cells.iter().map(|cell| f64::from(cell.pending)).sum()));
        let (account, rank) = (board.account(row), number(Some(*rank as f64)));
        let name = optional(&board.catalog.student(account).and_then(|student| student.name.clone()));
        sheet.push([rank, text(account), name].into_iter().chain(numbers.into_iter().map(number)).collect());
    }
    to_csv(&sheet)
}
