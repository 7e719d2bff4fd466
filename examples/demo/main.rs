//! `make demo`: one assertion, "the shop never tracks", and its three outcomes in a real Chromium.

mod api;
mod popup;

use std::path::Path;
use std::process::ExitCode;

use netproof::{Assertion, Device, Observer, Outcome, Settings, Status, WindowSpec, write_summary};

use crate::api::Api;
use crate::popup::Popup;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const EXTENSION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/extension");
const SUMMARIES: &str = "target/demo";

#[tokio::main]
async fn main() -> ExitCode {
    // Dropping the demo closes its browser, so Ctrl-C leaves nothing behind.
    let result = tokio::select! {
        result = run() => result,
        _ = tokio::signal::ctrl_c() => Err("interrupted".into()),
    };
    if let Err(error) = result {
        eprintln!("The demo failed: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

async fn run() -> Result<()> {
    std::fs::create_dir_all(SUMMARIES)?;
    let api = Api::start().await?;
    let device = Device::launch()
        .load_extension(EXTENSION)
        .browser_arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    let observer = Observer::new(device, Settings::default()).await?;
    let popup = Popup::open(observer.cdp_url().ok_or("the browser has no CDP URL")?, &api.url).await?;
    let mut demo = Demo { api, observer, popup };

    println!("A shop extension promises never to send a request of type \"track\". Does it keep its word?");

    println!("\n1. An absence proved: the shopper browses and fills the cart.");
    demo.window("browse", Outcome::Passed, async |popup| {
        popup.press("load-catalog", "3 products").await?;
        popup.press("add-tea", "Added tea").await
    })
    .await?;

    println!("\n2. A forbidden request caught: checking out opens an offscreen document, which tracks.");
    demo.window("checkout", Outcome::Failed, async |popup| popup.press("checkout", "Order placed").await).await?;

    println!("\n3. A proof refused: nothing tracks, but the service worker is stopped while netproof watches.");
    demo.window("stopped", Outcome::Unproven, async |popup| {
        popup.press("add-cocoa", "Added cocoa").await?;
        popup.stop_service_worker().await
    })
    .await?;

    demo.observer.close().await;
    println!("\nAll three outcomes are as expected. The summaries are in {SUMMARIES}. Try one yourself:");
    println!("  cargo run -- assert {SUMMARIES}/checkout.json --required-status complete --forbidden-types track");
    Ok(())
}

struct Demo {
    api: Api,
    observer: Observer,
    popup: Popup,
}

impl Demo {
    /// Records `steps` in a window, and asserts that the shop did not track in it.
    async fn window(
        &mut self,
        id: &str,
        expected: Outcome,
        steps: impl AsyncFnOnce(&mut Popup) -> Result<()>,
    ) -> Result<()> {
        self.observer.start(WindowSpec::new(id).body_json_fields(["type"])).await?;
        steps(&mut self.popup).await?;
        let summary = self.observer.end(id).await?;

        let path = Path::new(SUMMARIES).join(format!("{id}.json"));
        write_summary(&path, &summary)?;
        let never_tracks = Assertion::new().required_status(Status::Complete).forbidden_types(["track"]);
        let verdict = never_tracks.check_file(&path)?;

        let received = self.api.take_log();
        let recorded: Vec<_> = summary.requests.iter().flat_map(|record| record.types("type")).flatten().collect();
        println!("   The API received:  {}", received.join(", "));
        println!("   netproof recorded: {}", recorded.join(", "));
        println!("   {}", verdict.to_string().replace('\n', "\n   "));

        if summary.status == Status::Complete && recorded != received {
            return Err(format!("{} is complete, but differs from the API's log", path.display()).into());
        }
        if verdict.outcome != expected {
            return Err(format!("the outcome is {}, and should be {expected}", verdict.outcome).into());
        }
        Ok(())
    }
}
