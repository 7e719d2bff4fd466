//! The ordinary web: what a page loads through caches, service workers and a driver's hands.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::Stage;
use crate::faults::plan::Move;
use crate::faults::step::{Load, Step};
use crate::support::Hit;

const FILE: &str = "0123456789abcdefghijklmnopqrst";

impl Stage<'_> {
    pub(super) fn load(&mut self, load: Load) {
        match load {
            Load::StylesheetWithFont => {
                let family = format!("font{}", self.number);
                let css = format!("@import 'imported'; @font-face {{ font-family: {family}; src: url(font.woff2) }}");
                let href = self.route("cdn.test", "style.css", move |_| ([("content-type", "text/css")], css.clone()));
                self.route("cdn.test", "imported", |_| ([("content-type", "text/css")], "p {}"));
                // The server's answer is no font, which only shows once it has been fetched.
                self.run(&format!(
                    "await new Promise(onload => document.head.append(
                        Object.assign(document.createElement('link'), {{rel: 'stylesheet', href: {href:?}, onload}})));
                     await document.fonts.load('1em {family}').catch(() => {{}})"
                ));
            }
            Load::Cached => {
                self.fetch_twice(&self.route("cdn.test", "cached", |_| ([("cache-control", "max-age=600")], FILE)))
            }
            Load::Revalidated => self.fetch_twice(&self.route("cdn.test", "revalidated", revalidate)),
            Load::Ranges => {
                // With the middle in its cache, the browser asks for each end by itself.
                let url = self.route("cdn.test", "ranges", serve_range);
                self.run(&format!("await (await fetch({url:?}, {{headers: {{range: 'bytes=10-19'}}}})).text()"));
                self.tab.fetch(&url);
            }
            Load::DroppedConnection => {
                self.tab.fetch(&self.url("flaky.test", "data"));
                self.server.drop_once(&self.place("flaky.test", "dropped"));
                let url = self.url("flaky.test", "dropped");
                self.run(&format!(
                    "await fetch({url:?}, {{method: 'POST'}}).then(answer => answer.text(), () => {{}})"
                ));
            }
            Load::Mocked => {
                let headers = json!([{"name": "access-control-allow-origin", "value": "*"}]);
                self.intercept(
                    "Fetch.fulfillRequest",
                    json!({"responseCode": 200, "responseHeaders": headers, "body": "e30="}),
                );
            }
            Load::Rewritten => {
                self.intercept("Fetch.continueRequest", json!({"url": self.url("api.test", "rewritten")}))
            }
            Load::LinkPrefetch => self.prefetch("link", json!({"rel": "prefetch", "href": self.path("next.html")})),
            Load::SpeculativePrefetch => {
                let rules = json!({"prefetch": [{"urls": [self.path("next.html")]}]});
                self.prefetch("script", json!({"type": "speculationrules", "text": rules.to_string()}));
            }
            Load::Authenticated => {
                let url = self.route(self.site, "private", authenticate);
                self.run(&format!(
                    "const request = new XMLHttpRequest();
                     request.open('POST', {url:?}, true, 'ann', 'password');
                     await new Promise(onloadend => Object.assign(request, {{onloadend}}).send('order'))"
                ));
            }
            Load::ThroughServiceWorker => self.order_through_service_worker(),
        }
    }

    /// A Chromium that is put to work at once can put off a service worker's update until it is three minutes old.
    /// Only a plan that needs an update waits for one, so that the others still begin with a browser that is starting.
    pub(super) fn wait_until_updates_run(&self) {
        let step = Step::Load(Load::ThroughServiceWorker);
        if [Move::Do(step), Move::Disturb(step)].iter().any(|updating| self.plan.moves.contains(updating)) {
            self.order_through_service_worker();
            self.tab.navigate(&self.home());
        }
    }

    fn fetch_twice(&self, url: &str) {
        self.tab.fetch(url);
        self.tab.fetch(url);
    }

    /// Holds one fetch as Playwright's `route` does, and settles it with this command.
    fn intercept(&self, method: &str, mut params: Value) {
        let (cdp, url) = (&self.tab.cdp, self.url("api.test", "held"));
        cdp.call("Fetch.enable", json!({"patterns": [{"urlPattern": url}]}));
        self.run(&format!("window.held = fetch({url:?})"));
        let mut paused: Value = serde_json::from_str(&cdp.wait_for_event("Fetch.requestPaused")).unwrap();
        params["requestId"] = paused["params"]["requestId"].take();
        cdp.call(method, params);
        self.run("await (await held).text()");
        cdp.call("Fetch.disable", json!({}));
    }

    fn prefetch(&self, tag: &str, properties: Value) {
        // A hidden page holds its prefetches back.
        self.tab.cdp.call("Page.bringToFront", json!({}));
        self.run(&format!("document.head.append(Object.assign(document.createElement({tag:?}), {properties}))"));
        self.server.wait_for(&self.path("next.html"));
    }

    /// The worker is unregistered at the end, or the browser would check it for updates during a later move.
    fn order_through_service_worker(&self) {
        self.server
            .script(&self.place(self.site, "passing.js"), "onfetch = event => event.respondWith(fetch(event.request))");
        let (script, scope) = (self.path("passing.js"), self.path("shop/"));
        self.run(&format!(
            "const registration = await navigator.serviceWorker.register({script:?}, {{scope: {scope:?}}});
             while (registration.active?.state != 'activated') await new Promise(resolve => setTimeout(resolve, 5));
             const frame = Object.assign(document.createElement('iframe'), {{src: '{scope}cart.html'}});
             await new Promise(onload => document.body.append(Object.assign(frame, {{onload}})));
             await (await frame.contentWindow.fetch('{scope}order', {{method: 'POST', body: 'order'}})).text();
             await registration.update();
             await registration.unregister()"
        ));
    }
}

fn revalidate(hit: &Hit) -> Response {
    let headers = [("cache-control", "no-cache"), ("etag", "\"1\"")];
    if hit.headers.contains_key("if-none-match") {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    (headers, FILE).into_response()
}

fn serve_range(hit: &Hit) -> Response {
    let headers = [("cache-control", "max-age=600"), ("etag", "\"1\""), ("accept-ranges", "bytes")];
    let Some(range) = hit.headers.get("range") else { return (headers, FILE).into_response() };
    let (first, last) = range.to_str().unwrap().trim_start_matches("bytes=").split_once('-').unwrap();
    let (first, last): (usize, usize) = (first.parse().unwrap(), last.parse().unwrap_or(FILE.len() - 1));
    let part = [("content-range", format!("bytes {first}-{last}/{}", FILE.len()))];
    (StatusCode::PARTIAL_CONTENT, headers, part, &FILE[first..=last]).into_response()
}

fn authenticate(hit: &Hit) -> Response {
    if hit.headers.contains_key("authorization") {
        return "welcome".into_response();
    }
    // A realm of its own keeps the browser from using what it learned in an earlier move.
    (StatusCode::UNAUTHORIZED, [("www-authenticate", format!("Basic realm={:?}", hit.path))]).into_response()
}
