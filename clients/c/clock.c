// An estimate of where a scene's clock stands, from calls of scene.clock.
#include "clients/c/client.h"
#include "clients/c/error.h"
#include "clients/c/socket.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEPT_READINGS = 16, FIRST_READINGS = 4 };

// In seconds: between readings; what an input may take longer than the slowest of them did; and the furthest ahead, in
// a scene that takes inputs up to 2 ahead.
static const double INTERVAL = 0.5, MARGIN = 0.004, LONGEST_LEAD = 1.5;

// In seconds: a reading this old is not trusted; and the estimate may go back this far by itself.
static const double STALE = 1.5, WAVERING = 0.25;

// The clock stood at `step` at some time between `sent` and `received`, and went at `rate` steps a second.
typedef struct clock_reading {
  double sent, received, step, rate;
} clock_reading;

struct topple_clock {
  topple_client *client;
  clock_reading readings[KEPT_READINGS]; // the newest first
  double trips[KEPT_READINGS];           // theirs, the shortest first
  size_t count;
  double step_rate, speed;
  uint32_t call; // that is under way, or 0
  double asked;
  int64_t last_input_step;
  char scene[];
};

static int compare_reals(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static bool ask(topple_clock *clock, topple_error *error) {
  topple_arguments *arguments = topple_arguments_new(*clock->scene ? clock->scene : NULL);
  if (clock->count) topple_put_real(arguments, "round_trip", topple_clock_round_trip(clock));
  clock->asked = tp_client_now();
  clock->call = tp_client_send_now(clock->client, "scene.clock", arguments, error);
  topple_arguments_free(arguments);
  return clock->call != 0;
}

// Waits for the answer, unless it came at `received`.
static bool take(topple_clock *clock, double received, topple_error *error) {
  topple_value *result = topple_receive(clock->client, clock->call, error);
  clock->call = 0;
  if (!result) return false;
  clock->step_rate = topple_real(topple_get(result, "step_rate"));
  clock->speed = topple_real(topple_get(result, "speed"));
  double step = topple_real(topple_get(result, "step")) + topple_real(topple_get(result, "fraction"));
  topple_value_free(result);
  if (clock->count < KEPT_READINGS) clock->count++;
  memmove(clock->readings + 1, clock->readings, (clock->count - 1) * sizeof *clock->readings);
  clock->readings[0] =
      (clock_reading){clock->asked, received > 0 ? received : tp_client_now(), step, clock->step_rate * clock->speed};
  for (size_t i = 0; i < clock->count; i++) clock->trips[i] = clock->readings[i].received - clock->readings[i].sent;
  qsort(clock->trips, clock->count, sizeof *clock->trips, compare_reals);
  return true;
}

topple_clock *topple_clock_open(topple_client *client, const char *scene, topple_error *error) {
  size_t length = scene ? strlen(scene) : 0;
  topple_clock *clock = calloc(1, sizeof *clock + length + 1);
  if (!clock) return tp_client_no_memory(error);
  clock->client = client;
  if (scene) memcpy(clock->scene, scene, length + 1);
  while (clock->count < FIRST_READINGS && ask(clock, error) && take(clock, 0, error)) continue;
  if (clock->count == FIRST_READINGS) return clock;
  free(clock);
  return NULL;
}

// A reading that fails is only missing: whoever makes other calls hears of the cause.
static void refresh(topple_clock *clock) {
  double received = clock->call ? tp_client_answer_time(clock->client, clock->call) : 0;
  if (received > 0) take(clock, received, NULL);
  bool is_due = tp_client_now() > clock->asked + INTERVAL || clock->asked < tp_client_jump_time(clock->client);
  if (!clock->call && is_due) ask(clock, NULL);
}

// Each reading bounds it. They count from the newest back, until one disagrees, as after a seek or a pause.
double topple_clock_step(topple_clock *clock) {
  refresh(clock);
  double now = tp_client_now(), rate = clock->readings[0].rate, low = -INFINITY, high = INFINITY;
  for (const clock_reading *each = clock->readings; each < clock->readings + clock->count; each++) {
    double least = each->step + (now - each->received) * rate, most = each->step + (now - each->sent) * rate;
    if (each->rate != rate || least > high || most < low) break;
    low = fmax(low, least);
    high = fmin(high, most);
  }
  return (low + high) / 2;
}

int64_t topple_clock_input_step(topple_clock *clock) {
  double step = topple_clock_step(clock);
  double received = clock->readings[0].received;
  if (tp_client_now() > received + STALE || received < tp_client_jump_time(clock->client)) return 0;
  double way = fmin(clock->trips[clock->count - 1], 2 * topple_clock_round_trip(clock)) - clock->trips[0] / 2 + MARGIN;
  int64_t reached = (int64_t)floor(step + fmin(way * clock->speed, LONGEST_LEAD) * clock->step_rate) + 1;
  double back = (double)(clock->last_input_step - reached);
  if (back < 0 || back > WAVERING * clock->speed * clock->step_rate) clock->last_input_step = reached;
  return clock->last_input_step;
}

double topple_clock_round_trip(const topple_clock *clock) { return clock->trips[clock->count / 2]; }

void topple_clock_close(topple_clock *clock) {
  if (clock && clock->call) take(clock, 0, NULL);
  free(clock);
}
