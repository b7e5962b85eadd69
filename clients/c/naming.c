#include "clients/c/naming.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { SPELLINGS = 8, LONGEST_SPELLING = 16 };

typedef struct character {
  char spellings[SPELLINGS][LONGEST_SPELLING]; // the empty ones are unused
} character;

tp_file_kind tp_file_kind_of(const char *name) {
  static const char *const models[] = {".obj", ".stl", ".gltf", ".glb", ".mtl"};
  static const char *const images[] = {".png", ".jpg", ".jpeg", ".webp", ".avif", ".ktx2",
                                       ".bmp", ".tga", ".tif",  ".tiff", ".gif",  ".exr"};
  const char *extension = strrchr(name, '.');
  if (!extension) return TP_FILE_OTHER;
  for (size_t i = 0; i < sizeof models / sizeof *models; i++)
    if (strcasecmp(extension, models[i]) == 0) return TP_FILE_MODEL;
  for (size_t i = 0; i < sizeof images / sizeof *images; i++)
    if (strcasecmp(extension, images[i]) == 0) return TP_FILE_IMAGE;
  return strcasecmp(extension, ".bin") == 0 ? TP_FILE_BUFFER : TP_FILE_OTHER;
}

static void append_byte(char *spelling, unsigned byte) { spelling[strlen(spelling)] = (char)byte; }

static void append_escape(char *spelling, const char *start, int digits, unsigned value) {
  size_t length = strlen(spelling);
  snprintf(spelling + length, LONGEST_SPELLING - length, "%s%0*x", start, digits, value);
}

// Fills in a zeroed character from the start of the name, and gives the rest.
static const char *spell(const char *name, character *own) {
  enum { UTF8, URI, JSON, LITTLE, BIG };
  if (*name == '/') {
    *own = (character){{"/", "\\", "\\\\", "\\/", "//", "%2f", "%5c"}};
    return name + 1;
  }
  const uint8_t *bytes = (const uint8_t *)name;
  int length = 1 + (bytes[0] >= 0xC0) + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
  unsigned code = length == 1 ? bytes[0] : bytes[0] & (0x7FU >> length);
  for (int i = 0; i < length; i++) {
    if (i) code = code << 6 | (bytes[i] & 0x3FU);
    append_byte(own->spellings[UTF8], bytes[i]);
    append_escape(own->spellings[URI], "%", 2, bytes[i]);
  }
  unsigned units[2] = {code, 0};
  if (code > 0xFFFF) units[0] = 0xD7C0 + (code >> 10), units[1] = 0xDC00 + (code & 0x3FF);
  for (int i = 0; i < 2 && units[i]; i++) {
    append_escape(own->spellings[JSON], "\\u", 4, units[i]);
    for (int half = 0; half < 2 && code > 0x7F; half++) {
      append_byte(own->spellings[LITTLE], units[i] >> 8 * half & 0xFF);
      append_byte(own->spellings[BIG], units[i] >> 8 * (1 - half) & 0xFF);
    }
  }
  return name + length;
}

static bool matches(const char *text, const character *name, size_t count) {
  if (!count) return strchr("\" \t\n\v\f\r", *text) != NULL;
  for (int i = 0; i < SPELLINGS; i++) {
    const char *spelling = name->spellings[i];
    if (!*spelling || *spelling != *text) continue;
    size_t length = strlen(spelling);
    bool is_escape = length > 2 && (*spelling == '%' || *spelling == '\\');
    if ((is_escape ? strncasecmp : strncmp)(text, spelling, length) == 0 && matches(text + length, name + 1, count - 1))
      return true;
  }
  return false;
}

bool tp_name_stands_in(const char *text, const char *name) {
  bool is_bare_image = !strchr(name, '/') && tp_file_kind_of(name) == TP_FILE_IMAGE;
  const char *before = is_bare_image ? "\" \t\n\v\f\r/\\" : "\" \t\n\v\f\r";
  character *characters = calloc(strlen(name) + 1, sizeof *characters);
  size_t count = 0;
  while (characters && *name) name = spell(name, &characters[count++]);
  bool found = false;
  while (count && *text && !found) {
    found = matches(text, characters, count);
    text += strcspn(text, before);
    text += *text != 0;
  }
  free(characters);
  return found;
}
