// The methods that report on objects.
#include "server/methods/scene_rows.h"

#include "server/edits/editing.h"
#include "server/schema/printer.h"
#include "server/schema/state.h"
#include "solver/scene/order.h"

static bool list_objects(tp_call *call) {
  tp_sight sight = tp_call_sight(call);
  tp_listing listing = {0};
  if (!tp_scene_list(sight.scene, &listing)) return tp_out_of_memory(call->error);
  tp_buffer *out = tp_result(call, "objects");
  size_t mark = tp_write_begin_list(out), count = 0;
  for (uint32_t i = 0; i < listing.count; i++) {
    const tp_object *object = listing.items[i];
    if (!tp_object_definition(object) || !tp_sees_object(&sight, object)) continue;
    count++;
    tp_write_map(out, 3);
    tp_write_text_member(out, "name", tp_object_name(object));
    tp_write_text_member(out, "type", tp_object_definition(object)->type->name);
    tp_write_integer_member(out, "element_count", tp_object_element_count(object));
  }
  tp_write_end(out, mark, count);
  TP_RELEASE(listing);
  return true;
}

const tp_method tp_object_list_method = {"object.list",
                                         "Gives the `objects`, each with its `name`, `type` and `element_count`.", NULL,
                                         TP_SEEING_FLAGS, list_objects};

static void write_measure(tp_buffer *out, const tp_measure *measure) {
  if (measure->is_list) tp_write_list(out, measure->count);
  for (size_t i = 0; i < (measure->is_list ? measure->count : 1); i++) {
    if (measure->width)
      tp_write_reals(out, measure->values + i * measure->width, measure->width);
    else if (measure->kind == TP_KIND_SWITCH)
      tp_write_boolean(out, measure->values[i] != 0);
    else if (measure->kind == TP_KIND_INTEGER)
      tp_write_integer(out, (int64_t)measure->values[i]);
    else
      tp_write_real(out, measure->values[i]);
  }
}

static bool get_object(tp_call *call) {
  const char *name = ((const tp_object_argument *)call->arguments)->object;
  tp_sight sight = tp_call_sight(call);
  const tp_object *object = tp_require_seen(&sight, name, call->error);
  if (!object) return false;
  tp_measures measures = {0};
  if (!tp_object_measure(object, call->arena, &measures)) return tp_out_of_memory(call->error);
  tp_print_parameters(tp_result(call, "parameters"), object, &sight);
  tp_write_integer(tp_result(call, "element_count"), tp_object_element_count(object));
  for (uint32_t i = 0; i < measures.count; i++)
    write_measure(tp_result(call, measures.items[i].name), &measures.items[i]);
  return true;
}

const tp_method tp_object_get_method = {
    "object.get",
    "Gives an object's present `parameters` with the defaults filled in, its `element_count`, and what is measured of "
    "it, such as `mass`, `volume` and `center_of_mass`.",
    &tp_object_argument_table, TP_SEEING_FLAGS, get_object};
