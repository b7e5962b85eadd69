// Wavefront OBJ. Points keep their order and faces their corners.
#include "server/assets/names.h"
#include "server/assets/obj_look.h"

enum { MAX_GROUPS_OF_A_FACE = 16 };

typedef struct obj_reader {
  tp_scanner scanner;
  tp_mesh_builder *builder;
  tp_obj_look look;
  tp_text object;
  uint32_t highest_index, highest_line; // an index may come before its point does
  bool colors_are_bytes, warned_of_curves, warned_of_unknown;
} obj_reader;

static bool read_point(obj_reader *reader) {
  double numbers[7];
  uint32_t count;
  if (!tp_scanner_numbers(&reader->scanner, numbers, TP_COUNT(numbers), &count)) return false;
  if (count < 3 || count == 5)
    return tp_scanner_fail(&reader->scanner, "a point is \"v x y z\" or \"v x y z r g b\", but this has %u numbers",
                           count);
  tp_builder_point(reader->builder, (tp_dvec3){numbers[0], numbers[1], numbers[2]});
  if (count >= 6) {
    tp_builder_color(reader->builder, tp_narrow((tp_dvec3){numbers[3], numbers[4], numbers[5]}));
    reader->colors_are_bytes |= tp_dmax(numbers[3], tp_dmax(numbers[4], numbers[5])) >= 2;
  }
  return true;
}

// Takes the point of "v", "v/vt", "v//vn" or "v/vt/vn".
static bool read_index(obj_reader *reader, tp_text word, uint32_t *index) {
  size_t sign = *word.start == '-' || *word.start == '+', at = sign;
  int64_t number = 0, count = reader->builder->points.count;
  for (; at < word.length && word.start[at] >= '0' && word.start[at] <= '9' && number < INT32_MAX; at++)
    number = 10 * number + (word.start[at] - '0');
  bool whole = at > sign && number < INT32_MAX && (at == word.length || word.start[at] == '/');
  for (int slashes = 0; whole && at < word.length; at++)
    whole = strchr("0123456789+-/", word.start[at]) && (slashes += word.start[at] == '/') <= 2;
  if (!whole)
    return tp_scanner_fail(&reader->scanner, "\"%.*s\" is not an index such as 3, 3/1 or 3/1/2", TP_SHOW(word));
  if (!number) return tp_scanner_fail(&reader->scanner, "\"%.*s\" names point 0, but OBJ counts from 1", TP_SHOW(word));
  if (*word.start == '-' && number > count)
    return tp_scanner_fail(&reader->scanner, "\"%.*s\" reaches back past the first point: there are %u so far",
                           TP_SHOW(word), (uint32_t)count);
  *index = (uint32_t)(*word.start == '-' ? count - number : number - 1);
  if (*index >= reader->highest_index) reader->highest_index = *index + 1, reader->highest_line = reader->scanner.line;
  return true;
}

static bool read_element(obj_reader *reader, bool is_face) {
  uint32_t count = 0, previous = 0, index = 0;
  for (tp_text word = tp_scanner_word(&reader->scanner); word.length;
       word = tp_scanner_word(&reader->scanner), count++) {
    if (!read_index(reader, word, &index)) return false;
    if (is_face) tp_obj_look_corner(&reader->look, word, reader->builder->corners.count);
    if (is_face)
      tp_builder_corner(reader->builder, index);
    else if (count)
      tp_builder_line(reader->builder, previous, index);
    previous = index;
  }
  if (count < (is_face ? 3 : 2))
    return tp_scanner_fail(&reader->scanner, "%s points, but this has %u (is the file cut off?)",
                           is_face ? "a face needs 3" : "a line needs 2", count);
  if (!is_face) return true;
  tp_builder_face(reader->builder);
  tp_obj_look_face(&reader->look);
  return true;
}

static bool read_face(obj_reader *reader) { return read_element(reader, true); }
static bool read_line(obj_reader *reader) { return read_element(reader, false); }

static bool open_group(obj_reader *reader, tp_text name) {
  name = tp_scanner_checked(&reader->scanner, name);
  if (name.length > TP_TEXT_MAX_NAME)
    return tp_scanner_fail(&reader->scanner, "the name \"%.*s...\" is longer than %d bytes", TP_SHOW(name),
                           TP_TEXT_MAX_NAME);
  tp_open_clean_group(reader->builder, name.start, name.length);
  return true;
}

// Faces belong to their object's group as well as to their own.
static bool read_object(obj_reader *reader) {
  tp_builder_close_groups(reader->builder);
  reader->object = tp_scanner_rest(&reader->scanner);
  return open_group(reader, reader->object);
}

static bool read_groups(obj_reader *reader) {
  tp_builder_close_groups(reader->builder);
  tp_text name = reader->object;
  for (int count = 0; count == 0 || name.length; count++, name = tp_scanner_name(&reader->scanner)) {
    if (count > MAX_GROUPS_OF_A_FACE)
      return tp_scanner_fail(&reader->scanner, "a face can be in at most %d groups", MAX_GROUPS_OF_A_FACE);
    if (!open_group(reader, name)) return false;
  }
  return true;
}

static bool pass_over(obj_reader *reader) {
  tp_scanner_rest(&reader->scanner);
  return true;
}

static bool read_curve(obj_reader *reader) {
  if (!reader->warned_of_curves)
    tp_warn(reader->scanner.error, "line %u: curves and free-form surfaces are left out (export them as polygons)",
            reader->scanner.line);
  reader->warned_of_curves = true;
  return pass_over(reader);
}

static bool read_unknown(obj_reader *reader, tp_text keyword) {
  static const char *const unused[] = {"vp",    "p",     "mg",         "usemap",   "maplib",   "cstype",   "deg",
                                       "bmat",  "step",  "parm",       "trim",     "hole",     "scrv",     "sp",
                                       "end",   "con",   "curv2",      "bevel",    "c_interp", "d_interp", "lod",
                                       "ctech", "stech", "shadow_obj", "trace_obj"};
  for (size_t i = 0; i < TP_COUNT(unused); i++)
    if (tp_text_is(keyword, unused[i])) return pass_over(reader);
  // Passing over a mistyped point or face would renumber or lose what follows.
  const char *rest = keyword.start + (strchr("vflVFL", *keyword.start) && keyword.length > 1);
  if (strchr("0123456789+-.,;:", *rest))
    return tp_scanner_fail(&reader->scanner, "\"%.*s\" is not a statement: start the line with v, f or l, and a space",
                           TP_SHOW(keyword));
  if (!reader->warned_of_unknown)
    tp_warn(reader->scanner.error, "line %u: \"%.*s\" is not OBJ; this and other such lines are ignored",
            reader->scanner.line, TP_SHOW(keyword));
  reader->warned_of_unknown = true;
  return true;
}

static bool read_statement(obj_reader *reader) {
  static const struct {
    const char *keyword;
    bool (*read)(obj_reader *reader);
  } statements[] = {{"v", read_point},  {"f", read_face},  {"l", read_line},     {"g", read_groups},
                    {"o", read_object}, {"fo", read_face}, {"curv", read_curve}, {"surf", read_curve}};
  tp_text keyword = tp_scanner_word(&reader->scanner);
  if (!keyword.length) return true;
  for (size_t i = 0; i < TP_COUNT(statements); i++)
    if (tp_text_is(keyword, statements[i].keyword)) return statements[i].read(reader);
  uint32_t face_count = tp_builder_view(reader->builder).face_count;
  return tp_obj_look_statement(&reader->look, &reader->scanner, keyword, face_count) || read_unknown(reader, keyword);
}

static bool read_statements(obj_reader *reader) {
  tp_mesh_builder *builder = reader->builder;
  do {
    if (!read_statement(reader)) return false;
    if (builder->failed || reader->look.library.look->failed) return tp_out_of_memory(reader->scanner.error);
  } while (tp_scanner_next_line(&reader->scanner));
  if (reader->highest_index > builder->points.count)
    return tp_invalid(reader->scanner.error, "line %u: point %u does not exist: the file has %u", reader->highest_line,
                      reader->highest_index, builder->points.count);
  for (uint32_t i = 0; i < builder->colors.count; i++) {
    tp_vec3 color = tp_scale(builder->colors.items[i], reader->colors_are_bytes ? 1.0f / 255 : 1);
    builder->colors.items[i] = tp_lowest(tp_highest(color, (tp_vec3){0}), (tp_vec3){1, 1, 1});
  }
  return true;
}

tp_mesh *tp_obj_read(const tp_mesh_input *source, tp_error *error) {
  tp_buffer storage = {0};
  tp_text text;
  tp_mesh *mesh = NULL;
  if (tp_text_decode(source->bytes.data, source->bytes.size, &storage, &text, error)) {
    tp_mesh_builder builder = {0};
    obj_reader reader = {.scanner = tp_scanner_start(text, error),
                         .builder = &builder,
                         .look.library = {.source = source, .look = source->look, .error = error}};
    if (read_statements(&reader)) mesh = tp_builder_finish(&builder, error);
    tp_obj_look_finish(&reader.look, mesh);
    tp_builder_free(&builder);
  }
  tp_buffer_free(&storage);
  return mesh;
}
