"""The marker `netproof_extension`, on an extension that forgets in a restart that the user opted out."""

import json

from support import make_project

WORKER = """
let hasOptedOut = false;
const post = (body) => fetch("SHOP/api", { method: "POST", mode: "no-cors", body: JSON.stringify(body) });
chrome.runtime.onInstalled.addListener(() => post({ type: "installed" }));
chrome.runtime.onMessage.addListener((task, _, reply) => {
  if (task === "opt out") reply((hasOptedOut = true));
  if (task === "use") Promise.resolve(hasOptedOut || post({ type: "track" })).then(() => reply());
  const phrase = crypto.randomUUID();
  if (task === "create") post({ type: "backup", data: btoa(phrase) }).then(() => reply(phrase));
  return true;
});"""

TESTS = """
    import json, pathlib, pytest
    from netproof import NetproofError, ProofError

    pytestmark = pytest.mark.netproof_extension("dist")

    @pytest.fixture(scope="module", autouse=True)
    def build(shop_server):
        script = pathlib.Path("worker.js").read_text()
        pathlib.Path("dist/worker.js").write_text(script.replace("SHOP", shop_server.url))

    @pytest.fixture
    def ask(page, extension_id):
        page.goto(f"chrome-extension://{extension_id}/home.html")
        return lambda task: page.evaluate("task => chrome.runtime.sendMessage(task)", task)

    def test_opt_out_holds_while_the_worker_runs(ask, netproof, shop):
        ask("opt out")
        with netproof.record(protocols="auto") as window:
            ask("use")
        window.assert_passes(forbidden_types=["track"])
        assert "POST shop.test/api track" not in shop.log

    def test_opt_out_is_lost_in_a_restart(ask, netproof, shop):
        ask("opt out")
        with pytest.raises(ProofError, match="failed"), netproof.prove(forbidden_types=["track"]):
            netproof.restart_worker()
            ask("use")
        assert "POST shop.test/api track" in shop.log

    def test_phrase_is_given_later(ask, netproof):
        with pytest.raises(NetproofError, match="never came"), netproof.record(canaries_later=["phrase"]):
            pass
        options = {"canaries_later": ["phrase"], "forbidden_requests": ["canary=phrase"]}
        with pytest.raises(ProofError, match="phrase in data"), netproof.prove(**options) as window:
            window.give_canaries(phrase=ask("create"))
        assert [request["path"] for request in window.summary["requests"]] == ["/api"]

    @pytest.mark.netproof_extension("dist", cover_install=True)
    def test_install_is_covered(netproof):
        with netproof.prove(required_types=["installed"]):
            pass
"""


def test_each_test_gets_the_extension_in_a_browser_of_its_own(pytester):
    make_project(pytester, TESTS)
    manifest = {
        "manifest_version": 3,
        "name": "Forgetful",
        "version": "1",
        "background": {"service_worker": "worker.js"},
    }
    dist = pytester.mkdir("dist")
    (dist / "manifest.json").write_text(json.dumps(manifest))
    (dist / "home.html").write_text("<p>Home</p>")
    (pytester.path / "worker.js").write_text(WORKER)
    result = pytester.runpytest_subprocess("-v")
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(["*::test_install_is_covered[[]chromium[]] PASSED*"])
