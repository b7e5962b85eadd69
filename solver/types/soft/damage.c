// A state's `dents` holds the change of each spring's rest value, and then three numbers for each point of the shape
// that is conserved.
#include "solver/geometry/mesh_builder.h"
#include "solver/points/constraints/spring_state.h"
#include "solver/types/soft/body.h"

void tp_soft_mend(tp_soft *soft) {
  const tp_spring_layout *layout = soft->springs.layout;
  tp_springs_clear(&soft->springs);
  soft->rests_known = false;
  for (uint32_t i = 0; i < layout->spring_count; i++) soft->torn.items[i] = false;
  for (uint32_t i = 0; i < soft->point_object.set.count; i++) soft->matching.points.items[i] = (tp_match){0};
  soft->matching.rotation = soft->point_object.first_pose.rotation;
  soft->matching.further_rotations.count = 0;
  tp_soft_count_components(soft);
}

static void break_spring(tp_soft *soft, uint32_t index) {
  TP_SPRING(&soft->springs, index, broken) = 1;
  soft->torn.items[index] = true;
}

static void reshape(tp_soft *soft) {
  tp_soft_tune(soft);
  tp_context_mark_shaped(&soft->point_object.object);
}

void tp_soft_heed_tears(tp_soft *soft) {
  if (!soft->springs.yields || !atomic_exchange(&soft->springs.tore, false)) return;
  soft->tore = true;
  tp_soft_let_go(soft);
}

float tp_soft_since_tear(const tp_soft *soft, float seconds) {
  const tp_point_set *set = &soft->point_object.set;
  float most = 0;
  for (uint32_t i = 0; i < tp_soft_model_of(soft)->edge_count; i++) {
    if (soft->torn.items[i] || TP_SPRING(&soft->springs, i, broken) == 0) continue;
    const uint32_t *ends = soft->springs.layout->springs[i].points;
    tp_vec3 span = tp_sub(set->rows[ends[1]].at, set->rows[ends[0]].at);
    float growth = tp_dot(tp_normalize(span), tp_sub(set->velocities[ends[1]], set->velocities[ends[0]])) * seconds;
    float excess = tp_length(span) - TP_SPRING(&soft->springs, i, tear);
    most = tp_max(most, excess < growth ? excess / growth : 1);
  }
  return most;
}

void tp_soft_tell_tears(tp_soft *soft) {
  if (!soft->tore) return;
  soft->tore = false;
  tp_object *object = &soft->point_object.object;
  for (uint32_t i = 0; i < tp_soft_model_of(soft)->length_count; i++) {
    if (soft->torn.items[i] || TP_SPRING(&soft->springs, i, broken) == 0) continue;
    const uint32_t *ends = soft->springs.layout->springs[i].points;
    break_spring(soft, i);
    tp_world_raise(
        tp_point_object_world(&soft->point_object),
        (tp_event){
            .type = TP_EVENT_BREAK, .object = object, .other = object, .element = ends[0], .other_element = ends[1]});
  }
  reshape(soft);
}

static uint32_t plastic_count(const tp_soft *soft) {
  return soft->springs.layout->spring_count + 3 * soft->point_object.set.count;
}

static float *plastic_value(const tp_soft *soft, uint32_t index) {
  return tp_plastic_value(&soft->springs, &soft->matching, index);
}

static bool is_dented(const tp_soft *soft) {
  for (uint32_t i = 0; i < plastic_count(soft); i++)
    if (*plastic_value(soft, i) != 0) return true;
  return false;
}

void tp_soft_transfer_damage(tp_soft *soft, tp_archive *archive) {
  bool dented = tp_archive_switch(archive, is_dented(soft));
  if (tp_archive_loads(archive)) tp_soft_mend(soft);
  TP_ARCHIVE_DOUBLES(archive, soft->matching.rotation);
  for (uint32_t i = 0; i < soft->matching.further_rotations.count; i++)
    TP_ARCHIVE_DOUBLES(archive, soft->matching.further_rotations.items[i]);
  for (uint32_t i = 0; dented && i < plastic_count(soft); i++)
    tp_archive_floats(archive, plastic_value(soft, i), sizeof(float));
  for (uint32_t i = 0; i < tp_soft_model_of(soft)->length_count; i++)
    if (tp_archive_switch(archive, soft->torn.items[i]) && tp_archive_loads(archive)) break_spring(soft, i);
  tp_springs_transfer_strains(&soft->springs, archive);
  if (tp_archive_loads(archive)) reshape(soft);
}

bool tp_soft_capture(const tp_object *object, tp_arena *arena, tp_state *state) {
  const tp_soft *soft = (const tp_soft *)object;
  uint32_t count = is_dented(soft) ? plastic_count(soft) : 0, torn = 0, springs = tp_soft_model_of(soft)->length_count;
  double *plastic = TP_NEW(arena, double, count);
  int64_t *broken = TP_NEW(arena, int64_t, springs);
  if (!plastic || !broken) return false;
  for (uint32_t i = 0; i < count; i++) plastic[i] = *plastic_value(soft, i);
  for (uint32_t i = 0; i < springs; i++)
    if (soft->torn.items[i]) broken[torn++] = i;
  state->dents = (tp_list){plastic, count, count > 0};
  state->broken = (tp_list){broken, torn, torn > 0};
  if (!soft->point_object.set.carried || !soft->carrying.placed) return true;
  double *cells = TP_NEW(arena, double, tp_carrying_value_count(&soft->carrying));
  if (!cells) return false;
  tp_carrying_capture(&soft->carrying, cells);
  state->cells = (tp_list){cells, tp_carrying_value_count(&soft->carrying), true};
  return true;
}

void tp_soft_recall(tp_object *object, const tp_state *state) {
  tp_soft *soft = (tp_soft *)object;
  tp_soft_mend(soft);
  for (uint32_t i = 0; state->dents.count == plastic_count(soft) && i < state->dents.count; i++)
    *plastic_value(soft, i) = (float)tp_dclamp(((const double *)state->dents.items)[i], -1e9, 1e9);
  for (uint32_t i = 0; i < state->broken.count; i++)
    if (tp_chosen(&state->broken, i) < tp_soft_model_of(soft)->length_count)
      break_spring(soft, tp_chosen(&state->broken, i));
  reshape(soft);
  if (soft->point_object.set.carried && state->cells.count == tp_carrying_value_count(&soft->carrying))
    tp_carrying_recall(&soft->carrying, object->element_count, state->cells.items);
}

// Only its angular springs and a fabric's own diagonals differ, so only their damage is lost.
void tp_soft_take_new_bends(tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  tp_arena arena = {0};
  tp_state state = {0};
  size_t shape_count = 3 * (size_t)soft->point_object.set.count, count = model->layout.spring_count + shape_count;
  double *dents = TP_NEW(&arena, double, count);
  for (uint32_t i = model->mesh_length_count; i < model->length_count; i++) soft->torn.items[i] = false;
  if (!dents || !tp_soft_capture(&soft->point_object.object, &arena, &state))
    tp_point_object_world(&soft->point_object)->out_of_memory = true;
  if (state.dents.count) {
    const double *old = state.dents.items;
    memset(dents, 0, count * sizeof *dents);
    memcpy(dents, old, model->mesh_length_count * sizeof *dents);
    memcpy(dents + count - shape_count, old + state.dents.count - shape_count, shape_count * sizeof *dents);
    state.dents = (tp_list){dents, count, true};
  }
  soft->springs.layout = &model->layout;
  tp_soft_recall(&soft->point_object.object, &state);
  tp_arena_free(&arena);
}

// Faces on a torn edge drop out, and so do torn lines.
static tp_mesh *torn_mesh(const tp_soft *soft, tp_error *error) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  const tp_mesh_data *data = &model->mesh->data;
  tp_mesh_builder builder = {0};
  for (uint32_t i = 0; i < data->point_count; i++) {
    tp_builder_point(&builder, data->points[i]);
    if (data->colors) tp_builder_color(&builder, data->colors[i]);
  }
  for (uint32_t face = 0; face < data->face_count; face++) {
    if (soft->dropped.items[face]) continue;
    for (uint32_t i = data->face_starts[face]; i < data->face_starts[face + 1]; i++)
      tp_builder_corner(&builder, data->corners[i]);
    tp_builder_face(&builder);
  }
  for (uint32_t i = 0; i < model->edge_count; i++)
    if (model->bases[i][0] == TP_NONE && !soft->torn.items[i])
      tp_builder_line(&builder, model->layout.springs[i].points[0], model->layout.springs[i].points[1]);
  return tp_builder_finish(&builder, error);
}

bool tp_soft_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error) {
  const tp_soft *soft = (const tp_soft *)object;
  const tp_soft_model *model = tp_soft_model_of(soft);
  geometry->meshes = (tp_mesh **)calloc(1, sizeof(tp_mesh *));
  if (!geometry->meshes) return tp_out_of_memory(error);
  geometry->mesh_count = 1;
  bool whole = soft->point_object.set.skin.edge_count == model->edge_count + model->crease_count;
  geometry->meshes[0] = whole ? tp_mesh_retain(model->mesh) : torn_mesh(soft, error);
  if (!geometry->meshes[0] || kind != TP_GEOMETRY_RENDER) return geometry->meshes[0];
  if (!whole) geometry->whole = tp_mesh_retain(model->mesh);
  const tp_mesh *fine = tp_soft_parameters_of(soft)->render_mesh.mesh;
  if (fine) geometry->render_mesh = tp_mesh_transformed(fine, object->parameters->scale, TP_POSE_IDENTITY, error);
  return !fine || geometry->render_mesh;
}
