//! Every action, with its fields and the devices that have it.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use self::DeviceKind::{Browser, Core, Mobile};
use self::Kind::{
    Any, Boolean, Choice, Counts, Integer, Limit, List, NamedTexts, Names, Object, Scalar, Statuses, Text,
};
use crate::device::Platform;
use crate::run::{ASSERT, CAPTURE};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DeviceKind {
    /// No device.
    Core,
    Browser,
    Mobile,
}

impl From<Platform> for DeviceKind {
    fn from(platform: Platform) -> Self {
        match platform {
            Platform::Browser => Browser,
            Platform::Mobile => Mobile,
        }
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Serialize)]
pub struct Action {
    pub name: &'static str,
    pub description: &'static str,
    pub devices: &'static [DeviceKind],
    pub fields: &'static [Field],
    /// A node gives exactly one of these fields.
    #[serde(rename = "oneOf")]
    pub one_of: &'static [&'static str],
    pub output: &'static [&'static str],
}

#[derive(Serialize)]
pub struct Field {
    pub name: &'static str,
    #[serde(flatten)]
    pub kind: Kind,
    pub required: bool,
}

#[derive(Clone, Copy, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Kind {
    Any,
    Boolean,
    Choice { values: &'static [&'static str] },
    Counts,
    Integer { min: u64, max: u64 },
    Limit,
    List,
    NamedTexts,
    Names,
    Object,
    Scalar,
    Statuses,
    Text,
}

impl Kind {
    pub(super) fn accepts(self, value: &Value) -> bool {
        match self {
            Any => true,
            Names => value.is_string() || List.accepts(value),
            Boolean => value.is_boolean(),
            Choice { values } => value.as_str().is_some_and(|text| values.contains(&text)),
            Integer { min, max } => value.as_u64().is_some_and(|number| (min..=max).contains(&number)),
            Counts => value.as_object().is_some_and(|counts| counts.values().all(|it| it.is_u64() || it.is_string())),
            Limit => value.is_u64() || value.as_object().is_some_and(|limits| limits.values().all(Value::is_u64)),
            Statuses => value.as_array().is_some_and(|items| items.iter().all(|it| it.is_string() || it.is_u64())),
            List => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
            NamedTexts => value.as_object().is_some_and(|texts| texts.values().all(Value::is_string)),
            Object => value.is_object(),
            Scalar => value.is_string() || value.is_number() || value.is_boolean(),
            Text => value.as_str().is_some_and(|text| !text.is_empty()),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Any => formatter.write_str("any value"),
            Boolean => formatter.write_str("true or false"),
            Choice { values } => write!(formatter, "one of {}", values.join(", ")),
            Integer { min, max } => write!(formatter, "a whole number from {min} to {max}"),
            Counts => formatter.write_str(r#"an object of patterns and counts such as 1 and "1..3""#),
            Limit => formatter.write_str("a whole number, or an object of names and whole numbers"),
            Statuses => formatter.write_str(r#"a list of statuses such as 500, "5xx" and "failed""#),
            List => formatter.write_str("a list of strings"),
            Names => formatter.write_str("a string, or a list of strings"),
            NamedTexts => formatter.write_str("an object of names and strings"),
            Object => formatter.write_str("an object"),
            Scalar => formatter.write_str("a string, a number or a boolean"),
            Text => formatter.write_str("a string that is not empty"),
        }
    }
}

const fn required(name: &'static str, kind: Kind) -> Field {
    Field { name, kind, required: true }
}

const fn optional(name: &'static str, kind: Kind) -> Field {
    Field { name, kind, required: false }
}

const HOUR_MS: u64 = 3_600_000;
const COUNT: Kind = Integer { min: 0, max: u32::MAX as u64 };
const PAUSE: Kind = Integer { min: 0, max: 60_000 };
const TIMEOUT: Field = optional("timeout_ms", Integer { min: 1, max: HOUR_MS });
const SELECTOR: Field = optional("selector", Text);
const TEST_ID: Field = optional("test_id", Text);
const TEXT: Field = optional("text", Text);

const ANYWHERE: Action =
    Action { name: "", description: "", devices: &[Core, Browser, Mobile], fields: &[], one_of: &[], output: &[] };
const ON_DEVICE: Action = Action { devices: &[Browser, Mobile], ..ANYWHERE };
const IN_BROWSER: Action = Action { devices: &[Browser], ..ANYWHERE };

pub const ACTIONS: &[Action] = &[
    Action {
        name: CAPTURE,
        description: "Start a window of requests, or end it and write its summary",
        fields: &[
            required("phase", Choice { values: &["start", "end"] }),
            required("id", Text),
            optional("url_includes", List),
            optional("url_excludes", List),
            optional("methods", List),
            optional("body_json_fields", List),
            optional("type_field", Text),
            optional("type_fields", List),
            optional("protocols", Names),
            optional("canaries", NamedTexts),
            optional("canaries_env", NamedTexts),
            optional("max_requests", Integer { min: 1, max: 10_000 }),
            optional("max_duration_ms", Integer { min: 1, max: HOUR_MS }),
            optional("ignore_unload", Boolean),
            optional("artifact_path", Text),
        ],
        output: &["status", "totalRequests", "requestsByType", "requests", "messages", "gaps"],
        ..ON_DEVICE
    },
    Action {
        name: ASSERT,
        description: "Check the summary of a window that has ended",
        fields: &[
            required("id", Text),
            optional("artifact_path", Text),
            optional("required_status", Choice { values: &["complete", "partial", "unavailable"] }),
            optional("required_min_requests", COUNT),
            optional("required_max_requests", COUNT),
            optional("required_types", List),
            optional("forbidden_types", List),
            optional("allowed_hosts", List),
            optional("forbidden_hosts", List),
            optional("forbidden_statuses", Statuses),
            optional("max_per_type", Limit),
            optional("max_per_path", Limit),
            optional("forbidden_requests", List),
            optional("required_requests", List),
            optional("counts", Counts),
            optional("required_order", List),
            optional("baseline", Text),
            optional("ignore", List),
        ],
        output: &["outcome", "checks"],
        ..ON_DEVICE
    },
    Action {
        name: "end",
        description: "End the graph with a verdict",
        fields: &[required("status", Choice { values: &["pass", "fail", "unknown"] })],
        ..ANYWHERE
    },
    Action {
        name: "wait",
        description: "Let time pass",
        fields: &[optional("duration_ms", PAUSE), optional("ms", PAUSE)],
        one_of: &["duration_ms", "ms"],
        output: &["durationMs"],
        ..ANYWHERE
    },
    Action {
        name: "command",
        description: "Run a shell command, which finds the browser in NETPROOF_CDP_URL",
        fields: &[required("cmd", Text), optional("cwd", Text), TIMEOUT, optional("allow_failure", Boolean)],
        output: &["exitCode", "stdout", "stderr"],
        ..ANYWHERE
    },
    Action {
        name: "switch",
        description: "Take the case \"match\" if two values are equal, and the default if not",
        fields: &[required("value", Any), required("equals", Any)],
        output: &["matched"],
        ..ANYWHERE
    },
    Action {
        name: "assert_output",
        description: "Check the output of an earlier node",
        fields: &[
            required("source", Text),
            optional("stream", Choice { values: &["stdout", "stderr"] }),
            optional("contains", Scalar),
            optional("match", Text),
            optional("assert", Object),
        ],
        one_of: &["contains", "match", "assert"],
        ..ANYWHERE
    },
    Action {
        name: "index_artifacts",
        description: "Copy files or folders from the working folder into the run, and list them in the manifest",
        fields: &[required("artifacts", Names)],
        output: &["paths"],
        ..ANYWHERE
    },
    Action {
        name: "app.status",
        description: "Read where the page is",
        fields: &[TIMEOUT],
        output: &["url", "title"],
        ..IN_BROWSER
    },
    Action {
        name: "app.evaluate",
        description: "Evaluate JavaScript in the app, and wait for a promise that it gives",
        fields: &[
            required("expression", Text),
            optional("target", Choice { values: &["page", "service_worker", "offscreen"] }),
            TIMEOUT,
        ],
        output: &["value"],
        ..ON_DEVICE
    },
    Action {
        name: "app.hud",
        description: "Show or clear a message on a mobile app's screen",
        devices: &[Mobile],
        fields: &[optional("title", Text), TEXT, optional("status", Text), optional("clear", Boolean)],
        ..ANYWHERE
    },
    Action {
        name: "ui.navigate",
        description: "Go to a URL: absolute, relative or only a hash",
        fields: &[optional("url", Text), optional("target", Text), TIMEOUT],
        one_of: &["url", "target"],
        ..IN_BROWSER
    },
    Action {
        name: "ui.press",
        description: "Click an element, and wait for a navigation that this starts",
        fields: &[SELECTOR, TEST_ID, TEXT, optional("dialog", Choice { values: &["accept", "dismiss"] }), TIMEOUT],
        one_of: &["selector", "test_id", "text"],
        ..IN_BROWSER
    },
    Action {
        name: "ui.set_input",
        description: "Replace the value of an input",
        fields: &[SELECTOR, TEST_ID, required("value", Scalar), TIMEOUT],
        one_of: &["selector", "test_id"],
        ..IN_BROWSER
    },
    Action {
        name: "ui.key_press",
        description: "Press a key, such as Enter",
        fields: &[required("key", Text), TIMEOUT],
        ..IN_BROWSER
    },
    Action {
        name: "ui.wait_for",
        description: "Wait until an element is as expected. With text_contains alone, until the page shows those texts",
        fields: &[
            SELECTOR,
            TEST_ID,
            TEXT,
            optional("expected", Choice { values: &["present", "visible", "hidden", "absent"] }),
            optional("visible", Boolean),
            optional("hidden", Boolean),
            optional("text_contains", Names),
            optional("enabled", Boolean),
            TIMEOUT,
        ],
        one_of: &["selector", "test_id", "text"],
        ..IN_BROWSER
    },
    Action {
        name: "ui.scroll",
        description: "Scroll the page in a direction, or bring an element into view",
        fields: &[
            optional("direction", Choice { values: &["up", "down", "left", "right"] }),
            optional("pixels", COUNT),
            SELECTOR,
            TEST_ID,
            TIMEOUT,
        ],
        one_of: &["direction", "selector", "test_id"],
        ..IN_BROWSER
    },
    Action {
        name: "ui.switch_target",
        description: "Wait for a tab, popup or extension window, and make it the page until it closes",
        fields: &[optional("url_includes", Text), optional("title_includes", Text), TIMEOUT],
        one_of: &["url_includes", "title_includes"],
        output: &["url", "title"],
        ..IN_BROWSER
    },
    Action {
        name: "ui.open_popup",
        description: "Open the extension's action popup, and make it the page until it closes",
        fields: &[TIMEOUT],
        output: &["url", "title"],
        ..IN_BROWSER
    },
    Action {
        name: "ui.screenshot",
        description: "Save a picture of the page in the artifact folder",
        fields: &[optional("path", Text), optional("label", Text), TIMEOUT],
        output: &["path"],
        ..IN_BROWSER
    },
];

pub(super) fn find(name: &str) -> Option<&'static Action> {
    ACTIONS.iter().find(|action| action.name == name)
}
