//! From a request to the call of a page: who is asking, whether they may, and what they have sent.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::RequestExt;
use axum::extract::{ConnectInfo, RawPathParams, Request};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use cookie::Cookie;
use jiff::Timestamp;
use tokio::task::spawn_blocking;

use super::body::{self, Body, MAX_BODY, MAX_OPEN_BODY};
use super::visit::{Reply, Visit, cookie_name};
use crate::content::Digest;
use crate::database::COACH;
use crate::site::access::{Access, Viewer};
use crate::site::refusal::Refusal;
use crate::site::sign_in::Credentials;
use crate::site::{Site, api, pages};

pub type Handler = fn(&Visit) -> Reply;

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Anyone,
    /// Whoever has a session.
    Accounts,
    Coach,
    /// Whoever sends an id and a password. It takes no cookie, so its requests need no form token.
    Api,
}

/// The forms that hash a password.
const PASSWORD_FORMS: [&str; 2] = ["/sign-in", "/account"];

pub async fn dispatch(site: Arc<Site>, audience: Audience, handler: Handler, mut request: Request) -> Response {
    let (method, uri, headers) = (request.method().clone(), request.uri().clone(), request.headers().clone());
    let client = client_of(&site, &request);
    let session = session_of(&site, &headers).filter(|_| audience != Audience::Api);
    let mut body = Body::default();
    if let Ok(values) = request.extract_parts::<RawPathParams>().await {
        body.fields.extend(values.iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
    }

    // Nobody's body is read before it is known who they are.
    let (account, mut admitted) = match identify(&site, audience, session.clone(), &headers, client).await {
        Ok(account) => (account.clone(), admit(audience, account.as_deref())),
        Err(refusal) => (None, Err(refusal)),
    };
    if admitted.is_ok() && !method.is_safe() {
        let limit = if audience == Audience::Anyone { MAX_OPEN_BODY } else { MAX_BODY };
        admitted = body::read(request, limit).await.map(|read| {
            body = Body { fields: [std::mem::take(&mut body.fields), read.fields].concat(), ..read };
        });
    }
    let now = Timestamp::now();
    body.fields.extend(form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned());

    let hashes = admitted.is_ok() && !method.is_safe() && PASSWORD_FORMS.contains(&uri.path());
    let turn = if hashes { site.sign_ins.turns.clone().acquire_owned().await.ok() } else { None };
    let answer = move || {
        let (_turn, account) = (turn, account.unwrap_or_default());
        let (version, catalog) = (site.live.version(&account), site.catalog());
        let access = Access { viewer: Viewer::of(&account, &catalog), catalog, now };
        let (base, target) = (site.address.base.clone(), uri.to_string());
        let visit = Visit { site, access, base, target, method, headers, client, body, session, version };
        let reply = admitted.and_then(|()| check_form_token(&visit, audience)).and_then(|()| handler(&visit));
        reply.unwrap_or_else(|refusal| match audience {
            Audience::Api => api::refuse(&visit, refusal),
            _ => pages::refuse(&visit, refusal),
        })
    };
    spawn_blocking(answer).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

/// The account, if the request has a valid session or password for one.
async fn identify(
    site: &Arc<Site>,
    audience: Audience,
    session: Option<String>,
    headers: &HeaderMap,
    client: IpAddr,
) -> Result<Option<String>, Refusal> {
    if let Some(token) = session {
        let site = site.clone();
        let look_up = move || {
            let account = site.sign_ins.account_of_session(&token)?;
            Ok(account.filter(|account| Viewer::of(account, &site.catalog()) != Viewer::Nobody))
        };
        return spawn_blocking(look_up).await?;
    }
    let Some((id, password)) = basic_credentials(headers).filter(|_| audience == Audience::Api) else {
        return Ok(None);
    };
    let check = |turn: Option<_>| {
        let (site, id, password) = (site.clone(), id.clone(), password.clone());
        spawn_blocking(move || {
            let (catalog, credentials) = (site.catalog(), Credentials { id: &id, password: &password, client });
            let account = match turn {
                Some(_turn) => Some(site.sign_ins.verify(&catalog, &credentials)?),
                None => site.sign_ins.recognise(&catalog, &credentials)?,
            };
            Ok::<_, Refusal>(account.filter(|account| Viewer::of(account, &catalog) != Viewer::Nobody))
        })
    };
    match check(None).await?? {
        Some(account) => Ok(Some(account)),
        None => check(Some(site.sign_ins.turns.clone().acquire_owned().await?)).await?,
    }
}

fn admit(audience: Audience, account: Option<&str>) -> Result<(), Refusal> {
    match (audience, account) {
        (Audience::Anyone, _) | (Audience::Accounts | Audience::Api, Some(_)) | (Audience::Coach, Some(COACH)) => {
            Ok(())
        }
        (Audience::Coach, Some(_)) => Err(Refusal::new(StatusCode::FORBIDDEN, "This is only for the coach.")),
        (_, None) => Err(Refusal::new(StatusCode::UNAUTHORIZED, "Sign in first.")),
    }
}

fn check_form_token(visit: &Visit, audience: Audience) -> Result<(), Refusal> {
    let needs_token = !visit.method.is_safe() && matches!(audience, Audience::Accounts | Audience::Coach);
    // Hashes are compared, so the time that it takes tells nothing of the token.
    if needs_token && Digest::of(&visit.text("csrf")) != Digest::of(&visit.form_token()) {
        return Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "This page is from an earlier sign-in. Reload it, and try again.",
        ));
    }
    Ok(())
}

fn session_of(site: &Site, headers: &HeaderMap) -> Option<String> {
    let (name, lines) = (cookie_name(site), headers.get_all(header::COOKIE).iter());
    let mut cookies = lines.flat_map(|line| Cookie::split_parse(String::from_utf8_lossy(line.as_bytes()))).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

fn basic_credentials(headers: &HeaderMap) -> Option<(String, String)> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let decoded = BASE64_STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    let decoded = String::from_utf8_lossy(&decoded);
    decoded.split_once(':').map(|(id, password)| (id.to_owned(), password.to_owned()))
}

/// Behind a proxy on this machine, it is the address that the proxy has added to `X-Forwarded-For`.
fn client_of(site: &Site, request: &Request) -> IpAddr {
    let peer =
        request.extensions().get::<ConnectInfo<SocketAddr>>().map_or([0; 4].into(), |peer| peer.ip().to_canonical());
    let last_line = request.headers().get_all("x-forwarded-for").iter().next_back();
    let forwarded = last_line.and_then(|line| line.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    forwarded.filter(|_| site.address.is_given && peer.is_loopback()).unwrap_or(peer)
}
