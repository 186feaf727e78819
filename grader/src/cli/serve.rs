//! `grader serve`.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use super::options::{DataFolder, RunOptions, Server as ClusterServer};
use super::{Status, print};
use crate::cluster::Coordinator;
use crate::database::Database;
use crate::engine::Executor;
use crate::report::terminal;
use crate::site::{Address, Backend, Server, Site, TlsFiles, log_warning};
use crate::units::count;

const DEFAULT_PORT: u16 = 8080;
/// A submission that has found no worker in this time goes back to the queue, and its page says why.
const CLUSTER_WAIT: Duration = Duration::from_secs(20);

/// Serve the workspace as an online judge, where students read problems, submit and see why they failed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader serve
  grader serve --listen 0.0.0.0:8080    # for the machines of your network
  grader serve --base-url https://school.example/judge    # behind a proxy")]
pub struct Args {
    /// The address and the port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = parse_address)]
    listen: SocketAddr,
    #[command(flatten)]
    data: DataFolder,
    /// The address at which people reach the site, if it is another: a proxy's, or a name of this machine
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Serve HTTPS, with the certificate chain in this PEM file
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// That certificate's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Programs to run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// It is taken only to be refused with a reason.
    #[arg(long, hide = true)]
    no_sandbox: bool,
    #[command(flatten)]
    cluster: ClusterServer,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        ensure!(!self.no_sandbox, "`serve` runs other people's programs, so it refuses --no-sandbox");
        let context = Context::open(&RunOptions { jobs: self.jobs, ..RunOptions::default() })?;
        let (root, folder) = self.data.choose(&context.workspace)?;
        let tls = self.tls_cert.zip(self.tls_key).map(|(certificate, key)| TlsFiles { certificate, key });
        let server = Server::bind(self.listen, tls.as_ref())?;
        let address = Address::new(server.address()?, self.base_url.as_deref(), tls.is_some())?;

        let (mut secrets, mut cluster) = (Vec::from_iter(tls.map(|tls| tls.key)), None::<Arc<dyn Executor>>);
        if let Some(access) = self.cluster.access() {
            secrets.extend(access.secret_files().cloned());
            let languages = context.workspace.languages.clone();
            cluster =
                Some(Arc::new(Coordinator::connect(&access, languages, CLUSTER_WAIT, false, Arc::new(log_warning))?));
        }
        let backend = Backend { engine: context.engine()?, cache: context.cache.clone(), cluster, secrets };
        let site = Site::start(root, Database::create(&folder)?, backend, address)?;
        announce(&site)?;
        match server.serve(site)? {}
    }
}

fn announce(site: &Site) -> Result<()> {
    let address = &site.address;
    let listening = if address.is_given { format!(", listening on {}", address.listening) } else { String::new() };
    print(&format!(
        "The site is at {}/{listening}\nThis link signs the coach in, once: {}\n",
        address.url,
        site.coach_link()?
    ))?;
    if address.is_local() {
        terminal::note(&format!(
            "only this machine can reach it; --listen 0.0.0.0:{} opens it to your network",
            address.listening.port()
        ));
    } else if !address.is_https {
        terminal::warning(
            "without HTTPS, others on the network can read passwords; --tls-cert and --tls-key turn it on",
        );
    }
    if let missing @ 1.. = site.students_without_accounts()? {
        terminal::note(&format!(
            "{} cannot sign in yet; `grader accounts`, or the page Students, gives them passwords",
            count(missing, "student")
        ));
    }
    Ok(())
}

/// A port alone is on this machine only, and an address alone has the usual port.
fn parse_address(text: &str) -> Result<SocketAddr> {
    if let Ok(port) = text.parse() {
        return Ok(SocketAddr::from(([127, 0, 0, 1], port)));
    }
    if let Ok(address) = text.parse::<IpAddr>() {
        return Ok(SocketAddr::new(address, DEFAULT_PORT));
    }
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.context("write it like 127.0.0.1:8080, or 0.0.0.0:8080 for your whole network")
}
