"""Whether a test drives the observed browser. The broker knows only whether any test ever did."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from playwright.sync_api import Browser, BrowserContext, Error, Page

_SHARED_FIXTURES = "If a fixture that outlives the test opens it, make that fixture use `netproof_browser`"
_EXTENSIONS = (
    'For an extension, use @pytest.mark.netproof_extension("dist/chrome") in place of launch_persistent_context'
)


class OpenedPages:
    """The pages of the observed browser that the current test has opened and loaded."""

    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._earlier: set[str] = set()
        self._loaded: set[str] = set()
        self._session = browser.new_browser_cdp_session()
        self._session.on("Target.targetInfoChanged", self._note)
        self._session.send("Target.setDiscoverTargets", {"discover": True})

    def begin_test(self) -> None:
        self._earlier = self._open_targets()
        self._loaded.clear()

    def catch_up(self) -> None:
        self._open_targets()

    def refusal(self, fixtures: Collection[object]) -> str | None:
        """None if the test has loaded a page or was given one. It asks nothing of the browser, which may be gone."""
        given = [fixture for fixture in fixtures if isinstance(fixture, Page)]
        contexts = [fixture for fixture in fixtures if isinstance(fixture, BrowserContext)]
        if any(context.browser is not self._browser for context in contexts + [page.context for page in given]):
            return (
                f"this test has a page in a browser that netproof does not observe. {_SHARED_FIXTURES}. {_EXTENSIONS}"
            )
        if self._loaded - self._earlier or any(_is_loaded(page.url) and not page.is_closed() for page in given):
            return None
        return (
            "this test never opened a page in the browser that netproof observes, so its window proves nothing. "
            f"Load the app with the `page` fixture. {_SHARED_FIXTURES}. {_EXTENSIONS}"
        )

    def own_tabs(self, fixtures: Collection[object]) -> list[str]:
        """The target ids of the pages that the test has loaded or was given. A later test may use any other."""
        given = tabs_of([fixture for fixture in fixtures if isinstance(fixture, Page)])
        return list({*given, *(self._loaded - self._earlier)})

    def _open_targets(self) -> set[str]:
        """The round trip also delivers every event that came before it."""
        return {target["targetId"] for target in self._session.send("Target.getTargets")["targetInfos"]}

    def _note(self, event: dict[str, Any]) -> None:
        target = event["targetInfo"]
        if target["type"] == "page" and _is_loaded(target["url"]):
            self._loaded.add(target["targetId"])


def _is_loaded(url: str) -> bool:
    return bool(url) and not url.startswith(("about:", "chrome:", "chrome-error:"))


def tabs_of(pages: list[Page]) -> list[str]:
    """The target ids of the pages that are still open."""
    tabs = []
    for page in pages:
        # A page can close itself at any moment.
        with suppress(Error):
            session = page.context.new_cdp_session(page)
            tabs.append(session.send("Target.getTargetInfo")["targetInfo"]["targetId"])
            session.detach()
    return tabs
