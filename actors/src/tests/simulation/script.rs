//! What a simulation plays: the steps of the app, of the machine and of the test that opens windows.

pub type Millis = u64;
/// Chooses among the targets that a step can apply to. 0 is the newest, and the count wraps around.
pub type Pick = usize;

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// It decides what the steps leave open, such as how long each reply takes.
    pub seed: u64,
    pub witness: bool,
    /// Whether only an extension is observed, beside tabs that are not its own.
    pub extension: bool,
    pub steps: Vec<Step>,
}

/// Windows are numbered in the order of their starts. An edge runs beside the later steps until it is awaited.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Start { ignore_unload: bool },
    AwaitStart(usize),
    End(usize),
    AwaitEnd(usize),
    Mark(usize),
    Wait(Millis),
    PanicInTap,
    App(Action),
    Fault(Fault),
}

/// Ordinary life in a browser.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// The renderer holds the event for as long as the `task` lasts, unless it answers a command.
    Fetch {
        by: Pick,
        task: Millis,
    },
    Open {
        what: Birth,
        by: Pick,
    },
    Navigate {
        page: Pick,
        beacon: Option<Beacon>,
    },
    Close {
        target: Pick,
        beacon: Option<Beacon>,
    },
    Download {
        by: Pick,
        response_after: Millis,
    },
    /// A request of the browser's own, which belongs in no window.
    BrowserCall,
    /// From now on every reply takes at least this long, and unloads are slow to match.
    Lag(Millis),
    /// From now on `Tracing.start` takes this much longer.
    TraceLag(Millis),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Birth {
    Popup,
    /// It says that it is held, and is not.
    TabAtUrl,
    Frame,
    Worker,
    SharedWorker,
    ServiceWorker,
}

/// A request on `pagehide`, which only the log has.
#[derive(Clone, Copy, Debug)]
pub struct Beacon {
    /// How late it is, in percent of the longest that an unload takes. At 0 it comes before any sign of the unload.
    pub lateness: u64,
    /// Whether the page fetches the same URL just before.
    pub repeats_a_fetch: bool,
    pub has_initiator: bool,
}

/// What may rightly make a window `partial`, even with the witness.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Crash(Pick),
    /// A page answers nothing meanwhile.
    Dialog {
        page: Pick,
        lasts: Millis,
    },
    StopWorker {
        worker: Pick,
        wakes_after: Millis,
    },
    /// A stopped service worker that another debugger holds on to, so that it wakes with no attach event.
    DormantWorker {
        wakes_after: Millis,
    },
    RefuseNextAttach,
    /// A dormant worker that has been found stops again before it is attached.
    StopBeforeNextAttach {
        wakes_after: Millis,
    },
    /// The browser never answers the next command with this method.
    LoseReply(&'static str),
    DropConnection,
    TakeTrace {
        lasts: Millis,
    },
    /// The running trace loses its entries from now on, and says so at its end or in a packet.
    LoseLog {
        says_so_in_a_packet: bool,
    },
    RestartNetworkProcess,
}
