"""Bodies that keys move, and what they strike."""

from __future__ import annotations

import math

import numpy as np

from sweeps import solids
from sweeps.draw import Draw
from sweeps.laws import family
from sweeps.maths import ZERO, G, X, Y, Z, about, length
from sweeps.solids import Document
from sweeps.stage import Stage
from sweeps.trial import Trial


def track(*keys: tuple[float, object], ease: str = "linear") -> list[Document]:
    return [{"time": time, "value": value, "ease": ease} for time, value in keys]


@family("speed", "step-rate")
def keyed_bat(draw: Draw, trial: Trial) -> None:
    """A keyed bat, about its middle or far from its pivot, sends a ball off at (1 + bounce) ω r, and reports ω."""
    stage, radius, bounce = Stage(draw, weightless=True), draw.size / 2, draw.choice([0.5, 1])
    stage.axes = np.eye(3)  # as the keys' angles are about the world's axes
    arm, angle = draw.size * draw.uniform(4, 10), draw.uniform(0.5, 2.8)
    spin = draw.spin(2 * arm)
    duration = draw.duration((angle + 1.5) / spin, 1)
    keys = {
        "rotation": track(
            (0, {"degrees": [0, 0, 0]}), (2 * duration, {"degrees": [0, math.degrees(spin * 2 * duration), 0]})
        )
    }
    form, blade = draw.pick("bat", "whole", "clone", "part"), solids.box(3 * draw.size, draw.size, draw.size).shape
    shapes: dict[str, Document] = {
        "whole": {"shape": solids.box(2 * arm + 3 * draw.size, draw.size, draw.size).shape},
        "clone": {"shape": blade, "clones": {"type": "list", "positions": [[arm, 0, 0]]}},
        "part": {"shape": {"type": "compound", "parts": [{"shape": blade, "position": [arm, 0, 0]}]}},
    }
    stage.add("bat", mode="animated", keys=keys, friction=0, bounce=bounce, **shapes[form])
    turn = about(Y, angle)
    ball = stage.body(solids.sphere(radius), turn @ (arm * X - draw.size * Z), friction=0, bounce=bounce)
    motion = trial.run(stage, duration)
    trial.near(
        "ball's velocity", motion[ball].velocity[-1:], (1 + bounce) * spin * arm * turn @ -Z, (1 + bounce) * spin * arm
    )
    trial.near("bat's spin", motion.states[-1]["bat"]["angular_velocity"], spin * Y, share=0.001)


@family("phase", "step-rate", "size")
def keyed_stroke(draw: Draw, trial: Trial) -> None:
    """A keyed stroke between steps throws what lies on it at the speed that it has when the two part."""
    stage, ease = Stage(draw), draw.pick("ease", "linear", "smooth")
    way, speed = draw.size * draw.uniform(0.5, 3), draw.pace * draw.spread(3, 12)
    start, seconds = draw.choice([3, 30]) * draw.beat + draw.random() / draw.rate, way / speed
    places = [(start, ZERO), (start + seconds, way * Y)]
    if draw.pick("then", "stays", "returns") == "returns":
        places.append((start + 2 * seconds, ZERO))
    keys = {"position": track(*[(time, stage.point(at)) for time, at in places], ease=ease)}
    stage.add("ram", shape=solids.box(3 * draw.size, draw.size, 3 * draw.size).shape, mode="animated", keys=keys)
    solid = draw.solid("sphere", "box", "cylinder")
    body = stage.body(solid, (draw.size / 2 + float(solid.extent(-Y))) * Y)
    # Under `smooth` they part where the ram slows by g.
    share = 1 if ease == "linear" else 0.5 + G * seconds**2 / (12 * way)
    height, leaving = (
        (way, speed) if ease == "linear" else (way * share**2 * (3 - 2 * share), 6 * speed * share * (1 - share))
    )
    motion = trial.run(stage, draw.duration(start + seconds + 0.5 * speed / G))
    flight = motion.times[-1] - start - share * seconds
    trial.near("speed", motion[body].velocity[-1, 1], leaving - G * flight, leaving)
    rise = height + leaving * flight - G * flight**2 / 2
    trial.near("height", motion[body].at[-1, 1] - body.at[1], rise, leaving**2 / (2 * G))
    trial.at_most("sideways speed", length(motion[body].velocity[-1, ::2]), 0.05 * leaving)
