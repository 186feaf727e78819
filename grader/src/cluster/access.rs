//! Where the server is, and how to be let in.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

use crate::files;

/// Text that may hold a password, and so cannot be printed.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn is_empty(&self) -> bool {
        self.0.trim().is_empty()
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}

pub struct Access {
    /// With `user:password@` or `token@`, if any.
    pub url: Secret,
    /// A .creds file, or an NKey seed.
    pub credentials: Option<PathBuf>,
    pub authorities: Option<PathBuf>,
    /// With its key.
    pub certificate: Option<(PathBuf, PathBuf)>,
}

impl Access {
    pub fn secret_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.credentials.iter().chain(self.certificate.iter().map(|(_, key)| key))
    }

    /// The address, which is safe to print, and the options that hold the rest.
    pub(super) fn open(&self) -> Result<(ServerAddr, ConnectOptions)> {
        let (address, login) = split(&self.url.0)
            .context("the cluster's URL must look like nats://user:password@host:4222, or start with tls://")?;
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut options = match login.map(|login| login.split_once(':').ok_or(login)) {
            Some(Ok((user, password))) => ConnectOptions::with_user_and_password(decode(user), decode(password)),
            Some(Err(token)) => ConnectOptions::with_token(decode(token)),
            None => ConnectOptions::new(),
        };
        if let Some(path) = &self.credentials {
            options = match files::read_text(path)?.trim() {
                seed if seed.starts_with("SU") && !seed.contains('\n') => options.nkey(seed.to_owned()),
                // The library's own message is dropped, lest it quote the file.
                text => options
                    .credentials(&format!("{text}\n"))
                    .map_err(|_| anyhow!("{} is neither a NATS .creds file nor a user's NKey seed", path.display()))?,
            };
        }
        if let Some(path) = &self.authorities {
            files::open(path)?;
            options = options.add_root_certificates(path.clone()).require_tls(true);
        }
        if let Some((certificate, key)) = &self.certificate {
            files::open(certificate).and(files::open(key))?;
            options = options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true);
        }
        Ok((address, options))
    }
}

/// The login ends at the last `@`: a URL parser would take part of a password with `/` or `#` for the host.
fn split(url: &str) -> Option<(ServerAddr, Option<&str>)> {
    let (scheme, rest) = url.trim().split_once("://").unwrap_or(("nats", url.trim()));
    let (login, host) = rest.rsplit_once('@').map_or((None, rest), |(login, host)| (Some(login), host));
    let (scheme, host) = (scheme.to_ascii_lowercase(), host.trim_end_matches('/'));
    let is_plain = matches!(&*scheme, "nats" | "tls") && !host.is_empty() && !host.contains(['/', '?', '#', ',']);
    Some((format!("{scheme}://{host}").parse().ok().filter(|_| is_plain)?, login))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_the_usual_spellings() {
        for url in ["nats://lab:4222", "lab", " NATS://lab:4222/ ", "lab:4222\r\n", "token@lab"] {
            let (address, _) = split(url).unwrap();
            assert_eq!((address.host(), address.port(), address.tls_required()), ("lab", 4222, false), "{url}");
        }
        assert!(split("tls://[::1]:5000").unwrap().0.tls_required());
        for url in ["http://lab", "nats://", "nats://user:password", "nats://user:12/34", "lab:99999"] {
            assert!(split(url).is_none(), "{url}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn no_part_of_a_password_reaches_the_address(password in "[0-9a-c:/@#?% ]{0,8}") {
            let url = format!("nats://user:{password}@lab:4222");
            let (address, login) = split(&url).unwrap();
            prop_assert_eq!(address.as_url_str(), "nats://lab:4222");
            prop_assert_eq!(login.unwrap(), format!("user:{password}"));
        }
    }
}
