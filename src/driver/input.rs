//! Mouse and keyboard input. It goes through the browser, so a page cannot tell it from a person's.

use serde_json::json;

use super::element::Point;
use super::keys::Key;
use super::{DriverError, Tab};

impl Tab {
    pub(super) async fn move_mouse(&self, Point { x, y }: Point) -> Result<(), DriverError> {
        self.session.call("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": x, "y": y})).await.map(drop)
    }

    pub(super) async fn click(&self, Point { x, y }: Point) -> Result<(), DriverError> {
        for (kind, buttons) in [("mousePressed", 1), ("mouseReleased", 0)] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": 1});
            self.session.call("Input.dispatchMouseEvent", event).await?;
        }
        Ok(())
    }

    pub(super) async fn strike(&self, key: &Key) -> Result<(), DriverError> {
        let down = if key.text.is_empty() { "rawKeyDown" } else { "keyDown" };
        for (kind, text) in [(down, key.text.as_str()), ("keyUp", "")] {
            let event = json!({
                "type": kind,
                "key": key.key,
                "code": key.code,
                "windowsVirtualKeyCode": key.virtual_code,
                "modifiers": key.modifiers,
                "text": text,
            });
            self.session.call("Input.dispatchKeyEvent", event).await?;
        }
        Ok(())
    }

    /// Puts `text` in the place of the focused field's selection.
    pub(super) async fn replace_selection(&self, text: &str) -> Result<(), DriverError> {
        if text.is_empty() {
            return self.strike(&Key::parse("Delete")?).await;
        }
        self.session.call("Input.insertText", json!({"text": text})).await.map(drop)
    }
}
