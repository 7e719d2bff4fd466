//! A page that fetches in a loop, and the check that an observer saw all of it.

use netproof::Summary;

use crate::support::{Server, Tab, assert_complete, listed};

#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub tab: &'a Tab,
    pub server: &'a Server,
}

impl Workload<'_> {
    /// Makes `count` requests, one after the other, and gives the milliseconds that took on the page's own clock.
    pub fn fetch(self, count: usize) -> f64 {
        self.server.clear_log();
        let elapsed = self.tab.run(&format!(
            "const began = performance.now();
             for (let n = 0; n < {count}; n++) await (await fetch(`/item/${{n}}`)).text();
             return performance.now() - began"
        ));
        assert_eq!(self.server.hits().len(), count, "requests that reached the server");
        elapsed.as_f64().unwrap()
    }

    /// `seen` is in the form of `Server::listed`.
    #[track_caller]
    pub fn assert_seen(self, mut seen: Vec<String>) {
        seen.sort();
        assert_eq!(seen, self.server.listed(), "what the observer saw (left) against the server's log (right)");
    }

    #[track_caller]
    pub fn assert_exact(self, summary: &Summary) {
        assert_complete(summary);
        self.assert_seen(listed(summary));
        // A blind witness does less work, and its time would flatter it.
        if let Some(witness) = &summary.witness {
            assert_eq!(witness.checked, summary.total_requests, "{witness:?}");
        }
    }
}
