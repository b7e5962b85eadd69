#include "server/streams/feed.h"

static const double MAX_CREDIT = 0.02, MAX_DEBT = 1, MAX_SLACK = 0.004;

tp_feed *tp_feed_create(const tp_stream_filter *filter) {
  tp_feed *feed = calloc(1, sizeof *feed);
  if (!feed || tp_filter_copy(&feed->filter, filter, &feed->arena)) return feed;
  tp_feed_destroy(feed);
  return NULL;
}

static void forget_change(tp_feed *feed) {
  tp_roster_release(feed->change_from);
  feed->change_from = NULL;
  tp_body_clear(&feed->change);
}

// Drops what was encoded for an earlier moment.
static void catch_up(tp_feed *feed, uint64_t revision) {
  if (feed->encoded_revision == revision) return;
  feed->encoded_revision = revision;
  tp_body_clear(&feed->frame);
  forget_change(feed);
}

void tp_feed_destroy(tp_feed *feed) {
  catch_up(feed, 0);
  tp_roster_release(feed->roster);
  tp_arena_free(&feed->arena);
  free(feed);
}

double tp_feed_advance(tp_feed *feed, const tp_view *view, double share) {
  if (feed->revision == view->revision) return INFINITY;
  feed->credit = fmin(fmax(feed->credit, -MAX_DEBT) + (view->now - feed->credited) * share, MAX_CREDIT);
  feed->credited = view->now;
  if (view->playing && feed->credit < 0) return view->now - feed->credit / share;

  // A playing scene's frames fall on its steps, which jitter around the time due: the slack keeps them evenly spaced.
  double interval = tp_given(feed->filter.rate) ? 1 / feed->filter.rate : 0;
  double slack = view->playing ? fmin(interval / 4, MAX_SLACK) : 0;
  if (view->now < feed->next_time - slack) return feed->next_time + (view->playing ? interval / 2 : 0);
  feed->next_time = (view->now - feed->next_time < interval / 2 ? feed->next_time : view->now) + interval;
  feed->revision = view->revision;
  feed->number++;
  return INFINITY;
}

tp_roster *tp_feed_roster(tp_feed *feed, const tp_view *view) {
  if (feed->roster && tp_roster_is_current(feed->roster, view->scene, view->jumps)) return feed->roster;
  tp_roster_release(feed->roster);
  feed->roster = tp_roster_take(view->scene, view->jumps, &feed->filter);
  return feed->roster;
}

tp_body *tp_feed_change(tp_feed *feed, const tp_view *view, tp_roster *known) {
  catch_up(feed, view->revision);
  if (feed->change_from == known) return &feed->change;
  forget_change(feed);
  const tp_roster *present = tp_feed_roster(feed, view);
  if (!present || !tp_roster_compare(known, present, view->scene, &feed->change)) return NULL;
  feed->change_from = tp_roster_retain(known);
  return &feed->change;
}

static void write_region(tp_buffer *out, const tp_stream_filter *filter, const tp_scene *scene) {
  tp_write_integer_member(out, "step", (int64_t)tp_scene_step_number(scene));
  tp_write_real_member(out, "time", tp_scene_time(scene));
  tp_write_text(out, "objects");
  size_t mark = tp_write_begin_map(out), count = 0;
  tp_indices elements = {0};
  for (tp_filter_walk walk = {.filter = filter, .scene = scene}; tp_filter_next(&walk);) {
    out->failed |= !tp_region_select(&filter->region, walk.object, &elements);
    if (!elements.count) continue;
    tp_write_text(out, tp_object_name(walk.object));
    tp_write_object_state(out, walk.object, filter->channels, filter->encoding, elements.items, elements.count);
    count++;
  }
  tp_write_end(out, mark, count);
  TP_RELEASE(elements);
}

tp_body *tp_feed_frame(tp_feed *feed, const tp_view *view) {
  const tp_stream_filter *filter = &feed->filter;
  catch_up(feed, view->revision);
  if (feed->frame.packed) return &feed->frame;
  tp_buffer members = {0};
  if (filter->region.given)
    write_region(&members, filter, view->scene);
  else
    tp_write_state(&members, view->scene, &(tp_state_filter){filter->objects, filter->channels, filter->encoding});
  return tp_body_set(&feed->frame, &members, TP_STATE_MEMBERS) ? &feed->frame : NULL;
}
