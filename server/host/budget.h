// Who may take how much of --max-memory. Calls that add something stop short of it, so that the scenes that there are
// can still step and answer. History gives way first: it is thinned once half of the budget is in use.
// Connections give way next: what they hold never counts against a scene.
#pragma once

#include "server/host/hosted_scene.h"
#include "server/memory/scope.h"

typedef enum tp_need {
  TP_NEED_ADDING, // scenes, objects, caches and streams
  TP_NEED_STEPPING,
  TP_NEED_CHANGING,  // whatever else changes a scene
  TP_NEED_ANSWERING, // replies and frames
  TP_NEED_SAVING,
  TP_NEED_NOTHING, // never refused, since it frees memory or takes none
} tp_need;

tp_need tp_method_need(const tp_method *method);

// From any thread: a scope with the limits for that need.
tp_scope tp_budget_scope(const tp_host *host, tp_need need, tp_account *account);

// Lets a scene that has hardly grown since the budget got short take a little, however much the others hold.
void tp_hosted_allow_a_little(const tp_hosted_scene *hosted, tp_scope *scope);

// Whether scenes have left next to no room to add anything.
bool tp_budget_is_short(const tp_host *host);

// The most that one connection's streams and unread replies may hold.
size_t tp_connection_share(const tp_host *host);

// The most that unfinished messages and unread replies may hold together. SIZE_MAX while there is plenty of room.
size_t tp_slow_connections_share(const tp_host *host);

// The most that the arguments of unanswered calls may hold before connections are held back.
size_t tp_waiting_calls_share(const tp_host *host);

// From any thread: whether connections hold a notable part of a budget that is getting short; and of one that is
// passed.
bool tp_connections_crowd(const tp_host *host);
bool tp_connections_overflow(const tp_host *host);

// Puts the cause in place of whatever the code that ran out of memory has said.
void tp_explain_stop(const tp_host *host, tp_stop stop, tp_error *error);

// What new elements, a bake or an export may take, at least 1. History counts as free, since it gives way.
size_t tp_host_allowance(const tp_host *host);

// From any thread, after a piece of work: has history thinned if memory is short, and gives free pages back.
void tp_host_tidy(tp_host *host);

// At the end of a turn: thins the scene's history if memory is short, or another scene has asked for room.
void tp_hosted_tidy(tp_hosted_scene *hosted);

// After a refusal. Returns whether there is history enough for another try to be worth it; then all scenes give up
// theirs, and this one waits a moment for that.
bool tp_hosted_make_room(tp_hosted_scene *hosted);

// Ends that wait if there is room, or the time is up.
void tp_hosted_check_room(tp_hosted_scene *hosted, double now);
