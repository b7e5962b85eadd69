#include "server/assets/mtl.h"

#include "server/assets/files.h"

#include <strings.h>

enum { MAX_FILES = 256 };

typedef struct mtl_reader {
  tp_mtl_library *library;
  const char *file;
  tp_scanner scanner;
  tp_render_material *material; // NULL before the first
  tp_text name, color_path, opacity_path;
  bool has_roughness, has_opacity, has_color;
  bool from_blender; // it writes normal maps as `map_Bump`, which others use for heights
  bool warned;
} mtl_reader;

static uint32_t keep(tp_mtl_library *library, tp_render_material *material, tp_text name) {
  tp_look *look = library->look;
  uint32_t index = TP_NONE;
  look->failed |= !material || !tp_material_seal(material);
  if (!look->failed && look->materials.count < TP_MAX_MATERIALS) {
    index = tp_look_add_material(look, material);
    look->failed |= index == TP_NONE || !tp_remember(&library->named, tp_digest(name.start, name.length), index);
    if (look->materials.count == TP_MAX_MATERIALS)
      tp_warn(library->error, "materials after the first %d are left out", TP_MAX_MATERIALS);
  }
  tp_material_release(material);
  return index;
}

static void finish_material(mtl_reader *reader) {
  tp_render_material *material = reader->material;
  if (!material) return;
  tp_material_factors *factors = &material->factors;
  // Maya writes black beside a texture, and most programs leave a glowing texture without its factor.
  if (material->textures[TP_TEXTURE_COLOR].image && tp_dlength(factors->color) == 0)
    factors->color = (tp_dvec3){1, 1, 1};
  if (material->textures[TP_TEXTURE_EMISSIVE].image && tp_dlength(factors->emissive) == 0)
    factors->emissive = (tp_dvec3){1, 1, 1};
  if (material->textures[TP_TEXTURE_COLOR].image && !reader->has_color) factors->color = (tp_dvec3){1, 1, 1};
  tp_text alpha = reader->opacity_path;
  bool shared = alpha.length && alpha.length == reader->color_path.length &&
                memcmp(alpha.start, reader->color_path.start, alpha.length) == 0;
  if (alpha.length && !shared)
    tp_warn(reader->scanner.error, "the map_d of \"%s\" is left out: put it in the alpha of its map_Kd, and name that",
            material->name);
  if (shared || factors->opacity < 1) factors->alpha_mode = TP_ALPHA_BLEND;
  if (tp_index_map_find(&reader->library->named, tp_digest(reader->name.start, reader->name.length)) == TP_NONE)
    keep(reader->library, material, reader->name);
  else
    tp_material_release(material);
  reader->material = NULL;
}

static tp_render_material *plain_material(tp_text name) {
  tp_render_material *material = tp_material_create(name.start, name.length);
  if (material) material->factors.color = (tp_dvec3){0.8, 0.8, 0.8};
  return material;
}

static void start_material(mtl_reader *reader) {
  finish_material(reader);
  reader->name = tp_scanner_checked(&reader->scanner, tp_scanner_rest(&reader->scanner));
  reader->color_path = reader->opacity_path = (tp_text){0};
  reader->has_roughness = reader->has_opacity = reader->has_color = false;
  reader->material = plain_material(reader->name);
  reader->library->look->failed |= !reader->material;
}

// Takes up to `most` numbers from the line, and gives how many there were.
static uint32_t take_numbers(tp_scanner *scanner, double *numbers, uint32_t most) {
  uint32_t count = 0;
  while (count < most && tp_scanner_try_number(scanner, &numbers[count])) count++;
  return count;
}

static void read_option(tp_scanner *scanner, tp_text option, tp_texture *texture) {
  double numbers[3] = {0};
  if (tp_text_is(option, "-s")) {
    uint32_t count = take_numbers(scanner, numbers, 3);
    for (uint32_t i = 0; i < 2 && i < count; i++) texture->scale[i] = numbers[i];
  } else if (tp_text_is(option, "-o")) {
    take_numbers(scanner, numbers, 3);
    memcpy(texture->offset, numbers, sizeof texture->offset);
  } else if (tp_text_is(option, "-bm")) {
    take_numbers(scanner, &texture->strength, 1);
  } else if (tp_text_is(option, "-clamp")) {
    texture->wrap_u = texture->wrap_v = tp_text_is(tp_scanner_word(scanner), "on") ? TP_WRAP_CLAMP : TP_WRAP_REPEAT;
  } else if (!take_numbers(scanner, numbers, 3)) {
    tp_scanner_word(scanner);
  }
}

static bool is_option(tp_text word) {
  static const char *const options[] = {"-s",  "-o",      "-t",     "-bm",      "-clamp", "-blendu",     "-blendv",
                                        "-mm", "-texres", "-boost", "-imfchan", "-type",  "-colorspace", "-cc"};
  for (size_t i = 0; i < TP_COUNT(options); i++)
    if (tp_text_is(word, options[i])) return true;
  return false;
}

static tp_text unquoted(tp_text text) {
  bool quoted = text.length >= 2 && text.start[0] == '"' && text.start[text.length - 1] == '"';
  return quoted ? (tp_text){text.start + 1, text.length - 2} : text;
}

// Reads the options, and gives the path after them.
static tp_text read_placing(mtl_reader *reader, tp_texture *texture) {
  for (tp_scanner ahead = reader->scanner;; reader->scanner = ahead) {
    tp_text word = tp_scanner_name(&ahead);
    if (!is_option(word)) break;
    read_option(&ahead, word, texture);
  }
  // OBJ's v runs upward: v' = s v + o there is v' = s v + 1 − s − o here.
  texture->offset[1] = 1 - texture->scale[1] - texture->offset[1];
  return unquoted(tp_scanner_checked(&reader->scanner, tp_scanner_rest(&reader->scanner)));
}

static tp_text read_texture(mtl_reader *reader, tp_texture_slot slot) {
  const tp_mesh_input *source = reader->library->source;
  tp_error *error = reader->scanner.error;
  tp_texture *texture = &reader->material->textures[slot];
  *texture = TP_TEXTURE_DEFAULT;
  tp_text path = read_placing(reader, texture);
  char *copy = strndup(path.start, path.length);
  uint32_t first_warning = error->warning_count;
  if (copy && path.length) texture->image = tp_find_image(source->images, source->others, reader->file, copy, error);
  tp_error_locate(error, first_warning, "line %u", reader->scanner.line);
  reader->library->look->failed |= !copy || source->images->set.failed;
  free(copy);
  return path;
}

// A colour's first number stands for all three if it is alone.
static bool read_numbers(mtl_reader *reader, tp_text keyword, double numbers[3]) {
  uint32_t count = take_numbers(&reader->scanner, numbers, 3);
  if (count == 1) numbers[1] = numbers[2] = numbers[0];
  if (count == 1 || count == 3) return true;
  tp_warn(reader->scanner.error, "line %u: \"%.*s\" needs one number or three, and is left out", reader->scanner.line,
          TP_SHOW(keyword));
  return false;
}

static void read_factor(mtl_reader *reader, tp_text keyword) {
  tp_material_factors *factors = &reader->material->factors;
  double numbers[3];
  if (!read_numbers(reader, keyword, numbers)) return;
  tp_dvec3 color = {tp_dclamp(numbers[0], 0, 1), tp_dclamp(numbers[1], 0, 1), tp_dclamp(numbers[2], 0, 1)};
  if (tp_text_is(keyword, "Kd")) factors->color = color, reader->has_color = true;
  if (tp_text_is(keyword, "Ke")) factors->emissive = color;
  if (tp_text_is(keyword, "Pm")) factors->metallic = color.x;
  if (tp_text_is(keyword, "Pr")) factors->roughness = color.x, reader->has_roughness = true;
  // The inverse of Blender's Ns = 1000 (1 − roughness)².
  if (tp_text_is(keyword, "Ns") && !reader->has_roughness)
    factors->roughness = 1 - sqrt(tp_dclamp(numbers[0] / 1000, 0, 1));
  if (tp_text_is(keyword, "d")) factors->opacity = color.x, reader->has_opacity = true;
  // Some programs write Tr 1 for what is opaque, and none means a material that cannot be seen.
  if (tp_text_is(keyword, "Tr") && !reader->has_opacity && color.x < 1) factors->opacity = 1 - color.x;
}

static bool is_any(tp_text keyword, const char *const *words) {
  for (; *words; words++)
    if (tp_text_is(keyword, *words)) return true;
  return false;
}

static void read_statement(mtl_reader *reader) {
  static const char *const factors[] = {"Kd", "Ke", "Pm", "Pr", "Ns", "d", "Tr", NULL};
  static const char *const bumps[] = {"map_Bump", "bump", NULL};
  tp_text keyword = tp_scanner_word(&reader->scanner);
  bool is_bump = is_any(keyword, bumps), is_map = keyword.length > 4 && strncasecmp(keyword.start, "map_", 4) == 0;
  if (tp_text_is(keyword, "newmtl")) {
    start_material(reader);
  } else if (!reader->material) {
    return;
  } else if (is_any(keyword, factors)) {
    read_factor(reader, keyword);
  } else if (tp_text_is(keyword, "map_Kd")) {
    reader->color_path = read_texture(reader, TP_TEXTURE_COLOR);
  } else if (tp_text_is(keyword, "map_Ke")) {
    read_texture(reader, TP_TEXTURE_EMISSIVE);
  } else if (tp_text_is(keyword, "norm") || (is_bump && reader->from_blender)) {
    read_texture(reader, TP_TEXTURE_NORMAL);
  } else if (tp_text_is(keyword, "map_d")) {
    reader->opacity_path = read_placing(reader, &TP_TEXTURE_DEFAULT);
  } else if ((is_bump || is_map) && !tp_text_is(keyword, "map_Ka") && !reader->warned) {
    tp_warn(reader->scanner.error, "line %u: %.*s is left out, as are all maps but map_Kd, map_Ke and norm",
            reader->scanner.line, TP_SHOW(keyword));
    reader->warned = true;
  }
}

static void read_library(tp_mtl_library *library, const char *name, tp_file_bytes bytes) {
  tp_error *error = library->error;
  uint32_t first_warning = error->warning_count;
  tp_buffer storage = {0};
  tp_text text;
  tp_error fault = {0};
  if (tp_text_decode(bytes.data, bytes.size, &storage, &text, &fault)) {
    mtl_reader reader = {.library = library, .file = name, .scanner = tp_scanner_start(text, error)};
    reader.from_blender = text.length >= 9 && memcmp(text.start, "# Blender", 9) == 0;
    do read_statement(&reader);
    while (!library->look->failed && tp_scanner_next_line(&reader.scanner));
    finish_material(&reader);
  } else {
    tp_warn(error, "%s", fault.message);
    library->lacks_file = true;
  }
  tp_error_locate(error, first_warning, "%s", name);
  tp_buffer_free(&storage);
}

static void open_file(tp_mtl_library *library, tp_text path) {
  uint64_t key = tp_digest(path.start, path.length);
  if (tp_index_map_find(&library->opened, key) != TP_NONE || library->opened.count == MAX_FILES) return;
  char *copy = strndup(path.start, path.length);
  tp_buffer name = {0};
  tp_file_bytes bytes;
  const tp_mesh_input *source = library->source;
  if (copy && tp_find_companion(source->others, source->name, copy, "material file", &name, &bytes, library->error))
    read_library(library, (const char *)name.data, bytes);
  else
    library->lacks_file = true;
  library->look->failed |= !copy || name.failed || !tp_remember(&library->opened, key, 0);
  tp_buffer_free(&name);
  free(copy);
}

// Names may hold spaces, and spaces also part them, so each runs to its ".mtl".
void tp_mtl_open(tp_mtl_library *library, tp_text names) {
  const char *start = names.start, *end = names.start + names.length;
  for (const char *at = start; at + 4 <= end; at++) {
    if (strncasecmp(at, ".mtl", 4) != 0 || (at + 4 < end && !strchr(" \t\"", at[4]))) continue;
    while (strchr(" \t\"", *start)) start++;
    open_file(library, (tp_text){start, (size_t)(at + 4 - start)});
    start = at + 4;
  }
  if (start > names.start || !names.length) return;
  tp_warn(library->error, "the material file \"%.*s\" is left out: its name must end in .mtl", TP_SHOW(names));
  library->lacks_file = true;
}

uint32_t tp_mtl_find(tp_mtl_library *library, tp_text name) {
  uint32_t index = tp_index_map_find(&library->named, tp_digest(name.start, name.length));
  if (index != TP_NONE) return index;
  if (library->opened.count && !library->lacks_file)
    tp_warn(library->error, "no material file has the material \"%.*s\", so it is plain", TP_SHOW(name));
  return keep(library, plain_material(name), name);
}

void tp_mtl_close(tp_mtl_library *library) {
  tp_index_map_free(&library->named);
  tp_index_map_free(&library->opened);
}
