//! What a seed does. The plan depends on the seed alone, so a seed repeats everything but the timing.

use fastrand::Rng;

pub const SITES: [&str; 3] = ["one.localhost", "two.localhost", "three.localhost"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Beacon {
    None,
    Prompt,
    /// Its `pagehide` handler takes 200 ms.
    Slow,
    /// Its handler takes longer than netproof waits after an unload.
    Overdue,
    /// The page has just fetched the same URL, which only CDP's report tells apart from it.
    Repeated,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Fetches(usize),
    UnawaitedFetch,
    Redirect,
    Preflight,
    Socket,
    Navigate {
        site: &'static str,
        beacon: Beacon,
    },
    Reload(Beacon),
    Popup {
        site: &'static str,
        has_opener: bool,
    },
    TabAtUrl {
        site: &'static str,
    },
    CloseTab(Beacon),
    Frame {
        site: &'static str,
        is_removed: bool,
    },
    Worker,
    SharedWorker,
    ServiceWorker,
    Download,
    Offscreen,
    /// A tab that the extension does not own navigates, with a beacon.
    ForeignTab,
    Load(Load),
    /// A navigation whose 103 preloads a stylesheet, if the seed has HTTP/2.
    EarlyHints,
    /// To another site and back, through the back/forward cache.
    AwayAndBack(Beacon),
}

/// What a page loads without leaving, where the browser sends more or less than the page asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    StylesheetWithFont,
    Cached,
    Revalidated,
    Ranges,
    DroppedConnection,
    Mocked,
    Rewritten,
    LinkPrefetch,
    Authenticated,
    SpeculativePrefetch,
    ThroughServiceWorker,
}

const LOADS_OF_ANY_PAGE: [Load; 7] = [
    Load::StylesheetWithFont,
    Load::Cached,
    Load::Revalidated,
    Load::Ranges,
    Load::DroppedConnection,
    Load::Mocked,
    Load::Rewritten,
];
const LOADS_OF_A_WEB_PAGE: [Load; 4] =
    [Load::LinkPrefetch, Load::Authenticated, Load::SpeculativePrefetch, Load::ThroughServiceWorker];

impl Step {
    /// Whether it may unload a document, start a target late or download, which only the witness can vouch for.
    pub fn needs_witness(self) -> bool {
        matches!(
            self,
            Self::Navigate { .. }
                | Self::Reload(_)
                | Self::EarlyHints
                | Self::AwayAndBack(_)
                | Self::Popup { .. }
                | Self::TabAtUrl { .. }
                | Self::CloseTab(_)
                | Self::Frame { is_removed: true, .. }
                | Self::Download
                | Self::Offscreen
                | Self::ServiceWorker
                | Self::Load(Load::ThroughServiceWorker)
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Cut,
    Stall,
    Crash,
    StopWorkers,
    ReloadExtension,
    KillBrowser,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Start(usize),
    End(usize),
    Do(Step),
    /// The step, while other windows keep ending. Each end stops the network log for a moment, which counts as a fault.
    Disturb(Step),
    Inject(Fault),
    Heal(Fault),
}

pub struct Plan {
    pub is_extension: bool,
    pub is_witnessed: bool,
    /// TLS with HTTP/2, or else plain HTTP/1.1.
    pub is_secure: bool,
    pub moves: Vec<Move>,
    rng: Rng,
}

impl Plan {
    /// A plan with fewer windows is the beginning of one with more, up to its last round.
    pub fn draw(seed: u64, windows: usize) -> Self {
        let mut plan = Self {
            is_extension: seed.is_multiple_of(3),
            is_witnessed: !seed.is_multiple_of(5),
            is_secure: !seed.is_multiple_of(2),
            moves: Vec::new(),
            rng: Rng::with_seed(seed),
        };
        let mut first = 0;
        while first < windows {
            let until = windows.min(first + plan.pick(&[1, 1, 1, 1, 2, 3]));
            plan.add_round((first..until).collect(), until == windows);
            first = until;
        }
        plan
    }

    /// Starts these windows one after the other, and ends them in any order.
    fn add_round(&mut self, mut windows: Vec<usize>, is_last: bool) {
        // Requests just before a start must stay out of the window.
        if self.rng.u8(..6) == 0 {
            self.add_step();
        }
        for window in &windows {
            self.moves.push(Move::Start(*window));
            self.add_step();
        }
        for _ in 0..self.rng.u8(..2) {
            self.add_step();
        }
        if self.rng.u8(..10) == 0 {
            let step = self.draw_step();
            self.moves.push(Move::Disturb(step));
        }
        let mut unhealed = self.draw_fault(is_last);
        if let Some(fault) = unhealed {
            self.moves.push(Move::Inject(fault));
            match fault {
                Fault::Cut => self.add_step(),
                // A new target would wait for the stalled observer to let it run.
                Fault::Stall => {
                    let step = self.pick(&[Step::Fetches(3), Step::UnawaitedFetch, Step::Reload(Beacon::Prompt)]);
                    self.moves.push(Move::Do(step));
                }
                _ => {}
            }
            if fault != Fault::KillBrowser && self.rng.bool() {
                self.moves.extend(unhealed.take().map(Move::Heal));
                self.add_step();
            }
        }
        self.rng.shuffle(&mut windows);
        while let Some(window) = windows.pop() {
            self.moves.push(Move::End(window));
            if !windows.is_empty() && unhealed.is_none() && self.rng.bool() {
                self.add_step();
            }
        }
        self.moves.extend(unhealed.filter(|_| !is_last).map(Move::Heal));
    }

    fn draw_fault(&mut self, is_last: bool) -> Option<Fault> {
        if is_last && self.rng.bool() {
            return Some(Fault::KillBrowser);
        }
        let faults = [Fault::Cut, Fault::Stall, Fault::Crash, Fault::StopWorkers, Fault::ReloadExtension];
        let possible = &faults[..faults.len() - usize::from(!self.is_extension)];
        (self.rng.u8(..8) == 0).then(|| self.pick(possible))
    }

    fn add_step(&mut self) {
        let step = self.draw_step();
        self.moves.push(Move::Do(step));
    }

    fn draw_step(&mut self) -> Step {
        let site = self.pick(&SITES);
        let beacon = self.pick(&[Beacon::None, Beacon::Prompt, Beacon::Prompt, Beacon::Slow, Beacon::Repeated]);
        let beacon = if self.rng.u8(..20) == 0 { Beacon::Overdue } else { beacon };
        match self.rng.u8(..40) {
            0..3 => Step::Fetches(self.rng.usize(1..12)),
            3..6 => Step::UnawaitedFetch,
            6 => Step::Redirect,
            7 => Step::Preflight,
            8 => Step::Socket,
            9..12 => Step::Navigate { site, beacon },
            12 => Step::Reload(beacon),
            13 => Step::Popup { site, has_opener: self.rng.bool() },
            14 => Step::TabAtUrl { site },
            15 => Step::CloseTab(beacon),
            16..18 => Step::Frame { site, is_removed: self.rng.bool() },
            18 => Step::Worker,
            19 => Step::SharedWorker,
            20 => Step::ServiceWorker,
            21 => Step::Download,
            22 if self.is_extension => Step::Offscreen,
            23 if self.is_extension => Step::ForeignTab,
            24..33 => Step::Load(self.pick(&LOADS_OF_ANY_PAGE)),
            33..38 if !self.is_extension => Step::Load(self.pick(&LOADS_OF_A_WEB_PAGE)),
            38 if !self.is_extension => Step::EarlyHints,
            39 if !self.is_extension => Step::AwayAndBack(beacon),
            _ => Step::Fetches(1),
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}
