//! Finds elements by a locator in all the frames of a tab, and tells whether they are as wanted.

use std::sync::Arc;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::timeout;

use super::element::Element;
use super::error::Obstacle;
use super::frames::{FRAME_TIMEOUT, Frame};
use super::{DriverError, FramedTab, text_field};

const MAX_FRAMES: usize = 256;
/// The group of the handles that a query returns.
const HANDLES: &str = "netproof-elements";

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "by", content = "value")]
pub(crate) enum Locator {
    Selector(String),
    TestId(String),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Expected {
    Present,
    Visible,
    /// An element that is absent counts as hidden too.
    Hidden,
    Absent,
}

/// What a wait is for.
pub(crate) struct Condition {
    /// Without one, the texts may be anywhere in the tab.
    pub locator: Option<Locator>,
    pub expected: Expected,
    /// An element matches only if it shows all of these.
    pub texts: Vec<String>,
    /// It needs exactly one match.
    pub enabled: Option<bool>,
}

#[derive(Serialize)]
pub(super) struct Query<'a> {
    pub locator: &'a Locator,
    pub texts: &'a [String],
    /// If not, an empty element counts as visible.
    pub needs_area: bool,
}

/// What one document has for a query.
#[derive(Deserialize)]
struct Sighting {
    /// Whether the locator alone finds anything.
    is_located: bool,
    count: usize,
    /// That of the best visible match, where 0 is the best there can be.
    visible_rank: Option<u8>,
    is_enabled: bool,
}

struct Sightings {
    by_frame: Vec<(Arc<Frame>, Sighting)>,
    /// Whether every frame answered.
    is_whole: bool,
}

impl FramedTab {
    /// The best visible match. Of equal ones, that in the outermost frame.
    pub(super) async fn find(&self, query: &Query<'_>) -> Result<Element, DriverError> {
        let seen = self.look(query, |main| main.visible_rank == Some(0)).await?;
        let frame = seen.best_visible().ok_or_else(|| DriverError::Unusable(seen.why_not_visible()))?;
        let found = async {
            frame.host.session.call("Runtime.releaseObjectGroup", json!({"objectGroup": HANDLES})).await?;
            let call = json!({"executionContextId": frame.host.world_in(&frame.id).await?, "objectGroup": HANDLES});
            frame.host.call_dom(call, "find", [json!({"value": query})]).await
        };
        Ok(Element { frame: frame.clone(), object: text_field(&found.await?, "objectId")? })
    }

    pub(super) async fn check(&self, condition: &Condition) -> Result<(), DriverError> {
        let Condition { locator, expected, texts, enabled } = condition;
        let Some(locator) = locator else { return self.check_texts(texts).await };
        let expected = if *expected == Expected::Present && !texts.is_empty() { Expected::Visible } else { *expected };
        let is_settled = |main: &Sighting| match expected {
            _ if enabled.is_some() => false,
            Expected::Present | Expected::Absent => main.count > 0,
            Expected::Visible | Expected::Hidden => main.visible_rank.is_some(),
        };
        let seen = self.look(&Query { locator, texts, needs_area: texts.is_empty() }, is_settled).await?;
        let obstacle = seen.against(expected).or_else(|| seen.against_enabled((*enabled)?));
        obstacle.map_or(Ok(()), |obstacle| Err(DriverError::Unusable(obstacle)))
    }

    /// Each text may be in another frame.
    async fn check_texts(&self, texts: &[String]) -> Result<(), DriverError> {
        let locator = &Locator::Selector(":root".into());
        for texts in texts.chunks(1) {
            let query = Query { locator, texts, needs_area: false };
            let seen = self.look(&query, |main| main.visible_rank.is_some()).await?;
            seen.best_visible().ok_or(DriverError::Unusable(Obstacle::NoText))?;
        }
        Ok(())
    }

    /// The other frames are asked only if the main frame's answer leaves the matter open.
    async fn look(&self, query: &Query<'_>, is_settled: impl Fn(&Sighting) -> bool) -> Result<Sightings, DriverError> {
        let main = Arc::new(Frame { id: self.target_id().into(), host: self.top.clone(), parent: None });
        let sighting = main.look(query).await?;
        if is_settled(&sighting) {
            return Ok(Sightings { by_frame: vec![(main, sighting)], is_whole: false });
        }
        let frames = self.frames(MAX_FRAMES).await?;
        let inner = frames.found.into_iter().skip(1).map(|frame| async move {
            let sighting = timeout(FRAME_TIMEOUT, frame.look(query)).await.ok()?.ok()?;
            Some((frame, sighting))
        });
        let inner = join_all(inner).await;
        let is_whole = !frames.has_more && inner.iter().all(Option::is_some);
        Ok(Sightings {
            by_frame: [(main, sighting)].into_iter().chain(inner.into_iter().flatten()).collect(),
            is_whole,
        })
    }
}

impl Frame {
    async fn look(&self, query: &Query<'_>) -> Result<Sighting, DriverError> {
        let answer = self.host.run_in_frame(&self.id, "look", &[json!(query)]).await?;
        let mut sighting = Sighting::deserialize(answer).map_err(|_| DriverError::MissingField("matches"))?;
        if sighting.visible_rank.is_some() && !self.is_shown().await? {
            sighting.visible_rank = None;
        }
        Ok(sighting)
    }
}

impl Sightings {
    fn any(&self, holds: impl Fn(&Sighting) -> bool) -> bool {
        self.by_frame.iter().any(|(_, sighting)| holds(sighting))
    }

    fn count(&self) -> usize {
        self.by_frame.iter().map(|(_, sighting)| sighting.count).sum()
    }

    fn best_visible(&self) -> Option<&Arc<Frame>> {
        let ranked = self.by_frame.iter().filter_map(|(frame, sighting)| Some((frame, sighting.visible_rank?)));
        ranked.min_by_key(|(_, rank)| *rank).map(|(frame, _)| frame)
    }

    fn why_not_visible(&self) -> Obstacle {
        match self.count() {
            0 if self.any(|sighting| sighting.is_located) => Obstacle::OtherText,
            0 => Obstacle::Missing,
            _ => Obstacle::Hidden,
        }
    }

    /// A frame that did not answer may have a match.
    fn doubt(&self) -> Option<Obstacle> {
        (!self.is_whole).then_some(Obstacle::UnreadFrame)
    }

    fn against(&self, expected: Expected) -> Option<Obstacle> {
        match expected {
            Expected::Present => (self.count() == 0).then(|| self.why_not_visible()),
            Expected::Visible => self.best_visible().is_none().then(|| self.why_not_visible()),
            Expected::Hidden => self.best_visible().map(|_| Obstacle::Visible).or(self.doubt()),
            Expected::Absent => (self.count() > 0).then_some(Obstacle::Present).or(self.doubt()),
        }
    }

    fn against_enabled(&self, wanted: bool) -> Option<Obstacle> {
        match (self.count(), self.any(|sighting| sighting.is_enabled)) {
            (0, _) => Some(Obstacle::Missing),
            (1, is_enabled) if is_enabled == wanted => self.doubt(),
            (1, true) => Some(Obstacle::Enabled),
            (1, false) => Some(Obstacle::Disabled),
            _ => Some(Obstacle::Several),
        }
    }
}
