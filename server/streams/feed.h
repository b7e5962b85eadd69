// A feed: the one chain of frames that all subscribers with equal filters share. It encodes only what someone takes.
#pragma once

#include "server/streams/roster.h"

// The scene as streams see it at one moment.
typedef struct tp_view {
  const tp_scene *scene;
  uint64_t jumps;    // how often it has been reset, sought or replaced
  uint64_t revision; // rises with every step and edit, from 1 on
  bool playing;
  double now; // in seconds
} tp_view;

typedef struct tp_feed {
  tp_stream_filter filter;
  tp_arena arena;
  uint32_t subscriber_count;

  uint64_t number, revision; // of its latest frame
  double next_time;          // before which the rate allows no frame
  double credit, credited;   // seconds that it may still spend on encoding, and when those were last added to

  uint64_t encoded_revision; // of the bodies below
  tp_body frame;
  tp_roster *roster;
  tp_roster *change_from; // the roster that `change` starts from
  tp_body change;
} tp_feed;

// NULL when memory runs out.
tp_feed *tp_feed_create(const tp_stream_filter *filter);
void tp_feed_destroy(tp_feed *feed);

// Makes the present the latest frame, if the rate allows. If not, returns when to ask again; otherwise infinity. While
// the scene plays, the feed also waits rather than spend more than `share` of the time on encoding.
double tp_feed_advance(tp_feed *feed, const tp_view *view, double share);

// The present objects; the feed keeps the reference. This and the next two give NULL when memory runs out.
tp_roster *tp_feed_roster(tp_feed *feed, const tp_view *view);

// The change since a subscriber's roster, empty if there is none.
tp_body *tp_feed_change(tp_feed *feed, const tp_view *view, tp_roster *known);

// A frame of the present.
tp_body *tp_feed_frame(tp_feed *feed, const tp_view *view);
