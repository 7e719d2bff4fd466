//! Every action, with its fields and the devices that have it.

use std::fmt;
use std::sync::LazyLock;

use serde::Serialize;

use self::DeviceKind::{Browser, Core, Mobile};
use crate::definitions::Shape::{self, Any, Boolean, Choice, Integer, Names, Object, Scalar, Text};
use crate::definitions::{CHECKS, Definition, WINDOW_OPTIONS};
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

#[derive(Clone, Copy, Serialize)]
pub struct Field {
    pub name: &'static str,
    #[serde(flatten)]
    pub shape: Shape,
    pub required: bool,
}

const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, required: true }
}

const fn optional(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, required: false }
}

const HOUR_MS: u64 = 3_600_000;
const COUNT: Shape = Integer { min: 0, max: u32::MAX as u64 };
const PAUSE: Shape = Integer { min: 0, max: 60_000 };
const TIMEOUT: Field = optional("timeout_ms", Integer { min: 1, max: HOUR_MS });
const SELECTOR: Field = optional("selector", Text);
const TEST_ID: Field = optional("test_id", Text);
const TEXT: Field = optional("text", Text);

const ANYWHERE: Action =
    Action { name: "", description: "", devices: &[Core, Browser, Mobile], fields: &[], one_of: &[], output: &[] };
const ON_DEVICE: Action = Action { devices: &[Browser, Mobile], ..ANYWHERE };
const IN_BROWSER: Action = Action { devices: &[Browser], ..ANYWHERE };

static NETWORK_ACTIONS: LazyLock<[Action; 2]> = LazyLock::new(|| {
    let place = [required("id", Text), optional("artifact_path", Text)];
    let phase = required("phase", Choice { values: &["start", "end"] });
    [
        Action {
            name: CAPTURE,
            description: "Start a window of requests, or end it and write its summary",
            fields: Vec::from_iter([phase].into_iter().chain(place).chain(defined(&WINDOW_OPTIONS))).leak(),
            output: &["status", "totalRequests", "requestsByType", "requests", "messages", "gaps"],
            ..ON_DEVICE
        },
        Action {
            name: ASSERT,
            description: "Check the summary of a window that has ended",
            fields: Vec::from_iter(place.into_iter().chain(defined(&CHECKS))).leak(),
            output: &["outcome", "checks"],
            ..ON_DEVICE
        },
    ]
});

fn defined(definitions: &[Definition]) -> impl Iterator<Item = Field> {
    definitions.iter().filter(|it| !it.is_marked("x-internal")).map(|it| optional(it.name, it.shape))
}

const OTHER_ACTIONS: &[Action] = &[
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
        name: "app.restart_worker",
        description: "Stop the extension's service worker, as Chromium does when it is idle, and start it again",
        ..IN_BROWSER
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
        fields: &[optional("url", Text), optional("target", Text), optional("hash", Text), TIMEOUT],
        one_of: &["url", "target", "hash"],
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
        description: "Wait until an element is as expected. text beside a selector is text that it must show. With text_contains alone, wait until the page shows those texts",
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

pub fn actions() -> impl Iterator<Item = &'static Action> {
    NETWORK_ACTIONS.iter().chain(OTHER_ACTIONS)
}

pub(super) fn find(name: &str) -> Option<&'static Action> {
    actions().find(|action| action.name == name)
}
