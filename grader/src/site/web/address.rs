//! The address at which people reach the site.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Context, Result, ensure};
use axum::http::Uri;
use axum::http::uri::Authority;

pub struct Address {
    /// With no slash at its end.
    pub url: String,
    /// What every link starts with: the sub-path, or nothing.
    pub base: String,
    pub is_https: bool,
    /// Whether `--base-url` gave it, so that a proxy may stand in front.
    pub is_given: bool,
    pub listening: SocketAddr,
    /// The URL's host and port.
    authority: String,
    /// The names that this machine answers to, in lower case.
    names: Vec<String>,
}

impl Address {
    pub fn new(listening: SocketAddr, base_url: Option<&str>, has_tls: bool) -> Result<Self> {
        let own = format!("http{}://{}", if has_tls { "s" } else { "" }, reachable(listening));
        let typed = base_url.unwrap_or(&own).trim().trim_end_matches('/');
        let cure = || format!("`{typed}` is not an address; write --base-url like https://example.org/judge");
        let uri: Uri = typed.parse().ok().with_context(cure)?;
        let (scheme, authority) = uri.scheme_str().zip(uri.authority()).with_context(cure)?;
        let base = uri.path().trim_end_matches('/').to_owned();
        let is_plain = base.chars().all(|letter| letter.is_ascii_alphanumeric() || "/-._~%".contains(letter))
            && !base.contains("//");
        ensure!(["http", "https"].contains(&scheme) && is_plain && !typed.contains(['?', '#', '@']), cure());

        let mut names = vec!["localhost".to_owned(), authority.host().to_lowercase()];
        if !listening.ip().is_loopback() {
            let machine = rustix::system::uname().nodename().to_string_lossy().to_lowercase();
            names.extend([format!("{machine}.local"), machine]);
        }
        // A browser leaves the usual port out.
        let usual_port = if scheme == "https" { ":443" } else { ":80" };
        let authority = authority.as_str().trim_end_matches(usual_port).to_lowercase();
        let url = format!("{scheme}://{authority}{base}");
        Ok(Self { url, base, is_https: scheme == "https", is_given: base_url.is_some(), listening, authority, names })
    }

    /// A name that is not the site's may be a stranger's, pointed at this machine to reach it through a browser.
    /// A number cannot be turned to that.
    pub(super) fn answers_to(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host().to_lowercase();
        let number = name.trim_matches(['[', ']']).parse::<IpAddr>();
        self.names.contains(&name)
            || number.is_ok_and(|number| number.is_loopback() || !self.listening.ip().is_loopback())
    }

    /// Whether a page of this origin is the site's own. A proxy may have changed the request's `host`.
    pub(super) fn is_own_origin(&self, origin: &str, host: &str) -> bool {
        origin
            .split_once("://")
            .is_some_and(|(_, from)| from.eq_ignore_ascii_case(host) || from.eq_ignore_ascii_case(&self.authority))
    }

    /// A path without the sub-path, which a proxy may or may not have taken off.
    pub(super) fn strip_base<'a>(&self, path: &'a str) -> &'a str {
        path.strip_prefix(&self.base).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?'])).unwrap_or(path)
    }

    /// Whether only this machine can reach it.
    pub fn is_local(&self) -> bool {
        self.listening.ip().is_loopback() && !self.is_given
    }
}

/// For a server that listens everywhere, the address on the machine's first network.
fn reachable(listening: SocketAddr) -> SocketAddr {
    if !listening.ip().is_unspecified() {
        return listening;
    }
    let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.retain(|interface| interface.ip().is_ipv4() && interface.is_oper_up() && !interface.is_loopback());
    let first = interfaces.first().map_or(IpAddr::from([127, 0, 0, 1]), |interface| interface.ip());
    SocketAddr::new(first, listening.port())
}
