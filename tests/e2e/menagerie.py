"""A scene with every type of object, most of which are dented, torn or broken by step 90."""

from bodies import ball, body, box, floor
from soft import cube, globe, sheet, soft


def menagerie():
    beads = {"type": "grid", "count": [3, 1, 3], "spacing": 0.3}
    bead = {"type": "sphere", "radius": 0.1}
    yields = {"stiffness": 300, "elastic_limit": 0.02}
    return [
        floor(),
        box("vase", [0, 2, 0], [0.5] * 3, pieces={"from": "voronoi", "count": 6, "glue": {"force": 2000}}),
        ball("weight", [3, 2, 0], 0.2, mass=10),
        {"name": "hook", "type": "joint", "kind": "ball", "a": "weight", "position": [3, 3, 0], "break_force": 90},
        sheet(5, name="rag", position=[6, 2, 0], pinned=[0, 4], tear_length=1.02),
        cube(2, name="can", position=[9, 2, 0], structural=yields, flexion={"stiffness": 0}, shape_conservation=yields),
        globe(0, name="balloon", position=[12, 1, 0], pressure={"value": 50}, accurate=True),
        soft(bead, [15, 2, 0], "net", clones=beads, pinned=[0, 2], structural=yields, tear_length=1.3),
        {"name": "chain", "type": "chain", "position": [18, 2, 0], "count": 6, "wobble": {"amplitude": 0.1}},
        {
            "name": "tower",
            "type": "particles",
            "position": [21, 0.3, 0],
            "count": 40,
            "trigger_speed": 100,
            "place": {"shape": {"type": "box", "size": [0.3, 0.6, 0.3]}},
            "support": {"detach_rate": 0.1},
        },
        {"name": "wind", "type": "field", "kind": "wind", "turbulence": {"strength": 0.5}, "affects": ["chain"]},
        {"name": "pond", "type": "fluid", "position": [24, 1, 0], "size": [3, 3], "depth": 1},
        body("raft", {"type": "cylinder", "radius": 0.3, "length": 0.2}, [24, 1.2, 0], density=500),
    ]
