#include "server/host/cores.h"

#include "server/host/clock.h"
#include "server/streams/processor_time.h"

#include <math.h>

// In seconds. A turn is long once it has had LONG_TURN of processor time after its first USUAL_TURN on the clock; by
// the clock alone, a short turn that the system has held up would seem long.
static const double USUAL_TURN = 0.004, LONG_TURN = 0.006;

// A core is handed on after QUANTUM, and taken from a holder that has not been heard of for SILENCE.
static const double QUANTUM = 0.01, SILENCE = 0.1;

// Newcomers that prove long within this time of each other are one rush. In one, a turn is long after as little as
// LEAST_TRUST of the usual time.
static const double RUSH = 0.5, LEAST_TRUST = 0.1;
enum { MOST_RUSH_DOUBLINGS = 8 };

static void unlink_claim(tp_core_claim **first, const tp_core_claim *claim) {
  while (*first != claim) first = &(*first)->next;
  *first = claim->next;
}

static void leave_line(tp_cores *cores, tp_core_claim *claim) {
  if (!claim->waits) return;
  tp_core_claim **link = &cores->first_waiting, *previous = NULL;
  for (; *link != claim; link = &previous->next) previous = *link;
  *link = claim->next;
  if (cores->last_waiting == claim) cores->last_waiting = previous;
  claim->waits = false;
}

static double precedence(const tp_core_claim *claim) {
  return (claim->is_awaited ? 0 : claim->held_for) + claim->expected;
}

// Every other core goes to the turn that has had least, so that one which is only a little long does not wait for a
// round of all the endless ones.
static tp_core_claim *choose(tp_cores *cores) {
  tp_core_claim *chosen = cores->first_waiting;
  for (tp_core_claim *claim = chosen; claim && cores->favours_short; claim = claim->next)
    if (precedence(claim) < precedence(chosen)) chosen = claim;
  cores->favours_short = !cores->favours_short;
  return chosen;
}

static void grant(tp_cores *cores, double now) {
  for (; cores->free && cores->first_waiting; cores->free--) {
    tp_core_claim *claim = choose(cores);
    leave_line(cores, claim);
    claim->next = cores->holders;
    cores->holders = claim;
    claim->holds = true;
    claim->held_since = now;
    uv_cond_signal(&claim->granted);
  }
}

static void release(tp_cores *cores, tp_core_claim *claim) {
  if (!claim->holds) return;
  unlink_claim(&cores->holders, claim);
  claim->holds = false;
  claim->held_for += QUANTUM;
  cores->free++;
}

static void join_line(tp_cores *cores, tp_core_claim *claim) {
  claim->next = NULL;
  claim->waits = true;
  *(cores->first_waiting ? &cores->last_waiting->next : &cores->first_waiting) = claim;
  cores->last_waiting = claim;
}

static void release_the_silent(tp_cores *cores, double now) {
  for (tp_core_claim *holder = cores->holders, *next; holder; holder = next) {
    next = holder->next;
    if (now - holder->held_since > SILENCE) release(cores, holder);
  }
}

void tp_claim_begin(tp_core_claim *claim, double now, bool is_long, double trust) {
  claim->trust = fmax(trust, LEAST_TRUST);
  claim->next_look = is_long ? now : now + USUAL_TURN * claim->trust;
  claim->processor_start = claim->held_for = 0;
  claim->is_long = is_long;
  if (claim->is_awaited) claim->is_awaited = false;
}

static bool has_proved_long(const tp_core_claim *claim) {
  return claim->processor_start && tp_processor_time() - claim->processor_start >= LONG_TURN * claim->trust;
}

bool tp_claim_renew(tp_cores *cores, tp_core_claim *claim, double patience) {
  double now = tp_now();
  if (now < claim->next_look) return true;
  if (!claim->processor_start) claim->processor_start = tp_processor_time();
  claim->is_long = claim->is_long || has_proved_long(claim);
  if (!claim->is_long) {
    claim->next_look = now + LONG_TURN * claim->trust;
    return true;
  }
  uv_mutex_lock(&cores->lock);
  if (claim->is_newcomer && !claim->is_listed) {
    cores->rush_count = now < cores->rush_end ? cores->rush_count + 1 : 0;
    cores->rush_end = now + RUSH;
  }
  claim->is_listed = true;
  // One that was given its core between two calls has yet to use it.
  if (claim->holds && now - claim->held_since >= QUANTUM) release(cores, claim);
  if (!claim->holds && !claim->waits) join_line(cores, claim);
  release_the_silent(cores, now);
  grant(cores, now);
  if (!claim->holds) (void)uv_cond_timedwait(&claim->granted, &cores->lock, (uint64_t)(1e9 * patience));
  bool holds = claim->holds;
  if (holds) claim->next_look = claim->held_since + QUANTUM;
  uv_mutex_unlock(&cores->lock);
  return holds;
}

double tp_cores_trust(const tp_cores *cores, double now) {
  return now < cores->rush_end ? exp2(-fmin(2.0 * cores->rush_count, MOST_RUSH_DOUBLINGS)) : 1;
}

bool tp_claim_end(tp_cores *cores, tp_core_claim *claim) {
  if (claim->is_listed) {
    uv_mutex_lock(&cores->lock);
    leave_line(cores, claim);
    release(cores, claim);
    grant(cores, tp_now());
    uv_mutex_unlock(&cores->lock);
    claim->is_listed = false;
  }
  return has_proved_long(claim);
}
