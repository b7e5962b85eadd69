// Who is in a scene: the invited, and whoever else streams it. None of it is stored.
#pragma once

#include "server/streams/notification.h"

typedef struct tp_participant {
  uint64_t id;      // rises in the order of coming
  uint64_t version; // the presence's, when it last changed
  char *name;
  tp_role role;
  tp_invitation *invitation; // NULL for one who has none to this scene
  TP_ARRAY(tp_peer *) peers; // its connections
  uint32_t stream_count;
  tp_buffer user;    // in MessagePack; empty for none
  double round_trip; // as it last reported; NaN before that

  bool is_on_roster;   // scratch, for following the roster
  bool has_arrived;    // it has called, and its linger has not run out since
  bool is_cut_off;     // it has lost its last connection, and not called since
  double leaving_time; // when that runs out, unless it has a connection
  tp_allowance bytes;  // that it has had passed on to others
  tp_allowance time;   // that the scene has spent on its questions
} tp_participant;

// Start it zeroed.
typedef struct tp_presence {
  TP_ARRAY(tp_participant *) participants; // by rising id
  uint64_t last_id, version;
} tp_presence;

// NULL when memory runs out.
tp_participant *tp_presence_add(tp_presence *presence, const char *name, tp_role role);

// It must have no streams, and no invitation any more.
void tp_presence_remove(tp_presence *presence, uint32_t index);

static inline void tp_presence_touch(tp_presence *presence, tp_participant *participant) {
  participant->version = ++presence->version;
}

// Whether one who sees only that much knows of it. An invited one is where the object of its name is, or else where its
// view follows; one without such a place is known to all.
bool tp_participant_is_seen(const tp_participant *participant, const tp_sight *sight);

void tp_write_participant(tp_buffer *out, const tp_participant *participant);

typedef struct tp_acquaintance {
  uint64_t id, version;
  char *name;
} tp_acquaintance;

// What one subscriber has been told. Start it zeroed.
typedef struct tp_acquaintances {
  TP_ARRAY(tp_acquaintance) known;
  bool has_begun;
  uint64_t version, revision; // of the presence and of the subscriber's frame, when they were last compared
} tp_acquaintances;

// Brings them up to date, and fills the body of `stream.presence`, or leaves it empty if there is no news. False when
// memory runs out.
bool tp_acquaintances_update(tp_acquaintances *acquaintances, const tp_presence *presence, const tp_participant *own,
                             const tp_sight *sight, tp_notification_body *body);

void tp_acquaintances_free(tp_acquaintances *acquaintances); // leaves them zeroed
