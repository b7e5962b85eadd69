#include "clients/cli/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(tp_run *run, const tp_output *output) {
  return tp_run_fail(run, "file", "cannot write %s: %s", output->path, strerror(errno));
}

bool tp_output_open(tp_run *run, tp_output *output, const char *path) {
  *output = (tp_output){.path = path};
  struct stat status;
  bool direct = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
  char *partial = NULL;
  if (!direct && asprintf(&partial, "%s.%d.partial", path, (int)getpid()) < 0) return fail(run, output);
  output->partial = partial;
  output->file = fopen(direct ? path : partial, "wbe");
  return output->file || fail(run, output);
}

bool tp_output_write(tp_run *run, tp_output *output, const void *data, size_t size) {
  return size == 0 || fwrite(data, 1, size, output->file) == size || fail(run, output);
}

bool tp_output_close(tp_run *run, tp_output *output, bool keep) {
  if (keep && (fflush(output->file) != 0 || ferror(output->file))) keep = fail(run, output);
  if (keep && output->partial && (fsync(fileno(output->file)) != 0 || rename(output->partial, output->path) != 0))
    keep = fail(run, output);
  if (output->file) fclose(output->file);
  if (!keep && output->partial) unlink(output->partial);
  free(output->partial);
  return keep;
}
