//! Every route, with who may use it.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::Method;
use axum::routing::{MethodFilter, on};

use super::dispatch::{Audience, Handler, dispatch};
use super::{assets, stream};
use crate::site::pages::{
    archive, coach, compare, home, problem, questions, scoreboard, sign_in, submission, submissions, trial,
};
use crate::site::refusal::Refusal;
use crate::site::{Site, api};

const GET: MethodFilter = MethodFilter::GET;
const PATCH: MethodFilter = MethodFilter::PATCH;
const POST: MethodFilter = MethodFilter::POST;

type Routes = &'static [(MethodFilter, &'static str, Handler)];

const FOR_ANYONE: Routes = &[
    (GET, "/assets/{name}", assets::asset),
    (GET, "/sign-in", sign_in::form),
    (POST, "/sign-in", sign_in::sign_in),
    (GET, "/sign-in/{token}", sign_in::by_link),
];

const FOR_ACCOUNTS: Routes = &[
    (POST, "/sign-out", sign_in::sign_out),
    (GET, "/account", sign_in::account),
    (POST, "/account", sign_in::change_password),
    (GET, "/live", stream::changes),
    (GET, "/", home::home),
    (GET, "/assignment/{assignment}", home::assignment),
    (GET, "/assignment/{assignment}/scoreboard", scoreboard::scoreboard),
    (GET, "/assignment/{assignment}/scoreboard/events", stream::scoreboard),
    (GET, "/assignment/{assignment}/questions", questions::questions),
    (POST, "/assignment/{assignment}/questions", questions::send),
    (GET, "/problems", archive::archive),
    (GET, "/problem/{problem}", problem::problem),
    (GET, "/problem/{problem}/statement", problem::statement_file),
    (GET, "/problem/{problem}/analysis", problem::analysis),
    (GET, "/problem/{problem}/sample/{number}/{part}", problem::sample_file),
    (POST, "/problem/{problem}/run", trial::start),
    (POST, "/problem/{problem}/submit", submission::submit),
    (GET, "/run", trial::trial),
    (GET, "/submissions", submissions::list),
    (GET, "/submission/{submission}", submission::submission),
    (GET, "/submission/{submission}/files", submission::files),
    (GET, "/team/submission/{submission}", submission::from_client),
    (GET, "/compare", compare::compare),
];

const FOR_THE_COACH: Routes = &[
    (GET, "/coach/new-assignment", coach::assignment::new_form),
    (POST, "/coach/new-assignment", coach::assignment::create),
    (GET, "/coach/assignment/{assignment}", coach::grid::grid),
    (GET, "/coach/assignment/{assignment}/settings", coach::assignment::form),
    (POST, "/coach/assignment/{assignment}/settings", coach::assignment::change),
    (GET, "/coach/assignment/{assignment}/student", coach::work::work),
    (POST, "/coach/assignment/{assignment}/adjustment", coach::work::adjust),
    (POST, "/coach/assignment/{assignment}/extension", coach::work::extend),
    (GET, "/coach/assignment/{assignment}/alike", coach::alike::alike),
    (GET, "/coach/assignment/{assignment}/similar", coach::similar::similar),
    (GET, "/coach/assignment/{assignment}/sheet/{format}", coach::sheets::assignment),
    (GET, "/coach/assignment/{assignment}/scoreboard/{format}", scoreboard::file),
    (POST, "/coach/assignment/{assignment}/thaw", scoreboard::thaw),
    (GET, "/coach/term/{format}", coach::sheets::term),
    (POST, "/coach/move-submissions", coach::overview::move_submissions),
    (GET, "/coach/students", coach::students::students),
    (POST, "/coach/students", coach::students::add),
    (POST, "/coach/slips", coach::students::slips),
    (GET, "/coach/queue", coach::queue::queue),
    (POST, "/coach/rejudge", coach::rejudge::start),
    (GET, "/coach/rejudge/{rejudge}", coach::rejudge::rejudge),
    (POST, "/coach/rejudge/{rejudge}", coach::rejudge::end),
];

const FOR_API_CLIENTS: Routes = &[
    (GET, "/api", api::information),
    (GET, "/api/", api::information),
    (GET, "/api/contests", api::contests),
    (GET, "/api/contests/{contest}", api::contest),
    (PATCH, "/api/contests/{contest}", api::patch),
    (GET, "/api/contests/{contest}/event-feed", api::event_feed),
    (GET, "/api/contests/{contest}/{endpoint}", api::endpoint),
    (POST, "/api/contests/{contest}/{endpoint}", api::post),
    (GET, "/api/contests/{contest}/{endpoint}/{object}", api::endpoint),
    (GET, "/api/contests/{contest}/submissions/{object}/files", api::files),
];

pub fn router() -> Router<Arc<Site>> {
    let tables = [
        (Audience::Anyone, FOR_ANYONE),
        (Audience::Accounts, FOR_ACCOUNTS),
        (Audience::Coach, FOR_THE_COACH),
        (Audience::Api, FOR_API_CLIENTS),
    ];
    let mut router = Router::new();
    for (audience, routes) in tables {
        for &(method, path, handler) in routes {
            let call = move |State(site), request| dispatch(site, audience, handler, request);
            router = router.route(path, on(method, call));
        }
    }
    let not_found = |State(site), mut request: Request| {
        let audience = if request.uri().path().starts_with("/api/") { Audience::Api } else { Audience::Anyone };
        // Its body is of no use.
        *request.method_mut() = Method::GET;
        dispatch(site, audience, |_| Err(Refusal::not_found()), request)
    };
    router.fallback(not_found).method_not_allowed_fallback(not_found)
}
