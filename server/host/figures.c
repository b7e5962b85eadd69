#include "server/host/figures.h"

#include "server/host/clock.h"
#include "server/memory/scope.h"

tp_figure_list tp_host_figures(const tp_host *host) {
  const tp_figures *figures = &host->figures;
  size_t resident = 0;
  tp_scope_flush();
  uv_resident_set_memory(&resident);
  return (tp_figure_list){{
      {"connections", "connections", "Open connections.", figures->connections},
      {"scenes", "scenes", "Scenes.", tp_host_scene_count(host)},
      {"streams", "streams", "Open streams.", figures->streams},
      {"threads", "threads", "Solver threads.", host->options.threads},
      {"memory", "memory_bytes", "Bytes that count against --max-memory.", tp_memory_used() + tp_memory_excused()},
      {"max_memory", "max_memory_bytes", "The value of --max-memory.", host->options.max_memory},
      {"resident_memory", "resident_memory_bytes", "Bytes of the process that are in RAM.", resident},
      {"uptime", "uptime_seconds", "Seconds since the start.", (uint64_t)(tp_now() - figures->started)},
      {"calls", "calls_total", "Calls answered.", figures->calls},
      {"calls_failed", "calls_failed_total", "Calls answered with an error.", figures->calls_failed},
      {"connections_refused", "connections_refused_total",
       "Connections past --max-connections, or the limit on open files.", figures->connections_refused},
      {"bytes_sent", "sent_bytes_total", "Bytes written to sockets.", figures->bytes_sent},
      {"bytes_received", "received_bytes_total", "Bytes read from sockets.", figures->bytes_received},
      {"frames_sent", "frames_sent_total", "Frames sent to subscribers.", figures->frames_sent},
      {"frames_skipped", "frames_skipped_total", "Frames that slow subscribers skipped.", figures->frames_skipped},
      {"steps", "steps_total", "Steps of live scenes.", figures->steps},
      {"late_steps", "late_steps_total", "Steps that began after the next was due.", figures->late_steps},
  }};
}
