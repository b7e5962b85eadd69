#include "server/assets/image.h"

#include "protocol/base64.h"
#include "server/assets/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

static const struct {
  size_t offset;
  const char *signature;
  tp_image_type type;
} types[] = {
    {0, "\x89PNG\r\n\x1A\n", {".png", "image/png", NULL, true}},
    {0, "\xFF\xD8\xFF", {".jpg", "image/jpeg", NULL, true}},
    {8, "WEBP", {".webp", "image/webp", "EXT_texture_webp", false}},
    {4, "ftypavif", {".avif", "image/avif", "EXT_texture_avif", true}},
    {1, "KTX 20", {".ktx2", "image/ktx2", "KHR_texture_basisu", false}},
};

static const tp_image_type *type_of(tp_file_bytes bytes) {
  for (size_t i = 0; i < TP_COUNT(types); i++) {
    size_t length = strlen(types[i].signature);
    if (bytes.size >= types[i].offset + length && memcmp(bytes.data + types[i].offset, types[i].signature, length) == 0)
      return &types[i].type;
  }
  return NULL;
}

tp_image *tp_image_retain(tp_image *image) {
  if (image) atomic_fetch_add(&image->references, 1);
  return image;
}

void tp_image_release(tp_image *image) {
  if (!image || atomic_fetch_sub(&image->references, 1) > 1) return;
  tp_arena_free(&image->arena);
  free(image);
}

static const char *unique_name(tp_image_set *set, const tp_image *image) {
  const char *dot = strrchr(image->name, '.');
  if (!dot || strlen(dot) > 8) dot = image->name + strlen(image->name);
  const char *stem = tp_arena_text(&set->names.arena, image->name, (size_t)(dot - image->name));
  return stem ? tp_name_set_add(&set->names, 0, stem, dot) : NULL;
}

uint32_t tp_image_set_add(tp_image_set *set, tp_image *image) {
  uint64_t key = tp_text_digest(image->id);
  uint32_t index = tp_index_map_find(&set->by_id, key);
  if (index != TP_NONE) return index;
  const char *name = set->named_by_id ? image->id : unique_name(set, image);
  index = set->entries.count;
  set->failed |= !name || !TP_RESERVE(set->entries, index + 1) || !tp_remember(&set->by_id, key, index);
  if (set->failed) return TP_NONE;
  set->entries.items[set->entries.count++] = (struct tp_image_entry){tp_image_retain(image), name};
  return index;
}

const char *tp_image_set_name(tp_image_set *set, tp_image *image) {
  uint32_t index = tp_image_set_add(set, image);
  return index == TP_NONE ? "" : set->entries.items[index].name;
}

void tp_image_set_write(tp_buffer *out, const tp_image_set *set) {
  out->failed |= set->failed;
  tp_write_map(out, set->entries.count);
  for (uint32_t i = 0; i < set->entries.count; i++) {
    const struct tp_image_entry *entry = &set->entries.items[i];
    tp_write_text(out, entry->name);
    tp_write_bytes(out, entry->image->bytes.data, entry->image->bytes.size);
  }
}

void tp_image_set_free(tp_image_set *set) {
  for (uint32_t i = 0; i < set->entries.count; i++) tp_image_release(set->entries.items[i].image);
  TP_RELEASE(set->entries);
  tp_index_map_free(&set->by_id);
  tp_name_set_free(&set->names);
}

// The image's index in the library's set, or TP_NONE.
static uint32_t keep(tp_image_library *library, const char *name, tp_file_bytes bytes, tp_error *error) {
  const tp_image_type *type = type_of(bytes);
  if (!type) {
    bool is_pointer = bytes.size >= 23 && memcmp(bytes.data, "version https://git-lfs", 23) == 0;
    tp_warn(error, "the image \"%.*s\" is left out: %s", (int)tp_utf8_prefix(name, strnlen(name, TP_NAME_STEM)), name,
            is_pointer ? "it is a Git LFS pointer (run \"git lfs pull\")"
                       : "it is not PNG, JPEG, WebP, AVIF or KTX2; save it as PNG");
    return TP_NONE;
  }
  tp_image *image = calloc(1, sizeof *image);
  uint32_t index = TP_NONE;
  if (image) {
    XXH128_hash_t digest = XXH3_128bits(bytes.data, bytes.size);
    (void)snprintf(image->id, sizeof image->id, "%016" PRIx64 "%016" PRIx64, digest.high64, digest.low64);
    atomic_init(&image->references, 1);
    image->type = type;
    image->name = tp_clean_name(&image->arena, name, strlen(name), "image");
    image->bytes = (tp_file_bytes){tp_arena_copy(&image->arena, bytes.data, bytes.size), bytes.size};
    if (image->name && image->bytes.data) index = tp_image_set_add(&library->set, image);
  }
  library->set.failed |= index == TP_NONE;
  tp_image_release(image);
  return index;
}

static tp_image *image_at(const tp_image_library *library, uint32_t index) {
  return index == TP_NONE ? NULL : library->set.entries.items[index].image;
}

tp_image *tp_image_from_bytes(tp_image_library *library, const char *name, tp_file_bytes bytes, tp_error *error) {
  return image_at(library, keep(library, name, bytes, error));
}

// JSON's form of bytes stays a map when a program reads a scene file and sends it as MessagePack.
static const char *base64_of(const tp_value *image) { return tp_value_text(tp_value_get(image, "base64")); }

static uint32_t keep_embedded(tp_image_library *library, const char *name, const tp_value *image, tp_error *error) {
  const char *text = base64_of(image);
  if (!text) return keep(library, name, (tp_file_bytes){image->bytes, image->count}, error);
  tp_buffer bytes = {0};
  uint32_t index = TP_NONE;
  if (tp_base64_decode(&bytes, text, strlen(text)))
    index = keep(library, name, (tp_file_bytes){bytes.data, bytes.size}, error);
  else
    tp_warn(error, "the image \"%s\" is left out: it is not base64", name);
  library->set.failed |= bytes.failed;
  tp_buffer_free(&bytes);
  return index;
}

static uint32_t look_for(tp_image_library *library, const tp_file_finder *files, const char *namer, const char *path,
                         tp_error *error) {
  const tp_value *embedded = namer ? NULL : tp_value_get(library->embedded, path);
  if (embedded) return keep_embedded(library, path, embedded, error);
  tp_buffer name = {0};
  tp_file_bytes bytes;
  uint32_t index = TP_NONE;
  if (tp_find_companion(files, namer, path, "image", &name, &bytes, error))
    index = keep(library, (const char *)name.data, bytes, error);
  library->set.failed |= name.failed;
  tp_buffer_free(&name);
  return index;
}

tp_image *tp_find_image(tp_image_library *library, const tp_file_finder *files, const char *namer, const char *path,
                        tp_error *error) {
  uint64_t key = tp_text_digest(path) + (namer ? 3 * tp_text_digest(namer) : 0);
  uint32_t known = tp_index_map_find(&library->asked, key);
  if (known != TP_NONE) return image_at(library, known - 1);
  uint32_t index = look_for(library, files, namer, path, error);
  library->set.failed |= !tp_remember(&library->asked, key, index + 1);
  return image_at(library, index);
}

bool tp_image_library_open(tp_image_library *library, const tp_value *embedded, tp_error *error) {
  *library = (tp_image_library){.embedded = embedded};
  if (tp_value_is_absent(embedded)) return true;
  if (embedded->type != TP_VALUE_MAP)
    return tp_invalid(error, "images: must be a map from names to bytes, not %s", tp_value_type_name(embedded));
  for (const tp_member *image = embedded->members; image < embedded->members + embedded->count; image++)
    if (image->value.type != TP_VALUE_BYTES && !base64_of(&image->value))
      return tp_invalid(error, "images: \"%s\" must be bytes, not %s; a material can name an image's file itself",
                        image->key, tp_value_type_name(&image->value));
  return true;
}

void tp_image_library_free(tp_image_library *library) {
  tp_image_set_free(&library->set);
  tp_index_map_free(&library->asked);
}
