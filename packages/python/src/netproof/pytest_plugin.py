"""The `netproof` fixture, for pytest-playwright. pytest loads this module everywhere, so Playwright may be missing."""

from __future__ import annotations

import itertools
import os
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import pytest

from ._broker import Broker, start_broker
from ._checks import ProofOptions
from ._errors import NetproofError, ProofError
from ._launch_options import broker_flags
from ._tail import Tail
from ._types import WindowOptions
from ._window import Window

if TYPE_CHECKING:
    from playwright.sync_api import Browser, BrowserContext, BrowserType

    from ._pages import OpenedPages

__all__ = ["Netproof"]
__tracebackhide__ = True

_BROKER: pytest.StashKey[Broker] = pytest.StashKey()
_PAGES: pytest.StashKey[OpenedPages] = pytest.StashKey()
_TAILS: pytest.StashKey[list[Tail]] = pytest.StashKey()
_HAS_PASSED: pytest.StashKey[bool] = pytest.StashKey()
_HAS_CONTEXT: pytest.StashKey[bool] = pytest.StashKey()
_WAITS_FOR_TAILS: pytest.StashKey[bool] = pytest.StashKey()
# An attribute of a report, since only those get from a worker of pytest-xdist to the terminal.
_SHOWN_AS = "netproof_shown_as"
_EXTENSION = "netproof_extension"
_STATUSES = {"waiting": ("", "", ""), "passed": ("passed", ".", "PASSED"), "failed": ("failed", "F", "FAILED")}


@dataclass
class _StandIn:
    """The parameter that puts this fixture in place of one of pytest-playwright's, for one test."""

    fixture: str


class Netproof:
    """The `netproof` fixture."""

    def __init__(self, broker: Broker, test: pytest.Function, output_dir: str) -> None:
        self._broker = broker
        self._test = test
        self._output_dir = output_dir
        self._window_numbers = itertools.count(1)

    @contextmanager
    def prove(self, id: str | None = None, **options: Unpack[ProofOptions]) -> Iterator[Window]:
        """Records a `with` block, finishes the visit, and raises `ProofError` unless the checks pass.

        With no check, the claim is that nothing which was typed went to a third party. Finishing closes the test's
        pages, so this is the last thing to do on them.
        """
        window_options, checks = self._broker._plan_proof(options)
        # The visit is finished inside the window, so nothing is left for a tail.
        window_options["tail"] = False
        with self._window(id, window_options, finishes=True) as window:
            yield window
        window._prove(checks)

    @contextmanager
    def record(self, id: str | None = None, **options: Unpack[WindowOptions]) -> Iterator[Window]:
        """Records what is sent during a `with` block. The summary is saved even if the block raises."""
        with self._window(id, options, finishes=False) as window:
            yield window

    def restart_worker(self) -> None:
        """Stops the extension's service worker, as Chromium does when one is idle, and waits until it runs again."""
        self._broker.restart_worker()

    @contextmanager
    def _window(self, id: str | None, options: WindowOptions, *, finishes: bool) -> Iterator[Window]:
        if id is None:
            # The broker's own numbers would depend on the tests that ran before.
            id = f"window-{next(self._window_numbers)}"
        # With an extension, all of the browser is this test's.
        pages = None if _has_extension(self._test) else self._test.config.stash[_PAGES]
        tails, tail = self._test.stash[_TAILS], None
        for earlier in tails:
            if earlier.has_begun:
                earlier.end([])
        with ExitStack() as on_failure:
            with self._broker.record(id, output_dir=self._output_dir, **options) as window:
                try:
                    if options.get("tail") is not False:
                        tails.append(tail := Tail(self._broker, window, options))
                        # A tail that went on awaiting a canary would have the test's later windows hide everything.
                        on_failure.callback(tail.discard)
                    yield window
                    if pages:
                        pages.catch_up()
                finally:
                    # The saved summary must say so too, or `netproof assert` would pass on it.
                    window._refusal = pages.refusal(self._test.funcargs.values()) if pages else None
                if window._refusal:
                    raise NetproofError(window._refusal)
                if finishes:
                    self._broker.finish(window, pages.own_tabs(self._test.funcargs.values()) if pages else None)
            on_failure.pop_all()
        if tail:
            tail.begin()


@pytest.fixture(scope="session")
def netproof_visitor() -> bool:
    """Override it with False to let pages tell that the browser is automated. Many analytics SDKs then send nothing."""
    return True


@pytest.fixture(scope="session")
def _netproof_flags(
    browser_type: BrowserType, browser_type_launch_args: dict[str, Any], netproof_visitor: bool
) -> list[str]:
    if browser_type.name != "chromium":
        raise NetproofError(
            f'netproof observes only Chromium, not {browser_type.name}. Add @pytest.mark.only_browser("chromium")'
        )
    flags = broker_flags(browser_type_launch_args, browser_type.executable_path)
    return flags if netproof_visitor else [*flags, "--no-visitor"]


@pytest.fixture(scope="session")
def _netproof_broker(_netproof_flags: list[str]) -> Iterator[Broker]:
    with start_broker(*_netproof_flags) as broker:
        yield broker


@pytest.fixture
def _netproof_extension_broker(_netproof_flags: list[str], request: pytest.FixtureRequest) -> Iterator[Broker]:
    """An extension keeps its state in the profile, so each test gets a browser of its own."""

    def extension_flags(path: str | os.PathLike[str], *, cover_install: bool = False) -> list[str]:
        install = ["--capture-install"] if cover_install else []
        return [f"--load-extension={request.config.rootpath / path}", "--scope=browser", *install]

    marker = request.node.get_closest_marker(_EXTENSION)
    if marker is None:
        raise NetproofError(f'extension_id needs @pytest.mark.{_EXTENSION}("dist/chrome")')
    with start_broker(*_netproof_flags, *extension_flags(*marker.args, **marker.kwargs)) as broker:
        yield broker


@pytest.fixture
def _netproof_extension_browser(
    _netproof_extension_broker: Broker, browser_type: BrowserType, browser_type_launch_args: dict[str, Any]
) -> Iterator[Browser]:
    slow_mo = browser_type_launch_args.get("slow_mo")
    browser = browser_type.connect_over_cdp(str(_netproof_extension_broker.cdp_url), slow_mo=slow_mo)
    yield browser
    browser.close()


@pytest.fixture
def _netproof_extension_context(_netproof_extension_browser: Browser) -> BrowserContext:
    """An extension runs only in the context that the browser starts with."""
    return _netproof_extension_browser.contexts[0]


@pytest.fixture
def extension_id(_netproof_extension_broker: Broker) -> str:
    """The id of the extension that the marker `netproof_extension` loads."""
    return str(_netproof_extension_broker.extension_id)


@pytest.fixture(scope="session")
def netproof_browser(
    _netproof_broker: Broker,
    browser_type: BrowserType,
    browser_type_launch_args: dict[str, Any],
    pytestconfig: pytest.Config,
) -> Iterator[Browser]:
    """The browser that netproof observes. In a test that uses `netproof`, this is `browser`."""
    from ._pages import OpenedPages

    slow_mo = browser_type_launch_args.get("slow_mo")
    browser = browser_type.connect_over_cdp(str(_netproof_broker.cdp_url), slow_mo=slow_mo)
    pytestconfig.stash[_BROKER] = _netproof_broker
    pytestconfig.stash[_PAGES] = OpenedPages(browser)
    yield browser
    del pytestconfig.stash[_PAGES]
    browser.close()


@pytest.fixture
def netproof(_netproof_flags: list[str], output_path: str, request: pytest.FixtureRequest) -> Iterator[Netproof]:
    """Proves what the test's pages send: `with netproof.prove(...)`, or `with netproof.record() as window`."""
    test = request.node
    test.stash[_TAILS] = []
    if not _has_extension(test):
        request.getfixturevalue("netproof_browser")
    broker = request.getfixturevalue("_netproof_extension_broker" if _has_extension(test) else "_netproof_broker")
    yield Netproof(broker, test, output_path)
    if _HAS_CONTEXT not in test.stash:
        _settle_tails(test, None)


def _has_extension(test: pytest.Item) -> bool:
    return test.get_closest_marker(_EXTENSION) is not None


def _is_observed(fixture_names: Collection[str]) -> bool:
    return "netproof" in fixture_names or "netproof_browser" in fixture_names


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{_EXTENSION}(path, cover_install=False): run the test in a browser of its own with this extension"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    yield
    item.stash[_HAS_PASSED] = True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Finishing closes the pages, so tails are judged in the teardown. Its outcome is then shown as the test's own."""
    report = yield
    if call.when == "call":
        has_passed = _HAS_PASSED in item.stash and report.passed and not hasattr(report, "wasxfail")
        item.stash[_WAITS_FOR_TAILS] = has_passed and any(tail.is_needed() for tail in item.stash.get(_TAILS, []))
        if item.stash[_WAITS_FOR_TAILS]:
            setattr(report, _SHOWN_AS, "waiting")
    elif call.when == "teardown" and item.stash.get(_WAITS_FOR_TAILS, False):
        is_tails_outcome = call.excinfo.errisinstance(ProofError) if call.excinfo else report.passed
        if is_tails_outcome:
            setattr(report, _SHOWN_AS, report.outcome)
    return report


def pytest_report_teststatus(report: pytest.CollectReport | pytest.TestReport) -> tuple[str, str, str] | None:
    return _STATUSES.get(getattr(report, _SHOWN_AS, ""))


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(request: pytest.FixtureRequest) -> Generator[None, Any, Any]:
    """Fills in stand-ins, and settles the tails when every fixture that uses the pages of `context` is done."""
    if isinstance(stand_in := getattr(request, "param", None), _StandIn):
        request.param = request.getfixturevalue(stand_in.fixture)
    value = yield
    if request.fixturename == "context" and request.scope == "function":
        request.node.stash[_HAS_CONTEXT] = True
        request.addfinalizer(lambda: _settle_tails(request.node, value))
    return value


def _settle_tails(test: pytest.Item, context: BrowserContext | None) -> None:
    """Only the pages of `context` are finished, since a later test may use any other."""
    tails = test.stash.get(_TAILS, [])
    test.stash[_TAILS] = []
    awaited = [tail for tail in tails if tail.is_awaited() and _HAS_PASSED in test.stash]
    try:
        for tail in awaited:
            from ._pages import tabs_of

            tail.end(None if _has_extension(test) else tabs_of(context.pages if context else []))
        if _HAS_PASSED in test.stash:
            for tail in tails:
                tail.judge_again()
    finally:
        for tail in tails:
            tail.discard()


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Replaces pytest-playwright's `browser` for this test alone, and with an extension its `context` too."""
    names, stand_ins = metafunc.fixturenames, {}
    if _has_extension(metafunc.definition):
        stand_ins = {"browser": "_netproof_extension_browser", "context": "_netproof_extension_context"}
    # Without `launch_browser` the project has a `browser` of its own. If that is not observed, the test is refused.
    elif _is_observed(names) and "launch_browser" in names:
        stand_ins = {"browser": "netproof_browser"}
    for name, fixture in stand_ins.items():
        if name in names:
            # Before pytest 8.4, the id of the test has to show the parameter.
            metafunc.parametrize(name, [_StandIn(fixture)], ids=[getattr(pytest, "HIDDEN_PARAM", "netproof")])


def pytest_runtest_setup(item: pytest.Item) -> None:
    """Comes before the test's fixtures, since one of them may open its page."""
    if not _is_observed(getattr(item, "fixturenames", [])):
        return
    if not item.config.pluginmanager.has_plugin("playwright"):
        raise NetproofError("the netproof fixture needs pytest-playwright. Run `pip install pytest-playwright`")
    if pages := item.config.stash.get(_PAGES, None):
        # If the broker has crashed, its error says more than Playwright's.
        item.config.stash[_BROKER]._control("list-targets", {})
        pages.begin_test()
