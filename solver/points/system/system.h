// The point solver of one scene. It works within the rigid world's substeps: springs act as forces, and contacts and
// attachments move the points (Müller and others, "Position based dynamics", 2007).
#pragma once

#include "solver/points/contacts/body_contacts.h"
#include "solver/points/contacts/skin_contacts.h"
#include "solver/points/system/load_paths.h"

// Start it zeroed. It holds no state of its own beyond a step.
typedef struct tp_points {
  tp_point_set *first, *last;
  tp_attachments *first_attachments, *last_attachments;
  tp_set_tree tree;
  tp_body_contacts body_contacts;
  tp_skin_contacts skin_contacts;
  tp_point_islands islands;
  tp_load_paths load_paths;
  tp_neighbour_grid touched; // room for tp_point_contacts_touch
  tp_indices groups;         // room for heaps.c
  const tp_step_context *step;
  tp_motion *motion;
  uint32_t substep; // of the rigid world, that comes next
} tp_points;

#define TP_EACH_SET(points, set) for (tp_point_set *set = (points)->first; set; set = set->next)

// The same, for work on each set's points. Those that follow are fetched meanwhile, as are the islands after one.
#define TP_EACH_SET_IN_DEPTH(points, set) \
  for (tp_point_set *set = (points)->first; set; set = tp_next_set_fetching(set))
tp_point_set *tp_next_set_fetching(const tp_point_set *set);
void tp_point_islands_fetch(const tp_point_islands *islands, const tp_point_island *present);

// None of these allocates, and each may be repeated. Attachments wake both their ends when they come and go.
void tp_points_add(tp_points *points, tp_point_set *set);
void tp_points_remove(tp_points *points, tp_point_set *set);
void tp_points_add_attachments(tp_points *points, tp_attachments *attachments, tp_world *world);
void tp_points_remove_attachments(tp_points *points, tp_attachments *attachments, tp_world *world);

void tp_points_free(tp_points *points);

// The phases of a step, in order, after tp_points_activate and around the substeps. The first finds the contacts of the
// active sets.
void tp_points_collide(tp_points *points, const tp_step_context *step);
bool tp_points_begin(tp_points *points, const tp_step_context *step, tp_motion *motion); // false when memory runs out
void tp_points_finish(tp_points *points, const tp_step_context *step);
