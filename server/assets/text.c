#include "server/assets/text.h"

#include "protocol/value.h"
#include "solver/geometry/mesh.h"

#include <stdlib.h>
#include <strings.h>

static void append_character(tp_buffer *out, uint32_t code) {
  static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
  int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  uint8_t bytes[4] = {(uint8_t)(leads[tail] | code >> 6 * tail)};
  for (int i = 1; i <= tail; i++) bytes[i] = (uint8_t)(0x80 | (code >> 6 * (tail - i) & 0x3F));
  tp_buffer_append(out, bytes, (size_t)tail + 1);
}

static bool from_utf16(const uint8_t *bytes, size_t size, bool big_endian, tp_buffer *out, tp_error *error) {
  if (size % 2) return tp_invalid(error, "the file looks like UTF-16 text, but is cut off within a character");
  for (size_t i = 0; i < size; i += 2) {
    uint32_t code = (uint32_t)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
    uint32_t next = i + 2 < size ? (uint32_t)bytes[i + 2 + !big_endian] << 8 | bytes[i + 2 + big_endian] : 0;
    if (code >> 10 == 0x36 && next >> 10 == 0x37) code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF)), i += 2;
    append_character(out, code >> 11 == 0x1B ? 0xFFFD : code);
  }
  return true;
}

bool tp_text_decode(const uint8_t *bytes, size_t size, tp_buffer *storage, tp_text *text, tp_error *error) {
  *text = (tp_text){size ? (const char *)bytes : "", size};
  bool big_endian = size >= 2 && (memcmp(bytes, "\xFE\xFF", 2) == 0 || (!bytes[0] && bytes[1]));
  bool little_endian = size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || (bytes[0] && !bytes[1]));
  if (big_endian || little_endian) {
    if (!from_utf16(bytes, size, big_endian, storage, error)) return false;
  } else if (tp_utf8_prefix(text->start, size) < size) {
    size_t mark = size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (size_t i = mark; i < size; i++) append_character(storage, bytes[i]);
  }
  if (storage->failed) return tp_out_of_memory(error);
  if (storage->size) *text = (tp_text){(const char *)storage->data, storage->size};
  while (text->length >= 3 && memcmp(text->start, "\xEF\xBB\xBF", 3) == 0) text->start += 3, text->length -= 3;
  // Old editors and some exporters pad a file with zero bytes, or end it with Ctrl-Z.
  while (text->length && (!text->start[text->length - 1] || text->start[text->length - 1] == '\x1A')) text->length--;
  return !memchr(text->start, 0, text->length) || tp_invalid(error, "the file is not text: it holds zero bytes");
}

bool tp_text_is(tp_text text, const char *word) {
  return text.length == strlen(word) && strncasecmp(text.start, word, text.length) == 0;
}

int tp_text_shown(tp_text text) { return (int)tp_utf8_prefix(text.start, text.length < 40 ? text.length : 40); }

tp_scanner tp_scanner_start(tp_text text, tp_error *error) {
  return (tp_scanner){.at = text.start, .end = text.start + text.length, .line = 1, .error = error};
}

static bool ends_line(const tp_scanner *scanner, const char *at) {
  return at == scanner->end || *at == '\n' || *at == '\r';
}

bool tp_scanner_next_line(tp_scanner *scanner) {
  while (!ends_line(scanner, scanner->at)) scanner->at++;
  if (scanner->at == scanner->end) return false;
  if (*scanner->at++ == '\r' && scanner->at < scanner->end && *scanner->at == '\n') scanner->at++;
  scanner->line++;
  return true;
}

// The bytes that the space at `at` takes. No-break spaces come with pasted text, and byte-order marks with joined
// files.
static size_t space_length(const tp_scanner *scanner, const char *at) {
  size_t left = (size_t)(scanner->end - at);
  if (!left || ((unsigned char)*at > ' ' && (unsigned char)*at < 0x80)) return 0;
  if (*at == ' ' || *at == '\t' || *at == '\v' || *at == '\f') return 1;
  if (left >= 2 && memcmp(at, "\xC2\xA0", 2) == 0) return 2;
  return left >= 3 && memcmp(at, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

static const char *after_spaces(const tp_scanner *scanner, const char *at) {
  for (size_t length = space_length(scanner, at); length; length = space_length(scanner, at)) at += length;
  return at;
}

static bool continues(const tp_scanner *scanner) {
  return scanner->at < scanner->end && *scanner->at == '\\' &&
         ends_line(scanner, after_spaces(scanner, scanner->at + 1));
}

static tp_text take(tp_scanner *scanner, bool until_comment) {
  for (scanner->at = after_spaces(scanner, scanner->at); continues(scanner) && tp_scanner_next_line(scanner);)
    scanner->at = after_spaces(scanner, scanner->at);
  const char *start = scanner->at;
  while (!ends_line(scanner, scanner->at) && !space_length(scanner, scanner->at) && !continues(scanner) &&
         (*scanner->at != '#' || (!until_comment && scanner->at > start)))
    scanner->at++;
  return (tp_text){start, (size_t)(scanner->at - start)};
}

tp_text tp_scanner_word(tp_scanner *scanner) { return take(scanner, true); }
tp_text tp_scanner_name(tp_scanner *scanner) { return take(scanner, false); }

tp_text tp_scanner_rest(tp_scanner *scanner) {
  tp_text rest = tp_scanner_name(scanner);
  uint32_t line = scanner->line;
  for (tp_text word = rest; word.length; word = tp_scanner_name(scanner))
    if (scanner->line == line) rest.length = (size_t)(word.start - rest.start) + word.length;
  return rest;
}

static bool read_number(tp_scanner *scanner, tp_text word, double *number) {
  char copy[400], *end = copy; // room for any double printed with "%f"
  size_t length = word.length < sizeof copy ? word.length : 0;
  memcpy(copy, word.start, length);
  copy[length] = 0;
  // Exporters that follow the user's locale write decimal commas. Numbers never have thousands separators here.
  char *comma = strchr(copy, ',');
  if (comma && comma > copy && comma[1]) *comma = '.';
  if (length && strspn(copy, "0123456789+-.eE") == length) *number = strtod(copy, &end);
  if (!length || end != copy + length)
    return tp_scanner_fail(
        scanner, "\"%.*s\" is not a number (write numbers such as 1.5 or -2e-3, with spaces between)", TP_SHOW(word));
  if (fabs(*number) > TP_MESH_MAX_COORDINATE)
    return tp_scanner_fail(scanner, "%.*s is too large: numbers must lie within %g of 0", TP_SHOW(word),
                           TP_MESH_MAX_COORDINATE);
  if (comma && !scanner->saw_decimal_comma)
    tp_warn(scanner->error, "line %u: the comma in %.*s, and every later one, is read as a decimal point",
            scanner->line, TP_SHOW(word));
  scanner->saw_decimal_comma |= comma != NULL;
  return true;
}

bool tp_scanner_numbers(tp_scanner *scanner, double *numbers, uint32_t capacity, uint32_t *count) {
  *count = 0;
  for (tp_text word = tp_scanner_word(scanner); word.length; word = tp_scanner_word(scanner)) {
    if (*count == capacity) return tp_scanner_fail(scanner, "there are more than %u numbers", capacity);
    if (!read_number(scanner, word, &numbers[(*count)++])) return false;
  }
  return true;
}
