//! Plays a script: the real pipeline on one end of a connection, and the scripted browser on the other.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::browser::{Browser, EXTENSION, serve};
use super::history::{Call, History, PlayedWindow};
use super::judge;
use super::script::{Script, Step};
use crate::cdp::memory;
use crate::tests::in_virtual_time;
use crate::{BrowserSource, ExtensionId, Limits, Mark, NodeStatus, Pipeline, Source, WindowSpec};

/// An edge that takes this long hangs.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Starting,
    Open,
    Ending,
    Ended,
}

/// Plays the script and judges it. The error has all that is needed to understand a failure.
pub fn play(script: &Script) -> Result<History, String> {
    let (history, mut errors) = in_virtual_time(async {
        let browser = Rc::new(RefCell::new(Browser::new(script)));
        let played = play_steps(script, &browser).await;
        (browser.borrow_mut().take_history(), Vec::from_iter(played.err()))
    });
    for window in &history.windows {
        let PlayedWindow { start, end, summary } = window;
        let place = |error| format!("false `complete` of {}: {error}\n  start: {start:?}\n  end: {end:?}", summary.id);
        errors.extend(judge::errors(&history, window).into_iter().map(place));
    }
    if errors.is_empty() {
        return Ok(history);
    }
    let Script { seed, witness, extension, .. } = script;
    let mut report = format!("seed {seed} (witness: {witness}, extension: {extension}): {}\n", errors.join("\n"));
    let shows_frames = std::env::var_os("FRAMES").is_some();
    for (at, kind, line) in history.transcript.iter().filter(|(_, kind, _)| shows_frames || *kind == "step") {
        writeln!(report, "{at:>7} ms {kind} {line}").unwrap();
    }
    Err(report)
}

async fn play_steps(script: &Script, browser: &Rc<RefCell<Browser>>) -> Result<(), String> {
    let (endpoint, connections) = memory::listen();
    actix::spawn(serve(browser.clone(), connections));
    let extension = ExtensionId::parse(EXTENSION).filter(|_| script.extension);
    let source = BrowserSource { extension, witness: script.witness, ..BrowserSource::attached(endpoint) };
    let pipeline = Pipeline::spawn(Source::Browser(source), Limits::HARD);
    let (mut stages, mut windows) = (Vec::new(), Vec::new());
    for step in &script.steps {
        browser.borrow_mut().note("step", format!("{step:?}"));
        match *step {
            Step::Start { ignore_unload } => {
                let spec = WindowSpec::new(name(stages.len())).ignore_unload(ignore_unload);
                let stage = watch::Sender::new(Stage::Starting);
                windows.push(actix::spawn(play_window(pipeline.clone(), browser.clone(), spec, stage.clone())));
                stages.push(stage);
            }
            Step::AwaitStart(window) => reach(&stages, window, Stage::Open).await?,
            Step::End(window) => {
                reach(&stages, window, Stage::Open).await?;
                stages[window].send_replace(Stage::Ending);
            }
            Step::AwaitEnd(window) => reach(&stages, window, Stage::Ended).await?,
            Step::Mark(window) => {
                let mark = Mark { node_id: "node".into(), action: "wait".into(), status: NodeStatus::Running };
                timeout(PATIENCE, pipeline.mark(name(window), mark)).await.map_err(|_| "a mark hangs")?;
            }
            Step::Wait(millis) => sleep(Duration::from_millis(millis)).await,
            Step::PanicInTap => {
                let browser = browser.clone();
                let (panicked, has_panicked) = tokio::sync::oneshot::channel();
                let mut panicked = Some(panicked);
                pipeline.taps().add(move |_, _| {
                    panicked.take().map(|panicked| panicked.send(()));
                    // This panics without printing.
                    std::panic::resume_unwind(Box::new("a tap's panic"))
                });
                actix::spawn(async move { has_panicked.await.map(|()| browser.borrow_mut().note_fault(0)) });
            }
            Step::App(action) => browser.borrow_mut().act(action),
            Step::Fault(fault) => browser.borrow_mut().suffer(fault),
        }
    }
    for (window, played) in windows.into_iter().enumerate() {
        reach(&stages, window, Stage::Ended).await?;
        let played = played.await.unwrap();
        browser.borrow_mut().history.windows.push(played);
    }
    Ok(())
}

fn name(window: usize) -> String {
    format!("window-{window}")
}

async fn reach(stages: &[watch::Sender<Stage>], window: usize, wanted: Stage) -> Result<(), String> {
    let mut stage = stages[window].subscribe();
    let reached = timeout(PATIENCE, stage.wait_for(|stage| *stage >= wanted)).await;
    reached.map(drop).map_err(|_| format!("an edge of {} failed or hangs", name(window)))
}

async fn play_window(
    pipeline: Pipeline,
    browser: Rc<RefCell<Browser>>,
    spec: WindowSpec,
    stage: watch::Sender<Stage>,
) -> PlayedWindow {
    let moment = || browser.borrow_mut().moment();
    let (id, made) = (spec.id().to_owned(), moment());
    pipeline.start(spec).await.unwrap();
    let start = Call { made, returned: moment() };
    stage.send_replace(Stage::Open);
    stage.subscribe().wait_for(|stage| *stage == Stage::Ending).await.unwrap();
    let made = moment();
    let summary = pipeline.end(&id).await.unwrap();
    stage.send_replace(Stage::Ended);
    PlayedWindow { start, end: Call { made, returned: moment() }, summary }
}
