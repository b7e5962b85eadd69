#include "protocol/delta/sequences.h"

#include "protocol/delta/state.h"

// A number is a Rice code up to this prefix, and grows exponentially from there, so that an outlier stays short.
enum { LINEAR_PREFIXES = 4, MAX_ORDER = 31, LENGTHS = 33, SAMPLES = 15, MIN_SPARSE = 24 };

static uint32_t fold(int32_t integer) { return (uint32_t)integer << 1 ^ (integer < 0 ? UINT32_MAX : 0); }
static int32_t unfold(uint32_t number) { return (int32_t)(number >> 1 ^ (0 - (number & 1))); }
static uint32_t bit_length(uint32_t number) { return 63 - (uint32_t)__builtin_clzll((uint64_t)number << 1 | 1); }

void tp_put_count(tp_buffer *out, uint32_t count) {
  for (; count >= 0x80; count >>= 7) tp_buffer_append(out, &(uint8_t){(uint8_t)(count | 0x80)}, 1);
  tp_buffer_append(out, &(uint8_t){(uint8_t)count}, 1);
}

void tp_put_name(tp_buffer *out, const char *name) {
  tp_put_count(out, (uint32_t)strlen(name));
  tp_buffer_append_text(out, name);
}

// At most 32 bits.
static inline void put_bits(tp_bit_writer *writer, uint64_t bits, uint32_t count) {
  writer->pending |= bits << writer->pending_count;
  writer->pending_count += count;
  if (writer->pending_count < 32) return;
  uint64_t word = writer->pending;
  tp_buffer_append(&writer->bytes,
                   (uint8_t[]){(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16), (uint8_t)(word >> 24)}, 4);
  writer->pending >>= 32;
  writer->pending_count -= 32;
}

static inline void put_number(tp_sections_writer *writer, uint32_t number, uint32_t order) {
  uint32_t high = number >> order;
  if (high < LINEAR_PREFIXES) {
    put_bits(&writer->prefixes, 1U << high, high + 1);
    put_bits(&writer->suffixes, number - (high << order), order);
    return;
  }
  uint32_t extra = bit_length(high - (LINEAR_PREFIXES - 1)) - 1;
  put_bits(&writer->prefixes, 0, LINEAR_PREFIXES);
  put_bits(&writer->prefixes, 1U << extra, extra + 1);
  put_bits(&writer->suffixes, number - (((1U << extra) + LINEAR_PREFIXES - 1) << order), order + extra);
}

static uint32_t code_length(uint32_t number, uint32_t order) {
  uint32_t high = number >> order;
  return order +
         (high < LINEAR_PREFIXES ? high + 1 : LINEAR_PREFIXES + 2 * bit_length(high - (LINEAR_PREFIXES - 1)) - 1);
}

// From how many numbers have each bit length, each taken as half its smallest and half its largest value.
static uint32_t best_order(const uint32_t counts[LENGTHS]) {
  uint32_t longest = LENGTHS - 1, best = 0;
  while (longest && !counts[longest]) longest--;
  uint64_t least = UINT64_MAX;
  for (uint32_t order = 0; order < longest; order++) {
    uint64_t cost = 2 * (uint64_t)counts[0] * code_length(0, order);
    for (uint32_t length = 1; length <= longest; length++) {
      uint32_t smallest = 1U << (length - 1);
      if (counts[length])
        cost += (uint64_t)counts[length] * (code_length(smallest, order) + code_length(smallest - 1 + smallest, order));
    }
    if (cost >= least) continue;
    least = cost;
    best = order;
  }
  return best;
}

// Of a sample. It takes out what the elements share, such as the gain from gravity.
static int32_t median(const int32_t *integers, uint32_t count) {
  int32_t sorted[SAMPLES];
  uint32_t size = count < SAMPLES ? count : SAMPLES;
  for (uint32_t i = 0; i < size; i++) {
    int32_t sample = integers[(uint64_t)i * count / size];
    uint32_t at = i;
    for (; at && sorted[at - 1] > sample; at--) sorted[at] = sorted[at - 1];
    sorted[at] = sample;
  }
  // A median that the sample hardly tells from 0 is more likely noise.
  return sorted[size / 3] <= 0 && sorted[size - 1 - size / 3] >= 0 ? 0 : sorted[size / 2];
}

static void put_sparse(tp_sections_writer *writer, const uint32_t *numbers, uint32_t count, uint32_t listed) {
  uint32_t gap_lengths[LENGTHS] = {0}, lengths[LENGTHS] = {0};
  for (uint32_t i = 0, next = 0; i < count && listed; i++) {
    if (!numbers[i]) continue;
    gap_lengths[bit_length(i - next)]++;
    lengths[bit_length(numbers[i] - 1)]++;
    next = i + 1;
  }
  uint32_t gap_order = best_order(gap_lengths), order = best_order(lengths);
  tp_put_count(&writer->head, listed);
  if (!listed) return;
  tp_put_count(&writer->head, gap_order);
  tp_put_count(&writer->head, order);
  for (uint32_t i = 0, next = 0; i < count; i++) {
    if (!numbers[i]) continue;
    put_number(writer, i - next, gap_order);
    put_number(writer, numbers[i] - 1, order);
    next = i + 1;
  }
}

enum { ALL_ZERO, SPARSE, DENSE };

void tp_put_sequence(tp_sections_writer *writer, int32_t *integers, uint32_t count) {
  if (!count) return;
  int32_t bias = median(integers, count);
  uint32_t *numbers = (uint32_t *)integers, lengths[LENGTHS] = {0}, listed = 0;
  for (uint32_t i = 0; i < count; i++) listed += (numbers[i] = fold(tp_wrapped_difference(integers[i], bias))) != 0;
  if (!listed && !bias) {
    tp_put_count(&writer->head, ALL_ZERO);
    return;
  }
  if (!listed || (count >= MIN_SPARSE + 3 * listed)) {
    tp_put_count(&writer->head, SPARSE);
    tp_put_count(&writer->head, fold(bias));
    put_sparse(writer, numbers, count, listed);
    return;
  }
  for (uint32_t i = 0; i < count; i++) lengths[bit_length(numbers[i])]++;
  uint32_t order = best_order(lengths);
  tp_put_count(&writer->head, DENSE + order);
  tp_put_count(&writer->head, fold(bias));
  for (uint32_t i = 0; i < count; i++) put_number(writer, numbers[i], order);
}

void tp_sections_finish(tp_sections_writer *writer, tp_buffer *out) {
  tp_bit_writer *sections[] = {&writer->prefixes, &writer->suffixes};
  for (size_t i = 0; i < 2; i++) {
    for (uint32_t bit = 0; bit < sections[i]->pending_count; bit += 8)
      tp_buffer_append(&sections[i]->bytes, &(uint8_t){(uint8_t)(sections[i]->pending >> bit)}, 1);
    tp_put_count(out, (uint32_t)sections[i]->bytes.size);
  }
  tp_buffer *parts[] = {&writer->prefixes.bytes, &writer->suffixes.bytes, &writer->head};
  for (size_t i = 0; i < 3; i++) {
    tp_buffer_append(out, parts[i]->data, parts[i]->size);
    out->failed |= parts[i]->failed;
    tp_buffer_free(parts[i]);
  }
}

const uint8_t *tp_take_bytes(tp_sections_reader *reader, size_t size) {
  reader->failed |= size > (size_t)(reader->head_end - reader->head);
  if (reader->failed) return NULL;
  reader->head += size;
  return reader->head - size;
}

uint32_t tp_take_count(tp_sections_reader *reader) {
  uint64_t count = 0;
  for (uint32_t shift = 0; shift < 32; shift += 7) {
    const uint8_t *byte = tp_take_bytes(reader, 1);
    if (!byte) break;
    count |= (uint64_t)(*byte & 0x7f) << shift;
    if (*byte < 0x80 && count <= UINT32_MAX) return (uint32_t)count;
  }
  reader->failed = true;
  return 0;
}

tp_sections_reader tp_sections_open(const uint8_t *data, size_t size) {
  tp_sections_reader reader = {.head = data, .head_end = size ? data + size : data};
  size_t prefix_size = tp_take_count(&reader), suffix_size = tp_take_count(&reader);
  const uint8_t *prefixes = tp_take_bytes(&reader, prefix_size), *suffixes = tp_take_bytes(&reader, suffix_size);
  if (reader.failed) return reader;
  reader.prefixes = (tp_bit_reader){prefixes, prefix_size, 0};
  reader.suffixes = (tp_bit_reader){suffixes, suffix_size, 0};
  return reader;
}

// The next 57 bits or more; zeros past the end.
static inline uint64_t peek(const tp_bit_reader *reader) {
  size_t at = reader->position / 8;
  uint64_t word = 0;
  if (at + sizeof word <= reader->size && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
    memcpy(&word, reader->bytes + at, sizeof word);
  else
    for (size_t i = 0; i < sizeof word && at + i < reader->size; i++) word |= (uint64_t)reader->bytes[at + i] << 8 * i;
  return word >> reader->position % 8;
}

static inline uint32_t take_number(tp_sections_reader *reader, uint32_t order) {
  uint32_t prefix = (uint32_t)__builtin_ctzll(peek(&reader->prefixes) | UINT64_C(1) << 56);
  uint32_t extra = prefix < LINEAR_PREFIXES ? 0 : prefix - LINEAR_PREFIXES, count = order + extra;
  if (count > 32) {
    reader->failed = true;
    return 0;
  }
  uint64_t high = prefix < LINEAR_PREFIXES ? prefix : (UINT64_C(1) << extra) + LINEAR_PREFIXES - 1;
  uint64_t low = peek(&reader->suffixes) & ((UINT64_C(1) << count) - 1);
  reader->prefixes.position += prefix + 1;
  reader->suffixes.position += count;
  return (uint32_t)((high << order) + low);
}

static uint32_t check_order(tp_sections_reader *reader, uint32_t order) {
  reader->failed |= order > MAX_ORDER;
  return reader->failed ? 0 : order;
}

static void take_sparse(tp_sections_reader *reader, int32_t *integers, uint32_t count) {
  uint32_t listed = tp_take_count(reader);
  if (!listed) return;
  uint32_t gap_order = check_order(reader, tp_take_count(reader)), order = check_order(reader, tp_take_count(reader));
  for (uint64_t at = 0; listed && !reader->failed; listed--, at++) {
    at += take_number(reader, gap_order);
    reader->failed |= at >= count;
    if (!reader->failed) integers[at] = tp_wrapped_sum(integers[at], unfold(take_number(reader, order) + 1));
  }
}

void tp_take_sequence(tp_sections_reader *reader, int32_t *integers, uint32_t count) {
  uint32_t form = count ? tp_take_count(reader) : ALL_ZERO;
  int32_t bias = form == ALL_ZERO ? 0 : unfold(tp_take_count(reader));
  if (form >= DENSE) {
    uint32_t order = check_order(reader, form - DENSE);
    for (uint32_t i = 0; i < count; i++) integers[i] = tp_wrapped_sum(bias, unfold(take_number(reader, order)));
    return;
  }
  for (uint32_t i = 0; i < count; i++) integers[i] = bias;
  if (form == SPARSE) take_sparse(reader, integers, count);
}

bool tp_sections_close(const tp_sections_reader *reader) {
  return !reader->failed && reader->head == reader->head_end &&
         (reader->prefixes.position + 7) / 8 == reader->prefixes.size &&
         (reader->suffixes.position + 7) / 8 == reader->suffixes.size;
}
