// Few shapes whose weighted sums give the frames of a mesh that deforms: xₜ ≈ x₀ + Σ wₜₖ sₖ.
#pragma once

#include "server/export/frames.h"

enum { TP_MAX_SHAPES = 128 };

// The weights of different shapes are orthogonal over the frames, and lie from -1 to 1. Start it zeroed, and free its
// arena.
typedef struct tp_principal_shapes {
  tp_vec3 *shapes; // shape by shape
  float *weights;  // frame by frame
  uint32_t count;
  double error; // the farthest that any point is from its place
  tp_arena arena;
} tp_principal_shapes;

// Takes as few as keep every point within the tolerance, or else TP_MAX_SHAPES. `points` runs frame by frame.
bool tp_find_principal_shapes(tp_principal_shapes *result, const tp_vec3 *points, uint32_t point_count,
                              uint32_t frame_count, double tolerance, const tp_export_frames *frames, tp_error *error);
