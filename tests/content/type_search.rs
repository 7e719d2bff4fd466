//! A type that is searched for as a whole value is proved absent in any format, or its place is named.

use netproof::{Assertion, Outcome, Status};

use crate::support::{Rig, outcome_of, verdict_on, window};

#[test]
fn type_is_proved_absent_in_an_unknown_protocol_unless_it_is_somewhere() {
    let rig = Rig::new();
    let random = "crypto.getRandomValues(new Uint8Array(600))";
    let persisted = "JSON.stringify({documentId: 'abc', variables: {}})";
    for (path, body, unproven) in [
        ("/e", "JSON.stringify({kind: 'cancel', order: 7, note: 'no order today'})", None),
        ("/e", "new URLSearchParams({user: 'jane', reorder: 'orders'})", None),
        ("/e", "'<call><name>reorder</name></call>'", None),
        ("/e", "JSON.stringify({items: [{action: 'order'}]})", Some(r#"another field, "items.*.action""#)),
        ("/e", "JSON.stringify({data: btoa(JSON.stringify({op: 'Order'}))})", Some(r#""data.op""#)),
        ("/e?action=order", "'ping'", Some(r#""?action""#)),
        ("/e", "JSON.stringify({order: {id: 7}})", Some(r#"another field, "order""#)),
        ("/e", "'<call><name>order</name></call>'", Some("in a body with no fields")),
        ("/e", "JSON.stringify({type: 'batch', data: 'ORDER|7'})", Some(r#"another field, "data""#)),
        ("/e", "JSON.stringify({ref: 'order-7', from: '/order/new'})", None),
        ("/e?order=asc", "JSON.stringify({id: 7})", None),
        ("/api/order", "JSON.stringify({id: 7})", Some("had no type")),
        ("/e", random, Some("could not be inspected")),
        ("/graphql", persisted, Some("does not say its name")),
    ] {
        let summary = rig.capture(window().protocols(["auto"]).searched_types(["order"]), || rig.tab.post(path, body));
        let ban =
            |name| verdict_on(&summary, &Assertion::new().required_status(Status::Complete).forbidden_types([name]));
        let (verdict, outcome) = (ban("order"), if unproven.is_some() { Outcome::Unproven } else { Outcome::Passed });
        assert!(
            verdict.outcome == outcome && verdict.to_string().contains(unproven.unwrap_or("")),
            "{body}: {verdict}"
        );
        // It is the search that proves it: a type that was not searched for stays open.
        assert!(unproven.is_some() || ban("refund").outcome == Outcome::Unproven, "{body}");
    }
}

#[test]
fn type_that_is_also_a_canary_is_hidden_and_not_proved_absent() {
    let rig = Rig::new();
    let spec = window().protocols(["auto"]).type_fields(["?en"]).searched_types(["subscription"]);
    for (path, body) in [
        ("/e?en=subscription", "'<call>ping</call>'"),
        ("/e?en=ping", "JSON.stringify({type: 'ping', action: 'subscription'})"),
    ] {
        let summary = rig.capture(spec.clone().canaries([("word", "subscription")]), || rig.tab.post(path, body));
        assert_eq!(
            outcome_of(&summary, Assertion::new().forbidden_types(["subscription"])),
            Outcome::Unproven,
            "{path}"
        );
    }
}
