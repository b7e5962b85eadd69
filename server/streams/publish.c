// Fan-out: hands each subscriber the present frame if it can take one, and otherwise lets it skip.
#include "server/streams/streams.h"

#include <time.h>

// Frames that the socket thread has not come to yet, as in a burst of steps, do not make a subscriber slow.
enum { BURST_BYTES = 256 << 10 };

// Of a playing scene's time, for encoding all its feeds.
static const double ENCODING_SHARE = 0.25;

static const char OUT_OF_MEMORY[] = "the daemon ran out of memory";

static double thread_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool has_room(const tp_subscriber *subscriber) {
  const tp_peer *peer = subscriber->address.peer;
  size_t waiting = peer->frame_bytes;
  if (!waiting || (waiting < BURST_BYTES && !peer->blocked)) return true;
  // Another stream of the connection has taken the room that this one waited for.
  return subscriber->waits_for_room && subscriber->drains != peer->drains;
}

static bool can_take_frame(tp_subscriber *subscriber) {
  if (subscriber->window != TP_UNSET && subscriber->in_flight.count >= subscriber->window) return false;
  if (has_room(subscriber)) return true;
  tp_peer *peer = subscriber->address.peer;
  if (!subscriber->waits_for_room) subscriber->drains = peer->drains;
  subscriber->waits_for_room = true;
  peer->starved = true;
  // The socket may have drained just before it could see the flag.
  return has_room(subscriber);
}

static bool send_change(tp_streams *streams, tp_subscriber *subscriber, const tp_view *view) {
  tp_object_list *present = tp_feed_object_list(subscriber->feed, view);
  if (!present) return false;
  if (present == subscriber->known) return true;
  if (subscriber->known) {
    tp_notification_body *change = tp_feed_change(subscriber->feed, view, subscriber->known);
    tp_rpc_number id = {"stream", subscriber->id};
    if (!change) return false;
    if (change->packed &&
        !tp_notify(streams->messages, subscriber->address, TP_MESSAGE_NOTICE, "stream.change", &id, 1, change))
      return false;
  }
  tp_object_list_release(subscriber->known);
  subscriber->known = tp_object_list_retain(present);
  return true;
}

static bool send_frame(tp_streams *streams, tp_subscriber *subscriber, const tp_view *view) {
  tp_feed *feed = subscriber->feed;
  uint64_t passed = subscriber->revision ? feed->number - subscriber->feed_number : 1;
  subscriber->frame += (int64_t)passed;
  tp_rpc_number numbers[] = {{"stream", subscriber->id}, {"frame", subscriber->frame}};
  tp_notification_body *body =
      send_change(streams, subscriber, view) ? tp_feed_frame(feed, view, &subscriber->link) : NULL;
  if (!body || !tp_notify(streams->messages, subscriber->address, TP_MESSAGE_FRAME, "stream.frame", numbers, 2, body))
    return false;
  if (subscriber->window != TP_UNSET) subscriber->in_flight.items[subscriber->in_flight.count++] = subscriber->frame;
  subscriber->feed_number = feed->number;
  subscriber->revision = view->revision;
  subscriber->waits_for_room = false;
  streams->frames_sent++;
  streams->frames_skipped += passed - 1;
  return true;
}

// Charges the feed for a frame that may have to be encoded. Passing on one that exists costs next to nothing.
static bool send_and_charge(tp_streams *streams, tp_subscriber *subscriber, const tp_view *view) {
  tp_feed *feed = subscriber->feed;
  if (!view->playing || tp_feed_has_frame(feed, view, subscriber->link, subscriber->address.json))
    return send_frame(streams, subscriber, view);
  double start = thread_seconds();
  bool sent = send_frame(streams, subscriber, view);
  feed->credit -= thread_seconds() - start;
  return sent;
}

// Frames always show the present, so one that is behind waits while the rate holds the feed back.
static bool is_due(const tp_subscriber *subscriber, const tp_view *view) {
  if (!subscriber->revision) return true;
  return subscriber->revision != view->revision && subscriber->feed->revision == view->revision;
}

double tp_streams_publish(tp_streams *streams, const tp_view *view) {
  double next_time = INFINITY;
  for (uint32_t i = 0; i < streams->feeds.count; i++)
    next_time = fmin(next_time, tp_feed_advance(streams->feeds.items[i], view, ENCODING_SHARE / streams->feeds.count));
  for (uint32_t i = 0; i < streams->subscribers.count;) {
    tp_subscriber *subscriber = &streams->subscribers.items[i];
    if (subscriber->address.peer->gone)
      tp_streams_close(streams, subscriber, NULL);
    else if (is_due(subscriber, view) && can_take_frame(subscriber) && !send_and_charge(streams, subscriber, view))
      tp_streams_close(streams, subscriber, OUT_OF_MEMORY);
    else
      i++;
  }
  return next_time;
}

bool tp_streams_want_events(const tp_streams *streams) {
  for (uint32_t i = 0; i < streams->subscribers.count; i++)
    if (streams->subscribers.items[i].events) return true;
  return false;
}

void tp_streams_publish_events(tp_streams *streams, tp_buffer *members) {
  tp_notification_body body = {0};
  tp_notification_body_set(&body, members, 1);
  for (uint32_t i = streams->subscribers.count; i--;) {
    tp_subscriber *subscriber = &streams->subscribers.items[i];
    tp_rpc_number id = {"stream", subscriber->id};
    if (!subscriber->events) continue;
    if (subscriber->address.peer->notice_bytes > TP_MAX_NOTICE_BYTES)
      tp_streams_close(streams, subscriber, "more than 8 MiB of events wait unread");
    else if (!tp_notify(streams->messages, subscriber->address, TP_MESSAGE_NOTICE, "stream.events", &id, 1, &body))
      tp_streams_close(streams, subscriber, OUT_OF_MEMORY);
  }
  tp_notification_body_clear(&body);
}
