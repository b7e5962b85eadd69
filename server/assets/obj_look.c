#include "server/assets/obj_look.h"

#include "server/assets/normals.h"

static void read_value(tp_obj_look *reader, tp_scanner *scanner, int kind) {
  double numbers[3] = {0};
  uint32_t count = 0;
  while (count < 3 && tp_scanner_try_number(scanner, &numbers[count])) count++;
  if (count < (kind == TP_NORMALS ? 3 : 1)) {
    if (!reader->warned)
      tp_warn(scanner->error, "line %u: this %s, and any other that is not made of numbers, is left out", scanner->line,
              kind == TP_NORMALS ? "normal" : "UV");
    reader->warned = true;
    memset(numbers, 0, sizeof numbers);
  }
  if (kind == TP_NORMALS)
    tp_look_add_direction(reader->library.look, kind, (tp_dvec3){numbers[0], numbers[1], numbers[2]}, 1);
  else
    tp_look_add_value(reader->library.look, kind, (float[]){(float)numbers[0], (float)(1 - numbers[1])});
}

bool tp_obj_look_statement(tp_obj_look *reader, tp_scanner *scanner, tp_text keyword, uint32_t face_count) {
  if (tp_text_is(keyword, "vt") || tp_text_is(keyword, "vn")) {
    read_value(reader, scanner, tp_text_is(keyword, "vn") ? TP_NORMALS : TP_UVS);
  } else if (tp_text_is(keyword, "s")) {
    tp_text group = tp_scanner_word(scanner);
    bool flat = tp_text_is(group, "off") || tp_text_is(group, "0");
    reader->smoothing_group = flat ? 0 : (uint32_t)tp_digest(group.start, group.length) | 1;
    reader->smooths = true;
  } else if (tp_text_is(keyword, "usemtl")) {
    struct tp_obj_run run = {tp_scanner_checked(scanner, tp_scanner_rest(scanner)), face_count};
    reader->library.look->failed |= !TP_PUSH(reader->runs, run);
  } else if (tp_text_is(keyword, "mtllib")) {
    tp_mtl_open(&reader->library, tp_scanner_checked(scanner, tp_scanner_rest(scanner)));
  } else {
    return false;
  }
  tp_scanner_rest(scanner);
  return true;
}

void tp_obj_look_corner(tp_obj_look *reader, tp_text word, uint32_t corner) {
  static const int kinds[] = {TP_UVS, TP_NORMALS};
  tp_look *look = reader->library.look;
  const char *end = word.start + word.length, *at = memchr(word.start, '/', word.length);
  for (int i = 0; i < 2 && at; i++, at = memchr(at, '/', (size_t)(end - at))) {
    bool backward = ++at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    int64_t number = 0;
    for (; at < end && *at >= '0' && *at <= '9' && number < INT32_MAX; at++) number = 10 * number + (*at - '0');
    int64_t index = backward ? tp_look_value_count(look, kinds[i]) - number : number - 1;
    if (number)
      tp_look_set_corner(look, kinds[i], corner, index < 0 || index > INT32_MAX ? INT32_MAX : (uint32_t)index);
  }
}

void tp_obj_look_face(tp_obj_look *reader) {
  reader->library.look->failed |= !TP_PUSH(reader->smoothing_groups, reader->smoothing_group);
}

static void check_indices(tp_obj_look *reader, int kind, const char *keyword) {
  tp_look *look = reader->library.look;
  tp_indices *indices = &look->attributes[kind].indices;
  uint32_t strays = 0;
  for (uint32_t i = 0; i < indices->count; i++) {
    if (indices->items[i] == TP_NONE || indices->items[i] < tp_look_value_count(look, kind)) continue;
    indices->items[i] = TP_NONE;
    strays++;
  }
  if (strays) tp_warn(reader->library.error, "%u corners name a \"%s\" that the file lacks", strays, keyword);
  if (!tp_look_value_count(look, kind)) tp_look_drop(look, kind);
}

// A file may name its material files after the faces that use them.
static void assign_materials(tp_obj_look *reader, uint32_t face_count) {
  for (uint32_t i = 0; i < reader->runs.count; i++) {
    const struct tp_obj_run *run = &reader->runs.items[i];
    uint32_t end = i + 1 < reader->runs.count ? run[1].first_face : face_count;
    if (run->first_face == end || !run->material.length || tp_text_is(run->material, "(null)")) continue;
    uint32_t material = tp_mtl_find(&reader->library, run->material);
    for (uint32_t face = run->first_face; face < end; face++) tp_look_set_face(reader->library.look, face, material);
  }
}

void tp_obj_look_finish(tp_obj_look *reader, const tp_mesh *mesh) {
  tp_look *look = reader->library.look;
  if (mesh && !look->failed) {
    check_indices(reader, TP_UVS, "vt");
    check_indices(reader, TP_NORMALS, "vn");
    assign_materials(reader, mesh->data.face_count);
    if (reader->smooths) tp_add_normals(look, mesh, TP_SMOOTH_BY_GROUP, reader->smoothing_groups.items);
  }
  tp_mtl_close(&reader->library);
  TP_RELEASE(reader->runs);
  TP_RELEASE(reader->smoothing_groups);
}
