//! What a hosted browser is behind: TLS, a path of its own and a token.

use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use super::transport::tls_config;
use super::{BACKGROUND, listen};

pub struct Gateway {
    pub port: u16,
    _task: JoinSet<()>,
}

impl Gateway {
    pub const CERTIFICATE: &str = "tls/loopback.pem";
    pub const PATH: &str = "/sessions/7";
    pub const AUTHORIZATION: &str = "Bearer hunter2";

    pub fn to(upstream_port: u16) -> Self {
        let (listener, port) = listen();
        let acceptor = TlsAcceptor::from(Arc::new(tls_config(Self::CERTIFICATE)));
        let accept = async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(acceptor.clone(), client, upstream_port));
            }
        };
        let mut task = JoinSet::new();
        task.spawn_on(accept, BACKGROUND.handle());
        Self { port, _task: task }
    }
}

async fn relay(acceptor: TlsAcceptor, client: TcpStream, upstream_port: u16) -> std::io::Result<()> {
    client.set_nodelay(true)?;
    let (mut client, mut head) = (BufReader::new(acceptor.accept(client).await?), String::new());
    while client.read_line(&mut head).await? > "\r\n".len() {}
    let is_allowed = head.lines().any(|line| line == format!("authorization: {}", Gateway::AUTHORIZATION));
    let Some(rest) = head.strip_prefix(&format!("GET {}", Gateway::PATH)).filter(|_| is_allowed) else {
        client.write_all(b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\n\r\n").await?;
        return client.shutdown().await;
    };
    let mut upstream = TcpStream::connect(("127.0.0.1", upstream_port)).await?;
    upstream.set_nodelay(true)?;
    upstream.write_all(format!("GET {rest}").as_bytes()).await?;
    copy_bidirectional(&mut client, &mut upstream).await.map(drop)
}
