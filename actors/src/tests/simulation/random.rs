//! Draws a script from a seed.

use fastrand::Rng;

use super::script::{Action, Beacon, Birth, Fault, Millis, Script, Step};

pub const WINDOWS_PER_SEED: usize = 20;

pub fn script(seed: u64) -> Script {
    let mut rng = Rng::with_seed(seed);
    let (witness, extension) = (rng.u8(..4) > 0, rng.u8(..3) == 0);
    let (max_open, has_faults) = (rng.usize(1..=3), rng.bool());
    let (mut steps, mut open, mut started) = (Vec::new(), Vec::new(), 0);
    while started < WINDOWS_PER_SEED || !open.is_empty() {
        match rng.u8(..100) {
            0..20 if started < WINDOWS_PER_SEED && open.len() < max_open => {
                steps.push(Step::Start { ignore_unload: rng.u8(..8) == 0 });
                steps.extend((rng.u8(..5) > 0).then_some(Step::AwaitStart(started)));
                open.push(started);
                started += 1;
            }
            20..32 if !open.is_empty() => {
                let window = open.swap_remove(rng.usize(..open.len()));
                steps.extend([Step::AwaitStart(window), Step::End(window)]);
                steps.extend((rng.u8(..4) > 0).then_some(Step::AwaitEnd(window)));
            }
            32 => steps.extend(open.first().copied().map(Step::Mark)),
            33..36 if has_faults => steps.push(fault(&mut rng)),
            36..56 => steps.push(Step::Wait(pause(&mut rng))),
            56.. => steps.push(Step::App(action(&mut rng))),
            _ => {}
        }
    }
    Script { seed, witness, extension, steps }
}

fn pause(rng: &mut Rng) -> Millis {
    match rng.u8(..100) {
        0..50 => rng.u64(1..10),
        50..80 => rng.u64(10..200),
        80..99 => rng.u64(200..2_500),
        // The next steps then fall around the cut of a segment that has grown old.
        _ => rng.u64(27_000..31_000),
    }
}

fn action(rng: &mut Rng) -> Action {
    use Birth::*;
    let pick = rng.usize(..8);
    match rng.u8(..100) {
        0..44 => Action::Fetch { by: pick, task: if rng.bool() { rng.u64(..3) } else { rng.u64(..400) } },
        44..60 => {
            let what = rng.choice([Popup, TabAtUrl, Frame, Worker, SharedWorker, ServiceWorker]).unwrap();
            Action::Open { what, by: pick }
        }
        60..72 => Action::Navigate { page: pick, beacon: beacon(rng) },
        72..82 => Action::Close { target: pick, beacon: beacon(rng) },
        82..88 => Action::Download { by: pick, response_after: rng.u64(1..80) },
        88..91 => Action::BrowserCall,
        91..96 => Action::Lag(if rng.bool() { 1 } else { rng.u64(10..200) }),
        _ => Action::TraceLag(if rng.bool() { 0 } else { rng.u64(10..400) }),
    }
}

fn beacon(rng: &mut Rng) -> Option<Beacon> {
    let lateness = if rng.u8(..3) == 0 { 0 } else { rng.u64(1..100) };
    let beacon = Beacon { lateness, repeats_a_fetch: rng.u8(..4) == 0, has_initiator: rng.u8(..40) > 0 };
    (rng.u8(..5) > 0).then_some(beacon)
}

fn fault(rng: &mut Rng) -> Step {
    const METHODS: [&str; 5] =
        ["Target.getTargets", "SystemInfo.getProcessInfo", "Tracing.start", "Tracing.end", "IO.read"];
    let (pick, lasts) = (rng.usize(..8), if rng.bool() { rng.u64(1..300) } else { rng.u64(300..6_000) });
    Step::Fault(match rng.u8(..13) {
        0 => Fault::Crash(pick),
        1 => Fault::Dialog { page: pick, lasts },
        2 => Fault::StopWorker { worker: pick, wakes_after: lasts },
        3 | 4 => Fault::DormantWorker { wakes_after: lasts },
        5 => Fault::RefuseNextAttach,
        6 => Fault::LoseReply(rng.choice(METHODS).unwrap()),
        7 => Fault::DropConnection,
        8 => Fault::TakeTrace { lasts },
        9 => Fault::LoseLog { says_so_in_a_packet: rng.bool() },
        10 => Fault::RestartNetworkProcess,
        11 => Fault::StopBeforeNextAttach { wakes_after: lasts },
        _ => return Step::PanicInTap,
    })
}
