"""Clients that know nothing of Topple drive a daemon."""

import json
import subprocess

import pytest
from pynvim.msgpack_rpc import tcp_session
from wire import BALL

FALLEN = pytest.approx(10 - 4.905, rel=0.02)


def test_pynvim_over_tcp(daemon, client):
    session = tcp_session(daemon.host, daemon.port)
    session.error_wrapper = lambda error: LookupError(*error)
    assert session.request("server.hello")["protocol"] == 1
    assert session.request("scene.create", {"scene": "stock", "document": {"objects": [BALL]}})["step"] == 0
    stream = session.request("stream.open", {"scene": "stock"})["stream"]
    _, method, (first,) = session.next_message()
    assert (method, first["stream"], first["step"]) == ("stream.frame", stream, 0)
    result = session.request("scene.step", {"scene": "stock", "count": 60, "state": True})
    assert result["state"]["objects"]["ball"]["position"][0][1] == FALLEN
    with pytest.raises(LookupError, match='no scene "stok"'):
        session.request("scene.state", {"scene": "stok"})
    session.close()


def test_ws_and_msgpack_from_npm(daemon, client, root):
    command = ["node", root / "tests/e2e/stock_client.mjs", daemon.address]
    seen = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout)
    assert len(seen["heights"]) == 61
    assert (seen["heights"][0], seen["heights"][-1]) == (10, FALLEN)
    assert seen["error"][0] == "not_found"
    assert seen["listed"]["id"] == "text"
    assert [scene["step"] for scene in seen["listed"]["result"]["scenes"]] == [60]
    assert seen["code"] == 1000


@pytest.mark.parametrize("flags", [[], ["-H", "Transfer-Encoding: chunked"], ["-H", "Expect: 100-continue"], ["-0"]])
def test_curl(daemon, client, flags):
    def curl(path, method, **arguments):
        body = json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, "params": arguments})
        command = ["curl", "-sSf", "--noproxy", "*", *flags, "-d", body, daemon.url + path]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout)

    made = curl("/rpc", "scene.create", scene="a b/é", document={"objects": [BALL]})
    assert made == {"jsonrpc": "2.0", "id": 7, "result": {"step": 0}}
    state = curl("/scenes/a%20b%2F%C3%A9/rpc", "scene.step", count=60, state=True)["result"]["state"]
    assert state["objects"]["ball"]["position"][0][1] == FALLEN
    assert curl("/rpc", "stream.open", scene="a b/é")["error"]["data"]["code"] == "invalid_request"
