// A solid's centre and inertia.
#include "solver/model/solid_size.h"

#include "solver/core/tolerances/model.h"

#include "solver/collision/convex.h"

static void set_inertia(tp_solid *solid, const tp_mass *mass, double least_share) {
  tp_dquat axes;
  tp_dvec3 gyration = tp_dscale(tp_mass_principal(mass, &axes), 1 / mass->mass);
  double least = gyration.z * least_share;
  solid->gyration = tp_narrow(tp_dhighest(gyration, (tp_dvec3){least, least, least}));
  solid->axes = tp_quat_narrow(axes);
}

static tp_dvec3 choose_center(const tp_part *parts, uint32_t count, const tp_mass *mass,
                              const tp_solid_recipe *recipe) {
  if (mass->mass <= 0) return (tp_dvec3){0};
  if (recipe->center.form == TP_CENTER_GIVEN) return tp_dmul(recipe->center.point, recipe->scale);
  if (recipe->center.name != TP_CENTER_BOUNDS)
    return recipe->center.name == TP_CENTER_ORIGIN ? (tp_dvec3){0} : mass->center;
  tp_box bounds = TP_BOX_EMPTY;
  for (uint32_t i = 0; i < count; i++) bounds = tp_box_union(bounds, tp_part_bounds(&parts[i], parts[i].pose));
  return tp_widen(tp_lerp(bounds.min, bounds.max, 0.5f));
}

bool tp_solid_assemble(tp_solid *solid, tp_part *parts, uint32_t count, const tp_mass *mass,
                       const tp_solid_recipe *recipe) {
  *solid = (tp_solid){.center = choose_center(parts, count, mass, recipe),
                      .axes = TP_QUAT_IDENTITY,
                      .gyration = {1, 1, 1},
                      .volume = mass->volume,
                      .weight = mass->mass / recipe->density};
  // A needle's inertia about its own axis would be lost in the floats of the others.
  if (mass->mass > 0) set_inertia(solid, mass, 1e-5);
  for (uint32_t i = 0; i < count; i++) {
    parts[i].pose.position = tp_narrow(tp_dsub(tp_widen(parts[i].pose.position), solid->center));
    solid->endless |= parts[i].kind == TP_PART_PLANE;
    solid->concave |= parts[i].kind == TP_PART_PLANE || parts[i].kind == TP_PART_SURFACE;
  }
  bool whole = tp_collider_init(&solid->collider, parts, count);
  tp_solid_set_inner_radius(solid, solid->collider.inner_radius);
  return whole;
}

static tp_mass about_axes(double mass, tp_dvec3 gyration, tp_pose pose) {
  tp_dvec3 moments = tp_dscale(gyration, mass);
  return tp_mass_moved((tp_mass){.mass = mass, .inertia = {{moments.x, 0, 0}, {0, moments.y, 0}, {0, 0, moments.z}}},
                       pose);
}

tp_mass tp_solid_mass(const tp_solid *solid, double mass) {
  tp_mass result = about_axes(mass, tp_widen(solid->gyration), (tp_pose){solid->center, tp_quat_widen(solid->axes)});
  result.volume = solid->volume;
  return result;
}

void tp_solid_set_gyration(tp_solid *solid, tp_dvec3 gyration, tp_dquat rotation) {
  double largest = tp_dmax(gyration.x, tp_dmax(gyration.y, gyration.z));
  double infinite = TP_INFINITE_MOMENT_RATIO * (largest > 0 ? largest : TP_INFINITE_MOMENT_RATIO * solid->gyration.z);
  double moments[] = {gyration.x, gyration.y, gyration.z};
  for (int i = 0; i < 3; i++) moments[i] = tp_dclamp(moments[i] > 0 ? moments[i] : infinite, 1e-12, 1e15);
  tp_mass mass = about_axes(1, (tp_dvec3){moments[0], moments[1], moments[2]}, (tp_pose){.rotation = rotation});
  set_inertia(solid, &mass, 0.1 / TP_INFINITE_MOMENT_RATIO);
}
