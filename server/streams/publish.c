// Fan-out: hands each subscriber the present frame if it can take one, and otherwise lets it skip.
#include "server/streams/streams.h"

#include "server/streams/processor_time.h"
#include "solver/core/prefetch.h"

// Frames that the socket thread has not come to yet, as in a burst of steps, do not make a subscriber slow.
enum { BURST_BYTES = 256 << 10 };

// Of a scene's time, for encoding all its feeds. Unless it plays, these few get every frame, whatever they cost.
static const double ENCODING_SHARE = 0.25;
enum { FEW_FEEDS = 4, PEERS_AHEAD = 4 };

static const char OUT_OF_MEMORY[] = "there is no room for a frame within --max-memory";
static const char PAST_SHARE[] = "the connection's streams and replies are past their share of --max-memory";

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
  const tp_stream_filter *filter = &subscriber->feed->filter;
  // A player hears of the events of objects that it saw last, so those are kept track of in any case.
  bool tells = filter->changes != TP_CHANGES_NONE;
  if (!tells && !(subscriber->events && filter->view.given)) return true;
  tp_object_list *present = tp_feed_object_list(subscriber->feed, view);
  if (!present) return false;
  if (present == subscriber->known) return true;
  // These have no other sure way to learn what they start from.
  bool announces = filter->changes == TP_CHANGES_DIFF || subscriber->participant->role == TP_ROLE_PLAYER;
  if (!subscriber->known && announces && !(subscriber->known = tp_object_list_of_nothing(view->jumps))) return false;
  if (subscriber->known && tells) {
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
  const tp_invitation *invitation = subscriber->participant->invitation;
  int64_t applied = invitation ? invitation->applied : TP_NO_SEQUENCE;
  tp_rpc_number numbers[] = {{"stream", subscriber->id}, {"frame", subscriber->frame}, {"sequence", applied}};
  size_t count = TP_COUNT(numbers) - (applied == TP_NO_SEQUENCE);
  tp_notification_body *body =
      send_change(streams, subscriber, view) ? tp_feed_frame(feed, view, &subscriber->link) : NULL;
  if (!body ||
      !tp_notify(streams->messages, subscriber->address, TP_MESSAGE_FRAME, "stream.frame", numbers, count, body))
    return false;
  if (subscriber->window != TP_UNSET) subscriber->in_flight.items[subscriber->in_flight.count++] = subscriber->frame;
  subscriber->feed_number = feed->number;
  subscriber->revision = view->revision;
  subscriber->waits_for_room = false;
  streams->frames_sent++;
  streams->frames_skipped += passed - 1;
  return true;
}

// Charges for a frame that may have to be encoded: the feed for the time, and the connection for the memory. Passing on
// one that exists costs next to nothing. Gives the reason for a failure, or NULL.
static const char *send_and_charge(tp_streams *streams, tp_subscriber *subscriber, const tp_view *view,
                                   const tp_scope *limits) {
  tp_feed *feed = subscriber->feed;
  if (tp_filter_is_limited(&feed->filter) &&
      !tp_scene_bounds_refresh(&streams->bounds, view->scene, view->jumps, view->revision))
    return OUT_OF_MEMORY;
  if (tp_feed_has_frame(feed, view, subscriber->link, subscriber->address.json))
    return send_frame(streams, subscriber, view) ? NULL : OUT_OF_MEMORY;
  double start = feed->is_paced ? tp_processor_time() : 0;
  tp_scope scope = {subscriber->address.peer->account, limits->limit, limits->allowance, .share = limits->share};
  tp_scope_enter(&scope);
  bool sent = send_frame(streams, subscriber, view);
  tp_stop stop = tp_scope_leave(&scope);
  if (feed->is_paced) feed->credit -= tp_processor_time() - start;
  if (sent) return NULL;
  return stop == TP_STOP_SHARE ? PAST_SHARE : OUT_OF_MEMORY;
}

// Each connection has the same claim, which it divides among its streams. Gives the sum of the feeds' weights.
static double weigh_feeds(tp_streams *streams, const tp_view *view, const tp_peer *caller) {
  for (uint32_t i = 0; i < streams->feeds.count; i++) {
    streams->feeds.items[i]->weight = 0;
    streams->feeds.items[i]->is_paced = view->playing || streams->feeds.count > FEW_FEEDS;
  }
  if (streams->feeds.count == 1 && view->playing) return streams->feeds.items[0]->weight = 1;
  double sum = 0;
  for (uint32_t i = 0; i < streams->subscribers.count; i++) {
    const tp_subscriber *subscriber = &streams->subscribers.items[i];
    tp_feed *feed = subscriber->feed;
    double weight = fmax(feed->weight, 1.0 / subscriber->address.peer->open_streams);
    sum += weight - feed->weight;
    feed->weight = weight;
    if (subscriber->address.peer == caller && !view->playing) feed->is_paced = false;
  }
  return sum;
}

// Frames always show the present, so one that is behind waits while the rate holds the feed back.
static bool is_due(const tp_subscriber *subscriber, const tp_view *view) {
  if (!subscriber->revision) return true;
  return subscriber->revision != view->revision && subscriber->feed->revision == view->revision;
}

double tp_streams_publish(tp_streams *streams, const tp_view *view, const tp_peer *caller, const tp_scope *limits) {
  double next_time = INFINITY, weights = weigh_feeds(streams, view, caller);
  for (uint32_t i = 0; i < streams->feeds.count; i++) {
    tp_feed *feed = streams->feeds.items[i];
    next_time = fmin(next_time, tp_feed_advance(feed, view, ENCODING_SHARE * feed->weight / weights));
  }
  for (uint32_t i = 0; i < streams->subscribers.count;) {
    tp_subscriber *subscriber = &streams->subscribers.items[i];
    bool is_gone = streams->has_departures && subscriber->address.peer->gone;
    bool is_owed = !is_gone && is_due(subscriber, view);
    if (is_owed && i + PEERS_AHEAD < streams->subscribers.count)
      tp_prefetch(subscriber[PEERS_AHEAD].address.peer, sizeof(tp_peer));
    bool sends = is_owed && can_take_frame(subscriber);
    const char *failure = sends ? send_and_charge(streams, subscriber, view, limits) : NULL;
    if (is_gone || failure)
      tp_streams_close(streams, subscriber, failure);
    else
      i++;
  }
  streams->has_departures = false;
  return fmin(next_time, tp_streams_publish_presence(streams, view));
}

double tp_streams_release_time(const tp_streams *streams, double after) {
  double first = INFINITY;
  for (uint32_t i = 0; i < streams->feeds.count; i++) {
    double time = tp_feed_release_time(streams->feeds.items[i]);
    if (time > after) first = fmin(first, time);
  }
  return first;
}
