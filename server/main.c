// toppled, the daemon.
#include "server/net/startup.h"

#include <malloc.h>
#include <stdio.h>

enum { STATUS_FAILED = 1, STATUS_USAGE = 2 };

// Left to itself, glibc raises its thresholds as large blocks are freed, and then keeps a big scene's scratch memory
// for good. Low ones have each large frame and save fault all its buffers in anew, so only a small budget gets those.
static void tune_allocator(size_t max_memory) {
#ifdef M_MMAP_THRESHOLD
  enum { LOWEST = 64 << 10, HIGHEST = 4 << 20 };
  size_t threshold = max_memory / 256 < LOWEST ? LOWEST : max_memory / 256;
  mallopt(M_MMAP_THRESHOLD, threshold < HIGHEST ? (int)threshold : HIGHEST);
  mallopt(M_TRIM_THRESHOLD, threshold < HIGHEST ? (int)threshold : HIGHEST);
#endif
}

static bool serve(const tp_options *options, tp_error *error) {
  tune_allocator(options->host.max_memory);
  tp_log_set_level(options->log_level);
  tp_server *server = tp_server_create(options, tp_assets, tp_asset_count, error);
  if (!server) return false;
  tp_log(TP_LOG_INFO, "toppled %s, with %u threads and the %s vector path", TP_VERSION, options->host.threads,
         tp_simd_name(options->host.playback.scene.simd));
  bool succeeded = tp_load_scenes(server, error) && tp_server_catch_signals(server, error);
  if (succeeded) {
    char address[TP_ADDRESS_SIZE];
    tp_server_address(server, address);
    tp_log_start();
    printf("listening on %s\n", address);
    (void)fflush(stdout);
    succeeded = tp_server_run(server, error);
  }
  tp_server_destroy(server);
  tp_log_finish();
  return succeeded;
}

int main(int count, char **arguments) {
  tp_options options;
  tp_error error = {0};
  int status = 0;
  switch (tp_options_read(&options, count, arguments, &error)) {
  case TP_COMMAND_HELP: tp_options_print_help(); break;
  case TP_COMMAND_VERSION: puts("toppled " TP_VERSION); break;
  case TP_COMMAND_REFUSED: status = STATUS_USAGE; break;
  case TP_COMMAND_SERVE: status = serve(&options, &error) ? 0 : STATUS_FAILED; break;
  }
  if (status) (void)fprintf(stderr, "toppled: %s\n", error.message);
  tp_error_clear(&error);
  tp_options_free(&options);
  return status;
}
