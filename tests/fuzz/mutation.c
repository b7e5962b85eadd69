#include "tests/fuzz/mutation.h"

#include "protocol/json.h"
#include "protocol/parse.h"
#include "protocol/writer.h"
#include "solver/core/array.h"

enum { BYTES_PER_CHANCE = 8, MOST_RUN = 8 };

// A value, and the key that it or its list stands under.
typedef struct node {
  const tp_value *value;
  const char *key;
} node;

typedef struct mutation {
  unsigned seed;
  node chosen;
  const tp_value *donor; // takes its place, or lends it a child; NULL for a change from nothing
  tp_buffer out;
} mutation;

typedef struct lottery {
  const char *key; // NULL for any
  size_t chances;
  node winner;
} lottery;

static size_t below(mutation *work, size_t limit) { return (size_t)rand_r(&work->seed) % limit; }
static bool is_nested(const tp_value *value) { return value->type == TP_VALUE_LIST || value->type == TP_VALUE_MAP; }

static node child(node parent, size_t i) {
  const tp_value *value = parent.value;
  return value->type == TP_VALUE_MAP ? (node){&value->members[i].value, value->members[i].key}
                                     : (node){&value->items[i], parent.key};
}

static void draw(mutation *work, node at, lottery *drawing) {
  if (!drawing->key || strcmp(drawing->key, at.key) == 0) {
    size_t chances = 1 + (at.value->type == TP_VALUE_BYTES ? at.value->count / BYTES_PER_CHANCE : 0);
    drawing->chances += chances;
    if (below(work, drawing->chances) < chances) drawing->winner = at;
  }
  for (uint32_t i = 0; is_nested(at.value) && i < at.value->count; i++) draw(work, child(at, i), drawing);
}

static node choose(mutation *work, const tp_value *root, const char *key) {
  lottery drawing = {.key = key};
  draw(work, (node){root, ""}, &drawing);
  return drawing.winner;
}

static double other_number(mutation *work, double number) {
  static const double edges[] = {0, 1, -1, 2, 3, 63, 1e-30, 1e-9, 1e-4, 1e3, 1e4, 1e6, -1e6, 1e9, 1e12, 1e15, 3e38};
  static const double factors[] = {-1, 0.1, 0.5, 2, 10};
  switch (below(work, 3)) {
  case 0: return edges[below(work, TP_COUNT(edges))];
  case 1: return number * factors[below(work, TP_COUNT(factors))];
  default: return number + (below(work, 2) ? 1 : -1);
  }
}

// The size stays, and so does the place of every other field.
static void change_bytes(mutation *work, const tp_value *value) {
  uint8_t *bytes = tp_write_room(&work->out, value->count);
  if (!bytes || !value->count) return;
  memcpy(bytes, value->bytes, value->count);
  size_t at = below(work, value->count), run = 1 + below(work, MOST_RUN), way = below(work, 4);
  if (run > value->count - at) run = value->count - at;
  float real = (float)other_number(work, 1);
  if (way == 0)
    bytes[at] = (uint8_t)below(work, 4);
  else if (way == 1 && value->count - at >= sizeof real)
    memcpy(bytes + at, &real, sizeof real);
  else
    LLVMFuzzerMutate(bytes + at, run, run);
}

static void write_child(mutation *work, node parent, size_t i) {
  if (parent.value->type == TP_VALUE_MAP) tp_write_text(&work->out, child(parent, i).key);
  tp_write_value(&work->out, child(parent, i).value);
}

// Takes in one of the donor's children, or else drops one of its own.
static void change_children(mutation *work) {
  node own = work->chosen, donor = {work->donor, own.key};
  bool is_map = own.value->type == TP_VALUE_MAP, takes = donor.value && donor.value->count;
  size_t taken = takes ? below(work, donor.value->count) : 0,
         place = below(work, own.value->count + takes + !own.value->count);
  size_t mark = (is_map ? tp_write_begin_map : tp_write_begin_list)(&work->out), count = 0;
  for (size_t i = 0; i <= own.value->count; i++) {
    if (takes && i == (place < own.value->count ? place : own.value->count)) write_child(work, donor, taken), count++;
    if (i == own.value->count) break;
    bool goes = takes ? is_map && strcmp(child(own, i).key, child(donor, taken).key) == 0 : i == place;
    if (!goes) write_child(work, own, i), count++;
  }
  tp_write_end(&work->out, mark, count);
}

static void change(mutation *work) {
  const tp_value *value = work->chosen.value;
  double number = 0;
  if (value->type == TP_VALUE_BYTES)
    change_bytes(work, value);
  else if (is_nested(value) && (!work->donor || (work->donor->type == value->type && below(work, 4))))
    change_children(work);
  else if (work->donor)
    tp_write_value(&work->out, work->donor);
  else if (value->type == TP_VALUE_BOOLEAN)
    tp_write_boolean(&work->out, !value->boolean);
  else if (tp_value_real(value, &number))
    tp_write_real(&work->out, other_number(work, number));
  else
    tp_write_nil(&work->out);
}

static void copy(mutation *work, node at) {
  bool is_map = at.value->type == TP_VALUE_MAP;
  if (at.value == work->chosen.value) {
    change(work);
  } else if (is_nested(at.value)) {
    (is_map ? tp_write_map : tp_write_list)(&work->out, at.value->count);
    for (uint32_t i = 0; i < at.value->count; i++) {
      if (is_map) tp_write_text(&work->out, child(at, i).key);
      copy(work, child(at, i));
    }
  } else {
    tp_write_value(&work->out, at.value);
  }
}

// Lines become the items of a list.
static tp_value *parse(input_syntax syntax, const uint8_t *data, size_t size) {
  tp_problem problem;
  if (syntax != SYNTAX_JSON_LINES)
    return (syntax == SYNTAX_JSON ? tp_parse_json : tp_parse_msgpack)(data, size, NULL, &problem);
  tp_buffer list = {0};
  tp_buffer_append_text(&list, "[");
  for (size_t i = 0; i < size; i++)
    if (data[i] != '\n' || i + 1 < size) tp_buffer_append(&list, data[i] == '\n' ? (const uint8_t *)"," : data + i, 1);
  tp_buffer_append_text(&list, "]");
  tp_value *root = tp_parse_json(list.data, list.size, NULL, &problem);
  tp_buffer_free(&list);
  return root;
}

static void print_json(input_syntax syntax, tp_buffer *packed) {
  tp_problem problem;
  tp_value *root = tp_parse_msgpack(packed->data, packed->size, NULL, &problem);
  packed->size = 0;
  if (root && syntax == SYNTAX_JSON) tp_json_write(packed, root);
  for (size_t i = 0; syntax == SYNTAX_JSON_LINES && tp_value_at(root, i); i++) {
    tp_json_write(packed, tp_value_at(root, i));
    tp_buffer_append_text(packed, "\n");
  }
  free(root);
}

// Returns 0 if it has nothing to offer.
static size_t vary(input_syntax syntax, const tp_value *root, const tp_value *donors, uint8_t *out, size_t most,
                   unsigned seed) {
  mutation work = {.seed = seed};
  if (!root || !donors) return 0;
  work.chosen = choose(&work, root, NULL);
  bool is_text = work.chosen.value->type == TP_VALUE_STRING;
  if (donors != root || is_text || below(&work, is_nested(work.chosen.value) ? 2 : 8) == 0)
    work.donor = choose(&work, donors, below(&work, 16) ? work.chosen.key : NULL).value;
  copy(&work, (node){root, ""});
  if (syntax != SYNTAX_MSGPACK) print_json(syntax, &work.out);
  size_t size = work.out.size <= most ? work.out.size : 0;
  if (size) memcpy(out, work.out.data, size);
  tp_buffer_free(&work.out);
  return size;
}

size_t mutate_input(input_syntax syntax, uint8_t *data, size_t size, size_t most, unsigned seed) {
  tp_value *root = rand_r(&seed) % 8 ? parse(syntax, data, size) : NULL;
  size_t varied = vary(syntax, root, root, data, most, seed);
  free(root);
  return varied ? varied : LLVMFuzzerMutate(data, size, most);
}

size_t cross_inputs(input_syntax syntax, const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                    uint8_t *out, size_t most, unsigned seed) {
  tp_value *root = parse(syntax, data, size), *donors = parse(syntax, other, other_size);
  size_t varied = vary(syntax, root, donors, out, most, seed);
  free(root);
  free(donors);
  return varied;
}
