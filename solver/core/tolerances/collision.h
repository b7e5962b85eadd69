// Tolerances of collision, each with its reason.
// A length is a share of a body's size unless it says otherwise.
#pragma once

// A pair's tolerance, below which lengths are noise, is this share of the thinner piece's inner radius. But it is at
// least the second share of their outer radii, which is two roundings of a float.
#define TP_PAIR_TOLERANCE_SHARE 1e-3f
#define TP_PAIR_ROUNDING 2e-7f
// Faces within so many tolerances of each other are flush: a load of ten weights presses a contact in as far.
#define TP_FLUSH_TOLERANCES 4.0f
// Boxes that overlap by so many along a second axis only brush. A settled stack bulges by as much.
#define TP_BRUSH_TOLERANCES 10.0f
// Loose bodies are flush within so many, which is the 1% of a thickness that a load may press one of them down by.
#define TP_LOOSE_SEAM_TOLERANCES 20.0f
// What slides over a seam may have sunk by so many, a quarter of its thickness. The neighbour tells a seam from a step.
#define TP_SEAM_DEPTH_TOLERANCES 500.0f
// A probe looks so many times its slack beyond an edge, so that it finds no body that only lies beside the edge.
#define TP_SEAM_PROBE_SLACKS 3.0f
// A loose body counts as part of a floor if it is so many times as large as what meets it, or has under this share of
// its speed.
#define TP_FLOOR_SIZE_RATIO 2.0f
#define TP_FLOOR_SPEED_SHARE 0.05f
// GJK stops at this share of the outer radii, which is the rounding of its support points.
#define TP_GJK_PRECISION 3e-7f
// For an overlap it draws the pieces apart to so many precisions, at which their distance has a direction.
#define TP_GJK_LEAST_GAP 16.0f
// It goes on from the last step's face down to an overlap of so many tolerances. Deeper, another may be the way out.
#define TP_GJK_RESUME_TOLERANCES 100.0f
// Unit vectors whose difference has a square under the first are equal but for rounding. Under the second they are
// 0.002° apart, which moves no point of a manifold by a tolerance.
#define TP_SAME_DIRECTION 1e-13f
#define TP_SETTLED_DIRECTION 1e-9f
// The cross product of two axes has no useful direction in floats if its square is under these: for rods, and for the
// edges of boxes, whose faces then give the same axis.
#define TP_PARALLEL_RODS 1e-6f
#define TP_PARALLEL_EDGES 1e-5f
// A normal within this sine of a right angle to a cylinder's axis meets its side, and one along the axis its whole cap.
#define TP_CYLINDER_SINE 1e-4f
// A cap that lies flat keeps its polygon while the true rim is lower by at most this share of the inner radius. On a
// rim so nearly level the contact would race round many times in a pass, and a coin would never lie still.
#define TP_CAP_SHORTFALL_SHARE 0.015f
// A face whose normal is within 0.36° of the axis lends the manifold its own, which does not tremble from step to step.
#define TP_FACE_COSINE 0.99998f
// A face that is more than 72° off the axis would be clipped almost edge on.
#define TP_REFERENCE_COSINE 0.3f
// Rods within 11° of each other may touch at two points.
#define TP_ALONGSIDE_COSINE 0.98f
// Normals within 1.8° share a manifold: on a body's width that errs by under 2% of it.
#define TP_MERGE_COSINE 0.9995f
// Faces within 5.7° of each other lie flat, and need no search for an axis.
#define TP_FLAT_COSINE 0.995f
// A mesh goes on gently beyond an edge up to this slope, which is 11°. A body's lowest face then holds its nearest
// points. That is trusted while its middle is this share of its inner radius over the triangle, and it has sunk by
// less than the third.
#define TP_GENTLE_SLOPE 0.2f
#define TP_GENTLE_HEIGHT_SHARE 0.5f
#define TP_SHALLOW_SHARE 0.15f
// A normal within 0.25° of a face's is that face's.
#define TP_ON_FACE_COSINE 0.99999f
// The sine of the angle by which a normal may lean past a neighbour. A mesh's rounded points tilt its faces as much.
#define TP_LEAN_SINE 2e-3f
// Between flat faces a point with a gap of so many tolerances counts half. A rim then gets points near enough to its
// lowest that it sinks between them by under 1% of the thickness.
#define TP_TELLING_GAP_TOLERANCES 20.0f
// Of a manifold's candidates the first with this share of the best score wins, so rounding does not choose among
// equals.
#define TP_REDUCTION_SHARE 0.98f
// A face's points are chosen around the line of its weight once that is this share of the way to the rim. Four corners
// of a hexagon may end at 0.5. The solved pressure must lie farther out, or a stack's sway would keep changing them.
#define TP_FAR_WEIGHT_SHARE 0.4f
#define TP_FAR_PRESSURE_SHARE 0.65f
// The two rear points then lie outermost along lines that slope back by this: 27°.
#define TP_REAR_POINT_SLOPE 0.5f
// The two front points lie beyond the pressure by at least this share of the way that is left.
#define TP_CHORD_SHARE 0.35f
// A third is added if the pressure's line passes one of them at less than this share of its distance from the other.
#define TP_LOPSIDED_CHORD_SHARE 0.3f
// A contact with a gap is reused until its bodies have drifted by half of that, or by this share of their margin.
#define TP_GAP_DRIFT_SHARE 0.25f
// Capsules around parts are widened by this share of their distances, so that rounding hides no pair.
#define TP_CAPSULE_ROUNDING 1e-5f
// They cross if the sine between them has a square over this, so that the place is well known.
#define TP_CROSSING_CAPSULES 0.02f
// A ray's start and reach are widened by this share in a tree of floats, so that rounding there hides no hit.
#define TP_RAY_ROUNDING 1e-6f

// A sweep only grazes what it touches if the rest of its way would take it in by less than so many of the pair's
// tolerances, and by less than that share of the rest. So the rounding of a floor's normal does not stop a slide on it.
#define TP_GRAZING_TOLERANCES 1.0f
#define TP_GRAZING_SHARE 1e-3f
// A body in a hollow of a mesh takes passes of half a triangle, unless those turn it by less than this many radians.
// Its passes are that short anyway unless the mesh has a triangle narrower than the second share of its outer radius.
#define TP_HOLLOW_PASS_ANGLE 0.004f
#define TP_FINE_HOLLOW_SHARE 0.6f
// Its centre counts as going at least this share of the way of its contact.
#define TP_LEAST_HOLLOW_SHARE 0.1f
// A part that bears on a line counts as about this share of its length wide.
#define TP_LINE_WIDTH_SHARE 1e-4
