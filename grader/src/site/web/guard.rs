//! What holds for every request, whatever its route.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::site::Site;

/// A response that sets one of these itself keeps its own.
const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src data:; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::REFERRER_POLICY, "same-origin"),
    // The next student at a school's computer must not find a page in its history.
    (header::CACHE_CONTROL, "no-store"),
];

pub async fn check_request(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    let mut response = match objection(&site, &request) {
        Some(objection) => objection.into_response(),
        None => {
            let target = request.uri().path_and_query().map_or("/", |target| target.as_str());
            let inner = site.address.strip_base(target);
            if let Ok(uri) = format!("/{}", inner.strip_prefix('/').unwrap_or(inner)).parse() {
                *request.uri_mut() = uri;
            }
            next.run(request).await
        }
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn objection(site: &Site, request: &Request) -> Option<(StatusCode, &'static str)> {
    // HTTP/2 has the host in the target.
    let in_target = request.uri().authority().map(|authority| authority.as_str());
    let host = in_target.or(header_text(request, "host")).unwrap_or_default();
    if !site.address.answers_to(host) {
        let message = "This site does not answer to that name. To serve it under the name, start it with --base-url.\n";
        return Some((StatusCode::BAD_REQUEST, message));
    }
    let is_foreign = header_text(request, "origin").is_some_and(|origin| !site.address.is_own_origin(origin, host))
        || header_text(request, "sec-fetch-site").is_some_and(|from| !["same-origin", "none"].contains(&from));
    let message = "Another site sent this request, so it is refused. Behind a proxy, start the site with --base-url.\n";
    (is_foreign && !request.method().is_safe()).then_some((StatusCode::FORBIDDEN, message))
}

pub fn header_text<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}
