//! Keeping canaries, and the secrets in a URL that was typed, out of the messages that quote them.

use std::sync::LazyLock;

use netproof_actors::redact::redact_filter;

use crate::canaries::OF_PROCESS;

/// Each URL among the process's arguments that has something to hide, longest first, with how it may be shown.
static SECRET_URLS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let urls = arguments.filter_map(|argument| url_in(&argument).map(|url| (url.to_owned(), redact_filter(url))));
    let mut urls: Vec<_> = urls.filter(|(url, shown)| url != shown).collect();
    urls.sort_by_key(|(url, _)| std::cmp::Reverse(url.len()));
    urls
});

/// `message`, with each canary and each URL that was an argument redacted.
pub fn without_secrets(message: &str) -> String {
    let message = SECRET_URLS.iter().fold(message.to_owned(), |message, (url, shown)| {
        let quoted = format!("{url:?}");
        message.replace(url, shown).replace(&quoted[1..quoted.len() - 1], shown)
    });
    // A message can also quote a part of an argument, or change its case.
    let word = |word: &str| match url_in(word).filter(|url| url.contains("://") && url.contains('@')) {
        Some(url) => word.replace(url, &redact_filter(url)),
        None => word.into(),
    };
    OF_PROCESS.read().scrubbed(&message.split_inclusive(char::is_whitespace).map(word).collect::<String>())
}

/// From the scheme on, as in `--flag=URL`. `name:password@host` counts without one.
fn url_in(text: &str) -> Option<&str> {
    let has_password = || text.split_once('@').and_then(|(login, _)| login.find(':'));
    let colon = text.find("://").or_else(has_password)?;
    let before = text[..colon].trim_end_matches(|it: char| it.is_ascii_alphanumeric());
    Some(text[before.len()..].trim_end())
}
