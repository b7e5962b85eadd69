#include "solver/fracture/bonds.h"

#include "solver/core/assert.h"
#include "solver/linear/conjugate_gradients.h"
#include "solver/linear/symmetric.h"

enum { MAX_ITERATIONS = 400 };

// `index` is the piece's place in the cluster, and so in the vectors of the solve.
#define EACH_PIECE(cluster, piece) \
  for (uint32_t index = 0; index < (cluster)->clustered_count; index++) \
    for (tp_bonded_piece *piece = &(cluster)->pieces[(cluster)->clustered[index]]; piece; piece = NULL)

static tp_wrench add_scaled(tp_wrench a, tp_wrench b, double factor) {
  return (tp_wrench){tp_dadd_scaled(a.linear, b.linear, factor), tp_dadd_scaled(a.angular, b.angular, factor)};
}

static tp_symmetric inertia_of(const tp_mass *mass) {
  return (tp_symmetric){mass->inertia[0][0], mass->inertia[1][1], mass->inertia[2][2],
                        mass->inertia[0][1], mass->inertia[0][2], mass->inertia[1][2]};
}

static tp_dvec3 momentum_of(const tp_mass *mass, tp_dvec3 spin) {
  tp_symmetric inertia = inertia_of(mass);
  return tp_symmetric_apply(&inertia, spin);
}

// Leaves in each residual what the bonds must supply: the piece's impulse, less what its share of the motion takes.
static void find_residuals(const tp_cluster_view *cluster, tp_dvec3 spin, tp_wrench *residuals) {
  tp_mass whole = {0};
  tp_wrench total = {0};
  bool fixed = false;
  EACH_PIECE(cluster, piece) whole = tp_mass_sum(whole, piece->mass), fixed |= piece->fixed;
  EACH_PIECE(cluster, piece) {
    tp_dvec3 arm = tp_dsub(piece->mass.center, whole.center);
    tp_wrench turning = {tp_dscale(tp_dcross(spin, tp_dcross(spin, arm)), piece->mass.mass),
                         tp_dcross(spin, momentum_of(&piece->mass, spin))};
    residuals[index] = add_scaled(piece->impulse, turning, fixed ? 0 : -1);
    total = add_scaled(total, residuals[index], 1);
    total.angular = tp_dadd(total.angular, tp_dcross(arm, residuals[index].linear));
  }
  tp_dvec3 velocity = tp_dscale(total.linear, 1 / whole.mass);
  tp_dvec3 turn;
  tp_symmetric_solve(inertia_of(&whole), total.angular, &turn);
  EACH_PIECE(cluster, piece) {
    tp_dvec3 own = tp_dadd(velocity, tp_dcross(turn, tp_dsub(piece->mass.center, whole.center)));
    if (!fixed)
      residuals[index] = add_scaled(residuals[index],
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

static void apply_stiffness(void *context, const double *shifts, double *loads) {
  const tp_cluster_view *cluster = context;
  EACH_PIECE(cluster, piece) {
    piece->seen = at_origin(piece, ((const tp_wrench *)shifts)[index]);
    piece->answer = (tp_wrench){0};
  }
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
    ((tp_wrench *)loads)[index] = piece->answer;
  }
}

static void find_stiffnesses(const tp_cluster_view *cluster) {
  EACH_PIECE(cluster, piece) piece->stiffness = piece->turning_stiffness = 0;
  for (uint32_t i = 0; i < 2 * cluster->bond_count; i++) {
    const tp_piece_face *bond = &cluster->touches[cluster->bonds[i / 2]];
    TP_ASSERT(bond->a != bond->b && bond->area >= 0);
    tp_bonded_piece *piece = &cluster->pieces[i % 2 ? bond->b : bond->a];
    tp_dvec3 arm = tp_dsub(bond->center, piece->mass.center);
    piece->stiffness += bond->area;
    piece->turning_stiffness += turning_stiffness(bond) + bond->area * tp_ddot(arm, arm) * 2 / 3;
  }
}

static void precondition(void *context, const double *loads, double *shifts) {
  const tp_cluster_view *cluster = context;
  EACH_PIECE(cluster, piece) {
    tp_wrench load = ((const tp_wrench *)loads)[index];
    tp_wrench shift = {tp_dscale(load.linear, 1 / piece->stiffness),
                       tp_dscale(load.angular, 1 / piece->turning_stiffness)};
    ((tp_wrench *)shifts)[index] = piece->fixed ? (tp_wrench){0} : shift;
  }
}

// Bᵀ S B u = f, for the pieces' tiny elastic shifts u and their unbalanced impulses f. B gives each bond's strain, and
// S is its area, or its second moment. The bonds then carry S B u.
void tp_bonds_solve(const tp_cluster_view *cluster, tp_dvec3 spin, double tolerance) {
  TP_ASSERT(cluster->clustered_count > 0 && tolerance >= 0);
  tp_wrench *shifts = cluster->scratch;
  tp_wrench *residuals = shifts + cluster->clustered_count;
  for (uint32_t i = 0; i < cluster->clustered_count; i++) shifts[i] = (tp_wrench){0};
  find_residuals(cluster, spin, residuals);
  find_stiffnesses(cluster);
  tp_cluster_view view = *cluster;
  tp_linear_system system = {.size = 6 * cluster->clustered_count,
                             .context = &view,
                             .multiply = apply_stiffness,
                             .precondition = precondition,
                             .tolerance = tolerance,
                             .least_curvature = TP_BOND_LEAST_CURVATURE,
                             .max_iterations = MAX_ITERATIONS};
  tp_conjugate_gradients(&system, (double *)shifts, (double *)residuals,
                         (double *)(residuals + cluster->clustered_count));
  EACH_PIECE(cluster, piece) piece->seen = at_origin(piece, shifts[index]);
}
