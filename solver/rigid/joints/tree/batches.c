#include "solver/rigid/joints/tree/batches.h"

#include <string.h>

void tp_tree_batches_free(tp_tree_batches *batches) {
  TP_RELEASE(batches->trees);
  TP_RELEASE(batches->all);
  TP_RELEASE(batches->room);
}

static int compare_shapes(const void *first, const void *second) {
  const tp_joint_tree *a = *(const tp_joint_tree *const *)first, *b = *(const tp_joint_tree *const *)second;
  return memcmp(&a->shape, &b->shape, sizeof a->shape);
}

static size_t lines_for(const tp_tree_batch *batch) {
  size_t bytes = batch->kernels->bytes + batch->trees[0]->shape.count * batch->kernels->limb_bytes;
  return (bytes + sizeof(struct tp_cache_line) - 1) / sizeof(struct tp_cache_line);
}

static bool share_out(tp_tree_batches *batches) {
  const tp_joint_tree **trees = batches->trees.items;
  uint32_t count = batches->trees.count, sorted = 1;
  while (sorted < count && compare_shapes(&trees[sorted - 1], &trees[sorted]) <= 0) sorted++;
  if (sorted < count) qsort((void *)trees, count, sizeof *trees, compare_shapes);
  const tp_tree_kernels *wide = TP_PICK_WIDE_KERNEL(batches->step->simd, tp_tree_kernels);
  const tp_tree_kernels *narrow = TP_PICK_KERNEL(batches->step->simd, tp_tree_kernels);
  size_t lines = 0;
  for (uint32_t i = 0; i < count;) {
    tp_tree_batch batch = {0};
    do batch.trees[batch.count++] = trees[i++];
    while (i < count && batch.count < wide->lanes && !compare_shapes(&trees[i - 1], &trees[i]));
    batch.kernels = batch.count > narrow->lanes ? wide : narrow;
    lines += lines_for(&batch);
    if (!TP_PUSH(batches->all, batch)) return false;
  }
  if (!TP_RESERVE(batches->room, lines)) return false;
  struct tp_cache_line *room = batches->room.items;
  for (tp_tree_batch *batch = batches->all.items; batch < batches->all.items + batches->all.count; batch++) {
    batch->lanes = (struct tp_tree_lanes *)room;
    room += lines_for(batch);
  }
  return true;
}

bool tp_tree_batches_begin(tp_tree_batches *batches, const tp_step_context *step, tp_motion *motion,
                           const tp_vec3 *nudges) {
  batches->step = step;
  batches->motion = motion;
  batches->nudges = nudges;
  batches->all.count = 0;
  if (!batches->trees.count) return true;
  if (!share_out(batches)) return false;
  tp_tree_batches_run(batches, motion ? TP_TREES_BEGIN : TP_TREES_FOLLOW_NUDGES);
  batches->trees.count = 0;
  for (const tp_tree_batch *batch = batches->all.items; batch < batches->all.items + batches->all.count; batch++)
    for (uint32_t lanes = batch->refused; lanes; lanes &= lanes - 1)
      batches->trees.items[batches->trees.count++] = batch->trees[__builtin_ctz(lanes)];
  return true;
}

typedef struct tree_task {
  const tp_tree_batches *batches;
  tp_tree_phase phase;
} tree_task;

static void work_on_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tree_task *task = context;
  const tp_tree_batches *batches = task->batches;
  for (tp_tree_batch *batch = batches->all.items + begin; batch < batches->all.items + end; batch++) {
    if (batch->refused == (1u << batch->count) - 1) continue;
    switch (task->phase) {
    case TP_TREES_BEGIN: batch->kernels->begin(batch, batches->step, batches->motion); break;
    case TP_TREES_PUSH: batch->kernels->push(batch); break;
    case TP_TREES_RELAX: batch->kernels->relax(batch); break;
    case TP_TREES_FOLLOW_NUDGES: batch->kernels->follow_nudges(batch, batches->step, batches->nudges); break;
    case TP_TREES_END: batch->kernels->end(batch); break;
    }
  }
}

void tp_tree_batches_run(tp_tree_batches *batches, tp_tree_phase phase) {
  if (batches->all.count)
    tp_parallel_for(batches->step->tasks, work_on_batches, &(tree_task){batches, phase}, batches->all.count, 1);
}
