// topple bake: from a scene file to an animation file.
#include "clients/cli/output.h"
#include "clients/cli/private_daemon.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

typedef struct bake_job {
  char scene[64], source[64];
  const char *format;
  double seconds;
  int64_t steps, size;
  int shown_percent;
} bake_job;

static bool choose_format(tp_run *run, bake_job *job) {
  static const char *const formats[] = {"glb", "pc2", "csv", "usda", "usdz"};
  const char *dot = strrchr(run->flags[TP_FLAG_OUTPUT], '.');
  for (size_t i = 0; dot && i < sizeof formats / sizeof *formats; i++)
    if (strcasecmp(dot + 1, formats[i]) == 0) job->format = formats[i];
  return job->format || tp_run_fail(run, "usage", "the output's name must end in .usda, .usdz, .glb, .pc2 or .csv");
}

// A terminal gets a bar that is drawn over itself, and a log a line for each quarter.
static void show_progress(bake_job *job, int64_t step) {
  static const char bar[] = "########################################";
  bool terminal = isatty(STDERR_FILENO);
  int percent = (int)(100 * step / job->steps);
  if (!terminal) percent -= percent % 25;
  if (percent <= job->shown_percent) return;
  job->shown_percent = percent;
  fprintf(stderr, "%sbaking [%-40.*s] %3d%%%s", terminal ? "\r" : "", percent * 40 / 100, bar, percent,
          terminal && percent < 100 ? "" : "\n");
}

static void hear_progress(void *job, const char *method, const topple_value *message) {
  if (strcmp(method, "cache.progress") == 0) show_progress(job, topple_integer(topple_get(message, "step")));
}

// The work is done on a transient fork, which the daemon drops even if this program is killed.
static bool load(tp_run *run, bake_job *job) {
  snprintf(job->scene, sizeof job->scene, "bake %d %lld", (int)getpid(), (long long)time(NULL));
  snprintf(job->source, sizeof job->source, "%.50s source", job->scene);
  topple_arguments *arguments = topple_arguments_new(job->source);
  tp_run_put_scene_file(run, arguments);
  if (!tp_run_do(run, "scene.import", arguments)) return false;
  arguments = topple_arguments_new(job->source);
  topple_put_text(arguments, "to", job->scene);
  topple_put_boolean(arguments, "transient", true);
  bool forked = tp_run_do(run, "scene.fork", arguments);
  arguments = topple_arguments_new(job->source);
  topple_value_free(topple_call(run->client, "scene.delete", arguments, NULL));
  topple_arguments_free(arguments);
  return forked;
}

static bool simulate(tp_run *run, bake_job *job) {
  topple_value *result = tp_run_call(run, "scene.get", topple_arguments_new(job->scene));
  double rate = topple_real(topple_get(topple_get(topple_get(result, "document"), "settings"), "step_rate"));
  if (!result) return false;
  topple_value_free(result);
  job->steps = llround(fmin(fmax(job->seconds * rate, 1), 1e15));
  topple_listen(run->client, hear_progress, job);
  topple_arguments *arguments = topple_arguments_new(job->scene);
  topple_put_integer(arguments, "steps", job->steps);
  if (!tp_run_do(run, "cache.bake", arguments)) return false;
  show_progress(job, job->steps);
  return true;
}

static bool export(tp_run *run, bake_job *job, tp_output *output) {
  for (int64_t offset = 0; offset == 0 || offset < job->size;) {
    topple_arguments *arguments = topple_arguments_new(job->scene);
    topple_put_text(arguments, "format", job->format);
    topple_put_integer(arguments, "byte_offset", offset);
    tp_run_put_objects(run, arguments, 1);
    tp_run_put_number(run, arguments, "fps", run->flags[TP_FLAG_FPS]);
    tp_run_put_number(run, arguments, "start", run->flags[TP_FLAG_START]);
    tp_run_put_number(run, arguments, "end", run->flags[TP_FLAG_END]);
    topple_value *piece = tp_run_call(run, "cache.export", arguments);
    const topple_value *data = topple_get(piece, "data");
    bool written = piece && tp_output_write(run, output, topple_bytes(data), topple_count(data));
    job->size = topple_integer(topple_get(piece, "size"));
    offset += (int64_t)topple_count(data);
    topple_value_free(piece);
    if (!written) return false;
  }
  return true;
}

static bool connect_or_start(tp_run *run, tp_private_daemon *daemon) {
  const char *named = run->flags[TP_FLAG_SERVER] ? run->flags[TP_FLAG_SERVER] : getenv("TOPPLE_SERVER");
  if (named && *named) return tp_run_connect(run);
  if (tp_private_daemon_start(run, daemon))
    run->client = topple_connect(daemon->address, &(topple_options){.timeout = -1}, &run->error);
  return run->client != NULL;
}

bool tp_command_bake(tp_run *run) {
  bake_job job = {.shown_percent = -1};
  if (!choose_format(run, &job) || !tp_run_number(run, "--seconds", run->flags[TP_FLAG_SECONDS], &job.seconds))
    return false;
  if (job.seconds <= 0) return tp_run_fail(run, "usage", "--seconds must be above 0");
  double start = 0, end = job.seconds;
  if ((run->flags[TP_FLAG_START] && !tp_run_number(run, "--start", run->flags[TP_FLAG_START], &start)) ||
      (run->flags[TP_FLAG_END] && !tp_run_number(run, "--end", run->flags[TP_FLAG_END], &end)))
    return false;
  if (start < 0 || start > end || end > job.seconds)
    return tp_run_fail(run, "usage", "--start and --end must lie in that order from 0 to --seconds");
  const char *path = run->flags[TP_FLAG_OUTPUT];
  tp_private_daemon daemon = {0};
  tp_output output;
  // A path that cannot be written is found out before the long part, which leaves no file if it is interrupted.
  bool done = tp_output_open(run, &output, path);
  tp_output_close(run, &output, false);
  done = done && connect_or_start(run, &daemon) && load(run, &job) && simulate(run, &job);
  if (done) done = tp_output_close(run, &output, tp_output_open(run, &output, path) && export(run, &job, &output));
  if (run->client) topple_listen(run->client, NULL, NULL);
  tp_private_daemon_stop(&daemon);
  if (done && run->flags[TP_FLAG_JSON])
    printf("{\"steps\":%" PRId64 ",\"size\":%" PRId64 "}\n", job.steps, job.size);
  else if (done)
    printf("%s: %" PRId64 " steps, %" PRId64 " bytes\n", path, job.steps, job.size);
  return done;
}
