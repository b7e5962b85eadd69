"""Small meshes with a look, and ways to read one back."""

import json
import struct
import zlib

import numpy as np
from models import block


def png(*color):
    """One pixel."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    parts = [(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0)), (b"IDAT", zlib.compress(bytes([0, *color])))]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in [*parts, (b"IEND", b"")])


WOOD, PAINT = png(150, 100, 50), png(0, 0, 255)
FILES = {"wood.png": WOOD, "paint.png": PAINT}


def place_to_uv(points, normals):
    """A map that jumps at each edge of a box, so that a corner on the wrong side of a seam shows."""
    return (np.asarray(points) + 2 * np.asarray(normals)) @ [[0.1, 0.02], [0.03, 0.1], [0.05, -0.07]]


def face_normals(mesh):
    """For each corner; 0 where the face has no area."""
    points = np.array(mesh["points"])
    areas = [sum(np.cross(points[a], points[b]) for a, b in zip(face, [*face[1:], face[0]])) for face in mesh["faces"]]
    return np.repeat(
        [area / np.linalg.norm(area) if np.linalg.norm(area) > 1e-9 else 0 * area for area in areas],
        list(map(len, mesh["faces"])),
        axis=0,
    )


def crate():
    """A box of wood with a painted top, and hard edges."""
    mesh = block()
    normals = face_normals(mesh)
    return {
        **mesh,
        "normals": normals.tolist(),
        "uvs": place_to_uv(corner_values(mesh, "points"), normals).tolist(),
        "materials": [
            {"name": "wood", "color_texture": "wood.png"},
            {"name": "paint", "color": [1, 0.5, 0], "color_texture": {"image": "paint.png", "wrap_u": "clamp"}},
        ],
        "face_materials": [0, 0, 1, 0, 0, 0],
    }


def corner_values(mesh, name):
    indices = mesh.get(name.replace("s", "_indices") if name[0] in "nu" else "", np.concatenate(mesh["faces"]))
    return np.array(mesh[name])[indices]


def corner_materials(mesh):
    names = [mesh["materials"][index]["name"] for index in mesh.get("face_materials", [0] * len(mesh["faces"]))]
    return np.repeat(names, list(map(len, mesh["faces"])))


class Glb:
    def __init__(self, data):
        [size] = struct.unpack_from("<I", data, 12)
        self.root, self.binary = json.loads(data[20 : 20 + size]), data[28 + size :]

    def view(self, index):
        view = self.root["bufferViews"][index]
        return self.binary[view["byteOffset"] :][: view["byteLength"]]

    def accessor(self, index):
        accessor = self.root["accessors"][index]
        kind = "<f4" if accessor["componentType"] == 5126 else "<u4"
        return np.frombuffer(self.view(accessor["bufferView"]), kind).reshape(accessor["count"], -1)

    def node(self, name):
        [node] = [node for node in self.root["nodes"] if node["name"] == name]
        return node

    def primitives(self, name):
        """By the names of their materials."""
        primitives = self.root["meshes"][self.node(name)["mesh"]]["primitives"]
        return {self.root["materials"][each["material"]]["name"]: each for each in primitives}

    def corners(self, primitive, attribute):
        return self.accessor(primitive["attributes"][attribute])[self.accessor(primitive["indices"])[:, 0]]

    def images(self):
        return [self.view(image["bufferView"]) for image in self.root.get("images", [])]
