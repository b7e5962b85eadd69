// glTF's skins and morph targets: applied once as they are at rest, or gathered into a rig.
#include "server/assets/gltf_surface.h"
#include "server/assets/rig_document.h"

#include <stdio.h>

static tp_dvec3 vector_at(const double *values) { return (tp_dvec3){values[0], values[1], values[2]}; }

static tp_gltf_value default_weights(const tp_gltf_primitive *part) {
  tp_gltf_value weights = tp_gltf_get(part->node, "weights");
  return weights.value ? weights : tp_gltf_get(part->mesh, "weights");
}

void tp_gltf_morph(tp_gltf_primitive *part, const char *attribute, tp_gltf_numbers *values) {
  tp_gltf_value targets = tp_gltf_get(part->value, "targets"), weights = default_weights(part);
  for (uint32_t target = 0; target < tp_gltf_count(targets) && target < tp_gltf_count(weights); target++) {
    double weight = tp_gltf_real(tp_gltf_at(weights, target), 0);
    if (!tp_gltf_spend(part->gltf, 10) || weight == 0) continue;
    tp_gltf_numbers moves = tp_gltf_attribute(part, tp_gltf_get(tp_gltf_at(targets, target), attribute), 3);
    for (size_t i = 0; i < 3 * (size_t)moves.count; i++) values->values[i] += weight * moves.values[i];
  }
}

static tp_gltf_value skin_of(tp_gltf_value node) {
  return tp_gltf_follow(tp_gltf_get(node, "skin"), tp_gltf_top(node.gltf, "skins"));
}

// A skin's joints, and what each point of a primitive takes from them, in sets of four.
typedef struct skin_reading {
  uint32_t *nodes;
  tp_affine *binds;
  uint32_t joint_count, set_count;
  struct weight_set {
    tp_gltf_numbers joints, weights;
  } * sets;
} skin_reading;

static void read_weight_sets(tp_gltf_primitive *part, skin_reading *skin) {
  tp_gltf_value attributes = tp_gltf_get(part->value, "attributes");
  if (!attributes.value) return;
  skin->sets = tp_gltf_allocate(part->gltf, &part->arena, attributes.value->count, sizeof *skin->sets);
  for (; !part->gltf->failed && skin->set_count < attributes.value->count; skin->set_count++) {
    char joints[24], weights[24];
    (void)snprintf(joints, sizeof joints, "JOINTS_%u", skin->set_count);
    (void)snprintf(weights, sizeof weights, "WEIGHTS_%u", skin->set_count);
    struct weight_set set = {tp_gltf_attribute(part, tp_gltf_get(attributes, joints), 4),
                             tp_gltf_attribute(part, tp_gltf_get(attributes, weights), 4)};
    if (!set.joints.count || !set.weights.count || !tp_gltf_spend(part->gltf, attributes.value->count)) return;
    for (size_t i = 0; i < 4 * (size_t)set.joints.count; i++)
      if (set.weights.values[i] != 0 && (set.joints.values[i] < 0 || set.joints.values[i] >= skin->joint_count))
        tp_gltf_fail(attributes, "point %zu names a joint that the skin lacks", i / 4);
    skin->sets[skin->set_count] = set;
  }
}

// False if the primitive has no skin, or after a failure.
static bool read_skin(tp_gltf_primitive *part, skin_reading *skin) {
  tp_gltf *gltf = part->gltf;
  tp_gltf_value given = skin_of(part->node), joints = tp_gltf_get(given, "joints");
  *skin = (skin_reading){.joint_count = tp_gltf_count(joints)};
  if (!skin->joint_count) return false;
  skin->nodes = tp_gltf_allocate(gltf, &part->arena, skin->joint_count, sizeof *skin->nodes);
  skin->binds = tp_gltf_allocate(gltf, &part->arena, skin->joint_count, sizeof *skin->binds);
  tp_gltf_value reference = tp_gltf_get(given, "inverseBindMatrices");
  tp_gltf_numbers binds = reference.value ? tp_gltf_accessor(reference, 16, &part->arena) : (tp_gltf_numbers){0};
  for (size_t i = 0; i < skin->joint_count && !gltf->failed; i++) {
    skin->nodes[i] = tp_gltf_index(tp_gltf_required(tp_gltf_at(joints, (uint32_t)i)), gltf->node_count);
    skin->binds[i] = TP_AFFINE_IDENTITY;
    if (i >= binds.count) continue;
    const double *cells = binds.values + 16 * i;
    skin->binds[i] = (tp_affine){{vector_at(cells), vector_at(cells + 4), vector_at(cells + 8)}, vector_at(cells + 12)};
  }
  read_weight_sets(part, skin);
  return skin->set_count && !gltf->failed;
}

// The index-th joint of a point, and its weight.
static tp_bone_share share_at(const skin_reading *skin, size_t point, uint32_t index) {
  const struct weight_set *set = &skin->sets[index / 4];
  double weight = set->weights.values[4 * point + index % 4];
  return (tp_bone_share){weight != 0 ? (uint32_t)set->joints.values[4 * point + index % 4] : 0, weight};
}

static void add_scaled(tp_affine *sum, const tp_affine *term, double factor) {
  for (int i = 0; i < 3; i++) sum->axes[i] = tp_dadd_scaled(sum->axes[i], term->axes[i], factor);
  sum->origin = tp_dadd_scaled(sum->origin, term->origin, factor);
}

// Joints put the points in the world, so they are brought back to the node's own space.
void tp_gltf_skin(tp_gltf_primitive *part) {
  tp_gltf *gltf = part->gltf;
  const tp_affine *world = &gltf->nodes[part->node_index].world;
  skin_reading skin;
  if (tp_affine_determinant(world) == 0 || !read_skin(part, &skin)) return;
  tp_affine back = tp_affine_inverse(world);
  part->skinning = TP_NEW(&part->arena, tp_affine, part->points.count);
  if (!tp_gltf_require_memory(gltf, part->skinning)) return;
  for (uint32_t i = 0; i < skin.joint_count; i++) {
    skin.binds[i] = tp_affine_mul(&gltf->nodes[skin.nodes[i]].world, &skin.binds[i]);
    skin.binds[i] = tp_affine_mul(&back, &skin.binds[i]);
  }
  for (size_t i = 0; i < part->points.count; i++) {
    double total = 0;
    for (uint32_t j = 0; j < 4 * skin.set_count; j++) total += share_at(&skin, i, j).weight;
    if (!(total > 0)) part->skinning[i] = TP_AFFINE_IDENTITY;
    for (uint32_t j = 0; total > 0 && j < 4 * skin.set_count; j++) {
      tp_bone_share share = share_at(&skin, i, j);
      add_scaled(&part->skinning[i], &skin.binds[share.bone], share.weight / total);
    }
    tp_dvec3 point = tp_affine_point(&part->skinning[i], vector_at(part->points.values + 3 * i));
    memcpy(part->points.values + 3 * i, &point, sizeof point);
  }
}

bool tp_gltf_deforms(tp_gltf *gltf, uint32_t node) {
  tp_gltf_value joints = tp_gltf_get(skin_of(tp_gltf_node_value(gltf, node)), "joints");
  for (uint32_t i = 0; i < tp_gltf_count(joints) && tp_gltf_spend(gltf, 10); i++)
    if (tp_gltf_is_animated(gltf, tp_gltf_index(tp_gltf_at(joints, i), gltf->node_count))) return true;
  return gltf->nodes[node].weights.count;
}

typedef struct tp_gltf_rigger {
  TP_ARRAY(tp_bone) bones; // the first undoes the surface's frame
  TP_ARRAY(bool) bound;    // whether each has been given its bind
  tp_index_map node_bones;
  TP_ARRAY(tp_morph) morphs;
  tp_indices share_starts;
  TP_ARRAY(tp_bone_share) shares;
  tp_arena arena;
} tp_gltf_rigger;

static uint32_t add_bone(tp_gltf *gltf, tp_gltf_rigger *rigger, const char *name, uint32_t parent,
                         tp_bone_motion motion) {
  double numbers = 50;
  for (int path = 0; path < TP_BONE_PATH_COUNT; path++) numbers += (double)tp_curve_value_count(&motion.curves[path]);
  tp_gltf_spend(gltf, numbers);
  bool added =
      TP_PUSH(rigger->bones, (tp_bone){name, parent, motion, TP_AFFINE_IDENTITY}) && TP_PUSH(rigger->bound, false);
  return tp_gltf_require_memory(gltf, added) ? rigger->bones.count - 1 : 0;
}

static uint32_t bone_of(tp_gltf *gltf, tp_gltf_rigger *rigger, uint32_t node) {
  if (node == TP_NONE) return 0;
  uint32_t bone = tp_index_map_find(&rigger->node_bones, node);
  if (bone != TP_NONE) return bone;
  char name[TP_GLTF_NAME_SIZE];
  tp_gltf_node_name(gltf, node, name);
  uint32_t parent = bone_of(gltf, rigger, gltf->nodes[node].parent);
  bone = add_bone(gltf, rigger, tp_arena_text(&rigger->arena, name, strlen(name)), parent, gltf->nodes[node].motion);
  tp_gltf_require_memory(gltf, tp_remember(&rigger->node_bones, node, bone));
  return bone;
}

// The node's bone; or, if that has another bind already, a child that stands in the same place.
static uint32_t bind_bone(tp_gltf *gltf, tp_gltf_rigger *rigger, uint32_t node, const tp_affine *bind) {
  uint32_t bone = bone_of(gltf, rigger, node);
  if (gltf->failed) return 0;
  if (rigger->bound.items[bone] &&
      memcmp((const char *)&rigger->bones.items[bone].bind, (const char *)bind, sizeof *bind) != 0)
    bone = add_bone(gltf, rigger, NULL, bone, (tp_bone_motion){.pose = TP_POSE_IDENTITY, .scale = {1, 1, 1}});
  rigger->bones.items[bone].bind = *bind;
  rigger->bound.items[bone] = true;
  return bone;
}

void tp_gltf_start_rig(tp_gltf *gltf, tp_gltf_surface *surface, tp_pose frame) {
  tp_gltf_rigger *rigger = surface->rigger = calloc(1, sizeof *rigger);
  if (!tp_gltf_require_memory(gltf, rigger && TP_PUSH(rigger->share_starts, 0))) return;
  add_bone(gltf, rigger, NULL, TP_NONE,
           (tp_bone_motion){.pose = tp_pose_relative(frame, TP_POSE_IDENTITY), .scale = {1, 1, 1}});
}

// One target's weights, out of the curve that holds those of all.
static tp_curve weight_curve(tp_gltf_primitive *part, tp_gltf_rigger *rigger, uint32_t target) {
  tp_curve all = part->gltf->nodes[part->node_index].weights, own = all;
  if (target >= all.width) return (tp_curve){0};
  own.width = 1;
  double *values = tp_gltf_allocate(part->gltf, &rigger->arena, tp_curve_value_count(&own), sizeof *values);
  for (size_t i = 0; values && i < tp_curve_value_count(&own); i++) values[i] = all.values[i * all.width + target];
  own.values = values;
  return own;
}

static void add_morph(tp_gltf_primitive *part, tp_gltf_rigger *rigger, tp_gltf_value target, uint32_t index) {
  tp_morph morph = {.weight = tp_gltf_real(tp_gltf_at(default_weights(part), index), 0),
                    .curve = weight_curve(part, rigger, index)};
  if (!morph.curve.count && morph.weight == 0) return;
  tp_gltf_numbers moves = tp_gltf_attribute(part, tp_gltf_get(target, "POSITION"), 3);
  size_t moved = 0;
  for (size_t i = 0; i < moves.count; i++) moved += tp_dlength(vector_at(moves.values + 3 * i)) > 0;
  uint32_t *points = TP_NEW(&rigger->arena, uint32_t, moved);
  tp_dvec3 *offsets = TP_NEW(&rigger->arena, tp_dvec3, moved);
  if (!tp_gltf_require_memory(part->gltf, points && offsets) || !moved) return;
  for (size_t i = 0; i < moves.count; i++) {
    if (!(tp_dlength(vector_at(moves.values + 3 * i)) > 0)) continue;
    points[morph.count] = part->first_point + (uint32_t)i;
    offsets[morph.count++] = tp_affine_vector(part->transform, vector_at(moves.values + 3 * i));
  }
  morph.points = points;
  morph.offsets = offsets;
  tp_gltf_require_memory(part->gltf, TP_PUSH(rigger->morphs, morph));
}

// The surface holds the points after `transform`, so each bind starts by undoing that. Points without a skin follow
// their node.
void tp_gltf_add_rig(tp_gltf_primitive *part, tp_gltf_rigger *rigger) {
  tp_gltf *gltf = part->gltf;
  tp_gltf_value targets = tp_gltf_get(part->value, "targets");
  for (uint32_t i = 0; i < tp_gltf_count(targets) && tp_gltf_spend(gltf, 10); i++)
    add_morph(part, rigger, tp_gltf_at(targets, i), i);
  bool follows = isnormal(tp_affine_determinant(part->transform));
  tp_affine undoing = follows ? tp_affine_inverse(part->transform) : TP_AFFINE_IDENTITY;
  skin_reading skin;
  bool skinned = follows && read_skin(part, &skin);
  uint32_t own = follows && !skinned ? bind_bone(gltf, rigger, part->node_index, &undoing) : 0;
  uint32_t *bones = skinned ? tp_gltf_allocate(gltf, &part->arena, skin.joint_count, sizeof *bones) : NULL;
  for (size_t i = 0; i < part->points.count && !gltf->failed; i++) {
    bool added = !own || TP_PUSH(rigger->shares, (tp_bone_share){own, 1});
    for (uint32_t j = 0; bones && j < 4 * skin.set_count; j++) {
      tp_bone_share share = share_at(&skin, i, j);
      if (share.weight == 0) continue;
      if (!bones[share.bone]) {
        tp_affine bind = tp_affine_mul(&skin.binds[share.bone], &undoing);
        bones[share.bone] = bind_bone(gltf, rigger, skin.nodes[share.bone], &bind);
      }
      added &= TP_PUSH(rigger->shares, (tp_bone_share){bones[share.bone], share.weight});
    }
    tp_gltf_require_memory(gltf, added && TP_PUSH(rigger->share_starts, rigger->shares.count));
  }
}

bool tp_gltf_attach_rig(tp_gltf_rigger *rigger, tp_mesh *mesh, tp_error *error) {
  tp_rig rig = {rigger->bones.items,  rigger->morphs.items, rigger->share_starts.items,
                rigger->shares.items, rigger->bones.count,  rigger->morphs.count};
  return tp_rig_attach(&rig, mesh, (tp_dvec3){1, 1, 1}, TP_POSE_IDENTITY, error);
}

void tp_gltf_free_rig(tp_gltf_rigger *rigger) {
  if (!rigger) return;
  TP_RELEASE(rigger->bones);
  TP_RELEASE(rigger->bound);
  TP_RELEASE(rigger->morphs);
  TP_RELEASE(rigger->share_starts);
  TP_RELEASE(rigger->shares);
  tp_index_map_free(&rigger->node_bones);
  tp_arena_free(&rigger->arena);
  free(rigger);
}
