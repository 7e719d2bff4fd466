//! What is refused as a canary, and what may not show one.

use serde_json::json;

use super::{SESSION, request, with_pipeline};
use crate::{Limits, Mark, NodeStatus, WindowSpec, resolve_canaries};

const EMAIL: &str = "jane.doe@example.test";

#[test]
fn bad_canary_is_refused_without_its_value() {
    let spec = || WindowSpec::new("test");
    let watching = |value: &str| spec().canaries([("it", value)]);
    for (spec, value, words) in [
        (watching("tiny7ch"), "tiny7ch", "8 to 4096"),
        (watching("1234-567-8"), "1234", "9 digits"),
        (spec().canaries([(EMAIL, "the-name")]), EMAIL, "entry 1"),
        (spec().canaries([("jane.doe", "JANE.DOE")]), "jane.doe", "holds a canary"),
        (WindowSpec::new("no-Marmalade").canaries([("it", "marmalade")]), "armalade", "holds a canary"),
        (spec().canaries([("x6d61726d616c616465", "marmalade")]), "6d61726d", "holds a canary"),
        (spec().canaries_env([("it", EMAIL)]), EMAIL, "environment variable"),
        (spec().canaries_env([("it", "NETPROOF_UNSET")]), "NETPROOF_UNSET", "is not set"),
        (watching(EMAIL).methods([EMAIL]), EMAIL, "not one HTTP method"),
    ] {
        let error = resolve_canaries(spec).and_then(|spec| Limits::HARD.check(&spec)).unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains(value), "{error}");
    }
    assert!(!format!("{:?}", watching("jane-doe").url_includes(["/jane-doe"])).contains("jane"));
    for canaries in [json!("4111111111"), json!({"card": 4111111111u64})] {
        let error = serde_json::from_value::<WindowSpec>(json!({"id": "a", "canaries": canaries})).unwrap_err();
        assert!(!error.to_string().contains("4111"), "{error}");
    }
}

#[test]
fn window_cannot_show_the_canary_of_one_beside_it() {
    let watching = || WindowSpec::new("watching").canaries([("it", "marmalade")]);
    for showing in [WindowSpec::new("no-Marmalade"), WindowSpec::new("a").canaries([("marmalade", "wintergreen")])] {
        for (first, second) in [(watching(), showing.clone()), (showing, watching())] {
            with_pipeline(Limits::HARD, |pipeline, _feed| async move {
                // The first is only reserved when the second is refused, and open when that is tried again.
                let (started, beside) = tokio::join!(pipeline.start(first.clone()), pipeline.start(second.clone()));
                started.unwrap();
                for refusal in [beside, pipeline.start(second.clone()).await] {
                    let error = refusal.unwrap_err().to_string();
                    assert!(error.contains("another open window") && !error.contains("armalade"), "{error}");
                }
                pipeline.end(first.id()).await.unwrap();
                pipeline.start(second).await.unwrap();
            });
        }
    }
}

#[test]
fn node_that_is_named_like_the_canary_of_a_window_beside_the_run_is_hidden() {
    with_pipeline(Limits::HARD, |pipeline, feed| async move {
        pipeline.start_run(WindowSpec::new("run")).await.unwrap();
        let mark = Mark { node_id: "type-marmalade".into(), action: "marmalade".into(), status: NodeStatus::Running };
        pipeline.mark("run".into(), mark).await;
        feed.frame(&request(SESSION, 1, "https://shop.test/", None));
        pipeline.start(WindowSpec::new("watching").canaries([("it", "marmalade")])).await.unwrap();
        let summary = json!(pipeline.end("run").await.unwrap());
        assert_eq!(summary["requests"][0]["node"], "type-<redacted>");
        assert!(!summary.to_string().contains("marmalade"), "{summary}");
    });
}
