//! A connection in memory, which tests use in place of a WebSocket so that time can be virtual.

use std::cell::RefCell;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::{Sink, Stream};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::Endpoint;

const ADDRESS: &str = "ws://memory.invalid/";

thread_local!(static LISTENER: RefCell<Option<UnboundedSender<Connection>>> = const { RefCell::new(None) });

/// One end of a connection. Dropping it drops the connection.
pub struct Connection {
    pub incoming: UnboundedReceiver<String>,
    pub outgoing: UnboundedSender<String>,
}

/// Returns an endpoint, and the far end of each connection that this thread makes to it.
pub fn listen() -> (Endpoint, UnboundedReceiver<Connection>) {
    let (listener, connections) = unbounded_channel();
    LISTENER.set(Some(listener));
    (Endpoint::parse(ADDRESS).unwrap(), connections)
}

/// `None` for any endpoint but the one that `listen` returned.
pub(super) fn connect(endpoint: &Endpoint) -> Option<Connection> {
    let listener = LISTENER.with_borrow(Clone::clone).filter(|_| endpoint.url().as_str() == ADDRESS)?;
    let ((to_far, from_near), (to_near, from_far)) = (unbounded_channel(), unbounded_channel());
    // With nobody listening any more, the near end sees a dropped connection.
    let _ = listener.send(Connection { incoming: from_near, outgoing: to_near });
    Some(Connection { incoming: from_far, outgoing: to_far })
}

impl Stream for Connection {
    type Item = Result<Message, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.incoming.poll_recv(context).map(|frame| frame.map(|frame| Ok(Message::text(frame))))
    }
}

impl Sink<Message> for Connection {
    type Error = Error;

    fn start_send(self: Pin<&mut Self>, message: Message) -> Result<(), Error> {
        self.outgoing.send(message.to_text()?.into()).map_err(|_| Error::ConnectionClosed)
    }

    fn poll_ready(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), Error>> {
        Poll::Ready(Ok(()))
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<(), Error>> {
        self.poll_ready(context)
    }

    fn poll_close(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<(), Error>> {
        self.poll_ready(context)
    }
}
