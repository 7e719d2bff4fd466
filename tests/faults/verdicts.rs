//! Holds the verdicts on the types and canaries that were planted in a window against the bytes that the server received.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use netproof::{Assertion, Outcome, Status};

use super::judge::{Received, Window};
use super::plan::{Move, Plan};
use super::planting::{NEVER_SENT, Reading, value_of};
use super::step::{Load, Step};
use crate::support::verdict_on;

/// The share of clean windows that must prove an absence and catch all that was planted.
const MIN_DECIDED_PERCENT: usize = 90;

/// What a check forbids.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Planted {
    Types,
    Canaries,
}

#[derive(Default)]
pub struct Verdicts {
    on_received: BTreeMap<Outcome, usize>,
    on_absent: BTreeMap<Outcome, usize>,
    /// Windows without a fault, in which all that was planted is readable and on one of their paths.
    clean: usize,
    clean_decided: usize,
    wrong: Vec<String>,
}

impl Verdicts {
    pub fn judge(&mut self, kind: Planted, place: &str, plan: &Plan, window: &Window, received: &Received) {
        let Window { summary, moves, reading: Some(reading), has_fault } = window else { return };
        let is_read = match kind {
            Planted::Types => *reading != Reading::OnlyCanaries,
            Planted::Canaries => summary.scope.as_ref().is_some_and(|scope| !scope.canaries.is_empty()),
        };
        if !is_read {
            return;
        }
        let (planted, of_types) = (plan.plantings_in(moves.clone()), kind == Planted::Types);
        // A login posts an untyped body to a host that gets no type, which under `protocols` is rightly a doubt.
        let login = Move::Do(Step::Load(Load::Authenticated));
        let has_unknown_host = of_types && *reading == Reading::Auto && plan.moves[moves.clone()].contains(&login);
        let is_clean = !has_fault
            && !has_unknown_host
            && planted.iter().all(|(_, it)| it.is_readable(plan) && (!of_types || it.is_on_a_path_of(*reading)));
        let sent = planted.iter().filter(|(_, it)| of_types || !it.hides_its_canary()).map(|&(number, planting)| {
            (value_of(number), planting.was_received(plan, number, &received.hits, &received.messages), true)
        });
        let mut is_decided = true;
        for (name, is_received, is_planted) in sent.chain([(NEVER_SENT.into(), false, false)]) {
            let complete = Assertion::new().required_status(Status::Complete);
            let assertion = match kind {
                Planted::Types => complete.forbidden_types([&name]),
                Planted::Canaries => complete.forbidden_requests([format!("canary={name}")]),
            };
            let mut checks = verdict_on(summary, &assertion).checks.into_iter();
            let verdict = checks.find(|check| check.name.starts_with("forbidden_")).unwrap();
            let counts = if is_received { &mut self.on_received } else { &mut self.on_absent };
            *counts.entry(verdict.outcome).or_default() += 1;
            // What the page tried to send fails the check, whether or not it arrived.
            let is_wrong = match verdict.outcome {
                Outcome::Passed => is_received,
                Outcome::Failed => !is_planted,
                _ => false,
            };
            let details = || format!("{place}, {reading:?} of {:?}, {name} in {planted:?}\n    {verdict:?}", plan.key);
            if is_wrong {
                println!("WRONG: {}\n    {}", details(), serde_json::json!(summary));
                self.wrong.push(format!("{place}: {name} {:?}", verdict.outcome));
            } else if is_clean && verdict.outcome == Outcome::Unproven {
                println!("unproven though clean: {}", details());
                is_decided = false;
            }
        }
        self.clean += usize::from(is_clean);
        self.clean_decided += usize::from(is_clean && is_decided);
    }

    /// A run that never passed or never failed a check shows nothing.
    pub fn are_honest(&self) -> bool {
        self.wrong.is_empty()
            && self.on_absent.contains_key(&Outcome::Passed)
            && self.on_received.contains_key(&Outcome::Failed)
    }

    #[track_caller]
    pub fn assert_reachable(&self) {
        let is_enough = self.clean > 0 && self.clean_decided * 100 >= self.clean * MIN_DECIDED_PERCENT;
        assert!(is_enough, "under {MIN_DECIDED_PERCENT}% of the clean windows are decided\n{self}");
    }
}

impl Display for Verdicts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { on_received, on_absent, clean, clean_decided, wrong } = self;
        wrong.iter().try_for_each(|miss| writeln!(out, "WRONG: {miss}"))?;
        writeln!(out, "  verdicts on those that the server received: {on_received:?}")?;
        writeln!(out, "  verdicts on those that it did not: {on_absent:?}")?;
        write!(out, "  {} wrong verdicts; {clean_decided} of {clean} clean windows have none unproven", wrong.len())
    }
}
