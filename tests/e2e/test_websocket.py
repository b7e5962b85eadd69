"""RFC 6455 on real sockets: the handshake, fragments, control frames, text and close codes."""

import json
import struct

import pytest
from wire import BALL, BINARY, CLOSE, PING, PONG, TEXT, WebSocket, frame, request

HELLO = request(1, "server.hello")


@pytest.fixture
def socket(daemon, client):
    """A WebSocket, beside a healthy client that must notice nothing."""
    with WebSocket(daemon) as connection:
        yield connection
    assert client.call("server.hello")["protocol"] == 1


def test_the_handshake(daemon, socket):
    assert (socket.status, socket.headers["Sec-WebSocket-Accept"]) == (101, "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=")
    with WebSocket(daemon, Sec_WebSocket_Version="8") as old:
        assert (old.status, old.headers["Sec-WebSocket-Version"]) == (426, "13")
    with WebSocket(daemon, Sec_WebSocket_Key="short") as bad:
        assert bad.status == 400


def test_fragments_with_control_frames_between(socket, client):
    text = json.dumps({"id": "é\U0001f3b2", "method": "server.hello"}, ensure_ascii=False).encode()
    data = frame(TEXT, b"", final=False)
    for byte in text:
        data += frame(0, bytes([byte]), final=False)
    data += frame(PING, b"p" * 125) + frame(PONG, b"unasked") + frame(0, b"")
    for at in range(len(data)):
        socket.send(data[at : at + 1])
        client.call("server.hello")
    assert socket.receive() == (PONG, b"p" * 125)
    assert socket.message()["id"] == "é\U0001f3b2"


@pytest.mark.parametrize("size", [0, 200, 70_000, 300_000])
def test_each_length_form_both_ways(socket, size):
    socket.call("scene.create", scene="s", document={"objects": [{**BALL, "user": bytes(size)}]})
    assert socket.call("object.get", scene="s", object="ball")["parameters"]["user"] == bytes(size)


def test_many_messages_in_one_write(socket):
    socket.send(b"".join(frame(BINARY, request(number, "server.hello")) for number in range(3000)))
    assert [socket.message()[1] for _ in range(3000)] == list(range(3000))


@pytest.mark.parametrize(("payload", "cause"), [(HELLO[:-2], "cut off"), (HELLO * 2, "stray bytes"), (b"", "cut off")])
def test_a_binary_message_holds_exactly_one_request(socket, payload, cause):
    socket.send(frame(BINARY, payload))
    assert cause in socket.message()[2][1]
    assert socket.call("server.hello")["protocol"] == 1


@pytest.mark.parametrize(
    ("data", "code"),
    [
        pytest.param(frame(CLOSE), 1000, id="bare close"),
        pytest.param(frame(CLOSE, struct.pack(">H", 4321) + b"bye"), 4321, id="own code"),
        pytest.param(frame(CLOSE, b"\x03"), 1002, id="half a code"),
        *[pytest.param(frame(CLOSE, struct.pack(">H", code)), 1002, id=str(code)) for code in (999, 1005, 1015, 5000)],
        pytest.param(frame(CLOSE, b"\x03\xe8\xff"), 1007, id="bad reason"),
        pytest.param(frame(TEXT, b'"\xc0\xaf"'), 1007, id="overlong"),
        pytest.param(frame(TEXT, b'"\xed\xa0\x80"'), 1007, id="surrogate"),
        pytest.param(frame(TEXT, b"\xf0\x9f", final=False) + frame(0, b"\x8e"), 1007, id="unfinished character"),
        pytest.param(frame(BINARY, HELLO, masked=False), 1002, id="unmasked"),
        pytest.param(frame(BINARY, HELLO, reserved=4), 1002, id="reserved bit"),
        pytest.param(frame(3), 1002, id="data opcode"),
        pytest.param(frame(11), 1002, id="control opcode"),
        pytest.param(frame(0, HELLO), 1002, id="stray continuation"),
        pytest.param(frame(BINARY, b"a", final=False) + frame(BINARY, b"b"), 1002, id="nested"),
        pytest.param(frame(PING, final=False), 1002, id="split ping"),
        pytest.param(frame(PING, bytes(126)), 1002, id="long ping"),
        pytest.param(frame(BINARY, b"a", length=1 << 40), 1009, id="oversized"),
    ],
)
def test_closing_follows_earlier_replies(socket, data, code):
    socket.send(frame(BINARY, request(1, "scene.create", scene="s")) + data)
    assert socket.message() == [1, 1, None, {"step": 0}]
    assert socket.closing()[0] == code


def test_fragments_count_toward_the_limit(start_daemon):
    with WebSocket(start_daemon("--max-message", "1K")) as socket:
        socket.send(frame(BINARY, bytes(600), final=False) + frame(0, bytes(600)))
        assert socket.closing() == (1009, "the message is larger than 1024 bytes; see --max-message")


def test_a_stream_opened_in_json_comes_in_json(daemon, client):
    client.scene("s").create({"objects": [BALL]})
    with WebSocket(daemon, "/scenes/s/ws") as socket:
        socket.send(frame(TEXT, b'{"jsonrpc": "2.0", "id": 1, "method": "stream.open"}'))
        stream = socket.message()["result"]["stream"]
        objects = {"ball": {"position": [[0, 10, 0]], "rotation": [[0, 0, 0, 1]]}}
        parameters = {"stream": stream, "frame": 1, "step": 0, "time": 0, "objects": objects}
        assert socket.message() == {"jsonrpc": "2.0", "method": "stream.frame", "params": parameters}
        client.scene("s").delete()
        assert socket.message()["params"] == {"stream": stream, "reason": "the scene was deleted"}


def test_a_stopping_daemon_says_so(start_daemon):
    daemon = start_daemon()
    with WebSocket(daemon) as socket:
        socket.call("server.hello")
        assert daemon.stop() == 0
        assert socket.closing() == (1001, "the daemon is stopping")
