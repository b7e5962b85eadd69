#include "clients/c/error.h"

#include <stdarg.h>
#include <stdio.h>

void tp_client_error(topple_error *error, const char *code, const char *format, ...) {
  if (!error) return;
  snprintf(error->code, sizeof error->code, "%s", code);
  va_list values;
  va_start(values, format);
  vsnprintf(error->message, sizeof error->message, format, values);
  va_end(values);
}

void *tp_client_no_memory(topple_error *error) {
  tp_client_error(error, "too_large", "the client is out of memory");
  return NULL;
}
