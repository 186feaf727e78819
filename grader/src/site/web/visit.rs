//! One request, as pages see it.

use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;

use askama::Template;
use axum::http::{HeaderMap, Method, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::body::Body;
use crate::content::Digest;
use crate::site::Site;
use crate::site::access::{Access, Viewer};
use crate::site::catalog::Catalog;
use crate::site::refusal::Refusal;

/// Browsers keep a cookie for no longer. The server decides when a session ends.
const COOKIE_DAYS: i64 = 400;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub type Reply = Result<Response, Refusal>;

pub struct Visit {
    pub site: Arc<Site>,
    /// Its time is when the whole request had arrived.
    pub access: Access,
    /// What every link starts with.
    pub base: String,
    /// The path and the query, without that.
    pub target: String,
    pub method: Method,
    pub headers: HeaderMap,
    pub client: IpAddr,
    /// The values from the path come first among its fields, and those of the query last.
    pub body: Body,
    pub session: Option<String>,
    /// The viewer's live version, from before anything was read for them.
    pub version: i64,
}

impl Visit {
    pub fn catalog(&self) -> &Catalog {
        &self.access.catalog
    }

    /// The same request without its body, as if it came now.
    pub fn again(&self) -> Self {
        let catalog = self.site.catalog();
        Self {
            site: self.site.clone(),
            access: Access { viewer: Viewer::of(self.access.account(), &catalog), catalog, now: Timestamp::now() },
            base: self.base.clone(),
            target: self.target.clone(),
            method: self.method.clone(),
            headers: self.headers.clone(),
            body: Body { fields: self.body.fields.clone(), ..Body::default() },
            session: self.session.clone(),
            ..*self
        }
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.body.fields.iter().filter(move |(field, _)| field == name).map(|(_, value)| value.as_str())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    /// Without the spaces around it. It is empty if it is absent.
    pub fn text(&self, name: &str) -> &str {
        self.value(name).unwrap_or_default().trim()
    }

    pub fn filled(&self, name: &str) -> Option<&str> {
        Some(self.text(name)).filter(|text| !text.is_empty())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<T, Refusal> {
        self.text(name).parse().map_err(|_| Refusal::not_found())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Whether an open page is asking, for its live parts alone.
    pub fn is_refresh(&self) -> bool {
        self.headers.contains_key("live")
    }

    /// Every form carries this, and no other site can know it.
    pub fn form_token(&self) -> String {
        self.session.as_ref().map(|session| format!("{:.32}", Digest::of(&("form", session)))).unwrap_or_default()
    }

    pub fn page(&self, page: impl Template) -> Reply {
        Ok(Html(page.render()?).into_response())
    }

    pub fn redirect(&self, target: &str) -> Reply {
        Ok(Redirect::to(&format!("{}{target}", self.base)).into_response())
    }

    /// Redirects, and has the browser keep this session, or forget the one it has.
    pub fn redirect_with_session(&self, target: &str, token: Option<String>) -> Reply {
        let days = if token.is_some() { COOKIE_DAYS } else { 0 };
        let cookie = Cookie::build((cookie_name(&self.site), token.unwrap_or_default()))
            .path(if self.base.is_empty() { "/" } else { &self.base })
            .max_age(cookie::time::Duration::days(days))
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.site.address.is_https);
        Ok(([(header::SET_COOKIE, cookie.to_string())], self.redirect(target)?).into_response())
    }

    /// On the course's clocks, with the zone.
    pub fn time(&self, time: &Timestamp) -> String {
        self.local(time, "%Y-%m-%d %H:%M:%S %Z")
    }

    pub fn local(&self, time: &Timestamp, format: &str) -> String {
        time.to_zoned_datetime(self.catalog().zone.clone()).strftime(format).to_string()
    }
}

/// Cookies do not go by port, so two sites on one machine need different names.
pub(super) fn cookie_name(site: &Site) -> String {
    format!("grader-{:.8}", Digest::of(&site.created))
}

/// For one part of a path, or one value of a query.
pub fn encode(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, RESERVED)
}

/// A file to save. A browser never shows it, so nothing in it can run.
pub fn download(name: &str, media_type: &'static str, bytes: Vec<u8>) -> Reply {
    let disposition = format!("attachment; filename*=UTF-8''{}", encode(name));
    Ok(([(header::CONTENT_TYPE, media_type)], [(header::CONTENT_DISPOSITION, disposition)], bytes).into_response())
}
