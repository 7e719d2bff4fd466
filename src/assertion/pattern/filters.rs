//! Whether a window's filters let through all that a pattern could match.

use netproof_actors::redact::REDACTED;
use netproof_actors::summary::Scope;

use super::Pattern;
use super::term::Test;
use crate::assertion::message::decoded;

impl Pattern {
    pub(in crate::assertion) fn passes_methods(&self, scope: &Scope) -> bool {
        let is_let_through = |method: &str| scope.methods.iter().any(|it| it.eq_ignore_ascii_case(method));
        scope.methods.is_empty() || self.method().is_some_and(is_let_through)
    }

    pub(in crate::assertion) fn passes_url_includes(&self, scope: &Scope) -> bool {
        let tests = || self.of_message.iter().filter(|term| !term.is_negated).map(|term| &term.test);
        let path = tests().find_map(|test| if let Test::Path(path) = test { Some(path.spelling()) } else { None });
        let path = path.unwrap_or_default();
        // What a redacted filter let through is not known.
        let filters: Vec<_> =
            scope.url_includes.iter().filter(|it| !it.contains(REDACTED)).map(|it| decoded(it)).collect();
        let holds_one = |url: &str| url.split('*').any(|run| filters.iter().any(|filter| run.contains(&**filter)));
        let each_host_holds_one = |test: &Test| match test {
            Test::Host(hosts) => {
                hosts.iter().all(|it| it.spellings().iter().any(|it| holds_one(&format!("{it}{path}"))))
            }
            _ => false,
        };
        scope.url_includes.is_empty() || holds_one(&path) || tests().any(each_host_holds_one)
    }
}
