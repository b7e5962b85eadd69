// STL, as text or binary. Every triangle keeps its own three points, and each named solid becomes a group.
#include "server/assets/little_endian.h"
#include "server/assets/mesh_readers.h"
#include "server/assets/names.h"
#include "server/assets/text.h"

enum { HEADER_SIZE = 84, RECORD_SIZE = 50 };

typedef struct stl_reader {
  tp_scanner scanner;
  tp_mesh_builder *builder;
  uint32_t corners; // of the facet so far
  bool in_solid, in_facet;
} stl_reader;

static bool read_vertex(stl_reader *reader) {
  double numbers[3];
  uint32_t count;
  if (!tp_scanner_numbers(&reader->scanner, numbers, 3, &count)) return false;
  if (count < 3) return tp_scanner_fail(&reader->scanner, "a vertex needs 3 numbers, but this has %u", count);
  tp_builder_corner(reader->builder, tp_builder_point(reader->builder, (tp_dvec3){numbers[0], numbers[1], numbers[2]}));
  reader->corners++;
  return true;
}

static bool end_facet(stl_reader *reader) {
  if (reader->corners < 3)
    return tp_scanner_fail(&reader->scanner, "a facet needs 3 vertices, but this has %u", reader->corners);
  tp_builder_face(reader->builder);
  reader->in_facet = false, reader->corners = 0;
  return true;
}

static void start_solid(stl_reader *reader) {
  tp_text name = tp_scanner_checked(&reader->scanner, tp_scanner_rest(&reader->scanner));
  tp_builder_close_groups(reader->builder);
  tp_open_clean_group(reader->builder, name.start, name.length);
  reader->in_solid = true;
}

static bool read_statement(stl_reader *reader) {
  tp_text word = tp_scanner_word(&reader->scanner);
  if (!word.length) return true;
  bool spaced = tp_text_is(word, "end"); // some exporters write "end facet"
  tp_text ended = spaced ? tp_scanner_word(&reader->scanner) : (tp_text){word.start, 0};
  if (word.length > 3 && tp_text_is((tp_text){word.start, 3}, "end"))
    ended = (tp_text){word.start + 3, word.length - 3};
  if (reader->in_facet) {
    if (tp_text_is(word, "vertex")) return read_vertex(reader);
    if (tp_text_is(ended, "facet")) return end_facet(reader);
    if (tp_text_is(word, "outer") || tp_text_is(ended, "loop")) return true;
    return tp_scanner_fail(&reader->scanner, "expected vertex, endloop or endfacet, but found \"%.*s\"", TP_SHOW(word));
  }
  if (tp_text_is(word, "solid"))
    start_solid(reader);
  else if (tp_text_is(word, "facet"))
    reader->in_facet = true;
  else if (tp_text_is(ended, "solid"))
    reader->in_solid = false;
  else if (!tp_text_is(word, "color"))
    return tp_scanner_fail(&reader->scanner, "expected solid, facet or endsolid, but found \"%.*s\"", TP_SHOW(word));
  return true;
}

static bool read_text(tp_text text, tp_mesh_builder *builder, tp_error *error) {
  stl_reader reader = {.scanner = tp_scanner_start(text, error), .builder = builder};
  do {
    if (!read_statement(&reader)) return false;
  } while (tp_scanner_next_line(&reader.scanner));
  if (reader.in_facet) return tp_scanner_fail(&reader.scanner, "the file ends within a %s (is it cut off?)", "facet");
  if (reader.in_solid) tp_warn(error, "line %u: the file ends without endsolid (is it cut off?)", reader.scanner.line);
  return true;
}

static bool read_binary(tp_file_bytes bytes, tp_mesh_builder *builder, tp_error *error) {
  if (bytes.size < HEADER_SIZE) return tp_invalid(error, "the file is neither text nor long enough for binary STL");
  size_t count = tp_load_uint32(bytes.data + HEADER_SIZE - 4), held = (bytes.size - HEADER_SIZE) / RECORD_SIZE;
  if (count > held)
    return tp_invalid(
        error, "the header promises %zu triangles, but the file holds %zu (is it cut off, or text that is not UTF-8?)",
        count, held);
  if (!count && (bytes.size - HEADER_SIZE) % RECORD_SIZE == 0) count = held; // written in one pass, and never counted
  if (count < held)
    tp_warn(error, "the header promises %zu triangles; the room for %zu more is ignored", count, held - count);
  for (size_t i = 0; i < count; i++) {
    for (size_t corner = 1; corner <= 3; corner++) {
      const uint8_t *at = bytes.data + HEADER_SIZE + i * RECORD_SIZE + corner * 12;
      tp_dvec3 point = {tp_load_float(at), tp_load_float(at + 4), tp_load_float(at + 8)};
      if (!isfinite(point.x + point.y + point.z))
        return tp_invalid(error, "triangle %zu has a coordinate that is not a finite number", i + 1);
      tp_builder_corner(builder, tp_builder_point(builder, point));
    }
    tp_builder_face(builder);
  }
  return true;
}

// Binary files may start with "solid" too, so that word decides nothing. Their count has a zero byte, which text lacks.
static bool read_either(tp_file_bytes bytes, tp_mesh_builder *builder, tp_error *error) {
  if (bytes.size >= HEADER_SIZE &&
      bytes.size == HEADER_SIZE + (uint64_t)RECORD_SIZE * tp_load_uint32(bytes.data + HEADER_SIZE - 4))
    return read_binary(bytes, builder, error);
  tp_buffer storage = {0};
  tp_error undecoded = {0};
  tp_text text;
  bool read = tp_text_decode(bytes.data, bytes.size, &storage, &text, &undecoded) ? read_text(text, builder, error)
              : storage.failed                                                    ? tp_out_of_memory(error)
                                                                                  : read_binary(bytes, builder, error);
  tp_buffer_free(&storage);
  return read;
}

tp_mesh *tp_stl_read(const tp_mesh_input *source, tp_error *error) {
  tp_mesh_builder builder = {0};
  tp_mesh *mesh = read_either(source->bytes, &builder, error) ? tp_builder_finish(&builder, error) : NULL;
  tp_builder_free(&builder);
  return mesh;
}
