"""Random objects and edits, made from `server.describe`, so that they cover every type and parameter that there is."""

from bodies import flat_mesh
from support import edit

OCTAHEDRON = {
    "points": [[0.5, 0, 0], [-0.5, 0, 0], [0, 0.5, 0], [0, -0.5, 0], [0, 0, 0.5], [0, 0, -0.5]],
    "faces": [[0, 2, 4], [2, 1, 4], [1, 3, 4], [3, 0, 4], [2, 0, 5], [1, 2, 5], [3, 1, 5], [0, 3, 5]],
    "groups": {"top": [0, 1, 4, 5], "bottom": [2, 3, 6, 7]},
    "maps": {"top": [0.5, 0.5, 1, 0, 0.5, 0.5]},
}
MESHES = {"octahedron": OCTAHEDRON, "sheet": flat_mesh(1, 1)}
USUAL = ("shape", "position", "count", "a", "kind", "place")
NEVER = ("name", "type", "keys", "loop")


class Inventor:
    """Much of what it makes is refused, since it knows only what the rows say."""

    def __init__(self, described, generator):
        self.types, self.random = described["types"], generator
        self.objects = {"floor": "rigid"}

    def number(self, row):
        low, high = row.get("minimum", -1e9), row.get("maximum", 1e9)
        if row["type"] == "integer":
            return int(min(max(self.random.randint(0, 4), low), high))
        usual = row.get("default") if isinstance(row.get("default"), float) else 0
        number = self.random.choice([0, 1, 1, 1, 1, 1, 1, 10, -1]) * self.random.random() * 2 * (usual or 1)
        return min(max(number, low), high)

    def members(self, rows, share, enclosing=None):
        wanted = [name for name, row in rows.items() if row.get("required") or self.random.random() < share]
        return {name: self.value(rows[name], {**(enclosing or {}), name: rows[name]}) for name in wanted}

    def value(self, row, enclosing=None):
        pick = self.random.choice
        row = (enclosing or {}).get(row.get("same_as"), row)
        kind = row["type"]
        if "same_as" in row or len(enclosing or {}) > 5:
            return None
        if kind in ("integer", "real"):
            return [self.number(row) for _ in range(row["width"])] if "width" in row else self.number(row)
        if kind == "variant":
            name = pick(list(row["variants"]))
            return {"type": name, **self.members(row["variants"][name].get("parameters", {}), 0.6, enclosing)}
        return {
            "switch": lambda: pick([True, False]),
            "rotation": lambda: {"degrees": [self.random.uniform(-90, 90) for _ in range(3)]},
            "choice": lambda: pick(row["choices"]),
            "choices": lambda: [pick(row["choices"])],
            "name": lambda: pick(["top", *self.objects]),
            "mesh": lambda: pick(list(MESHES)),
            "reference": lambda: pick([pick(list(self.objects)), [pick(list(self.objects)), pick([0, 1])]]),
            "list": lambda: [self.value(row["item"], enclosing) for _ in range(pick([1, 1, 2, 6]))],
            "dictionary": lambda: {"top": self.value(row["item"], enclosing)},
            "group": lambda: self.members(row["parameters"], 0.5, enclosing),
            "either": lambda: self.value(pick(row["forms"]), enclosing),
            "any": lambda: None,
        }[kind]()

    def keyable(self, rows, prefix=""):
        for name, row in rows.items():
            if row.get("keys"):
                yield prefix + name, row
            yield from ((prefix + name, form) for form in row.get("forms", []) if form.get("keys"))
            for inner in (row, *row.get("variants", {}).values()) if row["type"] != "keys" else ():
                yield from self.keyable(inner.get("parameters", {}), f"{prefix}{name}.")

    def parameters(self, kind, count):
        rows = self.types[kind]["parameters"]
        parameters = self.members({name: rows[name] for name in rows if name not in NEVER}, count / len(rows))
        if self.random.random() < 0.2:
            path, row = self.random.choice(list(self.keyable(rows)))
            times = sorted(self.random.uniform(0, 2) for _ in range(3))
            parameters["keys"] = {path: [{"time": time, "value": self.value(row)} for time in times]}
        return parameters

    def addition(self):
        kind = self.random.choice(["rigid", "rigid", *self.types])
        rows, name = self.types[kind]["parameters"], f"{kind}{self.random.randrange(1000)}"
        added = {**self.members({name: rows[name] for name in USUAL if name in rows}, 0.9), **self.parameters(kind, 4)}
        if kind == "rule":
            added["when"] = self.random.choice([{"time": self.random.random()}, {"event": "trigger"}, added["when"]])
            added["do"] = [self.change()]
        return edit("object.add", objects=[{**added, "name": name, "type": kind}])

    def change(self):
        name = self.random.choice(list(self.objects))
        vector = [self.random.uniform(-2, 3) for _ in range(3)]
        return self.random.choice(
            [
                *[self.addition] * 3,
                *[lambda: edit("object.set", object=name, parameters=self.parameters(self.objects[name], 2))] * 3,
                lambda: edit("object.set", object=name, parameters=self.parameters(self.objects[name], 2), over=30),
                lambda: edit("object.push", object=name, impulse=vector, point=[0, 1, 0]),
                lambda: edit("object.place", object=name, position=vector, velocity=vector[::-1]),
                lambda: edit("object.trigger", object=name),
                lambda: edit("object.remove", object=name),
                lambda: edit(self.random.choice(["scene.set_initial_state", "scene.clear_initial_state"])),
            ]
        )()
