#include "server/playback/events.h"

enum { KEPT_EVENTS = 16384 };

void tp_event_log_add(tp_event_log *log, uint64_t step, const tp_event *event, const char *object, const char *other,
                      const char *problem) {
  tp_buffer *out = &log->bytes;
  if (!TP_PUSH(log->starts, out->size)) return;
  bool is_of_player = tp_is_player_event(event->type);
  tp_write_map(out, (is_of_player ? 4 : 5) + (other ? 2 : 0) + (event->has_impact ? 2 : 0) + (problem ? 1 : 0));
  tp_write_integer_member(out, "sequence", (int64_t)log->next++);
  tp_write_integer_member(out, "step", (int64_t)step);
  tp_write_text_member(out, "type", tp_event_names[event->type]);
  tp_write_text_member(out, is_of_player ? "player" : "object", object);
  if (!is_of_player) tp_write_integer_member(out, "element", event->element);
  if (other) {
    tp_write_text_member(out, "other", other);
    tp_write_integer_member(out, "other_element", event->other_element);
  }
  if (event->has_impact) {
    tp_write_real_member(out, event->type == TP_EVENT_SHOT ? "distance" : "speed", event->speed);
    tp_write_text(out, "point");
    tp_write_reals(out, (const double *)&event->point, 3);
  }
  if (problem) tp_write_text_member(out, "error", problem);
  if (out->failed) tp_event_log_rewind(log, log->next - 1);
}

void tp_event_log_add_failure(tp_event_log *log, const tp_timed_call *call, const char *problem, bool is_secret) {
  tp_buffer *out = &log->bytes;
  if (!TP_PUSH(log->starts, out->size)) return;
  tp_write_map(out, (call->player && call->action ? 7 : 4) + (size_t)is_secret);
  tp_write_integer_member(out, "sequence", (int64_t)log->next++);
  tp_write_integer_member(out, "step", (int64_t)call->step);
  tp_write_text_member(out, "type", "failed");
  if (call->player && call->action) {
    tp_write_text_member(out, "player", call->player);
    tp_write_text_member(out, "action", call->action);
    tp_write_integer_member(out, "input", call->sequence);
  }
  tp_write_text_member(out, "error", problem);
  if (is_secret) tp_write_boolean_member(out, "withheld", true);
  if (out->failed) tp_event_log_rewind(log, log->next - 1);
}

void tp_event_log_rewind(tp_event_log *log, uint64_t next) {
  for (; log->next > next && log->starts.count; log->next--) log->bytes.size = log->starts.items[--log->starts.count];
  log->next = next;
  log->bytes.failed = false;
}

// It waits until there are twice as many as it keeps, so that each event is moved about once.
void tp_event_log_trim(tp_event_log *log) {
  if (log->starts.count < 2 * KEPT_EVENTS) return;
  const size_t *kept = log->starts.items + log->starts.count - KEPT_EVENTS;
  size_t dropped = kept[0];
  tp_buffer_consume(&log->bytes, dropped);
  for (uint32_t i = 0; i < KEPT_EVENTS; i++) log->starts.items[i] = kept[i] - dropped;
  log->starts.count = KEPT_EVENTS;
}

uint64_t tp_event_log_write(const tp_event_log *log, uint64_t since, tp_buffer *out) {
  uint64_t oldest = log->next - log->starts.count, first = since > oldest ? since : oldest;
  tp_write_list(out, first < log->next ? log->next - first : 0);
  if (first < log->next) {
    size_t start = log->starts.items[first - oldest];
    tp_buffer_append(out, log->bytes.data + start, log->bytes.size - start);
  }
  return first - since;
}

void tp_event_log_free(tp_event_log *log) {
  tp_buffer_free(&log->bytes);
  TP_RELEASE(log->starts);
}
