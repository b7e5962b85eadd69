"""MessagePack-RPC over TCP: envelopes, framing and the limits of a message."""

import json
import math
import socket

import msgpack
import pytest
from wire import BALL, Raw, eventually, request

pack = msgpack.packb


def with_user(number, value):
    """An `object.set` whose `user` is {"value": these bytes}."""
    return request(number, "object.set", scene="s", object="ball", parameters={"user": {"value": None}})[:-1] + value


@pytest.fixture
def raw(daemon, client):
    """A connection beside a scene that must come through the test unmoved, on a daemon that still serves."""
    before = client.scene("s")
    before.create({"objects": [BALL]})
    digest = before.hash()
    with Raw(daemon) as connection:
        yield connection
    assert before.hash() == digest


@pytest.mark.parametrize("trickled", [False, True])
def test_every_encoding_of_the_test_suite(raw, client, data, trickled):
    suite = json.loads((data / "msgpack-test-suite/msgpack-test-suite.json").read_text())
    encodings = [(case, text) for cases in suite.values() for case in cases for text in case["msgpack"]]
    assert len(encodings) > 200
    for number, (case, text) in enumerate(encodings):
        encoded = bytes.fromhex(text.replace("-", ""))
        message = with_user(number, encoded)
        start = len(message) - len(encoded) if trickled else len(message)
        raw.send(message[:start])
        for at in range(start, len(message)):
            # A round trip beside it lets the daemon read each byte alone.
            client.call("server.hello")
            raw.send(message[at : at + 1])
        _, answered, error, _ = raw.message()
        assert answered == number
        if "ext" in case or "timestamp" in case:
            assert error[0] == "invalid_argument"
            assert "parameters.user.value" in error[1] and "extension" in error[1]
            continue
        expected = msgpack.unpackb(encoded)
        if isinstance(expected, int) and expected >= 1 << 63:
            expected = float(expected)
        assert raw.call("object.get", scene="s", object="ball")["parameters"]["user"].get("value") == expected


@pytest.mark.parametrize(
    "message",
    [[0, 5, "server.hello", [{}]], [0, 5, "server.hello", {}], [0, 5, "server.hello", []], [0, 5, b"server.hello", []]],
)
def test_the_forms_of_a_request(raw, message):
    raw.send(pack(message))
    kind, number, error, result = raw.message()
    assert (kind, number, error, result["protocol"]) == (1, 5, None, 1)


def test_notifications_take_effect_in_silence(raw):
    raw.send(pack([2, b"nvim_set_client_info", ["a", "b"]]) + pack([2, "no.such", [{}]]))
    raw.send(
        pack([2, "scene.create", [{"scene": "quiet"}]]) + pack([2, "scene.step", [{"scene": "quiet", "count": 3}]])
    )
    assert raw.call("scene.state", scene="quiet")["step"] == 3


@pytest.mark.parametrize(
    ("message", "number", "code", "cause"),
    [
        (pack([0, 3, "scene.stat", [{}]]), 3, "unknown_method", 'did you mean "scene.stat'),
        (pack([0, 3, "x" * 5000, []]), 3, "unknown_method", "xxx"),
        (pack([0, 3, b"\xff\x00", []]), 3, "unknown_method", '"??"'),
        (pack([0, 3, 4, []]), 3, "invalid_request", "method must be a string"),
        (pack([0, 3, "scene.state", ["s"]]), 3, "invalid_request", "one map"),
        (pack([0, 3, "scene.state"]), 3, "invalid_request", "must be [0, id"),
        (pack([0, "id", "scene.list", []]), None, "invalid_request", "id must be an integer"),
        (pack([1, 3, None, None]), None, "invalid_request", "must be [0, id"),
        (pack({"method": "scene.list"}), None, "invalid_request", "must be [0, id"),
        (request(3, "scene.state"), 3, "invalid_argument", '"scene"'),
        (request(3, "scene.state", scene=7), 3, "invalid_argument", "scene: expected a name"),
        (request(3, "scene.create", scene="a\nb"), 3, "invalid_argument", "control characters"),
        (request(3, "scene.create", scene="x" * 256), 3, "invalid_argument", "255 bytes"),
        (request(3, "scene.list", verbose=True), 3, "invalid_argument", '"verbose"'),
        (with_user(3, pack([0, math.nan])), 3, "invalid_argument", "parameters.user.value[1]: NaN"),
        (with_user(3, pack(-math.inf)), 3, "invalid_argument", "infinity"),
        (with_user(3, b"\xa2\xc3\x28"), 3, "invalid_argument", "not UTF-8"),
        (with_user(3, pack({1: 2})), 3, "invalid_argument", "keys must be strings"),
        (with_user(3, b"\x82\xa1a\x01\xa1a\x02"), 3, "invalid_argument", "value.a: this key is given twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_framed_mistake_is_answered_and_the_connection_goes_on(raw, message, number, code, cause):
    raw.send(message)
    _, answered, error, result = raw.message()
    assert (answered, error[0], result) == (number, code, None)
    assert cause in error[1]
    assert raw.call("server.hello")["protocol"] == 1


@pytest.mark.parametrize(
    ("value", "code", "cause"),
    [
        (b"\xc1", "invalid_request", "0xc1"),
        (b"\xc6\x04\x00\x00\x00", "too_large", "--max-message"),
        (b"\xdd\x04\x00\x00\x00", "too_large", "larger than 67108864 bytes"),
        (b"\xdd\x00\x40\x00\x00", "too_large", "more than 4194304 values"),
        (b"\xdf\xff\xff\xff\xff", "too_large", "larger than"),
        (b"\x91" * 28, "too_large", "32 levels"),
        (b"\xa5abc", "invalid_request", "cut off"),
    ],
)
def test_what_cannot_be_framed_ends_the_connection_after_earlier_replies(raw, value, code, cause):
    raw.send(request(1, "scene.hash", scene="s") + with_user(2, value))
    if cause == "cut off":
        raw.socket.shutdown(socket.SHUT_WR)
    assert raw.message()[:3] == [1, 1, None]
    _, number, error, _ = raw.message()
    assert (number, error[0]) == (2, code)
    assert cause in error[1]
    assert raw.message() is None


def test_the_deepest_message_comes_back(raw):
    raw.send(with_user(2, b"\x91" * 27 + b"\x07"))
    assert raw.message()[2] is None
    user = raw.call("scene.get", scene="s")["document"]["objects"][0]["user"]
    assert pack(user["value"]) == b"\x91" * 27 + b"\x07"


def test_an_oversized_message_is_answered_while_it_is_still_being_sent(start_daemon):
    daemon = start_daemon("--max-message", "64K")
    with Raw(daemon) as raw:
        raw.call("scene.create", scene="s", document={"objects": [{**BALL, "user": bytes(60_000)}]})
        raw.send(with_user(2, pack(bytes(8 << 20))))
        assert "larger than 65536 bytes" in raw.message()[2][1]


def test_large_messages_keep_their_order(raw):
    sizes = [1 << 20, 10, 3 << 20, 20]
    for number, size in enumerate(sizes):
        raw.send(with_user(number, pack(bytes(size))))
    assert [raw.message()[1:3] for _ in sizes] == [[number, None] for number in range(4)]
    assert raw.call("object.get", scene="s", object="ball")["parameters"]["user"]["value"] == bytes(20)


def test_a_client_that_closes_its_sending_side_gets_its_replies(raw):
    raw.send(b"".join(request(number, "scene.hash", scene="s") for number in range(20)))
    raw.socket.shutdown(socket.SHUT_WR)
    assert [message[1] for message in iter(raw.message, None)] == list(range(20))


def test_notifications_sent_just_before_leaving_take_effect(raw, client):
    client.scene("other").create({})
    for i in range(3000):
        raw.send(pack([2, "scene.set", [{"scene": "other", "settings": {"seed": i}}]]))
    raw.socket.close()
    eventually(lambda: client.scene("other").get()["settings"].get("seed") == 2999)
