"""A shop on loopback, whose own log is the truth. Test runs inside these tests, and .ci/check-wheel, use it too."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

# The shop and its third party are on loopback, and no other name resolves.
LOOPBACK_ONLY = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND"
PAGE = """<!doctype html><link rel="icon" href="data:,">
<input aria-label="Email"><button>Cancel</button><p role="status"></p><a href="/help">Help</a>
<script>
document.querySelector("button").onclick = async () => {
  await fetch("/api", { method: "POST", body: JSON.stringify({ type: "release_cart" }) });
  if (location.pathname === "/leaky") {
    const body = JSON.stringify({ type: "track", email: document.querySelector("input").value });
    await fetch(`http://tracker.test:${location.port}/collect`, { method: "POST", mode: "no-cors", body });
  }
  document.querySelector("p").textContent = "Cancelled";
};
</script>"""

expect.set_options(timeout=30_000)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = f" {json.loads(body)['type']}" if body else ""
        self.server.log.append(f"{self.command} {self.headers['Host'].split(':')[0]}{self.path}{kind}")
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"" if body else PAGE.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def shop_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://shop.test:{server.server_port}"
        server.log = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def shop(shop_server):
    """At /leaky, Cancel also sends the email address to a tracker."""
    shop_server.log.clear()
    return shop_server


@pytest.fixture
def cancel(page):
    def press():
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_role("status")).to_have_text("Cancelled")

    return press


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    return {**browser_type_launch_args, "args": [LOOPBACK_ONLY]}
