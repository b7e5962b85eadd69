#include "server/playback/owners.h"

#include "server/edits/editing.h"
#include "server/formats/definitions.h"

uint64_t tp_owners_offer(tp_owners *owners, uint64_t caller) {
  for (uint32_t i = 0; i < owners->connected.count; i++)
    if (owners->connected.items[i].caller == caller) return owners->connected.items[i].number;
  return TP_RESERVE(owners->connected, owners->connected.count + 1) ? owners->last_number + 1 : 0;
}

void tp_owners_keep(tp_owners *owners, uint64_t caller, uint64_t number) {
  if (number <= owners->last_number) return;
  owners->last_number = number;
  owners->connected.items[owners->connected.count++] = (tp_owner){number, caller};
}

bool tp_owners_drop(tp_owners *owners, uint64_t caller) {
  uint32_t count = owners->connected.count;
  for (uint32_t i = count; i-- > 0;)
    if (owners->connected.items[i].caller == caller)
      owners->connected.items[i] = owners->connected.items[--owners->connected.count];
  return owners->connected.count < count;
}

// The next of the document's transient objects.
static const tp_object *next_transient(const tp_scene *scene, const tp_object *object, uint64_t *owner) {
  while ((object = tp_scene_next_authored(scene, object)))
    if ((*owner = tp_definition_owner(tp_object_authored(object)))) break;
  return object;
}

static bool is_connected(const tp_owners *owners, uint64_t number) {
  for (uint32_t i = 0; i < owners->connected.count; i++)
    if (owners->connected.items[i].number == number) return true;
  return false;
}

uint32_t tp_owners_write_absent(const tp_owners *owners, const tp_scene *scene, tp_buffer *out) {
  tp_write_map(out, 1);
  tp_write_text(out, "owners");
  size_t mark = tp_write_begin_list(out);
  uint32_t count = 0;
  uint64_t owner = 0, previous = 0;
  for (const tp_object *object = NULL; (object = next_transient(scene, object, &owner)); previous = owner) {
    if (owner == previous || is_connected(owners, owner)) continue;
    tp_write_integer(out, (int64_t)owner);
    count++;
  }
  tp_write_end(out, mark, count);
  return count;
}

typedef struct leave_arguments {
  tp_list owners;
} leave_arguments;

static const tp_parameter leave_rows[] = {TP_ROW(LIST, leave_arguments, owners, TP_ITEM(INTEGER, ))};
static const tp_table leave_table = TP_TABLE(leave_arguments, leave_rows);

static bool is_listed(const tp_list *owners, uint64_t owner) {
  for (uint32_t i = 0; i < owners->count; i++)
    if (((const int64_t *)owners->items)[i] == (int64_t)owner) return true;
  return false;
}

static bool leave(tp_call *call) {
  const tp_list *owners = &((const leave_arguments *)call->arguments)->owners;
  tp_edit *edit = call->editing->edit;
  uint64_t owner = 0;
  for (const tp_object *object = NULL; (object = next_transient(call->editing->scene, object, &owner));) {
    // A joint may have gone already, with its body.
    const char *name = tp_object_name(object);
    if (is_listed(owners, owner) && tp_edit_authored(edit, name) && !tp_edit_remove(edit, name, call->error))
      return false;
  }
  return true;
}

const tp_method tp_leave_method = {"connection.leave", NULL, &leave_table, TP_METHOD_RECORDED, leave};
