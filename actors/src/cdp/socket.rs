//! The WebSocket: one task that writes commands and hands frames to a dispatcher.

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::io::BufReader;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use super::dispatch::Dispatcher;
use super::{Endpoint, Envelope, Link, tls};
use crate::DeviceError;

/// The size of Chromium's own buffer, so that nothing a page does can end the connection, as a larger frame would.
/// Intercepted bodies, form posts and socket messages come whole, and one byte of them can take over seven in a frame.
const MAX_FRAME_BYTES: usize = 256 << 20;
/// What one call to the system can read. Only a burst of frames touches more than the start of this buffer.
const BURST_BYTES: usize = 2 << 20;
/// What tungstenite takes from that buffer at a time. It is small, since tungstenite first fills as much with zeros.
const PIECE_BYTES: usize = 16 << 10;

#[cfg(not(test))]
type Transport = WebSocket;
/// Tests can also connect to a browser in memory.
#[cfg(test)]
type Transport = futures_util::future::Either<WebSocket, super::memory::Connection>;
type WebSocket = WebSocketStream<MaybeTlsStream<BufReader<TcpStream>>>;

/// Why a connection ended.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Ending {
    /// With the reason in the close frame.
    #[error("it closed the connection")]
    Closed(String),
    #[error("it sent a frame of over {} MiB", MAX_FRAME_BYTES >> 20)]
    FrameTooLarge,
    #[error("the connection dropped")]
    Dropped,
}

/// An open connection that nothing reads yet.
pub struct Socket {
    stream: Transport,
    link: Link,
    to_write: mpsc::Receiver<String>,
}

impl Socket {
    pub async fn open(endpoint: &Endpoint, origin: Option<&str>) -> Result<Self, DeviceError> {
        #[cfg(test)]
        if let Some(connection) = super::memory::connect(endpoint) {
            return Ok(Self::over(Transport::Right(connection)));
        }
        let mut request = endpoint.url().as_str().into_client_request().map_err(|_| endpoint.unreachable("bad URL"))?;
        request.headers_mut().extend(*endpoint.headers.clone());
        if let Some(origin) = origin.and_then(|origin| origin.parse().ok()) {
            request.headers_mut().insert("Origin", origin);
        }
        let config = WebSocketConfig::default()
            .read_buffer_size(PIECE_BYTES)
            .max_frame_size(Some(MAX_FRAME_BYTES))
            .max_message_size(Some(MAX_FRAME_BYTES));
        let connector =
            endpoint.is_secure().then(tls::for_socket).transpose().map_err(|error| endpoint.unreachable(error))?;
        let handshake = async {
            let (host, port) = (endpoint.url().host_str(), endpoint.url().port_or_known_default());
            let stream =
                TcpStream::connect(format!("{}:{}", host.unwrap_or_default(), port.unwrap_or_default())).await?;
            stream.set_nodelay(true)?;
            let stream = BufReader::with_capacity(BURST_BYTES, stream);
            tokio_tungstenite::client_async_tls_with_config(request, stream, Some(config), connector).await
        };
        // The library's own messages can quote the URL, so only their kind is passed on.
        let cause = match tokio::time::timeout(endpoint.timeout(), handshake).await {
            Ok(Ok((stream, _))) => {
                #[cfg(test)]
                let stream = Transport::Left(stream);
                return Ok(Self::over(stream));
            }
            Ok(Err(Error::Io(error))) => tls::cause_of(&error),
            Ok(Err(Error::Http(response))) => format!("it answered {}", response.status()),
            Ok(Err(_)) => "it does not speak WebSocket".into(),
            Err(_) => "it did not answer".into(),
        };
        Err(endpoint.unreachable(cause))
    }

    fn over(stream: Transport) -> Self {
        let (link, to_write) = Link::new();
        Self { stream, link, to_write }
    }

    pub fn link(&self) -> Link {
        self.link.clone()
    }

    /// Runs until the connection ends. Every frame before that has been dispatched.
    pub async fn run(self, mut dispatcher: Dispatcher) -> Ending {
        let (sink, source) = self.stream.split();
        let ending = tokio::select! {
            biased;
            ending = read(source, &self.link, &mut dispatcher) => ending,
            () = write(sink, self.to_write) => Ending::Dropped,
            () = self.link.close_requested() => Ending::Dropped,
        };
        self.link.close();
        dispatcher.flush().await;
        ending
    }
}

async fn read(mut source: SplitStream<Transport>, link: &Link, dispatcher: &mut Dispatcher) -> Ending {
    loop {
        // Frames that are already here travel together. The batch goes as soon as the socket has nothing more.
        let message = match source.next().now_or_never() {
            Some(message) => message,
            None => {
                dispatcher.flush().await;
                source.next().await
            }
        };
        match message {
            Some(Ok(Message::Text(frame))) => dispatcher.dispatch(&frame, Some(link)).await,
            Some(Ok(Message::Close(close))) => {
                return Ending::Closed(close.map(|close| close.reason.to_string()).unwrap_or_default());
            }
            Some(Ok(Message::Binary(_))) => dispatcher.report_unreadable().await,
            Some(Ok(_)) => {}
            Some(Err(Error::Capacity(_))) => return Ending::FrameTooLarge,
            Some(Err(_)) | None => return Ending::Dropped,
        }
    }
}

async fn write(mut sink: SplitSink<Transport, Message>, mut to_write: mpsc::Receiver<String>) {
    while let Some(command) = to_write.recv().await {
        if sink.feed(Message::text(command)).await.is_err() || to_write.is_empty() && sink.flush().await.is_err() {
            break;
        }
    }
    // The reader sees the same failure, after the frames and the close reason that came before it.
    std::future::pending().await
}

/// A short-lived connection to a browser that ignores events, for set-up before a pipeline exists.
pub async fn connect_for_calls(endpoint: &Endpoint) -> Result<Link, DeviceError> {
    let Socket { stream, link, to_write } = Socket::open(&endpoint.browser_socket().await?, None).await?;
    let (sink, mut source) = stream.split();
    let caller = link.clone();
    tokio::spawn(async move {
        let replies = async {
            while let Some(Ok(Message::Text(frame))) = source.next().await {
                if let Ok(Envelope { id: Some(id), .. }) = Envelope::of(&frame) {
                    link.complete(id, &frame);
                }
            }
        };
        tokio::select! { () = replies => {}, () = write(sink, to_write) => {}, () = link.close_requested() => {} }
        link.close();
    });
    Ok(caller)
}
