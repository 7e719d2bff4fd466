"""Runs the Python of the README and the first proof against the example's shop, whose Cancel queues an order."""

import re
import subprocess
from pathlib import Path

import pytest
from conftest import LOOPBACK_ONLY

ROOT = Path(__file__).parents[3]
SERVE = """
const { startShop } = await import(process.argv[1]);
console.log(new URL((await startShop({ cancelQueuesOrder: true })).url).port);
process.stdin.resume().on("end", process.exit);
"""
CONFTEST = f"""
import pytest

@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {{"args": ["{LOOPBACK_ONLY}, EXCLUDE localhost"]}}
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def without_times(text):
    return re.sub(r"\d+ ms", "0 ms", text)


@pytest.fixture
def port():
    command = ["node", "--input-type=module", "-e", SERVE, (ROOT / "examples/node/tests/shop.js").as_uri()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shop:
        yield shop.stdout.readline().strip()


def test_the_readme_s_test_fails_as_the_guide_shows(pytester, port):
    pytester.makeconftest(CONFTEST)
    for code in blocks("README.md", "python") + blocks("docs/first-proof.md", "python"):
        name = code.splitlines()[0].removeprefix("# ")
        (pytester.path / name).write_text(code.replace("localhost:3000", f"localhost:{port}"))
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=1)
    assert result.ret == 1
    _, shown, _ = blocks("docs/python.md", "console")[0].split("…\n")
    assert without_times(shown) in without_times(result.stdout.str())
