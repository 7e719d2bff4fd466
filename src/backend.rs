//! Where an observer's windows are kept: in this process, or in a broker.

use std::sync::Arc;
use std::time::Duration;

use netproof_actors::cdp::{CallError, Link};
use netproof_actors::{Mark, Named, Pipeline, absent_device, resolve_canaries};
use serde_json::Value;

use crate::broker_client::BrokerClient;
use crate::error::CommandError;
use crate::visit::{self, Reach};
use crate::{Error, Stats, Summary, TargetInfo, WindowSpec};

/// Its async calls run on the observer's thread.
#[derive(Clone)]
pub(crate) enum Backend {
    Local(Pipeline),
    Broker {
        client: Arc<BrokerClient>,
        /// A direct connection to the broker's browser, for the driver and for journals. It has no windows.
        browser: Option<Pipeline>,
    },
}

impl Backend {
    pub async fn start(&self, window: WindowSpec) -> Result<(), Error> {
        match self {
            Self::Local(pipeline) => Ok(pipeline.start(window).await?),
            Self::Broker { client, .. } => client.start(resolve_canaries(window)?).await,
        }
    }

    pub async fn start_run(&self, window: WindowSpec) -> Result<(), Error> {
        match self {
            Self::Local(pipeline) => Ok(pipeline.start_run(window).await?),
            Self::Broker { client, .. } => client.start_run(resolve_canaries(window)?).await,
        }
    }

    pub async fn mark(&self, id: String, mark: Mark) {
        match self {
            Self::Local(pipeline) => pipeline.mark(id, mark).await,
            Self::Broker { client, .. } => client.mark(id, mark).await,
        }
    }

    pub async fn end(&self, id: &str) -> Result<Summary, Error> {
        match self {
            Self::Local(pipeline) => Ok(pipeline.end(id).await?),
            Self::Broker { client, .. } => client.end(id).await,
        }
    }

    pub async fn finish(&self, id: &str, reach: Reach) -> Result<Summary, Error> {
        match self {
            Self::Local(pipeline) => Ok(visit::finish(pipeline, id, reach).await?),
            Self::Broker { client, .. } if reach.is_empty() => client.end(id).await,
            Self::Broker { client, .. } => client.finish(id, (!reach.is_open_ended()).then_some(reach.tabs)).await,
        }
    }

    pub async fn give_canaries(&self, id: &str, given: Named) -> Result<(), Error> {
        match self {
            Self::Local(pipeline) => Ok(pipeline.give_canaries(id, given).await?),
            Self::Broker { client, .. } => client.give_canaries(id, given).await,
        }
    }

    pub async fn restart_worker(&self, extension_root: &str) -> Result<(), Error> {
        match self {
            Self::Local(pipeline) => {
                let restarted = visit::restart_worker(pipeline, extension_root).await;
                restarted.map_err(|error| Error::Restart { problem: error.to_string() })
            }
            Self::Broker { client, .. } => client.restart_worker().await,
        }
    }

    pub async fn targets(&self) -> Result<Vec<TargetInfo>, Error> {
        match self {
            Self::Local(pipeline) => Ok(pipeline.targets().await?),
            Self::Broker { client, .. } => client.targets().await,
        }
    }

    pub fn stats(&self) -> Stats {
        match self {
            Self::Local(pipeline) => pipeline.stats(),
            Self::Broker { client, .. } => client.stats(),
        }
    }

    pub async fn command(&self, method: String, params: Value, timeout: Duration) -> Result<Value, CommandError> {
        match self {
            Self::Local(_) => {
                let call = async { Ok(self.link().await?.call("", &method, params, Duration::MAX).await?) };
                let answer = tokio::time::timeout(timeout, call).await;
                answer.unwrap_or_else(|_| Err(CallError::TimedOut { method, timeout }.into()))
            }
            Self::Broker { client, .. } => client.command(&method, params, timeout).await,
        }
    }

    /// The pipeline that is connected to the device itself. A client of a mobile broker has none.
    pub fn pipeline(&self) -> Option<&Pipeline> {
        match self {
            Self::Local(pipeline) => Some(pipeline),
            Self::Broker { browser, .. } => browser.as_ref(),
        }
    }

    pub async fn link(&self) -> Result<Link, Error> {
        let pipeline = self.pipeline().ok_or_else(|| absent_device("the broker has no browser to drive".into()))?;
        Ok(pipeline.link().await?)
    }

    pub async fn close(&self) {
        if let Self::Broker { client, .. } = self {
            client.close().await;
        }
        if let Some(pipeline) = self.pipeline() {
            pipeline.shutdown().await;
        }
    }
}
