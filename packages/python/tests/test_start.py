"""Starting the broker, and each way in which that fails."""

import sys

import pytest
from support import BROKER_FLAG, script

from netproof import BrokerError, NetproofError, start_broker
from netproof._launch_options import broker_flags


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("kill -SEGV $$", r"signal 11 .*force-reinstall"),
        ("echo 'GLIBC_2.99 not found' >&2; exit 1", r"(?s)exited with 1.*force-reinstall.*GLIBC_2\.99"),
        ("exit 0", "exited with 0"),
    ],
)
def test_a_binary_that_crashes(tmp_path, monkeypatch, body, words):
    monkeypatch.setenv("NETPROOF_BINARY", script(tmp_path / "net proof", body))
    with pytest.raises(BrokerError, match=words):
        start_broker()


def test_a_binary_for_another_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("NETPROOF_BINARY", script(tmp_path / "netproof", ""))
    (tmp_path / "netproof").write_bytes(b"\x7fELF" + bytes(60))
    with pytest.raises(NetproofError, match=r"cannot run on this machine.*NETPROOF_BINARY"):
        start_broker()


def test_a_missing_binary(tmp_path, monkeypatch):
    monkeypatch.setenv("NETPROOF_BINARY", str(tmp_path / "gone"))
    with pytest.raises(NetproofError, match=r"NETPROOF_BINARY is .*gone.*unset it"):
        start_broker()
    monkeypatch.delenv("NETPROOF_BINARY")
    with pytest.raises(NetproofError, match=r"missing from this installation.*force-reinstall"):
        start_broker()


def test_an_unsupported_platform(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(NetproofError, match=r"not on win32.*WSL"):
        start_broker()


def test_a_missing_browser(tmp_path):
    with pytest.raises(BrokerError, match=r"^the browser .* was not found.*Correct --browser$"):
        start_broker(f"--browser={tmp_path}/gone")


def test_a_closed_broker_says_so():
    with start_broker(BROKER_FLAG) as broker:
        pass
    with pytest.raises(BrokerError, match="was closed"), broker.record():
        pass


def test_the_browser_is_chosen_as_playwright_would(tmp_path, monkeypatch):
    own, edge = script(tmp_path / "own", ""), script(tmp_path / "microsoft-edge-stable", "")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("NETPROOF_BROWSER", raising=False)

    def chosen(own_chromium, **options):
        return [flag.split("=")[1] for flag in broker_flags(options, own_chromium) if flag.startswith("--browser=")]

    assert chosen(own) == [own]
    assert chosen(f"{own}-not-downloaded") == []
    assert chosen(own, channel="msedge") == [edge]
    assert chosen(own, channel="msedge", executable_path="mine") == ["mine"]
    with pytest.raises(NetproofError, match="'msedge-dev' was not found"):
        chosen(own, channel="msedge-dev")
    monkeypatch.setenv("NETPROOF_BROWSER", "mine")
    assert chosen(own) == []


def test_no_launch_option_is_dropped_in_silence():
    assert "--headed" in broker_flags({"headless": False}, "")
    assert "--browser-arg=--no-sandbox" not in broker_flags({"chromium_sandbox": True}, "")
    with pytest.warns(UserWarning, match="without these options: env"):
        broker_flags({"env": {}}, "")
    with pytest.raises(NetproofError, match="browser_context_args"):
        broker_flags({"proxy": {"server": "proxy.test"}}, "")
