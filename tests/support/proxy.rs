//! A TCP proxy that can cut or stall the connection to a loopback port.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::io::copy_bidirectional;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::{BACKGROUND, listen, wait_until};

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Open,
    Stalled,
    Cut,
}

pub struct Proxy {
    pub port: u16,
    flow: watch::Sender<Flow>,
    connections: Arc<AtomicUsize>,
    _task: JoinSet<()>,
}

impl Proxy {
    pub fn to(upstream_port: u16) -> Self {
        Self::start(upstream_port, Flow::Open)
    }

    /// An address that the test owns, where every connection is dropped.
    pub fn dead_end() -> Self {
        Self::start(0, Flow::Cut)
    }

    fn start(upstream_port: u16, flow: Flow) -> Self {
        let (listener, port) = listen();
        let (flow, watcher) = watch::channel(flow);
        let connections = Arc::<AtomicUsize>::default();
        let count = connections.clone();
        let accept = async move {
            while let Ok((client, _)) = listener.accept().await {
                let (watcher, count) = (watcher.clone(), count.clone());
                count.fetch_add(1, SeqCst);
                tokio::spawn(async move {
                    let _ = relay(client, upstream_port, watcher).await;
                    count.fetch_sub(1, SeqCst);
                });
            }
        };
        let mut task = JoinSet::new();
        task.spawn_on(accept, BACKGROUND.handle());
        Self { port, flow, connections, _task: task }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The connections that are open now.
    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    /// Drops every connection, and new ones too until `restore`.
    pub fn cut(&self) {
        self.flow.send_replace(Flow::Cut);
        wait_until("the connections to close", || self.connections() == 0);
    }

    /// Keeps connections open but passes nothing on until `restore`.
    pub fn stall(&self) {
        self.flow.send_replace(Flow::Stalled);
    }

    pub fn restore(&self) {
        self.flow.send_replace(Flow::Open);
    }
}

async fn relay(mut client: TcpStream, upstream_port: u16, mut flow: watch::Receiver<Flow>) -> std::io::Result<()> {
    let copy = async {
        let mut upstream = TcpStream::connect(("127.0.0.1", upstream_port)).await?;
        client.set_nodelay(true)?;
        upstream.set_nodelay(true)?;
        copy_bidirectional(&mut client, &mut upstream).await.map(drop)
    };
    tokio::pin!(copy);
    loop {
        let now = *flow.borrow_and_update();
        if now == Flow::Cut {
            return Ok(());
        }
        tokio::select! {
            biased;
            changed = flow.changed() => changed.map_err(std::io::Error::other)?,
            done = &mut copy, if now == Flow::Open => return done,
        }
    }
}
