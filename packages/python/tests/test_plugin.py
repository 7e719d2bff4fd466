"""Whole pytest runs of a project that has the plugin."""

import json
import subprocess

import pytest
from support import make_project

from netproof._binary import find_binary


def test_a_test_that_never_opened_a_page_is_refused_whatever_ran_before(pytester):
    make_project(
        pytester,
        """
        def prove_nothing(netproof):
            with netproof.record() as window:
                pass
            window.assert_passes(required_max_requests=0)

        def test_refused_first(netproof):
            prove_nothing(netproof)

        def test_with_a_page(page, netproof, shop):
            page.goto(shop.url)
            prove_nothing(netproof)

        def test_refused_after_a_page(netproof):
            prove_nothing(netproof)

        def test_leaves_a_page_open(browser, netproof, shop):
            browser.new_page().goto(shop.url)
            prove_nothing(netproof)

        def test_refused_with_a_blank_page(page, netproof):
            prove_nothing(netproof)

        def test_refused_though_its_block_raises(netproof):
            with netproof.record():
                raise KeyError
        """,
    )
    result = pytester.runpytest_subprocess("-v")
    result.assert_outcomes(passed=2, failed=4)
    result.stdout.no_fnmatch_line("*test_refused*PASSED*")
    result.stdout.fnmatch_lines(["E *this test never opened a page*"] * 3)
    summaries = list(pytester.path.glob("test-results/*/netproof-*.json"))
    assert len(summaries) == 6
    for path in summaries:
        flags = ["--required-status=complete", "--required-max-requests=0", "--json"]
        verdict = json.loads(subprocess.run([find_binary(), "assert", path, *flags], capture_output=True).stdout)
        assert verdict["outcome"] == ("unproven" if "test-refused" in path.parent.name else "passed")


def test_only_the_tests_that_ask_get_the_observed_browser(pytester):
    make_project(
        pytester,
        """
        import os, shutil, pytest
        from support import descendants
        from netproof import NetproofError

        @pytest.fixture(scope="session")
        def browser_type_launch_args(browser_type_launch_args):
            program = os.environ.get("NETPROOF_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
            return {**browser_type_launch_args, "executable_path": program}

        @pytest.fixture(scope="module")
        def ordinary_page(browser):
            return browser.new_page()

        @pytest.fixture(scope="module")
        def shared_page(netproof_browser, shop_server):
            page = netproof_browser.new_page()
            page.goto(shop_server.url)
            return page

        def test_before(ordinary_page):
            assert not any(" broker " in command for command in descendants(os.getpid()).values())

        def test_asks(page, browser, netproof, netproof_browser):
            assert page.context.browser is browser is netproof_browser

        def test_after(page, ordinary_page):
            assert page.context.browser is ordinary_page.context.browser

        @pytest.fixture
        def other_page(launch_browser):
            browser = launch_browser()
            yield browser.new_page()
            browser.close()

        def test_unobserved_page(page, other_page, netproof, shop):
            with pytest.raises(NetproofError, match="does not observe.*netproof_extension"), netproof.record():
                page.goto(shop.url)

        @pytest.mark.parametrize("turn", [1, 2])
        def test_shared_page(shared_page, netproof, turn):
            with netproof.record() as window:
                shared_page.evaluate("fetch('/stock').then(() => {})")
            window.assert_passes(counts={"GET /stock": 1})
        """,
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=6)


def test_the_output_has_the_verdict_and_no_canary(pytester, monkeypatch):
    monkeypatch.setenv("EMAIL", "jane@example.test")
    make_project(
        pytester,
        """
        import os

        def test_leak(page, netproof, shop, cancel):
            page.goto(f"{shop.url}/leaky")
            page.get_by_label("Email").fill(os.environ["EMAIL"])
            with netproof.record("cancel", canaries={"email": os.environ["EMAIL"]}) as window:
                cancel()
            window.assert_passes(forbidden_requests=["canary=email"])

        def test_refused_window(netproof):
            with netproof.record("a b", canaries={"email": os.environ["EMAIL"]}):
                pass

        def test_wrong_kind(netproof):
            with netproof.record(canaries={"email": os.environ["EMAIL"].encode()}):
                pass
        """,
    )
    result = pytester.runpytest_subprocess("--showlocals", "--tb=long")
    result.assert_outcomes(failed=3)
    result.stdout.fnmatch_lines(['E *failed: window "cancel"', "E *POST*tracker.test*", "E *report: *.html"])
    result.stdout.no_fnmatch_line("*jane@*")
    assert len(list(pytester.path.glob("test-results/*/netproof-cancel.html"))) == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-p", "no:playwright"], "*pip install pytest-playwright*"),
        (["--browser=firefox"], "*only Chromium, not firefox*"),
    ],
)
def test_a_wrong_setup_stops_only_the_tests_that_ask(pytester, flags, words):
    pytester.makepyfile("def test_plain(): pass\ndef test_asks(netproof): pass")
    result = pytester.runpytest_subprocess(*flags)
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines([words])


def test_a_crashed_broker_takes_its_browser_along_and_fails_each_test_with_advice(pytester):
    make_project(
        pytester,
        """
        import os, signal
        from support import descendants, live_processes, wait_until

        def test_crash(page, netproof, shop):
            with netproof.record():
                page.goto(shop.url)
                broker = next(pid for pid, command in descendants(os.getpid()).items() if " broker " in command)
                browser = {pid for pid, command in descendants(broker).items() if "--user-data-dir" in command}
                os.kill(broker, signal.SIGKILL)
                wait_until(lambda: not browser & live_processes().keys())
                print("processes gone:", len(browser))
                page.reload()

        def test_next(page, netproof):
            pass
        """,
    )
    result = pytester.runpytest_subprocess()
    advice = "E *open windows are lost*signal 9*Run the tests again*"
    result.stdout.fnmatch_lines(["*ERROR at setup of test_next*", advice, "*= FAILURES =*", advice])
    result.stdout.re_match_lines([r"processes gone: [1-9]"])


def test_a_project_can_give_every_test_the_observed_browser(pytester):
    make_project(
        pytester,
        """
        import pytest

        @pytest.fixture(scope="session")
        def browser(netproof_browser):
            return netproof_browser

        @pytest.fixture(scope="session")
        def context(browser):
            return browser.new_context()

        def test_leaves_a_page_in_the_context(page, shop):
            page.goto(shop.url)

        def test_refused(context, netproof):
            with netproof.record():
                pass

        def test_asks(page, netproof, shop):
            with netproof.record() as window:
                page.goto(shop.url)
            window.assert_passes(counts={"GET /": 1})
        """,
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*_ test_refused*", "E *never opened a page*"])
