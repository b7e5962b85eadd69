"""Makes a shot of a scene."""

from __future__ import annotations

import bpy

from .. import scratch, transforms
from ..common import Json, Work
from ..problems import Owner, Problem
from ..values import schema
from ..values.reading import Reader
from ..values.walking import meshes_named
from . import hierarchy, initial_state, parts
from .hierarchy import has_clones, in_pieces
from .model import Body, Part, Shot
from .sampling import Capture, owner_of, sample
from .timing import gravities_of, timing_of
from .translating import HAS_SHAPE, Cast, Translator

KINDS = {"SOFT": "soft", "SOFT_CLONES": "clones", "CHAIN": "clones", "PARTICLES": "clones"}
WITHOUT_BODIES = ("JOINT", "FIELD", "FLUID", "RULE")


def simulated_objects(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """In the order of the document, which decides the result's last bits. Joints follow what they join."""
    included = {obj for layer in scene.view_layers for obj in layer.objects if obj}
    found = [obj for obj in included if schema.type_of(obj) in schema.types and scratch.MARK not in obj]
    return sorted(found, key=lambda obj: (obj.topple.type in ("JOINT", "RULE"), obj.name_full))


def settings_of(scene: bpy.types.Scene) -> Json:
    gravity = transforms.to_topple(gravities_of(scene)[0]).tolist()
    result = {"step_rate": timing_of(scene).step_rate, "gravity": gravity}
    if scene.is_property_set("topple"):
        reader = Reader(Owner(scene.session_uid, scene.name), None, {})
        result.update(reader.members(scene.topple, schema.settings, "", "topple"))
    return result


def _divide(cast: Cast, obj: bpy.types.Object, model: list[bpy.types.Object]) -> list[Part]:
    kind, values = obj.topple.type, schema.values_of(obj)
    one_body = obj.topple.instances == "JOINED" or (
        obj.topple.instances == "AUTO" and obj.instance_type == "COLLECTION"
    )
    return parts.divide(
        parts.gathered(cast.captures[obj.session_uid], [cast.captures[each.session_uid] for each in model]),
        cast.names,
        soft=kind == "SOFT",
        join=kind not in HAS_SHAPE or one_body or has_clones(values),
        in_pieces=kind == "RIGID" and in_pieces(values),
    )


def _kind(obj: bpy.types.Object, objects: list[Json]) -> str | None:
    """Which kind of `Body` it is, if the simulation ever moves it."""
    first = objects[0]
    modes = [key["value"] for key in first.get("keys", {}).get("mode", [])] or [first.get("mode", "dynamic")]
    made = "pieces" if "pieces" in first else "clones" if "clones" in first or len(objects) > 1 else None
    # Topple's own clones, links and particles are not there in Blender, so they are shown even if they never move.
    own = obj.topple.type in ("CHAIN", "PARTICLES") or ("clones" in first and has_clones(schema.values_of(obj)))
    if obj.topple.type in WITHOUT_BODIES or not ("dynamic" in modes or own):
        return None
    return KINDS.get(obj.topple.type) or made or "rigid"


def _rule(cast: Cast, name: str, frame: int, calls: list[Json]) -> Json:
    timing = cast.shot.timing
    time = max(timing.time(frame - timing.first) - 0.5 / timing.step_rate, 0)
    return {"name": cast.names.take(name), "type": "rule", "when": {"time": time}, "do": calls}


def _gravity_rules(cast: Cast, scene: bpy.types.Scene) -> list[Json]:
    values = transforms.to_topple(gravities_of(scene)).tolist()
    return [
        _rule(cast, f"gravity {frame}", frame, [{"method": "scene.set", "arguments": {"settings": {"gravity": now}}}])
        for frame, before, now in zip(cast.shot.timing.frames[1:], values, values[1:])
        if now != before
    ]


def _out_of_reach(scene: bpy.types.Scene) -> list[Problem]:
    instancers = [obj for obj in scene.objects if obj.instance_collection and obj.instance_type == "COLLECTION"]
    shown = {obj.instance_collection for obj in instancers}
    typed = {each for each in shown if any(schema.type_of(obj) != "NONE" for obj in each.all_objects)}
    text = "the Topple objects in an instanced collection are left out. Give the instance itself a type"
    left = [obj for obj in instancers if obj.instance_collection in typed and schema.type_of(obj) == "NONE"]
    return [Problem(text, owner_of(obj)) for obj in left]


def _trigger(cast: Cast, obj: bpy.types.Object) -> Json:
    calls = [{"method": "object.trigger", "arguments": {"object": part.name}} for part in cast.parts[obj.session_uid]]
    return _rule(cast, f"{obj.name} trigger", obj.topple.trigger_frame, calls)


def _add(cast: Cast, obj: bpy.types.Object) -> None:
    shot, capture, own_parts = cast.shot, cast.captures[obj.session_uid], cast.parts[obj.session_uid]
    translators = [Translator(cast, obj, part) for part in own_parts]
    objects = [translator.translate() for translator in translators]
    if obj.topple.initial_state and not initial_state.apply(obj.topple.initial_state, objects):
        shot.warnings.append(Problem("it has been moved, so its initial state is not used", capture.owner))
    kind = _kind(obj, objects)
    if kind:
        shot.bodies.append(Body(kind, capture, own_parts))
    if any(part.poses.changes_shear for part in own_parts):
        text = "it turns under a parent with an uneven scale, which bends it. It keeps the shape of the first frame"
        shot.warnings.append(Problem(text, capture.owner))
    above = hierarchy.body_above(obj, cast.captures)
    if above and obj.topple.type not in ("JOINT", "RULE") and not hierarchy.is_dynamic(obj, capture):
        text = f'it acts where its timeline has it, and not where the simulation takes its parent "{above.name}"'
        shot.warnings.append(Problem(text, capture.owner))
    objects += [helper for translator in translators for helper in translator.helpers]
    if obj.topple.is_property_set("trigger_frame") and obj.topple.type not in WITHOUT_BODIES:
        objects.append(_trigger(cast, obj))
    shot.objects += objects
    shot.owners.update({each["name"]: capture.owner for each in objects})


def assemble(scene: bpy.types.Scene, captures: dict[int, Capture]) -> Work[Shot]:
    """Samples the objects that are not in `captures` yet, and adds them there."""
    shot = Shot(timing_of(scene), settings_of(scene))
    objects = simulated_objects(scene)
    named = [
        other for obj in objects for other in meshes_named(schema.values_of(obj), schema.types[obj.topple.type].members)
    ]
    models = {obj: hierarchy.model_of(obj) for obj in objects}
    named += [member for model in models.values() for member in model]
    missing = {obj.session_uid: obj for obj in (*objects, *named) if obj.session_uid not in captures}
    captures.update((yield from sample(scene, list(missing.values()), shot.timing)))
    for obj in objects:
        captures[obj.session_uid].owner = owner_of(obj)
    cast = Cast(shot, captures)
    cast.parts = {obj.session_uid: _divide(cast, obj, models[obj]) for obj in objects}
    for obj in objects:
        above = hierarchy.body_above(obj, captures)
        if above and above.session_uid in cast.parts and hierarchy.is_part_of(obj, above, captures):
            cast.colliders_on.setdefault(above.session_uid, []).append(obj)
            cast.parts[obj.session_uid] = cast.parts[above.session_uid]
    merged = {obj for colliders in cast.colliders_on.values() for obj in colliders}
    for obj in objects:
        if obj not in merged:
            _add(cast, obj)
    shot.objects += _gravity_rules(cast, scene)
    shot.warnings += _out_of_reach(scene)
    return shot
