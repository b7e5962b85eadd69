#include "solver/points/constraints/springs.h"

#include "solver/core/assert.h"
#include "solver/points/columns/columns.h"
#include "solver/points/gather.h"

#include <string.h>

enum { BATCHES_PER_TASK = 5 * TP_SERIAL_BATCHES, BANDS_PER_TASK = 2 };

typedef struct coloring {
  const tp_spring *springs;
  uint32_t *slots, *waiting, *marks; // a mark is the last round that took the point
  TP_ARRAY(tp_spring_color) colors;
  uint32_t batch_count, round;
} coloring;

static bool take(coloring *at, const tp_spring *spring, uint32_t mark) {
  for (uint32_t i = 0; i < spring->kind + 2u; i++)
    if (at->marks[spring->points[i]] == mark) return false;
  for (uint32_t i = 0; i < spring->kind + 2u; i++) at->marks[spring->points[i]] = mark;
  return true;
}

static bool color_kind(coloring *at, tp_spring_kind kind, uint32_t count) {
  uint32_t left = 0;
  for (uint32_t i = 0; i < count; i++)
    if (at->springs[i].kind == kind) at->waiting[left++] = i;
  while (left) {
    // The last few make one colour, which so leaves no lanes idle.
    bool last = left <= TP_SERIAL_BATCHES * TP_LANES;
    uint32_t taken = 0;
    do {
      uint32_t kept = 0;
      at->round++;
      for (uint32_t i = 0; i < left; i++) {
        if (take(at, &at->springs[at->waiting[i]], at->round))
          at->slots[at->waiting[i]] = at->batch_count * TP_LANES + taken++;
        else
          at->waiting[kept++] = at->waiting[i];
      }
      left = kept;
    } while (last && left);
    uint32_t batches = (taken + TP_LANES - 1) / TP_LANES;
    if (!TP_PUSH(at->colors, (tp_spring_color){kind, at->batch_count, .count = batches})) return false;
    at->batch_count += batches;
  }
  return true;
}

bool tp_springs_lay_out(tp_spring_layout *layout, const tp_spring *springs, uint32_t count, uint32_t point_count,
                        tp_arena *arena) {
  tp_arena scratch = {0};
  coloring at = {springs, TP_NEW(arena, uint32_t, count), TP_NEW(&scratch, uint32_t, count),
                 .marks = TP_NEW(&scratch, uint32_t, point_count)};
  bool sound = at.slots && at.waiting && at.marks;
  sound = sound && color_kind(&at, TP_SPRING_HINGE, count) && color_kind(&at, TP_SPRING_BEND, count);
  uint32_t angular_batch_count = at.batch_count;
  sound = sound && color_kind(&at, TP_SPRING_LENGTH, count);
  tp_spring_color *colors = sound ? TP_NEW(arena, tp_spring_color, at.colors.count) : NULL;
  for (uint32_t i = 0; colors && i < at.colors.count; i++) colors[i] = at.colors.items[i];
  *layout = (tp_spring_layout){springs,
                               at.slots,
                               NULL,
                               colors,
                               count,
                               at.batch_count,
                               at.colors.count,
                               angular_batch_count,
                               .length_work = (float)(at.batch_count - angular_batch_count),
                               .angular_work = (float)angular_batch_count};
  TP_RELEASE(at.colors);
  tp_arena_free(&scratch);
  return colors && tp_springs_list_points(layout, point_count, arena);
}

bool tp_springs_list_points(tp_spring_layout *layout, uint32_t point_count, tp_arena *arena) {
  const uint32_t row = sizeof(tp_point_row);
  tp_batch_points *points = TP_NEW(arena, tp_batch_points, layout->batch_count);
  if (!points || point_count > UINT32_MAX / row) return false;
  for (uint32_t slot = 0; slot < layout->batch_count * TP_LANES; slot++)
    for (int i = 0; i < 4; i++) points[slot / TP_LANES].of[i][slot % TP_LANES] = point_count * row;
  for (uint32_t index = 0; index < layout->spring_count; index++) {
    const tp_spring *spring = &layout->springs[index];
    for (uint32_t i = 0; i < spring->kind + 2u; i++)
      points[layout->slots[index] / TP_LANES].of[i][layout->slots[index] % TP_LANES] = spring->points[i] * row;
  }
  layout->points = points;
  return true;
}

bool tp_springs_reserve(tp_springs *springs, const tp_spring_layout *layout, uint32_t point_count) {
  return TP_RESERVE(springs->batches, layout->batch_count + 1) && TP_RESERVE(springs->gains, layout->batch_count + 1) &&
         TP_RESERVE(springs->shapes, layout->angular_batch_count + 1) && TP_RESERVE(springs->loads, point_count + 1);
}

#define EACH_ARRAY(X) X(batches) X(gains) X(shapes) X(loads) X(aims) X(turns) X(slopes)

void tp_springs_free(tp_springs *springs) {
#define RELEASE(name) TP_RELEASE(springs->name);
  EACH_ARRAY(RELEASE)
}

static void validate_color(const tp_spring_layout *layout, uint32_t index, uint32_t *marks, uint32_t point_count) {
  tp_spring_color color = layout->colors[index];
  TP_ASSERT(color.first == (index ? layout->colors[index - 1].first + layout->colors[index - 1].count : 0));
  TP_ASSERT(color.first + color.count <= layout->batch_count);
  if (color.count <= TP_SERIAL_BATCHES) return;
  for (uint32_t slot = color.first * TP_LANES; slot < (color.first + color.count) * TP_LANES; slot++) {
    for (uint32_t i = 0; i < color.kind + 2u; i++) {
      uint32_t point = layout->points[slot / TP_LANES].of[i][slot % TP_LANES] / sizeof(tp_point_row);
      TP_ASSERT(point == point_count || (point < point_count && marks[point] != index + 1));
      marks[point] = index + 1;
    }
  }
}

// A mark is the last band that took the point, plus 1.
static void validate_band(const tp_spring_layout *layout, tp_spring_color color, uint32_t band, uint32_t *marks,
                          uint32_t point_count) {
  for (const tp_spring_run *run = layout->runs + layout->bands[band]; run < layout->runs + layout->bands[band + 1];
       run++) {
    TP_ASSERT(run->count <= TP_LONGEST_RUN && run->count % 2 == 0 && run->first >= color.first &&
              run->first + run->count <= color.first + color.count);
    for (uint32_t i = 0; i < color.kind + 2u; i++) {
      uint32_t end = run->points[i] + run->count * TP_LANES;
      for (uint32_t point = run->points[i]; point < end && point < point_count; point++) {
        TP_ASSERT(marks[point] <= color.first_band || marks[point] == band + 1);
        marks[point] = band + 1;
      }
    }
  }
}

void tp_springs_validate(const tp_springs *springs, uint32_t point_count) {
  const tp_spring_layout *layout = springs->layout;
  uint32_t *marks = calloc((size_t)point_count + 1, sizeof *marks);
  for (uint32_t i = 0; marks && i < layout->color_count; i++) {
    tp_spring_color color = layout->colors[i];
    if (!layout->runs) validate_color(layout, i, marks, point_count);
    for (uint32_t band = color.first_band; band < color.first_band + color.band_count; band++)
      validate_band(layout, color, band, marks, point_count);
  }
  free(marks);
  for (uint32_t i = 0; i < layout->spring_count; i++) {
    uint32_t slot = layout->slots[i];
    TP_ASSERT(layout->points[slot / TP_LANES].of[0][slot % TP_LANES] ==
              layout->springs[i].points[0] * sizeof(tp_point_row));
    TP_ASSERT(TP_SPRING(springs, i, stiffness) >= 0);
    TP_ASSERT(TP_SPRING(springs, i, broken) == 0 || TP_SPRING(springs, i, stiffness) == 0);
  }
}

void tp_springs_measure(tp_springs *springs, tp_point_row *rows) {
  const tp_spring_kernel *kernel = TP_PICK_KERNEL(TP_SIMD_BASELINE, tp_springs_learn);
  for (uint32_t i = 0; i < springs->layout->color_count; i++) {
    tp_spring_color color = springs->layout->colors[i];
    tp_spring_job job = {springs, rows, .first = color.first};
    kernel->tasks[color.kind](&job, 0, color.count, 0);
  }
}

typedef struct band_job {
  tp_spring_job job;
  tp_task *task;
  const uint32_t *bands;
} band_job;

static void run_bands(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  band_job at = *(const band_job *)context;
  const tp_spring_run *runs = at.job.springs->layout->runs;
  for (at.job.run = runs + at.bands[begin]; at.job.run < runs + at.bands[end]; at.job.run++) {
    at.job.first = at.job.run->first;
    at.task(&at.job, 0, at.job.run->count, worker);
  }
}

static void run_kind(tp_springs *springs, const tp_spring_kernel *kernel, tp_spring_kind kind, tp_point_set *set,
                     const tp_step_context *step, float seconds, bool strained) {
  TP_ASSERT(set->active && set->rows[set->count].inverse_mass == 0);
  tp_creep creep = springs->creeps[kind != TP_SPRING_LENGTH];
  tp_spring_job job = {springs,
                       set->rows,
                       set->previous,
                       set->impulses,
                       .seconds = seconds,
                       .rounding = springs->rounding,
                       .share = creep.share,
                       .retention = strained ? creep.seconds / (creep.seconds + seconds) : 0,
                       .yields = springs->yields};
  if (set->columns) job.columns = set->columns->points;
  const tp_spring_layout *layout = springs->layout;
  for (const tp_spring_color *color = layout->colors; color < layout->colors + layout->color_count; color++) {
    if (color->kind != kind) continue;
    job.first = color->first;
    if (layout->runs)
      tp_parallel_for(step->tasks, run_bands, &(band_job){job, kernel->tasks[kind], layout->bands + color->first_band},
                      color->band_count, BANDS_PER_TASK);
    else
      tp_parallel_for(step->tasks, kernel->tasks[kind], &job, color->count, BATCHES_PER_TASK);
  }
}

static float seconds_of(const tp_springs *springs, tp_spring_kind kind) {
  return kind == TP_SPRING_LENGTH ? springs->tuned.seconds : springs->tuned.angular_seconds;
}

void tp_springs_accelerate(tp_springs *springs, tp_point_set *set, const tp_point_division *division) {
  const tp_spring_kernel *kernel = TP_PICK_KERNEL(division->step.simd, tp_springs_pull);
  if (set->columns)
    kernel = TP_PICK_WIDE_KERNEL(division->step.simd, tp_springs_pull_run);
  else
    tp_lay_out_velocities(set, &division->step);
  for (tp_spring_kind kind = 0; kind < TP_SPRING_KINDS; kind++) {
    uint32_t turns = kind == TP_SPRING_LENGTH ? division->count : springs->angular_turns;
    bool has_acted = division->phase * turns + division->count / 2 >= division->count;
    if (springs->acts[kind] && tp_division_halves_turn(division, turns))
      run_kind(springs, kernel, kind, set, &division->step, seconds_of(springs, kind), springs->strained || has_acted);
  }
  springs->strained |= division->phase + 1 == division->count;
}

bool tp_springs_are_coarse(tp_springs *springs, tp_point_set *set, const tp_step_context *step) {
  for (tp_spring_kind kind = 0; springs->softened && !atomic_load(&springs->coarse) && kind < TP_SPRING_KINDS; kind++)
    run_kind(springs, TP_PICK_KERNEL(step->simd, tp_springs_check), kind, set, step, seconds_of(springs, kind), true);
  return atomic_exchange(&springs->coarse, false);
}

void tp_springs_run(tp_springs *springs, const tp_spring_kernel *kernel, tp_point_set *set,
                    const tp_step_context *step) {
  for (tp_spring_kind kind = 0; kind < TP_SPRING_KINDS; kind++)
    run_kind(springs, kernel, kind, set, step, step->substep_seconds, true);
}
