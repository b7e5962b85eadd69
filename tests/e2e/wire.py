"""Bare sockets, for tests of what a client library would never send."""

import ctypes
import http.client
import json
import os
import socket
import struct
import time

import msgpack

TEXT, BINARY, CLOSE, PING, PONG = 1, 2, 8, 9, 10
BALL = {"name": "ball", "shape": {"type": "sphere", "radius": 0.5}, "position": [0, 10, 0]}


def crowd(count):
    """Balls that fall side by side, for large frames."""
    return {**BALL, "name": "crowd", "clones": {"type": "grid", "count": [count // 10, 1, 10], "spacing": [2, 2, 2]}}


def eventually(condition, timeout=60):
    """Waits until the condition gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return result


def request(number, method, **arguments):
    return msgpack.packb([0, number, method, [arguments]])


def http_request(daemon, method, path, body=None, **headers):
    """The status, the headers and the body."""
    connection = http.client.HTTPConnection(daemon.host, daemon.port, timeout=60)
    connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
    response = connection.getresponse()
    result = response.status, response.headers, response.read()
    connection.close()
    return result


def post(daemon, method, path="/rpc", headers=None, **arguments):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": arguments})
    return json.loads(http_request(daemon, "POST", path, body, **(headers or {}))[2])


class Raw:
    """A TCP connection that reads MessagePack."""

    def __init__(self, daemon, receive_buffer=None):
        self.socket = socket.socket()
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.settimeout(60)
        self.socket.connect((daemon.host, daemon.port))
        self.send = self.socket.sendall
        self.unpacker = msgpack.Unpacker(max_buffer_size=0)

    def message(self):
        """The next message, or None at the end of the input."""
        while (message := next(self.unpacker, None)) is None:
            data = self.socket.recv(1 << 16)
            if not data:
                return None
            self.unpacker.feed(data)
        return message

    def call(self, method, **arguments):
        self.send(request(1, method, **arguments))
        _, _, error, result = self.message()
        assert error is None, error
        return result

    def rest(self):
        """All bytes up to the end of the input."""
        return b"".join(iter(lambda: self.socket.recv(1 << 16), b""))

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.socket.close()

    def vanish(self):
        """From now on this socket drops all that comes, as if its machine had lost power."""
        so_attach_filter, drop_all = 26, ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0))
        self.socket.setsockopt(socket.SOL_SOCKET, so_attach_filter, struct.pack("HP", 1, ctypes.addressof(drop_all)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()


def frame(opcode, payload=b"", final=True, masked=True, reserved=0, length=None):
    """A client's WebSocket frame. `length` overstates the payload."""
    size = len(payload) if length is None else length
    head = bytes([final << 7 | reserved << 4 | opcode])
    if size < 126:
        head += bytes([masked << 7 | size])
    elif size < 1 << 16:
        head += struct.pack(">BH", masked << 7 | 126, size)
    else:
        head += struct.pack(">BQ", masked << 7 | 127, size)
    if not masked:
        return head + payload
    mask = os.urandom(4)
    return head + mask + bytes(byte ^ mask[i % 4] for i, byte in enumerate(payload))


class WebSocket(Raw):
    """A connection after the handshake, whose status is in `status`."""

    def __init__(self, daemon, path="/ws", **headers):
        super().__init__(daemon)
        fields = {
            "Host": daemon.address,
            "Upgrade": "websocket",
            "Connection": "keep-alive, Upgrade",
            "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
            "Sec-WebSocket-Version": "13",
            **{name.replace("_", "-"): value for name, value in headers.items()},
        }
        self.send(
            f"GET {path} HTTP/1.1\r\n{''.join(f'{k}: {v}{chr(13)}{chr(10)}' for k, v in fields.items())}\r\n".encode()
        )
        self.file = self.socket.makefile("rb")
        self.status = int(self.file.readline().split()[1])
        self.headers = http.client.parse_headers(self.file)

    def receive(self):
        """The opcode and payload of the next frame."""
        first, size = self.file.read(2)
        assert first & 0xF0 == 0x80 and size < 128
        if size >= 126:
            size = int.from_bytes(self.file.read(2 if size == 126 else 8), "big")
        return first & 15, self.file.read(size)

    def message(self):
        opcode, payload = self.receive()
        assert opcode in (TEXT, BINARY), (opcode, payload)
        return json.loads(payload) if opcode == TEXT else msgpack.unpackb(payload)

    def call(self, method, **arguments):
        self.send(frame(BINARY, request(1, method, **arguments)))
        _, _, error, result = self.message()
        assert error is None, error
        return result

    def closing(self):
        """The code and reason of the close frame, which must come next and last."""
        opcode, payload = self.receive()
        assert opcode == CLOSE, payload
        assert self.file.read() == b""
        return int.from_bytes(payload[:2], "big"), payload[2:].decode()

    def __exit__(self, *_):
        self.file.close()
        self.socket.close()
