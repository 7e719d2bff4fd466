"""What the app sends after a window, before anyone acts on the page again."""

from support import make_project

TESTS = """
import pytest

@pytest.fixture
def prove(page, netproof, shop, cancel):
    def prove(**options):
        page.goto(f"{shop.url}/pay")
        with netproof.record(**options) as window:
            cancel()
            page.evaluate("void setTimeout(() => fetch('/order'), 40_000)")
        window.assert_passes(forbidden_requests=["/order", "/help"])
    return prove

def test_queued(prove):
    prove()

def test_no_tail(prove):
    prove(tail=False)

@pytest.fixture
def clean_up(page):
    yield
    page.evaluate("localStorage.clear()")

def test_input(prove, page, clean_up):
    prove()
    page.get_by_role("link", name="Help").click()
    page.wait_for_url("**/help")

@pytest.fixture
def recorded(netproof):
    with netproof.record() as window:
        yield
    window.assert_passes(forbidden_requests=["/order"])

def test_window_that_outlasts_the_page(recorded, page, shop):
    page.goto(f"{shop.url}/pay")

def test_late_check(recorded, page, shop):
    page.goto(f"{shop.url}/pay")
    page.evaluate("void setTimeout(() => fetch('/order'), 40_000)")
"""


def test_a_request_in_the_tail_fails_the_test_unless_someone_acted_first(pytester):
    make_project(pytester, TESTS)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=4, failed=1, errors=1)
    result.stdout.fnmatch_lines(["*ERROR at teardown of test_late_check*", "*GET shop.test/order*", "*= FAILURES =*"])
    result.stdout.fnmatch_lines(["*= FAILURES =*", "*_ test_queued*", "*s after its end*", "*GET shop.test/order*"])
