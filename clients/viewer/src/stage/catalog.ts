/** Chooses the drawings for an object, from its type and the overlays that are on. */
import * as three from "three";
import { channelsOf, type Geometry, type MaterialData, type SceneObject, type Table, type Vector } from "topple-client";
import type { Parameters, Reference } from "../model.js";
import { fromSrgb } from "../session/colors.js";
import type { View } from "../session/view.js";
import { extentsOf, unitMesh } from "./crowds.js";
import { drawSurface, drawTubes } from "./deforming.js";
import { coarsen } from "./detail.js";
import type { Drawing } from "./drawing.js";
import { drawInstances } from "./instances.js";
import { drawLines, pointOf } from "./lines.js";
import type { Textures } from "./materials.js";
import { edgeGeometry, edges, shaded, splitByMaterial } from "./meshes.js";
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
    update: (channels, _, table) => drawing.update(channels, (_, color) => color.setScalar(1), table),
  };
}

/** Paints elements with their own colours, where they have any, in place of the object's. */
function repainted(drawing: Drawing, ownOf: (element: number) => three.Color | undefined): Drawing {
  return {
    ...drawing,
    update(channels, paint, table) {
      const repaint = (element: number, color: three.Color) => paint(element, color, ownOf(element));
      drawing.update(channels, Object.assign(repaint, { stamp: paint.stamp }), table);
    },
  };
}

/** What a drawing is made with, besides the object itself. */
export interface Workshop {
  view: View;
  geometry: GeometrySource;
  faceBudget: number;
  textures: Textures;
}

/** A material to draw with, and the colour that takes the place of the object's, if the mesh has one of its own. */
function dress(data: MaterialData | undefined, painted: boolean, parameters: Parameters, { view, textures }: Workshop) {
  const material = surfaceMaterial(parameters);
  if (view.coloring !== "object") return { material };
  if (data) textures.apply(data, material);
  if (parameters.color && data?.tinted !== false) return { material, painted };
  return { material, painted, own: data || painted ? fromSrgb(data?.color ?? [1, 1, 1]) : undefined };
}

/** A drawing for each material. */
function drawSolids(body: Geometry, indices: number[], parameters: Parameters, workshop: Workshop): Drawing[] {
  const byMaterial = new Map<string, { data?: MaterialData; geometries: (three.BufferGeometry | undefined)[] }>();
  body.meshes.forEach((mesh, index) => {
    const shown = indices.length > 1 ? coarsen(mesh, workshop.faceBudget / indices.length) : mesh;
    // The edges that coarsening makes are not real ones.
    for (const [material, { geometry }] of splitByMaterial(shown === mesh ? shaded(mesh) : shaded(shown, 0))) {
      const data = mesh.materials?.[material];
      const key = JSON.stringify(data ?? null);
      const entry = byMaterial.get(key) ?? { data, geometries: [] };
      entry.geometries[index] = geometry;
      byMaterial.set(key, entry);
    }
  });
  const painted = body.meshes.some(({ colors }) => colors);
  const sizes = body.scales?.map((scale) => new three.Vector3(...scale));
  const tints = body.colors?.map(fromSrgb);
  // Scenery may be an open sheet.
  const side = parameters.shape?.type === "mesh" || parameters.render_mesh ? three.DoubleSide : three.FrontSide;
  return [...byMaterial.values()].map(({ data, geometries }) => {
    const { material, own } = dress(data, painted, parameters, workshop);
    const ownOf = (element: number) => (tints && data?.tinted !== false ? tints[element] : own);
    material.setValues({ side, vertexColors: painted && workshop.view.coloring === "object" });
    return repainted(drawInstances(geometries, indices, material, sizes), ownOf);
  });
}

function drawDeforming({ meshes, cage }: Geometry, parameters: Parameters, workshop: Workshop): Drawing[] {
  const radius = Math.max(Number(parameters.thickness) || 0, THINNEST_TUBE);
  return meshes.flatMap((mesh) => {
    const dresser = (material: number) => dress(mesh.materials?.[material], !!mesh.colors, parameters, workshop);
    return [
      ...(mesh.faces.length > 0 ? [drawSurface(mesh, dresser, cage)] : []),
      ...(mesh.lines?.length && !cage ? [drawTubes(mesh.lines, radius, surfaceMaterial(parameters))] : []),
    ];
  });
}

function drawHulls({ meshes, mesh_indices, scales }: Geometry): Drawing[] {
  if (!mesh_indices) return [];
  const material = new three.MeshBasicMaterial({ color: "#007a33", wireframe: true, transparent: true });
  const sizes = scales?.map((scale) => new three.Vector3(...scale));
  const { root, update } = unpainted(drawInstances(meshes.map(edgeGeometry), mesh_indices, material, sizes));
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
  const end = (table: Table, reference: unknown, anchor: unknown) => {
    if (!reference) return anchor as number[];
    const [name, element = 0] = typeof reference === "string" ? [reference] : (reference as Exclude<Reference, string>);
    return pointOf(channelsOf(table, name) ?? {}, element);
  };
  const trace = (table: Table) =>
    shown.flatMap(({ a, b, anchor_a, anchor_b, position }) => [
      ...end(table, a, anchor_a ?? position),
      ...end(table, b, anchor_b ?? position),
    ]);
  return view.overlays.has("joints") ? [drawLines("#3b3f4a", false, (_, table) => trace(table))] : [];
}

/** `geometry` is that of any member. */
export async function drawCrowd(members: Parameters[], workshop: Workshop): Promise<Drawing[]> {
  const [first] = members;
  if (first.type === "joint") return drawJoints(members, workshop.view);
  const [mesh] = (await workshop.geometry("render")).meshes;
  const scales = extentsOf(first) && members.map((member): Vector => extentsOf(member) ?? [0, 0, 0]);
  const indices = members.map(() => 0);
  const meshes = [scales ? unitMesh(mesh, first.shape?.type) : mesh];
  return drawSolids({ meshes, mesh_indices: indices, scales }, indices, first, workshop);
}

export async function drawObject(parameters: Parameters, workshop: Workshop): Promise<Drawing[]> {
  const { view, geometry } = workshop;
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
      ? drawSolids(body, body.mesh_indices, parameters, workshop)
      : drawDeforming(body, parameters, workshop)),
    ...(overlays.has("hulls") ? drawHulls(await geometry("collision")) : []),
    ...(overlays.has("springs") && type === "soft"
      ? [drawSprings(await geometry("springs"), !!body.mesh_indices)]
      : []),
    ...(overlays.has("parents") && type === "particles" ? [drawParents()] : []),
  ];
}
