/** Moves a render mesh with a soft body's points, as the daemon's exports do. */
import * as three from "three";
import type { Cage, Vector } from "topple-client";

const [a, b, c] = [new three.Vector3(), new three.Vector3(), new three.Vector3()];

/** Sets each point's frame: its normal, and the edge that leaves it in its last triangle. */
function findFrames({ triangles }: Cage, places: ArrayLike<number>, frames: three.Vector3[][]): void {
  for (const [, , z] of frames) z.setScalar(0);
  for (let at = 0; at < triangles.length; at += 3) {
    a.fromArray(places, 3 * triangles[at]);
    b.fromArray(places, 3 * triangles[at + 1]).sub(a);
    b.cross(c.fromArray(places, 3 * triangles[at + 2]).sub(a));
    for (let i = 0; i < 3 && b.lengthSq() > 0; i++) {
      const [x, , z] = frames[triangles[at + i]];
      x.fromArray(places, 3 * triangles[at + ((i + 1) % 3)]).sub(a.fromArray(places, 3 * triangles[at + i]));
      z.add(b);
    }
  }
  for (const [x, y, z] of frames) {
    y.crossVectors(z.normalize(), x).normalize();
    if (y.lengthSq() > 0) x.crossVectors(y, z);
    else [x, y, z].forEach((axis, i) => axis.setScalar(0).setComponent(i, 1));
  }
}

/** Gives a function from the places of the cage's points to those of the mesh's. */
export function followCage(points: Vector[], cage: Cage): (places: ArrayLike<number>) => Float64Array {
  const frames = cage.points.map(() => [new three.Vector3(), new three.Vector3(), new three.Vector3()]);
  findFrames(cage, cage.points.flat(), frames);
  const locals = points.map((point, i) => {
    const offset = new three.Vector3(...point);
    cage.corners[i].forEach((corner, j) =>
      offset.addScaledVector(a.fromArray(cage.points[corner]), -cage.weights[i][j]),
    );
    return cage.corners[i].flatMap((corner) => frames[corner].map((axis) => axis.dot(offset)));
  });
  const moved = new Float64Array(3 * points.length);
  return (places) => {
    findFrames(cage, places, frames);
    cage.corners.forEach((corners, i) => {
      a.setScalar(0);
      for (let j = 0; j < 3; j++) {
        b.fromArray(places, 3 * corners[j]);
        for (let axis = 0; axis < 3; axis++) b.addScaledVector(frames[corners[j]][axis], locals[i][3 * j + axis]);
        a.addScaledVector(b, cage.weights[i][j]);
      }
      a.toArray(moved, 3 * i);
    });
    return moved;
  };
}
