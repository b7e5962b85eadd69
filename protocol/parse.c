#include "protocol/parse.h"

#include "protocol/buffer.h"
#include "protocol/scan.h"

#include <math.h>
#include <msgpack.h>
#include <stdlib.h>

// The zone's first block stays within malloc's fastest sizes.
enum { ZONE_SIZE = 960, FEW_KEYS = 12, SHOWN_KEY = 40 };

typedef struct tree_builder {
  uint8_t *room;
  tp_problem *problem;
  struct {
    const char *key; // NULL in a list
    uint32_t index;
  } path[TP_MAX_DEPTH + 1];
  uint32_t depth;
} tree_builder;

static size_t padded(size_t length) { return (length + 8) & ~(size_t)7; }

static size_t measure(const msgpack_object *object) {
  size_t size = 0;
  if (object->type == MSGPACK_OBJECT_STR) return padded(object->via.str.size);
  if (object->type == MSGPACK_OBJECT_BIN) return padded(object->via.bin.size);
  if (object->type == MSGPACK_OBJECT_ARRAY)
    for (uint32_t i = 0; i < object->via.array.size; i++) size += sizeof(tp_value) + measure(&object->via.array.ptr[i]);
  if (object->type == MSGPACK_OBJECT_MAP)
    for (uint32_t i = 0; i < object->via.map.size; i++)
      size += sizeof(tp_member) + measure(&object->via.map.ptr[i].key) + measure(&object->via.map.ptr[i].val);
  return size;
}

static bool refuse(const tree_builder *build, const char *cause) {
  tp_buffer place = {0};
  for (uint32_t i = 0; i < build->depth; i++) {
    const char *key = build->path[i].key;
    if (key)
      tp_buffer_print(&place, "%s%.*s", i ? "." : "", (int)tp_utf8_prefix(key, strnlen(key, SHOWN_KEY)), key);
    else
      tp_buffer_print(&place, "[%u]", build->path[i].index);
  }
  const char *text = tp_buffer_text(&place);
  int shown = text ? (int)tp_utf8_prefix(text, strnlen(text, TP_PROBLEM_SIZE * 2 / 3)) : 0;
  tp_problem_set(build->problem, false, "%.*s%s%s", shown, text ? text : "", shown ? ": " : "", cause);
  tp_buffer_free(&place);
  return false;
}

static void *take(tree_builder *build, size_t size) {
  build->room += size;
  return build->room - size;
}

static const char *copy(tree_builder *build, const char *data, uint32_t size) {
  char *text = take(build, padded(size));
  if (size) memcpy(text, data, size);
  text[size] = 0;
  return text;
}

static int compare_keys(const void *key, const void *other) {
  return strcmp(*(const char *const *)key, *(const char *const *)other);
}

static bool refuse_twin(tree_builder *build, const char *key) {
  build->path[build->depth++].key = key;
  return refuse(build, "this key is given twice");
}

static bool check_few_keys(tree_builder *build, const tp_member *members, uint32_t count) {
  for (uint32_t i = 1; i < count; i++)
    for (uint32_t j = 0; j < i; j++)
      if (members[i].key[0] == members[j].key[0] && strcmp(members[i].key, members[j].key) == 0)
        return refuse_twin(build, members[i].key);
  return true;
}

static bool check_keys(tree_builder *build, const tp_member *members, uint32_t count) {
  if (count <= FEW_KEYS) return check_few_keys(build, members, count);
  const char **keys = malloc(count * sizeof *keys);
  if (!keys) return tp_oversized(build->problem, "out of memory");
  for (uint32_t i = 0; i < count; i++) keys[i] = members[i].key;
  qsort((void *)keys, count, sizeof *keys, compare_keys);
  const char *twin = NULL;
  for (uint32_t i = 1; i < count && !twin; i++)
    if (strcmp(keys[i - 1], keys[i]) == 0) twin = keys[i];
  free((void *)keys);
  return !twin || refuse_twin(build, twin);
}

static bool convert(tree_builder *build, const msgpack_object *object, tp_value *value);

static bool convert_child(tree_builder *build, const char *key, uint32_t index, const msgpack_object *object,
                          tp_value *value) {
  build->path[build->depth].key = key;
  build->path[build->depth++].index = index;
  bool converted = convert(build, object, value);
  build->depth--;
  return converted;
}

static bool convert_list(tree_builder *build, const msgpack_object_array *list, tp_value *value) {
  tp_value *items = take(build, list->size * sizeof *items);
  *value = (tp_value){TP_VALUE_LIST, list->size, .items = items};
  for (uint32_t i = 0; i < list->size; i++)
    if (!convert_child(build, NULL, i, &list->ptr[i], &items[i])) return false;
  return true;
}

static bool convert_map(tree_builder *build, const msgpack_object_map *map, tp_value *value) {
  tp_member *members = take(build, map->size * sizeof *members);
  *value = (tp_value){TP_VALUE_MAP, map->size, .members = members};
  for (uint32_t i = 0; i < map->size; i++) {
    if (map->ptr[i].key.type != MSGPACK_OBJECT_STR) return refuse(build, "a map's keys must be strings");
    const msgpack_object_str *key = &map->ptr[i].key.via.str;
    members[i].key = copy(build, key->ptr, key->size);
    if (tp_utf8_prefix(members[i].key, strlen(members[i].key)) != key->size)
      return refuse(build, "a map's keys must be UTF-8 without zero bytes");
    if (!convert_child(build, members[i].key, i, &map->ptr[i].val, &members[i].value)) return false;
  }
  return check_keys(build, members, map->size);
}

static bool convert(tree_builder *build, const msgpack_object *object, tp_value *value) {
  const msgpack_object_union *via = &object->via;
  switch (object->type) {
  case MSGPACK_OBJECT_NIL: *value = (tp_value){0}; return true;
  case MSGPACK_OBJECT_BOOLEAN: *value = (tp_value){TP_VALUE_BOOLEAN, .boolean = via->boolean}; return true;
  case MSGPACK_OBJECT_NEGATIVE_INTEGER: *value = (tp_value){TP_VALUE_INTEGER, .integer = via->i64}; return true;
  case MSGPACK_OBJECT_POSITIVE_INTEGER:
    *value = via->u64 > INT64_MAX ? (tp_value){TP_VALUE_REAL, .real = (double)via->u64}
                                  : (tp_value){TP_VALUE_INTEGER, .integer = via->i64};
    return true;
  case MSGPACK_OBJECT_FLOAT32:
  case MSGPACK_OBJECT_FLOAT64:
    *value = (tp_value){TP_VALUE_REAL, .real = via->f64};
    if (isnan(via->f64)) return refuse(build, "NaN is refused; numbers must be finite");
    return !isinf(via->f64) || refuse(build, "infinity is refused; numbers must be finite");
  case MSGPACK_OBJECT_STR:
    *value = (tp_value){TP_VALUE_STRING, via->str.size, .string = copy(build, via->str.ptr, via->str.size)};
    return tp_utf8_prefix(value->string, value->count) == value->count || refuse(build, "the string is not UTF-8");
  case MSGPACK_OBJECT_BIN:
    *value = (tp_value){TP_VALUE_BYTES, via->bin.size, .string = copy(build, via->bin.ptr, via->bin.size)};
    return true;
  case MSGPACK_OBJECT_ARRAY: return convert_list(build, &via->array, value);
  case MSGPACK_OBJECT_MAP: return convert_map(build, &via->map, value);
  default: return refuse(build, "MessagePack's extension types have no meaning here");
  }
}

// msgpack-c stops at 32 levels, fewer than a reply takes to wrap the deepest request. So the outer levels of a deeper
// value are opened here, and only what is inside them goes to the library.
static bool unpack(const char *data, size_t size, size_t *offset, msgpack_zone *zone, msgpack_object *object) {
  size_t start = *offset;
  msgpack_unpack_return result = msgpack_unpack(data, size, offset, zone, object);
  if (result == MSGPACK_UNPACK_SUCCESS || result == MSGPACK_UNPACK_EXTRA_BYTES) return true;
  tp_token token;
  if (tp_token_read((const uint8_t *)data + start, size - start, &token) != TP_COMPLETE || token.payload) return false;
  *offset = start + token.head;
  msgpack_object *children = msgpack_zone_malloc(zone, token.children * sizeof *children);
  if (token.type == TP_VALUE_LIST)
    *object = (msgpack_object){MSGPACK_OBJECT_ARRAY, {.array = {(uint32_t)token.children, children}}};
  else if (token.type == TP_VALUE_MAP)
    *object = (msgpack_object){MSGPACK_OBJECT_MAP, {.map = {(uint32_t)(token.children / 2), (void *)children}}};
  else
    return false;
  for (uint64_t i = 0; children && i < token.children; i++)
    if (!unpack(data, size, offset, zone, &children[i])) return false;
  return children != NULL;
}

tp_value *tp_parse_scanned(const void *data, size_t size, size_t *bytes, tp_problem *problem) {
  msgpack_zone zone;
  msgpack_object object;
  size_t offset = 0;
  tp_value *root = NULL;
  bool zoned = msgpack_zone_init(&zone, size < ZONE_SIZE ? ZONE_SIZE : MSGPACK_ZONE_CHUNK_SIZE);
  if (zoned && unpack(data, size, &offset, &zone, &object)) {
    *bytes = sizeof *root + measure(&object);
    root = malloc(*bytes);
  }
  if (root) {
    tree_builder build;
    build.room = (uint8_t *)(root + 1);
    build.problem = problem;
    build.depth = 0;
    if (!convert(&build, &object, root)) {
      free(root);
      root = NULL;
    }
  } else {
    tp_problem_set(problem, true, "out of memory");
  }
  if (zoned) msgpack_zone_destroy(&zone);
  return root;
}

tp_value *tp_parse_msgpack(const void *data, size_t size, const tp_parse_limits *limits, tp_problem *problem) {
  static const tp_parse_limits none = {SIZE_MAX / 2, SIZE_MAX / 2, TP_MAX_DEPTH};
  size_t bytes = 0;
  if (!tp_scan_whole(data, size, limits ? limits : &none, problem)) return NULL;
  return tp_parse_scanned(data, size, &bytes, problem);
}
