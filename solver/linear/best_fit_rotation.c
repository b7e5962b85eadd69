#include "solver/linear/best_fit_rotation.h"

#include <string.h>

enum { SQUARINGS = 36 };

void tp_alignment_lean(tp_alignment *sums, tp_dquat rotation, double weight) {
  for (int i = 0; i < 3; i++) {
    tp_dvec3 axis = {i == 0, i == 1, i == 2};
    tp_alignment_add(sums, axis, tp_drotate(rotation, axis), weight);
  }
}

// Also scales it, so that its trace is 1.
static void square(double matrix[4][4]) {
  double product[4][4] = {{0}}, trace = 0;
  for (int i = 0; i < 4; i++) {
    for (int j = 0; j < 4; j++)
      for (int k = 0; k < 4; k++) product[i][j] += matrix[i][k] * matrix[k][j];
    trace += product[i][i];
  }
  for (int i = 0; i < 16; i++) product[i / 4][i % 4] /= trace;
  memcpy(matrix, product, sizeof product);
}

// It is the eigenvector of this matrix's largest eigenvalue, which is all that is left of a high power.
tp_dquat tp_alignment_rotation(const tp_alignment *sums) {
  double size = tp_dlength(sums->x) + tp_dlength(sums->y) + tp_dlength(sums->z);
  if (!(size > 1e-150)) return TP_DQUAT_IDENTITY;
  tp_dvec3 x = tp_dscale(sums->x, 1 / size), y = tp_dscale(sums->y, 1 / size), z = tp_dscale(sums->z, 1 / size);
  double matrix[4][4] = {{1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y},
                         {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                         {z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                         {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
  for (int i = 0; i < SQUARINGS; i++) square(matrix);
  int best = 3;
  for (int i = 0; i < 3; i++)
    if (matrix[i][i] > matrix[best][best]) best = i;
  return tp_dquat_normalize((tp_dquat){matrix[best][0], matrix[best][1], matrix[best][2], matrix[best][3]});
}
