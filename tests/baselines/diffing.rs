//! `netproof diff`.

use super::*;

fn diff(before: &Value, after: &Value, flags: &str) -> Finished {
    let sandbox = Sandbox::new();
    sandbox.write("before.json", before.to_string());
    sandbox.write("after.json", after.to_string());
    sandbox.run(&format!("diff before.json after.json {flags}"))
}

#[test]
fn two_summaries_give_what_is_added_gone_and_changed_in_number() {
    let after = summary(&[plain("GET shop.test/orders/1"), plain("GET shop.test/orders/2"), plain("GET ads.test/")]);
    let expected = "changed: 2 added, 2 gone, 1 changed in number\n  + host ads.test\n  + endpoint GET ads.test/\n  \
                    - endpoint POST shop.test/track\n  - type \"view\" at POST shop.test/track\n  \
                    ~ calls of GET shop.test/orders/{id}: from 1 to 2\n";
    assert_eq!(diff(&shop_and(&[]), &after, "").exits(1).stdout, expected);
    let json = printed_json(diff(&shop_and(&[]), &after, "--json").exits(1));
    assert_eq!(json["outcome"], "changed");
    assert_eq!(
        json["added"][0],
        json!({"kind": "host", "host": "ads.test", "description": "host ads.test", "certain": true})
    );
    assert_eq!([&json["counts"][0]["before"], &json["counts"][0]["after"]], [1, 2]);
    diff(&after, &after, "").exits(0).says("unchanged");
}

#[test]
fn side_that_may_have_missed_something_leaves_open_only_what_it_lacks() {
    let (less, more) = (shop_and(&[]), shop_and(&[plain("GET ads.test/")]));
    let filtered = scoped(less.clone(), json!({"urlExcludes": ["ads"]}));
    for open in [partial(less.clone()), filtered] {
        diff(&less, &open, "").exits(3);
        diff(&open, &more, "").exits(3).says("+ host ads.test (not certain)");
        diff(&more, &open, "").exits(3).says("- host ads.test (not certain)");
    }
    diff(&less, &partial(more.clone()), "").exits(1);
    diff(&partial(more), &less, "").exits(1);
    let unread = sent("POST shop.test/track", json!({"unread": {"body": "a streamed upload"}}));
    diff(&less, &summary(&[plain("GET shop.test/orders/7"), unread]), "").exits(3).says("a streamed upload");
}

#[test]
fn baseline_can_be_either_side_or_both() {
    let sandbox = with_baseline("--counts");
    sandbox.run("diff b.json old.json").exits(0);
    let new = summary(&[plain("GET shop.test/orders/1"), plain("GET shop.test/orders/2"), plain("GET ads.test/")]);
    sandbox.write("new.json", new.to_string());
    sandbox.run("baseline new.json --counts --out c.json").exits(0);
    for line in ["diff b.json new.json", "diff b.json c.json", "diff old.json c.json"] {
        sandbox.run(line).exits(1).says("+ host ads.test").says("- endpoint POST shop.test/track");
    }
    sandbox.run("diff b.json c.json").says("from 1 to 2");
    sandbox.run("diff new.json b.json").exits(1).says("- host ads.test").says("from 2 to 1");

    let baseline = read_json(&sandbox, "b.json");
    diff(&baseline, &with(baseline.clone(), json!({"patterns": ["/**"]})), "").exits(1).says("+ pattern '/**'");
    diff(&baseline, &scoped(baseline.clone(), json!({"methods": ["GET"]})), "").exits(1).says("methods GET");
    diff(&json!(["shop.test"]), &baseline, "").exits(0);
    diff(&json!(["*.test"]), &new, "").exits(0);
    diff(&baseline, &partial(shop_and(&[])), "").exits(3);
}
