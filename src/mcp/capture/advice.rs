//! Keeps out of a summary's reasons the advice that an agent cannot follow.

use crate::Summary;
use crate::definitions::WINDOW_OPTIONS;

/// Flags and settings belong to whoever started the server.
const OF_THE_OPERATOR: [&str; 2] = ["--", "edge_timeout_ms"];

pub(super) fn keep_what_an_agent_can_do(summary: &mut Summary) {
    for reason in &mut summary.coverage_gap_reasons {
        *reason = for_an_agent(reason);
    }
}

/// A reason reads "what happened; one remedy, or another".
fn for_an_agent(reason: &str) -> String {
    let Some((happened, advice)) = reason.rsplit_once("; ") else { return reason.into() };
    let remedies: Vec<_> = advice.split(", or ").filter(|remedy| is_within_reach(remedy)).collect();
    if remedies.is_empty() {
        return format!("{happened}; keep that outside the capture");
    }
    format!("{happened}; {}", remedies.join(", or "))
}

fn is_within_reach(remedy: &str) -> bool {
    let withheld = WINDOW_OPTIONS.iter().filter(|option| !option.is_marked("x-agent")).map(|option| option.name);
    !withheld.chain(OF_THE_OPERATOR).any(|name| remedy.contains(name))
}

#[cfg(test)]
mod tests {
    use super::for_an_agent;

    #[test]
    fn only_remedies_that_the_tools_take_are_kept() {
        for (advice, kept) in [
            ("raise max_requests, or raise edge_timeout_ms", "raise max_requests"),
            ("drop --no-witness, or end the window before it closes", "end the window before it closes"),
            (
                "narrow the window with url_includes, and check patterns that lie inside those",
                "keep that outside the capture",
            ),
        ] {
            assert_eq!(for_an_agent(&format!("it happened; {advice}")), format!("it happened; {kept}"));
        }
    }
}
