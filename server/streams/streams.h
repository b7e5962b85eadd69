// The subscriptions to one scene, and who among them gets which frame. One thread at a time may use them.
#pragma once

#include "server/memory/scope.h"
#include "server/streams/feed.h"
#include "server/streams/presence.h"

enum {
  TP_MAX_STREAMS = 256,          // for one connection
  TP_MAX_NOTICE_BYTES = 8 << 20, // of events and changes that wait for one connection
};

typedef struct tp_stream_options {
  tp_stream_filter filter;
  bool events, presence;
  int64_t window; // TP_UNSET for none
} tp_stream_options;

extern const tp_table tp_stream_options_table;

typedef struct tp_subscriber {
  tp_recipient address;
  int64_t id;
  tp_participant *participant;
  tp_feed *feed;
  bool events, presence;
  tp_acquaintances acquaintances;
  int64_t window;
  TP_ARRAY(int64_t) in_flight; // the frames that await an acknowledgement
  tp_object_list *known;       // NULL before the first frame
  int64_t frame;               // the number of the last frame sent
  uint64_t feed_number;        // the feed's number at that frame
  uint64_t revision;           // of that frame; 0 if it is owed one at once
  uint64_t link;               // of the feed's chain, at that frame
  bool waits_for_room;
  unsigned drains; // the peer's, when it began to wait
} tp_subscriber;

static inline tp_stream_options tp_subscriber_options(const tp_subscriber *subscriber) {
  return (tp_stream_options){subscriber->feed->filter, subscriber->events, subscriber->presence, subscriber->window};
}

// Start it zeroed, with `messages` set.
typedef struct tp_streams {
  tp_messages *messages; // where all that it sends goes
  TP_ARRAY(tp_subscriber) subscribers;
  TP_ARRAY(tp_feed *) feeds;
  tp_scene_bounds bounds;
  tp_presence presence;
  uint64_t frames_sent, frames_skipped; // for the owner to take and zero
  bool has_departures;                  // the owner sets it when a subscriber's connection may have gone
} tp_streams;

// The first frame follows at the next tp_streams_publish. A subscriber's address holds until the streams next change.
tp_subscriber *tp_streams_open(tp_streams *streams, tp_recipient address, tp_participant *participant,
                               const tp_stream_options *options, tp_error *error);
tp_subscriber *tp_streams_find(tp_streams *streams, const tp_peer *peer, int64_t id, tp_error *error);
bool tp_streams_set(tp_streams *streams, tp_subscriber *subscriber, const tp_stream_options *options, tp_error *error);
bool tp_streams_acknowledge(tp_subscriber *subscriber, int64_t frame, tp_error *error);

// With a reason, the subscriber is told by `stream.closed`.
void tp_streams_close(tp_streams *streams, tp_subscriber *subscriber, const char *reason);
void tp_streams_close_those_of(tp_streams *streams, const tp_participant *participant); // without one
void tp_streams_close_all(tp_streams *streams, const char *reason);

bool tp_streams_want_events(const tp_streams *streams);

// Sends a list of events, and to a player those that it may hear of. A subscriber that lets them pile up is closed.
void tp_streams_publish_events(tp_streams *streams, const tp_scene *scene, const tp_buffer *list);

// Sends the news of presence. Returns when to call again.
double tp_streams_publish_presence(tp_streams *streams, const tp_view *view);

// Passes MessagePack on to one participant, or if `to` is NULL to all others. Returns how many streams got it.
uint32_t tp_streams_send(tp_streams *streams, const tp_participant *from, const tp_participant *to,
                         const tp_buffer *data);

// The first time after that one when a feed will have something to send although the scene is as it was. It needs a new
// revision for that.
double tp_streams_release_time(const tp_streams *streams, double after);

// Sends what is due, and drops subscribers that have gone. Returns when to call again if nothing happens before then.
// The streams of `caller`, which may be NULL, do not wait for their share of time. Frames are made within the scope's
// limits, on the account of the first subscriber that takes each.
double tp_streams_publish(tp_streams *streams, const tp_view *view, const tp_peer *caller, const tp_scope *limits);
