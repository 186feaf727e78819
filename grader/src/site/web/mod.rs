//! HTTP. It is the only async code of the site: it reads a request, and calls a plain function on a thread that may wait.

mod address;
mod assets;
mod body;
mod dispatch;
mod guard;
mod routes;
mod stream;
mod visit;

use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::{Router, middleware};
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use hyper_util::rt::TokioTimer;
use tokio::runtime::{Builder, Runtime};

pub use self::address::Address;
pub use self::assets::{ASSETS_VERSION, STYLE};
pub use self::stream::{UNBUFFERED, count_stream};
pub use self::visit::{Reply, Visit, download, encode};
use super::Site;

/// Pages are drawn on these, and may wait there for the disk or for a problem's samples.
const MAX_PAGE_THREADS: usize = 32;
/// A client that takes longer over a request's head is dropped.
const HEAD_TIME: Duration = Duration::from_secs(30);

pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// It has its port and its keys, so nothing is left that a user could have got wrong.
pub struct Server {
    runtime: Runtime,
    listener: TcpListener,
    tls: Option<RustlsConfig>,
}

impl Server {
    pub fn bind(address: SocketAddr, tls: Option<&TlsFiles>) -> Result<Self> {
        let runtime = Builder::new_current_thread().max_blocking_threads(MAX_PAGE_THREADS).enable_all().build()?;
        let read_keys = |TlsFiles { certificate, key }: &TlsFiles| {
            runtime.block_on(RustlsConfig::from_pem_file(certificate, key)).with_context(|| {
                format!(
                    "cannot use {} and {}; give a certificate and its key, both as PEM",
                    certificate.display(),
                    key.display()
                )
            })
        };
        let tls = tls.map(read_keys).transpose()?;
        let listener = TcpListener::bind(address)
            .with_context(|| format!("cannot listen on {address}; name another with --listen"))?;
        // A whole class connects at once when an assignment starts, and the standard library leaves room for 128.
        rustix::net::listen(&listener, 4096)?;
        Ok(Self { runtime, listener, tls })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    pub fn serve(self, site: Arc<Site>) -> Result<Infallible> {
        // The outer router has no routes, so the guard runs before the inner one picks a route.
        let guard = middleware::from_fn_with_state(site.clone(), guard::check_request);
        let app = Router::new().fallback_service(routes::router().with_state(site)).layer(guard);
        let app = app.into_make_service_with_connect_info::<SocketAddr>();
        self.runtime.block_on(async {
            let mut server =
                axum_server::from_tcp(self.listener)?.acceptor(NoDelayAcceptor).first_request_timeout(HEAD_TIME);
            server.http_builder().http1().timer(TokioTimer::new()).header_read_timeout(HEAD_TIME);
            match self.tls {
                Some(tls) => server.map(|plain| RustlsAcceptor::new(tls).acceptor(plain)).serve(app).await,
                None => server.serve(app).await,
            }
        })?;
        bail!("the server has stopped")
    }
}
