// Finds what is near the faces of a polyhedron.
#pragma once

#include "solver/geometry/polyhedron.h"
#include "solver/geometry/tree.h"

// It borrows the polyhedron.
typedef struct tp_face_tree {
  const tp_polyhedron *solid;
  tp_tree tree;
} tp_face_tree;

bool tp_face_tree_build(tp_face_tree *tree, const tp_polyhedron *solid); // false when memory runs out; free it anyway
void tp_face_tree_free(tp_face_tree *tree);

double tp_face_distance(const tp_polyhedron *solid, const tp_polyhedron_face *face, tp_dvec3 point);

// To the nearest face, or `reach` if that is less.
double tp_face_tree_distance(const tp_face_tree *tree, tp_dvec3 point, double reach);

// Whether a corner of the other lies within `gap` of a face, or one of its edges passes through one.
bool tp_face_tree_meets(const tp_face_tree *tree, const tp_polyhedron *other, double gap);
