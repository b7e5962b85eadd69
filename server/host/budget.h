// A hosted scene's part in the memory budget. History gives way first: it is thinned once half of the budget is in use.
#pragma once

#include "server/host/hosted_scene.h"

// Whether a call is refused when the budget is used up. What frees memory or takes none must go on working.
bool tp_method_takes_memory(const tp_method *method);

// Notes that the scene may have grown by about that much.
void tp_hosted_grew(tp_hosted_scene *hosted, size_t bytes);

// Measures the scene if that is due, and thins its history. Returns when to call again if nothing happens before then.
double tp_hosted_weigh(tp_hosted_scene *hosted, double now);

void tp_hosted_set_bytes(tp_hosted_scene *hosted, size_t bytes, size_t history_bytes);

// What a call may take, at least 1. History counts as free, since it is thinned afterwards.
size_t tp_hosted_allowance(const tp_hosted_scene *hosted);

// Whether the budget holds what is in use, after all scenes have given up history if need be. That may take a moment,
// so unless the budget holds already, call it on a background thread.
bool tp_hosted_make_room(tp_hosted_scene *hosted);
