// The wet part of a floating hull, eight triangles at a time.
#include "solver/core/lanes.h"
#include "solver/forces/immersion.h"

// Six times the volumes of tetrahedra with their tip at the origin, and 24 times their moments.
typedef struct cones {
  tp_lanes volumes;
  tp_lanes3 moments;
} cones;

// Adds the parts of eight triangles that are under y = 0. Where one corner is on its own side of that, the tip that it
// makes with the crossings of its edges is all that is wet; or it is dry, and is taken from the whole.
TP_INLINE_ALWAYS void add_cones(cones *sums, const tp_lanes3 corners[3]) {
  const tp_lanes zero = tp_splat(0), one = tp_splat(1);
  tp_lanes3 a = corners[0], b = corners[1], c = corners[2];
  tp_mask wet[3] = {tp_less(a.y, zero), tp_less(b.y, zero), tp_less(c.y, zero)},
          mostly = (wet[0] & wet[1]) | (wet[2] & (wet[0] | wet[1]));
  tp_lanes volumes = a.x * (b.y * c.z - b.z * c.y) + a.y * (b.z * c.x - b.x * c.z) + a.z * (b.x * c.y - b.y * c.x);
  tp_lanes whole = tp_keep(mostly, volumes), signed_volumes = tp_select(mostly, -volumes, volumes);
  tp_lanes shares[3], weights[3] = {whole, whole, whole};
#pragma GCC unroll 3
  for (int i = 0; i < 3; i++)
    shares[i] = corners[i].y / tp_select(wet[i] ^ wet[(i + 1) % 3], corners[i].y - corners[(i + 1) % 3].y, one);
  sums->volumes += whole;
#pragma GCC unroll 3
  for (int i = 0; i < 3; i++) {
    tp_lanes ahead = shares[i], behind = 1 - shares[(i + 2) % 3];
    tp_lanes tip = tp_keep(wet[i] ^ mostly, signed_volumes * ahead * behind);
    sums->volumes += tip;
    weights[i] += tip * (3 - ahead - behind);
    weights[(i + 1) % 3] += tip * ahead;
    weights[(i + 2) % 3] += tip * behind;
  }
  sums->moments.x += a.x * weights[0] + b.x * weights[1] + c.x * weights[2];
  sums->moments.y += a.y * weights[0] + b.y * weights[1] + c.y * weights[2];
  sums->moments.z += a.z * weights[0] + b.z * weights[1] + c.z * weights[2];
}

TP_INLINE_ALWAYS float total(tp_lanes a) { return ((a[0] + a[4]) + (a[1] + a[5])) + ((a[2] + a[6]) + (a[3] + a[7])); }

static const uint8_t *cut_into_fans(const tp_hull *hull, uint8_t (*room)[3]) {
  for (uint32_t face = 0, count = 0; face < hull->face_count; face++) {
    for (uint32_t first = hull->face_starts[face], i = first + 2; i < hull->face_starts[face + 1]; i++, count++) {
      room[count][0] = hull->corners[first];
      room[count][1] = hull->corners[i - 1];
      room[count][2] = hull->corners[i];
    }
  }
  return room[0];
}

static tp_immersion floating_hull(const tp_hull *hull, const float *points, tp_vec3 origin) {
  uint8_t room[2 * TP_HULL_MAX_VERTICES][3];
  const uint8_t *fans = hull->corners;
  uint32_t count = hull->face_starts[hull->face_count] - 2 * hull->face_count;
  if (count > hull->face_count) fans = cut_into_fans(hull, room);
  cones sums = {0};
  for (uint32_t first = 0; first < count; first += TP_LANES) {
    tp_lanes3 corners[3];
#pragma GCC unroll 3
    for (uint32_t corner = 0; corner < 3; corner++) {
      const float *rows[TP_LANES];
      // Spare lanes get a triangle with no area.
#pragma GCC unroll 8
      for (uint32_t i = 0; i < TP_LANES; i++)
        rows[i] = points + (first + i < count ? (size_t)4 * fans[3 * (first + i) + corner] : 0);
      corners[corner] = tp_gather3(rows, 0, NULL);
    }
    add_cones(&sums, corners);
  }
  float volume = total(sums.volumes) / 6;
  tp_vec3 moment = {total(sums.moments.x), total(sums.moments.y), total(sums.moments.z)};
  return (tp_immersion){volume, tp_add_scaled(tp_scale(moment, 1.0f / 24), origin, volume)};
}

const tp_immersion_kernels TP_KERNEL(tp_immersion_kernels) = {floating_hull};
