#include "server/assets/rig_document.h"

#include "solver/core/array.h"

typedef struct curve_parameters {
  bool given;
  tp_list times, values;
  int interpolation;
} curve_parameters;

typedef struct bone_parameters {
  const char *name;
  int64_t parent;
  tp_dvec3 position, scale;
  tp_rotation rotation;
  tp_list bind;
  curve_parameters position_curve, rotation_curve, scale_curve;
} bone_parameters;

typedef struct morph_parameters {
  tp_list points, offsets;
  double weight;
  curve_parameters weight_curve;
} morph_parameters;

#define FAR TP_RANGE(-1e30, 1e30)
#define INDEX TP_ITEM(INTEGER, TP_RANGE(0, INT32_MAX))

static const char *const interpolations[] = {"linear", "step", "cubic", NULL};
static const char *const curve_names[] = {"position_curve", "rotation_curve", "scale_curve"};

static const tp_parameter curve_rows[] = {
    TP_ROW(LIST, curve_parameters, times, TP_ITEM(REAL, FAR), .flags = TP_REQUIRED, .unit = "s",
           .help = "Of the keys, in the clip."),
    TP_ROW(LIST, curve_parameters, values, TP_ITEM(REAL, FAR), .flags = TP_REQUIRED,
           .help = "The numbers of all keys in one run. A `cubic` key is its slope in, its value and its slope out."),
    TP_ROW(CHOICE, curve_parameters, interpolation, .choices = interpolations, .help = "As in glTF."),
};
static const tp_table curve_table = TP_TABLE(curve_parameters, curve_rows);

#define CURVE(type, field) \
  TP_ROW(GROUP, type, field##_curve, .table = &curve_table, .flags = TP_OPTIONAL, \
         .help = "Its `" #field "` over the clip.")

static const tp_parameter bone_rows[] = {
    TP_ROW(NAME, bone_parameters, name, .help = "For people to read."),
    TP_ROW(INTEGER, bone_parameters, parent, TP_RANGE(0, INT32_MAX), .flags = TP_OPTIONAL,
           .help = "The index of an earlier bone."),
    TP_ROW(REAL, bone_parameters, position, .width = 3, FAR, .unit = "m",
           .help = "In its parent's space, or the mesh's."),
    TP_ROW(ROTATION, bone_parameters, rotation, .help = "In that space."),
    TP_ROW(REAL, bone_parameters, scale, .width = 3, .initial = {1, 1, 1}, FAR, .flags = TP_ONE_FOR_ALL,
           .help = "Along its own axes."),
    TP_ROW(LIST, bone_parameters, bind, TP_ITEM(REAL, .width = 3, FAR),
           .help = "The three axes and the origin of the transform from the mesh's space to the bone's: glTF's "
                   "inverse bind matrix. Left out, the points stay in place while no curve moves a bone."),
    CURVE(bone_parameters, position),
    CURVE(bone_parameters, rotation),
    CURVE(bone_parameters, scale),
};

static const tp_parameter morph_rows[] = {
    TP_ROW(LIST, morph_parameters, offsets, TP_ITEM(REAL, .width = 3, FAR), .flags = TP_REQUIRED, .unit = "m",
           .help = "How far each point moves at a weight of 1."),
    TP_ROW(LIST, morph_parameters, points, INDEX, .help = "The points that the offsets are for; all if left out."),
    TP_ROW(REAL, morph_parameters, weight, FAR, .help = "A factor on the offsets."),
    CURVE(morph_parameters, weight),
};

static const tp_parameter rig_rows[] = {
    TP_ROW(LIST, tp_rig_parameters, bones,
           TP_ITEM(GROUP, .table = &(const tp_table)TP_TABLE(bone_parameters, bone_rows)),
           .help = "Parents come first."),
    TP_ROW(LIST, tp_rig_parameters, bone_indices, TP_ITEM(LIST, INDEX),
           .help = "For each point, the bones that move it: any number."),
    TP_ROW(LIST, tp_rig_parameters, bone_weights, TP_ITEM(LIST, TP_ITEM(REAL, FAR)),
           .help = "For each point, the shares of those bones. They need not add up to 1."),
    TP_ROW(LIST, tp_rig_parameters, morphs,
           TP_ITEM(GROUP, .table = &(const tp_table)TP_TABLE(morph_parameters, morph_rows)),
           .help = "Morph targets, which act before the bones."),
};
const tp_table tp_rig_table = TP_TABLE(tp_rig_parameters, rig_rows);

static bool read_curve(tp_curve *curve, const curve_parameters *given, uint32_t width, const char *name,
                       tp_error *error) {
  *curve = (tp_curve){given->times.items, given->values.items, given->times.count, width, given->interpolation};
  if (given->values.count != tp_curve_value_count(curve))
    return tp_invalid(error, "%s.values: has %u numbers, but its %u times need %zu", name, given->values.count,
                      curve->count, (size_t)tp_curve_value_count(curve));
  for (uint32_t i = 1; i < curve->count; i++)
    if (curve->times[i] < curve->times[i - 1]) return tp_invalid(error, "%s.times[%u]: times must rise", name, i);
  return true;
}

// `rests` holds where the bones before this one are without their curves.
static bool read_bone(tp_bone *bone, const bone_parameters *given, uint32_t index, tp_affine *rests, tp_error *error) {
  if (given->parent != TP_UNSET && given->parent >= index) return tp_invalid(error, "parent: must be an earlier bone");
  if (given->bind.given && given->bind.count != 4) return tp_invalid(error, "bind: must be three axes and an origin");
  bone->name = given->name;
  bone->parent = given->parent == TP_UNSET ? TP_NONE : (uint32_t)given->parent;
  bone->motion = (tp_bone_motion){.pose = {given->position, given->rotation.quaternion}, .scale = given->scale};
  rests[index] = tp_bone_motion_at(&bone->motion, 0);
  if (bone->parent != TP_NONE) rests[index] = tp_affine_mul(&rests[bone->parent], &rests[index]);
  if (given->bind.given)
    memcpy(&bone->bind, given->bind.items, sizeof bone->bind);
  else if (isnormal(tp_affine_determinant(&rests[index])))
    bone->bind = tp_affine_inverse(&rests[index]);
  else
    return tp_invalid(error, "bind: a bone that is scaled to nothing needs one");
  const curve_parameters *curves[] = {&given->position_curve, &given->rotation_curve, &given->scale_curve};
  for (int path = 0; path < TP_BONE_PATH_COUNT; path++)
    if (!read_curve(&bone->motion.curves[path], curves[path], path == TP_BONE_ROTATION ? 4 : 3, curve_names[path],
                    error))
      return false;
  return true;
}

static bool read_morph(tp_morph *morph, const morph_parameters *given, uint32_t point_count, tp_arena *arena,
                       tp_error *error) {
  uint32_t count = given->points.given ? given->points.count : point_count;
  if (given->offsets.count != count)
    return tp_invalid(error, "offsets: has %u for %u points", given->offsets.count, count);
  uint32_t *points = TP_NEW(arena, uint32_t, count);
  if (!points) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < count; i++) {
    points[i] = given->points.given ? (uint32_t)((const int64_t *)given->points.items)[i] : i;
    if (points[i] >= point_count)
      return tp_invalid(error, "points[%u]: is %u, but the mesh has %u, numbered from 0", i, points[i], point_count);
  }
  *morph = (tp_morph){.points = points, .offsets = given->offsets.items, .count = count, .weight = given->weight};
  return read_curve(&morph->curve, &given->weight_curve, 1, "weight_curve", error);
}

static bool read_shares(tp_rig *rig, const tp_rig_parameters *given, uint32_t point_count, tp_arena *arena,
                        tp_error *error) {
  const tp_list *indices = given->bone_indices.items, *weights = given->bone_weights.items;
  bool skinned = given->bone_indices.given || given->bone_weights.given;
  if (skinned && (given->bone_indices.count != point_count || given->bone_weights.count != point_count))
    return tp_invalid(error, "rig: \"bone_indices\" and \"bone_weights\" each need a list for each of the %u points",
                      point_count);
  uint32_t *starts = TP_NEW(arena, uint32_t, (size_t)point_count + 1);
  for (uint32_t i = 0; starts && skinned && i < point_count; i++) starts[i + 1] = starts[i] + indices[i].count;
  tp_bone_share *shares = starts ? TP_NEW(arena, tp_bone_share, starts[point_count]) : NULL;
  if (!shares) return tp_out_of_memory(error);
  rig->share_starts = starts;
  rig->shares = shares;
  for (uint32_t i = 0; skinned && i < point_count; i++) {
    if (weights[i].count != indices[i].count)
      return tp_invalid(error, "rig.bone_weights[%u]: has %u for %u bones", i, weights[i].count, indices[i].count);
    for (uint32_t j = 0; j < indices[i].count; j++, shares++) {
      *shares =
          (tp_bone_share){(uint32_t)((const int64_t *)indices[i].items)[j], ((const double *)weights[i].items)[j]};
      if (shares->bone >= rig->bone_count)
        return tp_invalid(error, "rig.bone_indices[%u]: names bone %u, but there are %u, numbered from 0", i,
                          shares->bone, rig->bone_count);
    }
  }
  return true;
}

bool tp_read_rig(tp_rig *rig, const tp_rig_parameters *given, uint32_t point_count, tp_arena *arena, tp_error *error) {
  tp_bone *bones = TP_NEW(arena, tp_bone, given->bones.count);
  tp_affine *rests = TP_NEW(arena, tp_affine, given->bones.count);
  tp_morph *morphs = TP_NEW(arena, tp_morph, given->morphs.count);
  if (!bones || !rests || !morphs) return tp_out_of_memory(error);
  *rig =
      (tp_rig){.bones = bones, .morphs = morphs, .bone_count = given->bones.count, .morph_count = given->morphs.count};
  for (uint32_t i = 0; i < rig->bone_count; i++) {
    if (read_bone(&bones[i], (const bone_parameters *)given->bones.items + i, i, rests, error)) continue;
    tp_error_locate(error, error->warning_count, "rig.bones[%u]", i);
    return false;
  }
  for (uint32_t i = 0; i < rig->morph_count; i++) {
    if (read_morph(&morphs[i], (const morph_parameters *)given->morphs.items + i, point_count, arena, error)) continue;
    tp_error_locate(error, error->warning_count, "rig.morphs[%u]", i);
    return false;
  }
  return read_shares(rig, given, point_count, arena, error);
}

static bool copy_curve(tp_arena *arena, tp_curve *curve) {
  curve->times = tp_arena_copy(arena, curve->times, curve->count * sizeof(double));
  curve->values = tp_arena_copy(arena, curve->values, tp_curve_value_count(curve) * sizeof(double));
  return curve->times && curve->values;
}

static bool is_moderate(const tp_affine *transform) {
  double size = tp_dlength(transform->origin);
  for (int i = 0; i < 3; i++) size += tp_dlength(transform->axes[i]);
  return size <= 1e30;
}

// A transform T of the mesh becomes a new root bone, and each bind B becomes B T⁻¹.
static bool copy_bones(tp_rig *copy, tp_arena *arena, const tp_bone_motion *root, tp_error *error) {
  uint32_t added = root && copy->bone_count;
  tp_bone *bones = TP_NEW(arena, tp_bone, (size_t)copy->bone_count + added);
  if (!bones) return tp_out_of_memory(error);
  tp_affine undoing = TP_AFFINE_IDENTITY;
  if (added) {
    tp_affine transform = tp_bone_motion_at(root, 0);
    undoing = tp_affine_inverse(&transform);
    bones[0] = (tp_bone){NULL, TP_NONE, *root, TP_AFFINE_IDENTITY};
  }
  for (uint32_t i = 0; i < copy->bone_count; i++) {
    tp_bone *bone = &bones[added + i];
    *bone = copy->bones[i];
    if (added) {
      bone->parent = bone->parent == TP_NONE ? 0 : bone->parent + 1;
      bone->bind = tp_affine_mul(&bone->bind, &undoing);
    }
    if (!is_moderate(&bone->bind)) return tp_invalid(error, "rig: bone %u, or the mesh, is scaled too far", i);
    bool copied = !bone->name || (bone->name = tp_arena_text(arena, bone->name, strlen(bone->name)));
    for (int path = 0; path < TP_BONE_PATH_COUNT; path++) copied &= copy_curve(arena, &bone->motion.curves[path]);
    if (!copied) return tp_out_of_memory(error);
  }
  copy->bones = bones;
  copy->bone_count += added;
  return true;
}

static bool copy_morphs(tp_rig *copy, tp_arena *arena, const tp_affine *transform) {
  tp_morph *morphs = tp_arena_copy(arena, copy->morphs, copy->morph_count * sizeof *morphs);
  for (uint32_t i = 0; morphs && i < copy->morph_count; i++) {
    tp_morph *morph = &morphs[i];
    tp_dvec3 *offsets = tp_arena_copy(arena, morph->offsets, morph->count * sizeof *offsets);
    morph->points = tp_arena_copy(arena, morph->points, morph->count * sizeof *morph->points);
    if (!offsets || !morph->points || !copy_curve(arena, &morph->curve)) return false;
    for (uint32_t j = 0; transform && j < morph->count; j++) offsets[j] = tp_affine_vector(transform, offsets[j]);
    morph->offsets = offsets;
  }
  copy->morphs = morphs;
  return morphs;
}

bool tp_rig_attach(const tp_rig *rig, tp_mesh *mesh, tp_dvec3 scale, tp_pose pose, tp_error *error) {
  tp_arena *arena = &mesh->arena;
  bool moved = scale.x != 1 || scale.y != 1 || scale.z != 1 || pose.rotation.w != 1;
  tp_affine transform = tp_affine_from(pose, scale);
  size_t count = mesh->data.point_count;
  tp_rig *copy = tp_arena_copy(arena, rig, sizeof *rig);
  tp_bone_share *shares = tp_arena_copy(arena, rig->shares, rig->share_starts[count] * sizeof *shares);
  const uint32_t *starts = tp_arena_copy(arena, rig->share_starts, (count + 1) * sizeof *starts);
  if (!copy || !shares || !starts || !copy_morphs(copy, arena, moved ? &transform : NULL))
    return tp_out_of_memory(error);
  if (!copy_bones(copy, arena, moved ? &(tp_bone_motion){.pose = pose, .scale = scale} : NULL, error)) return false;
  for (uint32_t i = 0; i < starts[count]; i++) shares[i].bone += copy->bone_count - rig->bone_count;
  copy->shares = shares;
  copy->share_starts = starts;
  mesh->rig = copy;
  return true;
}

static void write_curve(tp_members *owner, const char *key, const tp_curve *curve) {
  if (!curve->count) return;
  tp_members map = tp_members_begin(tp_key(owner, key));
  tp_write_reals(tp_key(&map, "times"), curve->times, curve->count);
  tp_write_reals(tp_key(&map, "values"), curve->values, tp_curve_value_count(curve));
  tp_write_text(tp_key(&map, "interpolation"), interpolations[curve->interpolation]);
  tp_members_end(&map);
}

static void write_bone(tp_buffer *out, const tp_bone *bone) {
  tp_members map = tp_members_begin(out);
  if (bone->name) tp_write_text(tp_key(&map, "name"), bone->name);
  if (bone->parent != TP_NONE) tp_write_integer(tp_key(&map, "parent"), bone->parent);
  tp_members_pose(&map, bone->motion.pose);
  tp_write_vector(tp_key(&map, "scale"), bone->motion.scale);
  tp_write_list(tp_key(&map, "bind"), 4);
  for (int i = 0; i < 3; i++) tp_write_vector(out, bone->bind.axes[i]);
  tp_write_vector(out, bone->bind.origin);
  for (int path = 0; path < TP_BONE_PATH_COUNT; path++)
    write_curve(&map, curve_names[path], &bone->motion.curves[path]);
  tp_members_end(&map);
}

static void write_morph(tp_buffer *out, const tp_morph *morph) {
  tp_members map = tp_members_begin(out);
  tp_write_list(tp_key(&map, "points"), morph->count);
  for (uint32_t i = 0; i < morph->count; i++) tp_write_integer(out, morph->points[i]);
  tp_write_list(tp_key(&map, "offsets"), morph->count);
  for (uint32_t i = 0; i < morph->count; i++) tp_write_vector(out, morph->offsets[i]);
  tp_write_real(tp_key(&map, "weight"), morph->weight);
  write_curve(&map, "weight_curve", &morph->curve);
  tp_members_end(&map);
}

static void write_shares(tp_buffer *out, const tp_mesh *mesh, bool weights) {
  const tp_rig *rig = mesh->rig;
  tp_write_list(out, mesh->data.point_count);
  for (uint32_t i = 0; i < mesh->data.point_count; i++) {
    tp_write_list(out, rig->share_starts[i + 1] - rig->share_starts[i]);
    for (uint32_t j = rig->share_starts[i]; j < rig->share_starts[i + 1]; j++) {
      if (weights)
        tp_write_real(out, rig->shares[j].weight);
      else
        tp_write_integer(out, rig->shares[j].bone);
    }
  }
}

void tp_write_rig(tp_buffer *out, const tp_mesh *mesh) {
  const tp_rig *rig = mesh->rig;
  tp_members map = tp_members_begin(out);
  if (rig->bone_count) {
    tp_write_list(tp_key(&map, "bones"), rig->bone_count);
    for (uint32_t i = 0; i < rig->bone_count; i++) write_bone(out, &rig->bones[i]);
    write_shares(tp_key(&map, "bone_indices"), mesh, false);
    write_shares(tp_key(&map, "bone_weights"), mesh, true);
  }
  if (rig->morph_count) tp_write_list(tp_key(&map, "morphs"), rig->morph_count);
  for (uint32_t i = 0; i < rig->morph_count; i++) write_morph(out, &rig->morphs[i]);
  tp_members_end(&map);
}

static double later(double time, const tp_curve *curve) {
  return curve->count ? tp_dmax(time, curve->times[curve->count - 1]) : time;
}

double tp_rig_duration(const tp_rig *rig) {
  double time = 0;
  for (uint32_t i = 0; i < rig->bone_count; i++)
    for (int path = 0; path < TP_BONE_PATH_COUNT; path++) time = later(time, &rig->bones[i].motion.curves[path]);
  for (uint32_t i = 0; i < rig->morph_count; i++) time = later(time, &rig->morphs[i].curve);
  return time;
}
