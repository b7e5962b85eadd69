// The delta codec: its error over a long run with skips and changing objects, its test vectors, and damaged frames.
#include "protocol/delta/delta.h"
#include "protocol/json.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { POSITION, ROTATION, STATUS, ENERGY, CHANNELS, SLOTS = 4, MAX_COUNT = 40, LIMIT = 1000 };

static const double PRECISION = 0.001;
static const uint32_t WIDTHS[CHANNELS] = {3, 4, 1, 1};

typedef struct world {
  uint64_t random;
  tp_delta encoder;
  // By the first letter of an object's name.
  double values[SLOTS][CHANNELS][MAX_COUNT * 4], speeds[SLOTS][MAX_COUNT * 4];
} world;

static double signed_unit(world *w) { return (double)(next_random(&w->random) % 2001) / 1000 - 1; }
static bool one_in(world *w, uint64_t count) { return next_random(&w->random) % count == 0; }

static void start_world(world *w) {
  *w = (world){.random = 1};
  tp_delta_add_channel(&w->encoder, "position", TP_DELTA_SCALED, 3, PRECISION);
  tp_delta_add_channel(&w->encoder, "rotation", TP_DELTA_ROTATION, 4, 0);
  tp_delta_add_channel(&w->encoder, "status", TP_DELTA_INTEGER, 1, 0);
  tp_delta_add_channel(&w->encoder, "energy", TP_DELTA_FLOAT, 1, 0);
}

static void move_element(world *w, int slot, size_t i) {
  double(*values)[MAX_COUNT * 4] = w->values[slot], *speed = &w->speeds[slot][4 * i], length = 0;
  for (size_t j = 0; j < 4; j++) {
    speed[j] = 0.99 * speed[j] + 0.002 * signed_unit(w);
    length = hypot(length, values[ROTATION][4 * i + j] += speed[j] + 1e-9);
  }
  for (size_t j = 0; j < 4; j++) values[ROTATION][4 * i + j] /= length;
  for (size_t j = 0; j < 3; j++) values[POSITION][3 * i + j] += speed[j];
  if (one_in(w, 200)) values[POSITION][3 * i] = 2e6 * signed_unit(w);
  if (one_in(w, 50)) values[STATUS][i] = round(9 * signed_unit(w));
  values[ENERGY][i] = exp(200 * speed[0]);
}

static void change_objects(world *w) {
  char name = (char)('a' + next_random(&w->random) % SLOTS);
  for (uint32_t i = 0; i < w->encoder.object_count; i++)
    if (w->encoder.objects[i].name[0] == name) tp_delta_drop_object(&w->encoder, i);
  if (one_in(w, 3)) return;
  uint32_t count = (uint32_t)(next_random(&w->random) % (one_in(w, 4) ? MAX_COUNT : 3));
  assert_true(tp_delta_add_object(&w->encoder, &name, 1, count, one_in(w, 3) ? 5 : 15));
  for (size_t i = 0; i < count; i++) move_element(w, name - 'a', i);
}

static void advance_world(world *w, tp_buffer *frame) {
  if (one_in(w, 30)) change_objects(w);
  for (uint32_t index = 0; index < w->encoder.object_count; index++) {
    const tp_delta_object *object = &w->encoder.objects[index];
    int slot = object->name[0] - 'a';
    // The first object mostly rests, and in the second only one element moves.
    for (size_t i = 0; i < object->count; i++)
      if (slot > 1 || (slot ? i == 5 : one_in(w, 500))) move_element(w, slot, i);
    for (uint32_t c = 0; c < CHANNELS; c++)
      if (object->channels >> c & 1) tp_delta_set(&w->encoder, object, c, 0, object->count, w->values[slot][c]);
  }
  frame->size = 0;
  tp_delta_advance(&w->encoder, frame);
}

static void check_channel(uint32_t channel, uint32_t count, const double *decoded, const double *truth) {
  for (size_t i = 0; i < count && channel == ROTATION; i++) {
    double dot = 0;
    for (size_t j = 4 * i; j < 4 * i + 4; j++) dot += decoded[j] * truth[j];
    assert_close(dot, 1, 1 - cos(0.1 / 2 * acos(-1) / 180));
  }
  for (size_t i = 0; i < (size_t)count * WIDTHS[channel] && channel != ROTATION; i++) {
    double tolerance = channel == POSITION ? PRECISION / 2 + 1e-9 : 0;
    assert_close(decoded[i], truth[i], channel == ENERGY ? truth[i] * (0x1p-16 + 0x1p-23) : tolerance);
  }
}

static void check_world(const world *w, const tp_delta *decoder) {
  assert_int_equal(decoder->object_count, w->encoder.object_count);
  for (uint32_t index = 0; index < decoder->object_count; index++) {
    const tp_delta_object *object = &decoder->objects[index], *truth = &w->encoder.objects[index];
    assert_true(strcmp(object->name, truth->name) == 0 && object->count == truth->count &&
                object->channels == truth->channels);
    for (uint32_t c = 0; c < CHANNELS; c++) {
      double decoded[MAX_COUNT * 4];
      if (!(object->channels >> c & 1)) continue;
      tp_delta_read(decoder, object, c, decoded);
      check_channel(c, object->count, decoded, w->values[object->name[0] - 'a'][c]);
    }
  }
}

static void error_stays_within_the_precision_over_100000_frames_with_skips(void **unused) {
  (void)unused;
  static world w;
  tp_delta decoder = {0};
  tp_buffer frame = {0};
  tp_problem problem;
  start_world(&w);
  for (int i = 0, skipping = 1; i < 100000; i++) {
    advance_world(&w, &frame);
    bool key = skipping == 1;
    skipping = skipping ? skipping - 1 : one_in(&w, 1000) * (int)(next_random(&w.random) % 20);
    if (skipping) continue;
    if (key) {
      frame.size = 0;
      tp_delta_write_key(&w.encoder, &frame);
    }
    assert_true(tp_delta_decode(&decoder, key, frame.data, frame.size, LIMIT, &problem));
    check_world(&w, &decoder);
  }
  tp_delta_free(&w.encoder);
  tp_delta_free(&decoder);
  tp_buffer_free(&frame);
}

static void every_cut_off_key_frame_is_refused(void **unused) {
  (void)unused;
  static world w;
  tp_delta decoder = {0};
  tp_buffer frame = {0};
  tp_problem problem;
  start_world(&w);
  for (int i = 0; i < 500; i++) advance_world(&w, &frame);
  frame.size = 0;
  tp_delta_write_key(&w.encoder, &frame);
  for (size_t size = 0; size <= frame.size; size++)
    assert_int_equal(tp_delta_decode(&decoder, true, frame.data, size, LIMIT, &problem), size == frame.size);
  assert_false(tp_delta_decode(&decoder, true, frame.data, frame.size, 0, &problem));
  assert_true(problem.too_large);
  tp_delta_free(&w.encoder);
  tp_buffer_free(&frame);
}

static void check_vector_object(const tp_delta *decoder, const tp_delta_object *object, const tp_value *expected) {
  const tp_value *elements = tp_value_get(expected, "elements");
  for (uint32_t c = 0; c < decoder->channel_count; c++) {
    const tp_delta_channel *channel = &decoder->channels[c];
    const tp_value *rows = tp_value_get(expected, channel->name);
    static double decoded[LIMIT * 4];
    if (!(object->channels >> c & 1) || strcmp(channel->name, TP_DELTA_INSIDE) == 0) continue;
    tp_delta_read(decoder, object, c, decoded);
    assert_int_equal(rows->count, elements ? elements->count : object->count);
    for (size_t i = 0; i < (size_t)rows->count * channel->width; i++) {
      size_t row = i / channel->width, element = elements ? (size_t)elements->items[row].integer : row;
      double real = NAN;
      tp_value_real(channel->width > 1 ? tp_value_at(&rows->items[row], i % channel->width) : &rows->items[row], &real);
      assert_close(decoded[element * channel->width + i % channel->width], real, 1e-6 * fabs(real));
    }
  }
}

static void check_vector_frame(tp_delta *decoder, const tp_value *frame) {
  const tp_value *hex = tp_value_get(frame, "data"), *objects = tp_value_get(frame, "objects");
  tp_buffer data = {0};
  tp_problem problem;
  for (uint32_t i = 0; i < hex->count; i += 2)
    *tp_buffer_extend(&data, 1) = (uint8_t)strtoul((char[]){hex->string[i], hex->string[i + 1], 0}, NULL, 16);
  bool decoded = tp_delta_decode(decoder, tp_value_get(frame, "key")->boolean, data.data, data.size, LIMIT, &problem);
  tp_buffer_free(&data);
  assert_int_equal(decoded, objects != NULL);
  uint32_t found = 0;
  for (uint32_t i = 0; i < decoder->object_count; i++) {
    const tp_value *expected = tp_value_get(objects, decoder->objects[i].name);
    if (expected) check_vector_object(decoder, &decoder->objects[i], expected);
    found += expected != NULL;
  }
  assert_int_equal(found, objects ? objects->count : 0);
}

static void the_test_vectors_decode(void **unused) {
  (void)unused;
  static char text[1 << 18];
  FILE *file = fopen("tests/protocol/delta_vectors.json", "rb");
  assert_non_null(file);
  tp_problem problem;
  tp_value *cases = tp_parse_json(text, fread(text, 1, sizeof text, file), NULL, &problem);
  (void)fclose(file);
  assert_true(cases && cases->count > 0);
  for (uint32_t i = 0; i < cases->count; i++) {
    const tp_value *frames = tp_value_get(&cases->items[i], "frames");
    tp_delta decoder = {0};
    for (uint32_t j = 0; j < frames->count; j++) check_vector_frame(&decoder, &frames->items[j]);
    tp_delta_free(&decoder);
  }
  free(cases);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(error_stays_within_the_precision_over_100000_frames_with_skips),
      cmocka_unit_test(every_cut_off_key_frame_is_refused),
      cmocka_unit_test(the_test_vectors_decode),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
