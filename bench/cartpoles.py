"""64 cart-poles that a controller in Python balances: each step reads their state and sets their efforts."""

from __future__ import annotations

import importlib
import importlib.util
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topple
from bench.engines import cpu_seconds
from bench.scenes import Document

COUNT, RATE, SUBSTEPS = 64, 60, 4
STEPS, ROUNDS = 600, 7
CART_MASS, POLE_MASS, POLE_LENGTH = 1, 0.1, 1
CART_SIZE, POLE_SIZE = (0.4, 0.2, 0.2), (0.05, POLE_LENGTH, 0.05)
LEANS = np.linspace(-0.15, 0.15, COUNT)
GAINS = np.array([2.0, -40.0, 3.5, -9.0])  # on the cart's offset, the pole's angle, and their rates

Array = NDArray[np.float64]
Step = Callable[[Array], Array]  # from the efforts to the next state, which has a row for each cart-pole


def document() -> Document:
    objects: list[Document] = []
    for i, lean in enumerate(LEANS):
        at, up = np.array([0, 1, i]), np.array([-np.sin(lean), np.cos(lean), 0])
        cart = {"shape": {"type": "box", "size": CART_SIZE}, "mass": CART_MASS, "position": at}
        pole = {"shape": {"type": "box", "size": POLE_SIZE}, "mass": POLE_MASS, "position": at + up * POLE_LENGTH / 2}
        rail = {"kind": "slider", "a": f"cart{i}", "rotation": {"degrees": [0, 0, -90]}}
        hinge = {"kind": "hinge", "a": f"pole{i}", "b": f"cart{i}", "rotation": {"degrees": [90, 0, 0]}}
        objects += [
            {"name": f"cart{i}", **cart},
            {"name": f"pole{i}", "rotation": {"degrees": [0, 0, np.degrees(lean)]}, **pole},
            {"name": f"rail{i}", "type": "joint", "position": at, **rail},
            {"name": f"hinge{i}", "type": "joint", "position": at, **hinge},
        ]
    return {"settings": {"allow_sleep": False, "history": 0}, "objects": objects}


def start_topple(client: topple.Client) -> Step:
    scene = client.scene("cartpoles")
    scene.create(document(), replace=True)
    rails = [f"rail{i}" for i in range(COUNT)]
    joints = [f"{kind}{i}" for i in range(COUNT) for kind in ("rail", "hinge")]
    leans = np.outer(LEANS, [0, 1])

    def step(efforts: Array) -> Array:
        read = scene.control(rails, effort=efforts, read=joints)
        return np.hstack([read["coordinate"].reshape(COUNT, 2) + leans, read["rate"].reshape(COUNT, 2)])

    return step


def start_pybullet(bullet: Any) -> Step:
    """As multibodies in this process, with the same substeps, and with no damping or motors."""
    bullet.resetSimulation()
    bullet.setGravity(0, -9.81, 0)
    bullet.setPhysicsEngineParameter(fixedTimeStep=1 / RATE, numSubSteps=SUBSTEPS)
    shapes = [bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=np.array(CART_SIZE) / 2)]
    raised = [0, POLE_LENGTH / 2, 0]
    shapes.append(
        bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=np.array(POLE_SIZE) / 2, collisionFramePosition=raised)
    )
    bodies = []
    for i, lean in enumerate(LEANS):
        body = bullet.createMultiBody(
            basePosition=[0, 1, i],
            linkMasses=[CART_MASS, POLE_MASS],
            linkCollisionShapeIndices=shapes,
            linkVisualShapeIndices=[-1, -1],
            linkPositions=[[0, 0, 0]] * 2,
            linkOrientations=[[0, 0, 0, 1]] * 2,
            linkInertialFramePositions=[[0, 0, 0], raised],
            linkInertialFrameOrientations=[[0, 0, 0, 1]] * 2,
            linkParentIndices=[0, 1],
            linkJointTypes=[bullet.JOINT_PRISMATIC, bullet.JOINT_REVOLUTE],
            linkJointAxis=[[1, 0, 0], [0, 0, 1]],
        )
        bullet.changeDynamics(body, -1, linearDamping=0, angularDamping=0)
        bullet.setJointMotorControlArray(body, [0, 1], bullet.VELOCITY_CONTROL, forces=[0, 0])
        bullet.resetJointState(body, 1, lean)
        bodies.append(body)

    def step(efforts: Array) -> Array:
        for body, effort in zip(bodies, efforts.tolist()):
            bullet.setJointMotorControl2(body, 0, bullet.TORQUE_CONTROL, force=effort)
        bullet.stepSimulation()
        joints = [bullet.getJointStates(body, (0, 1)) for body in bodies]
        return np.array([(rail[0], hinge[0], rail[1], hinge[1]) for rail, hinge in joints])

    return step


def balance(step: Step, steps: int) -> Array:
    """Gives the states."""
    states = [np.outer(LEANS, [0, 1, 0, 0])]
    for _ in range(steps):
        states.append(step(states[-1] @ GAINS))
    return np.array(states)


def main() -> None:
    with topple.Daemon("--threads", 1) as daemon, daemon.connect() as client:
        engines: dict[str, Callable[[], Step]] = {"Topple": lambda: start_topple(client)}
        if importlib.util.find_spec("pybullet"):
            bullet = importlib.import_module("pybullet")
            bullet.connect(bullet.DIRECT)
            engines["PyBullet"] = lambda: start_pybullet(bullet)
        rounds: dict[str, list[tuple[float, ...]]] = {name: [] for name in engines}
        for _ in range(ROUNDS):
            for name, start in engines.items():
                step = start()
                before = np.array([time.perf_counter(), time.process_time(), cpu_seconds(daemon.process.pid)])
                states = balance(step, STEPS)
                after = np.array([time.perf_counter(), time.process_time(), cpu_seconds(daemon.process.pid)])
                wall, own, served = (after - before) * 1000 / STEPS
                rounds[name].append((wall, own + served, served, states[:, :, 0].max(), np.abs(states[-1]).max()))
    medians = {name: [statistics.median(each) for each in zip(*rows)] for name, rows in rounds.items()}
    print("| ms a step (÷ Topple) | clock | processor time | in the daemon | farthest cart, m | left over |")
    print("|---|---|---|---|---|---|")
    for name, (wall, total, served, farthest, left) in medians.items():
        times = (f"{ms:.3f} ({ms / own:.1f})" for ms, own in zip((wall, total), medians["Topple"]))
        print(f"| {name} | {' | '.join(times)} | {served:.3f} | {farthest:.3f} | {left:.1e} |")


if __name__ == "__main__":
    main()
