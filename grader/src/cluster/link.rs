//! The connection to the server, and the queues on it.

use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use async_nats::connection::State;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::context::ConsumerInfoErrorKind;
use async_nats::jetstream::stream::{self, RetentionPolicy};
use async_nats::{Client, ConnectErrorKind, jetstream};
use futures_util::future::try_join_all;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Access;

/// How long the server keeps jobs and files.
pub const MAX_AGE: Duration = Duration::from_secs(24 * 3600);
/// A message whose holder has been silent for this long is delivered again.
pub const ACK_WAIT: Duration = Duration::from_secs(10);
/// How long the server may take over one step.
pub const STEP_TIMEOUT: Duration = Duration::from_secs(15);
/// The bytes that may be waiting for the server's receipt. More would outlast the timeout on a slow link.
pub const MAX_IN_FLIGHT: usize = 256 << 10;
/// How long the queues of a coordinator that was killed stay.
const UNUSED: Duration = Duration::from_secs(600);
const STREAM: &str = "GRADER";
const QUEUES: &str = "grader.queue";

pub struct Link {
    pub client: Client,
    pub jetstream: jetstream::Context,
    pub runtime: Handle,
    /// Without any login.
    pub address: String,
    /// Whether the server lets anyone in.
    is_open: bool,
    _stop: oneshot::Sender<()>,
}

/// Marks a failure to connect that may pass by itself.
#[derive(Debug, thiserror::Error)]
#[error("cannot reach {0}; is `nats-server -js` running there?")]
pub struct Unreachable(String);

impl Link {
    /// Once made, the connection mends itself.
    pub fn connect(access: &Access) -> Result<Self> {
        let (server, options) = access.open()?;
        let address = format!("{}://{}:{}", server.scheme(), server.host(), server.port());
        let options = options
            .name("grader")
            .ignore_discovered_servers()
            .ping_interval(Duration::from_secs(5))
            .reconnect_delay_callback(|attempts| {
                Duration::from_millis(100 * attempts.saturating_sub(1).min(20) as u64)
            });

        // This thread only moves messages, so a busy caller never looks dead.
        let driver = Builder::new_current_thread().enable_all().build()?;
        let (runtime, (_stop, stopped)) = (driver.handle().clone(), oneshot::channel::<()>());
        thread::Builder::new().spawn(move || driver.block_on(stopped))?;

        let client = runtime.block_on(options.connect(server)).map_err(|error| match error.kind() {
            ConnectErrorKind::AuthorizationViolation | ConnectErrorKind::Authentication => {
                anyhow!("{address} refused the login; check the URL's user:password@, or --cluster-creds")
            }
            _ if error.kind() == ConnectErrorKind::Tls || error.to_string().to_lowercase().contains("certificate") => {
                anyhow!("no TLS with {address}; check --cluster-ca, --cluster-cert and --cluster-key: {error}")
            }
            _ => anyhow!("{error}").context(Unreachable(address.clone())),
        })?;
        let info = client.server_info();
        anyhow::ensure!(info.jetstream, "{address} has no JetStream; start nats-server with -js");
        let jetstream = runtime.block_on(async {
            let mut jetstream = jetstream::new(client.clone());
            jetstream.set_timeout(STEP_TIMEOUT);
            jetstream
        });
        let is_open = !info.auth_required && access.certificate.is_none();
        Ok(Self { client, jetstream, runtime, address, is_open, _stop })
    }

    pub fn is_up(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    pub fn warning(&self) -> Option<String> {
        let cure = "start it with --user and --pass";
        self.is_open.then(|| {
            format!("{} asks for no login, so anyone who reaches it can read the answers; {cure}", self.address)
        })
    }

    /// Waits for one step on the server.
    pub fn wait<T, E: std::fmt::Display>(&self, step: impl Future<Output = Result<T, E>>) -> Result<T> {
        let result = self.runtime.block_on(async { timeout(STEP_TIMEOUT, step).await });
        result.with_context(|| format!("{} does not answer", self.address))?.map_err(|error| anyhow!("{error:#}"))
    }

    /// Puts each message in its queue, and waits until the server has them all.
    pub fn send(&self, mut messages: &[(String, Vec<u8>)]) -> Result<()> {
        while !messages.is_empty() {
            self.wait(async {
                let (mut receipts, mut bytes) = (Vec::new(), 0);
                while bytes < MAX_IN_FLIGHT
                    && let Some((queue, message)) = messages.split_off_first()
                {
                    bytes += message.len();
                    receipts.push(
                        self.jetstream
                            .publish(format!("{QUEUES}.{queue}"), message.clone().into())
                            .await?
                            .into_future(),
                    );
                }
                try_join_all(receipts).await.map(drop)
            })?;
        }
        Ok(())
    }

    /// The queue as it is now, if it is there.
    pub async fn find_queue(&self, name: &str) -> Result<Option<PullConsumer>> {
        let stream = self.jetstream.get_stream_no_info(STREAM).await?;
        match stream.consumer_info(name).await {
            Ok(info) => Ok(Some(PullConsumer::new(pull::Config::default(), info, self.jetstream.clone()))),
            Err(error) => match error.kind() {
                ConsumerInfoErrorKind::NotFound | ConsumerInfoErrorKind::StreamNotFound => Ok(None),
                _ => Err(error.into()),
            },
        }
    }

    /// Makes the queue, unless it is there.
    pub async fn make_queue(&self, name: &str) -> Result<PullConsumer> {
        let stream = stream::Config {
            name: STREAM.to_owned(),
            subjects: vec![format!("{QUEUES}.*")],
            retention: RetentionPolicy::WorkQueue,
            max_age: MAX_AGE,
            ..Default::default()
        };
        let queue = pull::Config {
            durable_name: Some(name.to_owned()),
            filter_subject: format!("{QUEUES}.{name}"),
            ack_wait: ACK_WAIT,
            max_ack_pending: -1,
            inactive_threshold: UNUSED,
            ..Default::default()
        };
        Ok(self.jetstream.get_or_create_stream(stream).await?.get_or_create_consumer(name, queue).await?)
    }

    pub async fn remove_queue(&self, name: &str) -> Result<()> {
        self.jetstream.delete_consumer_from_stream(name, STREAM).await?;
        Ok(())
    }
}

/// Tells one process from all others.
pub fn new_id() -> u64 {
    RandomState::new().hash_one(std::process::id())
}
