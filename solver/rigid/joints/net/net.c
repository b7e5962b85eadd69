#include "solver/rigid/joints/net/net.h"

#include "solver/core/prefetch.h"
#include "solver/rigid/joints/net/geometric_stiffness.h"

#include <string.h>

#include "solver/core/tolerances/joints.h"

enum { BATCHES_PER_TASK = 16 };

typedef struct batch_task {
  const tp_joint_net *net;
  tp_joint_batch *batches;
  tp_joint_phase phase;
} batch_task;

#define EACH_BATCH(net, batch) \
  for (tp_joint_batch *batch = (net)->batches.items; batch < (net)->batches.items + (net)->batches.count; batch++)

void tp_joint_net_free(tp_joint_net *net) {
  TP_RELEASE(net->batches);
  TP_RELEASE(net->lanes);
  TP_RELEASE(net->holds);
  TP_RELEASE(net->needs);
}

static void work_on_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const batch_task *task = context;
  const tp_joint_net *net = task->net;
  for (uint32_t count = 0; begin < end; begin += count) {
    tp_joint_batch *first = task->batches + begin;
    count = 1;
    while (count < TP_JOINT_RUN && begin + count < end && !first[count].point == !first->point) count++;
    (first->point ? net->points_kernel : net->rows_kernel)(&net->job, first, count, task->phase);
  }
}

static void run_batches(const tp_joint_net *net, tp_joint_phase phase, uint32_t first, uint32_t end, uint32_t grain) {
  batch_task task = {net, net->batches.items + first, phase};
  tp_parallel_for(net->job.step->tasks, work_on_batches, &task, end - first, grain);
}

void tp_joint_net_run(tp_joint_net *net, tp_joint_phase phase) {
  for (uint32_t color = 0, first = 0; color < net->color_count; first = net->color_ends[color++]) {
    bool serial = net->overflows && color == net->color_count - 1;
    run_batches(net, phase, first, net->color_ends[color], serial ? net->batches.count : BATCHES_PER_TASK);
  }
}

// The processor does not foresee a walk that takes so little of each batch.
static void find_slots(const tp_joint_net *net, tp_joint_batch *batch, const tp_world *world) {
  enum { AHEAD = 4 };
  if (net->batches.items + net->batches.count - batch > AHEAD) {
    tp_prefetch(&batch[AHEAD], offsetof(tp_joint_batch, solver_bodies));
    tp_prefetch(batch[AHEAD].bodies, offsetof(tp_joint_batch, anchors) - offsetof(tp_joint_batch, bodies));
    tp_prefetch(&batch[AHEAD].substep_rate, 3 * sizeof(tp_lanes));
  }
  for (int side = 0; side < 2; side++)
    for (uint32_t lane = 0; lane < batch->count; lane++)
      if (batch->bodies[side][lane] != TP_NONE)
        batch->slots[side][lane] = world->slots.items[batch->bodies[side][lane]];
}

// A body that precessed only to be put back on its axis would lose energy in every pass.
static void guide_bodies(const tp_joint_batch *batch, tp_world *world) {
  for (int side = 0; side < 2 && batch->tilt_locks >= 2; side++)
    for (uint32_t lane = 0; lane < batch->count; lane++)
      if (!batch->slots[!side][lane]) tp_world_body(world, batch->bodies[side][lane])->guided = true;
}

TP_INLINE_ALWAYS tp_lanes inverse_masses_of(const tp_motion *motion, const uint32_t slots[TP_LANES]) {
  const float *rows[TP_LANES];
  for (int lane = 0; lane < TP_LANES; lane++) rows[lane] = (const float *)&motion->solver_bodies.items[slots[lane]];
  tp_lanes3 each = tp_gather3(rows, 0, NULL);
  return tp_lanes_max(each.x, tp_lanes_max(each.y, each.z));
}

// A load far heavier than its neighbour is known before it pulls. A net that stiffened only once it had stretched would
// throw that load about.
static float coming_tension(const tp_joint_batch *batch, int lane, int heavy, const tp_world *world,
                            const tp_motion *motion) {
  const tp_body *load = tp_world_body(world, batch->bodies[heavy][lane]);
  float weight = load->mass * tp_length(motion->accelerations[batch->slots[heavy][lane]].linear);
  return TP_NET_HEAVY_FACTOR * weight / (float)load->joint_count;
}

// A joint is a spring of the frequency ω̂ / h. So a force F opens it by F w h² / ω̂², where w is its bodies' inverse
// mass. Under a load far heavier than its bodies it opens further, so the gaps that were measured count too.
void tp_joint_net_ask(tp_joint_net *net, const tp_step_context *round, const tp_motion *motion, tp_net_strain strain,
                      tp_body *body) {
  const tp_world *world = round->world;
  const float omega = (float)(2 * TP_PI) * TP_NET_HERTZ_SHARE;
  tp_lanes squares = tp_splat(0), sizes = tp_splat(FLT_MAX), blow_rates = tp_splat(0), elastic_rates = tp_splat(0);
  EACH_BATCH(net, batch) {
    find_slots(net, batch, world);
    tp_lanes base = inverse_masses_of(motion, batch->slots[TP_BASE]), tension = batch->tension;
    tp_lanes mover = inverse_masses_of(motion, batch->slots[TP_MOVER]), heavier = tp_lanes_min(base, mover);
    tp_mask uneven = tp_positive(heavier) & ~tp_less(tp_lanes_max(base, mover), TP_NET_HEAVY_RATIO * heavier);
    for (uint32_t lanes = tp_bits(uneven); lanes; lanes &= lanes - 1) {
      int lane = __builtin_ctz(lanes);
      tension[lane] = tp_max(tension[lane], coming_tension(batch, lane, mover[lane] < base[lane], world, motion));
    }
    tp_mask is_used = tp_positive(batch->size);
    tp_lanes size = tp_select(is_used, batch->size, tp_splat(1));
    tp_lanes foreseen = tension * (base + mover) / (size * (TP_NET_GAP_SHARE * omega * omega));
    tp_lanes measured = batch->substep_rate * batch->substep_rate;
    squares = tp_lanes_max(tp_lanes_clamp(measured, foreseen, TP_NET_GAP_EXCESS * foreseen), squares);
    blow_rates = tp_lanes_max(tp_keep(is_used, batch->blow_rate), blow_rates);
    elastic_rates = tp_lanes_max(tp_keep(is_used, batch->elastic_rate), elastic_rates);
    sizes = tp_select(is_used, tp_lanes_min(size, sizes), sizes);
  }
  float square = 0, size = FLT_MAX;
  net->memory = (tp_net_memory){0};
  for (int lane = 0; lane < TP_LANES; lane++) {
    square = tp_max(square, squares[lane]);
    size = tp_min(size, sizes[lane]);
    net->memory.blow_rate = tp_max(net->memory.blow_rate, blow_rates[lane]);
    net->memory.elastic_rate = tp_max(net->memory.elastic_rate, elastic_rates[lane]);
  }
  float falling = sqrtf(tp_length(round->gravity) / size), given = (float)round->least_substeps / round->step_seconds;
  float hanging = falling / (strain.is_spanned ? TP_NET_SPANNED_SHARE : TP_NET_SUBSTEP_SHARE);
  float loaded = tp_max(hanging, sqrtf(square)), struck = strain.blow / (TP_NET_BLOW_SHARE * size);
  struck = tp_clamp(TP_NET_BLOW_FACTOR * tp_max(hanging, given), struck, TP_NET_BLOW_EXCESS * struck);
  net->memory.blow_rate = tp_max(struck, net->memory.blow_rate);
  net->steady_rate = tp_max(loaded, given);
  net->fading_seconds = sqrtf(size / (float)TP_JOINT_USUAL_ACCELERATION);
  tp_joint_ask(body, tp_dmax(falling / TP_JOINT_PASS_SHARE, net->memory.blow_rate / TP_NET_BLOW_SUBSTEPS),
               tp_max(loaded, net->memory.blow_rate));
}

// Springs would give a blow back, and springs that stiffened while they were stretched would throw their load. So the
// substeps that a blow adds make the joints viscous instead, and any others make them stiffer only slowly.
static tp_joint_job job_for(const tp_joint_net *net, const tp_step_context *step, tp_motion *motion) {
  float rate = 1 / step->stiffness_seconds, fading = 1 + step->seconds / net->fading_seconds;
  bool is_struck = net->memory.blow_rate > net->steady_rate;
  float last = net->memory.elastic_rate, blow_rate = net->memory.blow_rate / fading;
  float elastic_rate = is_struck ? tp_min(tp_max(net->steady_rate, last), rate) : rate;
  if (last > 0) elastic_rate = tp_min(last * fading, elastic_rate);
  float share = tp_max(elastic_rate / rate, TP_NET_LEAST_ELASTIC_SHARE),
        creep = tp_max(share, TP_NET_LEAST_CREEP_SHARE);
  tp_softness softness =
      tp_softness_of(TP_NET_HERTZ_SHARE / step->stiffness_seconds, TP_NET_DAMPING_RATIO, step->substep_seconds);
  softness.bias_rate *= share * share * creep;
  softness.impulse_scale *= creep;
  return (tp_joint_job){.motion = motion,
                        .step = step,
                        .seconds = step->substep_seconds,
                        .force_share = tp_step_force_share(step),
                        .softness = softness,
                        .memory = {blow_rate > 1 ? blow_rate : 0, elastic_rate},
                        .gap_rate = is_struck ? share * rate : rate,
                        .limit_creep = softness.impulse_scale * (1 - share * share)};
}

bool tp_joint_net_begin(tp_joint_net *net, const tp_step_context *step, tp_motion *motion) {
  net->job = job_for(net, step, motion);
  net->rows_kernel = TP_PICK_KERNEL(step->simd, tp_joint_rows_kernel);
  net->points_kernel = TP_PICK_KERNEL(step->simd, tp_joint_points_kernel);
  if (!TP_RESERVE(net->needs, motion->count)) return false;
  tp_geometric_stiffness *needs = memset(net->needs.items, 0, motion->count * sizeof *needs);
  EACH_BATCH(net, batch) {
    find_slots(net, batch, step->world);
    guide_bodies(batch, step->world);
    tp_joint_batch_weigh(batch, step->substep_seconds, needs);
  }
  for (uint32_t slot = 1; slot < motion->count; slot++)
    if (needs[slot].mass + needs[slot].arm > 0) tp_geometric_stiffness_apply(needs[slot], motion, slot);
  run_batches(net, TP_JOINTS_PREPARE, 0, net->batches.count, BATCHES_PER_TASK);
  return true;
}

static void load_glue(const tp_joint_batch *batch, uint32_t lane, tp_world *world) {
  tp_vec3 impulse = tp_get_lane(&batch->force, lane), twist = tp_get_lane(&batch->torque, lane);
  tp_vec3 about_base = tp_add(twist, tp_cross(tp_get_lane(&batch->gap, lane), impulse));
  tp_joint_load_glue(batch->joints[lane], TP_BASE, world, tp_neg(impulse), tp_neg(about_base));
  tp_joint_load_glue(batch->joints[lane], TP_MOVER, world, impulse, twist);
}

void tp_joint_net_end(tp_joint_net *net) {
  run_batches(net, TP_JOINTS_CONCLUDE, 0, net->batches.count, 4 * BATCHES_PER_TASK);
  EACH_BATCH(net, batch) {
    for (uint32_t lanes = batch->watched; lanes; lanes &= lanes - 1)
      load_glue(batch, (uint32_t)__builtin_ctz(lanes), net->job.step->world);
  }
}
