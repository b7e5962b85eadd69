/** Chooses the drawings for an object, from its type and the overlays that are on. */
import * as three from "three";
import type { Geometry, MeshData, SceneObject, State } from "topple-client";
import type { Parameters, Reference } from "../model.js";
import type { View } from "../session.js";
import { extentsOf, unitMesh } from "./crowds.js";
import { drawSurface, drawTubes } from "./deforming.js";
import { coarsen } from "./detail.js";
import type { Drawing } from "./drawing.js";
import { drawInstances } from "./instances.js";
import { drawLines, pointOf } from "./lines.js";
import { edgeGeometry, edges, solidGeometry } from "./meshes.js";
import { surfaceMaterial } from "./paint.js";
import { drawPlane } from "./plane.js";
import { drawField, drawFluid } from "./volumes.js";

/** Fetches an object's meshes. */
export type GeometrySource = SceneObject["geometry"];

const THINNEST_TUBE = 0.01;

/** Leaves the drawing's own colours as they are. */
function unpainted(drawing: Drawing): Drawing {
  return {
    ...drawing,
    update: (channels, _, state) => drawing.update(channels, (_, color) => color.setScalar(1), state),
  };
}

function drawSolids(
  meshes: MeshData[],
  indices: number[],
  parameters: Parameters,
  view: View,
  faceBudget: number,
  sizes?: three.Vector3[],
): Drawing {
  const solids = meshes.map((mesh) => {
    const shown = indices.length > 1 ? coarsen(mesh, faceBudget / indices.length) : mesh;
    // The edges that coarsening makes are not real ones.
    return shown === mesh ? solidGeometry(mesh) : solidGeometry(shown, 0);
  });
  // Scenery may be an open sheet.
  const side = parameters.shape?.type === "mesh" ? three.DoubleSide : three.FrontSide;
  const vertexColors = view.coloring === "object" && !parameters.color && meshes.some(({ colors }) => colors);
  const drawing = drawInstances(
    solids,
    indices,
    Object.assign(surfaceMaterial(parameters), { side, vertexColors }),
    sizes,
  );
  return vertexColors ? unpainted(drawing) : drawing;
}

function drawDeforming(meshes: MeshData[], parameters: Parameters): Drawing[] {
  const material = () => surfaceMaterial(parameters);
  const radius = Math.max(Number(parameters.thickness) || 0, THINNEST_TUBE);
  return meshes.flatMap((mesh) => [
    ...(mesh.faces.length > 0 ? [drawSurface(mesh, material())] : []),
    ...(mesh.lines?.length ? [drawTubes(mesh.lines, radius, material())] : []),
  ]);
}

function drawHulls({ meshes, mesh_indices }: Geometry): Drawing[] {
  if (!mesh_indices) return [];
  const material = new three.MeshBasicMaterial({ color: "#007a33", wireframe: true, transparent: true });
  const { root, update } = unpainted(drawInstances(meshes.map(edgeGeometry), mesh_indices, material));
  return [{ root, update }];
}

function drawSprings({ meshes }: Geometry, onTop: boolean): Drawing {
  const ends = meshes.flatMap(edges).flat();
  return drawLines("#20242c", onTop, (channels) => ends.flatMap((end) => pointOf(channels, end)));
}

function drawParents(): Drawing {
  return drawLines("#20242c", true, (channels) =>
    [...(channels.parent ?? [])].flatMap((parent, child) =>
      parent < 0 || parent === child ? [] : [...pointOf(channels, child), ...pointOf(channels, parent)],
    ),
  );
}

/** Lines between the joined elements; an end that is tied to the world stays at the joint's anchor. */
function drawJoints(joints: Parameters[], view: View): Drawing[] {
  const shown = joints.filter(({ broken, debug, enabled }) => !broken && debug !== false && enabled !== false);
  const end = (state: State, reference: unknown, anchor: unknown) => {
    if (!reference) return anchor as number[];
    const [name, element = 0] = typeof reference === "string" ? [reference] : (reference as Exclude<Reference, string>);
    return pointOf(state.objects[name] ?? {}, element);
  };
  const trace = (state: State) =>
    shown.flatMap(({ a, b, anchor_a, anchor_b, position }) => [
      ...end(state, a, anchor_a ?? position),
      ...end(state, b, anchor_b ?? position),
    ]);
  return view.overlays.has("joints") ? [drawLines("#3b3f4a", false, (_, state) => trace(state))] : [];
}

/** `geometry` is that of any member. */
export async function drawCrowd(
  members: Parameters[],
  view: View,
  geometry: GeometrySource,
  faceBudget: number,
): Promise<Drawing[]> {
  const [first] = members;
  if (first.type === "joint") return drawJoints(members, view);
  const [mesh] = (await geometry("render")).meshes;
  const sizes = extentsOf(first) && members.map((member) => new three.Vector3(...(extentsOf(member) ?? [])));
  const indices = members.map(() => 0);
  return [drawSolids([sizes ? unitMesh(mesh, first.shape?.type) : mesh], indices, first, view, faceBudget, sizes)];
}

export async function drawObject(
  parameters: Parameters,
  view: View,
  geometry: GeometrySource,
  faceBudget: number,
): Promise<Drawing[]> {
  const overlays = parameters.debug === false ? new Set() : view.overlays;
  const { type } = parameters;
  if (type === "rule") return [];
  if (type === "joint") return drawJoints([parameters], view);
  if (type === "field") return overlays.has("fields") ? [drawField(parameters)] : [];
  if (type === "fluid") return [drawFluid(parameters)];
  if (parameters.shape?.type === "plane") return [drawPlane(parameters)];
  const body = await geometry("render");
  return [
    ...(body.mesh_indices
      ? [drawSolids(body.meshes, body.mesh_indices, parameters, view, faceBudget)]
      : drawDeforming(body.meshes, parameters)),
    ...(overlays.has("hulls") ? drawHulls(await geometry("collision")) : []),
    ...(overlays.has("springs") && type === "soft"
      ? [drawSprings(await geometry("springs"), !!body.mesh_indices)]
      : []),
    ...(overlays.has("parents") && type === "particles" ? [drawParents()] : []),
  ];
}
