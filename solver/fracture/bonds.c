#include "solver/fracture/bonds.h"

enum { MAX_ITERATIONS = 400 };

#define EACH_PIECE(cluster, piece) \
  for (const uint32_t *index_ = (cluster)->clustered; index_ < (cluster)->clustered + (cluster)->clustered_count; \
       index_++) \
    for (tp_bonded_piece *piece = &(cluster)->pieces[*index_]; piece; piece = NULL)

static tp_wrench add_scaled(tp_wrench a, tp_wrench b, double factor) {
  return (tp_wrench){tp_dadd_scaled(a.linear, b.linear, factor), tp_dadd_scaled(a.angular, b.angular, factor)};
}

static double dot(tp_wrench a, tp_wrench b) { return tp_ddot(a.linear, b.linear) + tp_ddot(a.angular, b.angular); }

static tp_dvec3 row(const tp_mass *mass, int index) {
  return (tp_dvec3){mass->inertia[index][0], mass->inertia[index][1], mass->inertia[index][2]};
}

static tp_dvec3 momentum_of(const tp_mass *mass, tp_dvec3 spin) {
  return (tp_dvec3){tp_ddot(row(mass, 0), spin), tp_ddot(row(mass, 1), spin), tp_ddot(row(mass, 2), spin)};
}

static tp_dvec3 spin_of(const tp_mass *mass, tp_dvec3 momentum) {
  tp_dvec3 x = tp_dcross(row(mass, 1), row(mass, 2)), y = tp_dcross(row(mass, 2), row(mass, 0)),
           z = tp_dcross(row(mass, 0), row(mass, 1));
  return tp_dscale((tp_dvec3){tp_ddot(x, momentum), tp_ddot(y, momentum), tp_ddot(z, momentum)},
                   1 / tp_ddot(row(mass, 0), x));
}

// Leaves in each residual what the bonds must supply: the piece's impulse, less what its share of the motion takes.
static void find_residuals(const tp_cluster_view *cluster, tp_dvec3 spin) {
  tp_mass whole = {0};
  tp_wrench total = {0};
  bool fixed = false;
  EACH_PIECE(cluster, piece) whole = tp_mass_sum(whole, piece->mass), fixed |= piece->fixed;
  EACH_PIECE(cluster, piece) {
    tp_dvec3 arm = tp_dsub(piece->mass.center, whole.center);
    tp_wrench turning = {tp_dscale(tp_dcross(spin, tp_dcross(spin, arm)), piece->mass.mass),
                         tp_dcross(spin, momentum_of(&piece->mass, spin))};
    piece->residual = add_scaled(piece->impulse, turning, fixed ? 0 : -1);
    total = add_scaled(total, piece->residual, 1);
    total.angular = tp_dadd(total.angular, tp_dcross(arm, piece->residual.linear));
  }
  tp_dvec3 velocity = tp_dscale(total.linear, 1 / whole.mass), turn = spin_of(&whole, total.angular);
  EACH_PIECE(cluster, piece) {
    tp_dvec3 own = tp_dadd(velocity, tp_dcross(turn, tp_dsub(piece->mass.center, whole.center)));
    if (!fixed)
      piece->residual = add_scaled(piece->residual,
                                   (tp_wrench){tp_dscale(own, piece->mass.mass), momentum_of(&piece->mass, turn)}, -1);
  }
}

// A round manifold's second moment of area is about this share of its area squared.
static double turning_stiffness(const tp_piece_face *bond) { return bond->area * bond->area / 8; }

// A shift, as seen at the origin of the whole. There two pieces' shifts can be compared without their arms.
static tp_wrench at_origin(const tp_bonded_piece *piece, tp_wrench shift) {
  return (tp_wrench){tp_dsub(shift.linear, tp_dcross(shift.angular, piece->mass.center)), shift.angular};
}

// From the shifts of its two pieces at the origin.
static inline tp_wrench strain(const tp_piece_face *bond, const tp_wrench *a, const tp_wrench *b) {
  tp_dvec3 turn = tp_dsub(a->angular, b->angular);
  return (tp_wrench){tp_dscale(tp_dadd(tp_dsub(a->linear, b->linear), tp_dcross(turn, bond->center)), bond->area),
                     tp_dscale(turn, turning_stiffness(bond))};
}

tp_wrench tp_bond_impulse(const tp_cluster_view *cluster, const tp_piece_face *bond) {
  return strain(bond, &cluster->pieces[bond->a].seen, &cluster->pieces[bond->b].seen);
}

static void apply_stiffness(const tp_cluster_view *cluster) {
  EACH_PIECE(cluster, piece) piece->seen = at_origin(piece, piece->direction), piece->answer = (tp_wrench){0};
  for (uint32_t i = 0; i < cluster->bond_count; i++) {
    const tp_piece_face *bond = &cluster->touches[cluster->bonds[i]];
    tp_bonded_piece *a = &cluster->pieces[bond->a], *b = &cluster->pieces[bond->b];
    tp_wrench load = strain(bond, &a->seen, &b->seen);
    load.angular = tp_dadd(load.angular, tp_dcross(bond->center, load.linear));
    a->answer = add_scaled(a->answer, load, 1);
    b->answer = add_scaled(b->answer, load, -1);
  }
  EACH_PIECE(cluster, piece) {
    piece->answer.angular = tp_dsub(piece->answer.angular, tp_dcross(piece->mass.center, piece->answer.linear));
  }
}

static void find_stiffnesses(const tp_cluster_view *cluster) {
  EACH_PIECE(cluster, piece)
  piece->shift = piece->direction = (tp_wrench){0}, piece->stiffness = piece->turning_stiffness = 0;
  for (uint32_t i = 0; i < 2 * cluster->bond_count; i++) {
    const tp_piece_face *bond = &cluster->touches[cluster->bonds[i / 2]];
    tp_bonded_piece *piece = &cluster->pieces[i % 2 ? bond->b : bond->a];
    tp_dvec3 arm = tp_dsub(bond->center, piece->mass.center);
    piece->stiffness += bond->area;
    piece->turning_stiffness += turning_stiffness(bond) + bond->area * tp_ddot(arm, arm) * 2 / 3;
  }
}

static tp_wrench preconditioned(const tp_bonded_piece *piece) {
  if (piece->fixed) return (tp_wrench){0};
  return (tp_wrench){tp_dscale(piece->residual.linear, 1 / piece->stiffness),
                     tp_dscale(piece->residual.angular, 1 / piece->turning_stiffness)};
}

// Conjugate gradients on the pieces' tiny elastic shifts.
static void find_shifts(const tp_cluster_view *cluster, double tolerance) {
  double first = 0, previous = 0;
  for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    double size = 0, curvature = 0;
    EACH_PIECE(cluster, piece) size += dot(piece->residual, preconditioned(piece));
    if (!iteration) first = previous = size;
    if (!(size > tolerance * tolerance * first)) return;
    EACH_PIECE(cluster, piece) piece->direction = add_scaled(preconditioned(piece), piece->direction, size / previous);
    apply_stiffness(cluster);
    EACH_PIECE(cluster, piece) curvature += dot(piece->direction, piece->answer);
    if (!(curvature > 1e-12 * size)) return; // only rounding is left, which would move the whole cluster
    EACH_PIECE(cluster, piece) {
      piece->shift = add_scaled(piece->shift, piece->direction, size / curvature);
      piece->residual = add_scaled(piece->residual, piece->answer, -size / curvature);
    }
    previous = size;
  }
}

void tp_bonds_solve(const tp_cluster_view *cluster, tp_dvec3 spin, double tolerance) {
  find_residuals(cluster, spin);
  find_stiffnesses(cluster);
  find_shifts(cluster, tolerance);
  EACH_PIECE(cluster, piece) piece->seen = at_origin(piece, piece->shift);
}
