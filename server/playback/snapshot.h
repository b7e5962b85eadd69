// A scene put by in memory: as it stands, or as its document would start. Threads may share it.
#pragma once

#include "solver/scene/scene.h"

typedef struct tp_snapshot tp_snapshot;

// The caller holds the one reference. A snapshot of the start holds no state, and so costs little.
tp_snapshot *tp_snapshot_of_present(const tp_scene *scene, tp_error *error);
tp_snapshot *tp_snapshot_of_start(const tp_scene *scene, tp_error *error);

// As of the present, but only its packed bytes count against the budget: the scene that was saved may have had no
// checkpoint but its document, and this one is to fit where that did.
tp_snapshot *tp_snapshot_of_restored(const tp_scene *scene, tp_error *error);

tp_snapshot *tp_snapshot_retain(tp_snapshot *snapshot);
void tp_snapshot_release(tp_snapshot *snapshot); // takes NULL

size_t tp_snapshot_bytes(const tp_snapshot *snapshot);

// Compresses it, unless it is small, packed already or shared. Returns whether it did.
bool tp_snapshot_pack(tp_snapshot *snapshot, size_t least); // leaves one of under `least` bytes alone

tp_scene *tp_snapshot_build(const tp_snapshot *snapshot, const tp_scene_options *options, tp_error *error);
