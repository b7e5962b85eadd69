"""Writes small glTF files."""

import base64
import json
import struct

import numpy as np
from models import block

COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
PHYSICS = "KHR_physics_rigid_bodies"
CUBE_POINTS = block()["points"]
CUBE_TRIANGLES = [[face[0], face[i], face[i + 1]] for face in block()["faces"] for i in (1, 2)]


class Gltf:
    def __init__(self, **root):
        self.root, self.binary = {"asset": {"version": "2.0"}, **root}, b""

    def add(self, kind, item):
        self.root.setdefault(kind, []).append(item)
        return len(self.root[kind]) - 1

    def view(self, data, **more):
        start = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", {"buffer": 0, "byteOffset": start, "byteLength": len(data), **more})

    def accessor(self, rows, dtype="f4", padding=0, **more):
        array = np.array(rows, dtype=dtype).reshape(len(rows), -1)
        padded = np.pad(array, [(0, 0), (padding, 0)], constant_values=9)
        view = self.view(padded.tobytes(), **({"byteStride": padded[0].nbytes} if padding else {}))
        form = {"componentType": COMPONENTS[dtype], "type": TYPES[array.shape[1]], "count": len(rows)}
        return self.add("accessors", {"bufferView": view, "byteOffset": padding * array.itemsize, **form, **more})

    def cube(self, positions=None, attributes=None, **primitive):
        attributes = {"POSITION": self.accessor(CUBE_POINTS) if positions is None else positions, **(attributes or {})}
        indices = self.accessor(np.ravel(CUBE_TRIANGLES), "u2")
        return self.add("meshes", {"primitives": [{"attributes": attributes, "indices": indices, **primitive}]})

    def node(self, name, physics=None, **node):
        return self.add("nodes", {"name": name, **node, **({"extensions": {PHYSICS: physics}} if physics else {})})

    def shared(self, kind, item, extension=PHYSICS):
        items = self.root.setdefault("extensions", {}).setdefault(extension, {}).setdefault(kind, [])
        items.append(item)
        return len(items) - 1

    def collider(self, kind="box", material=None, only=None, **sizes):
        collider = {"geometry": {"shape": self.shared("shapes", {"type": kind, kind: sizes}, "KHR_implicit_shapes")}}
        if material:
            collider["physicsMaterial"] = self.shared("physicsMaterials", material)
        if only:
            collider["collisionFilter"] = self.shared("collisionFilters", only)
        return collider

    def animate(self, node, path, times, values, interpolation="LINEAR"):
        sampler = {"input": self.accessor(times), "output": self.accessor(values), "interpolation": interpolation}
        self.add(
            "animations", {"samplers": [sampler], "channels": [{"sampler": 0, "target": {"node": node, "path": path}}]}
        )

    def text(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        return json.dumps({**self.root, "buffers": [{"uri": uri, "byteLength": len(self.binary)}]}).encode()

    def glb(self):
        text = json.dumps({**self.root, "buffers": [{"byteLength": len(self.binary)}]}).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.binary)]
        body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks)
        return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body
