// How the solver reports refused input and warnings.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TP_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum tp_error_code {
  TP_ERROR_NONE,
  TP_ERROR_INVALID_ARGUMENT,
  TP_ERROR_NOT_FOUND,
  TP_ERROR_ALREADY_EXISTS,
  TP_ERROR_TOO_LARGE,       // past a limit, or out of memory
  TP_ERROR_INVALID_REQUEST, // this and the rest are the server's
  TP_ERROR_UNKNOWN_METHOD,
  TP_ERROR_UNAUTHORIZED,
  TP_ERROR_BUSY,
  TP_ERROR_CANCELLED,
  TP_ERROR_STORAGE,
  TP_ERROR_INTERNAL,
} tp_error_code;

enum { TP_MESSAGE_SIZE = 1024, TP_MAX_WARNINGS = 32 };

// Start it zeroed. A function that takes one returns false or NULL exactly when it has set the code and message.
// Warnings gather in it whether or not the call fails, and are freed by tp_error_clear.
typedef struct tp_error {
  tp_error_code code;
  char message[TP_MESSAGE_SIZE];
  char *warnings[TP_MAX_WARNINGS];
  uint32_t warning_count;
  uint32_t warnings_dropped;
} tp_error;

void tp_error_set(tp_error *error, tp_error_code code, const char *format, ...) TP_PRINTF(3);

// These set the error and are false, so that a check can end in `return tp_invalid(...)`.
#define tp_fail(error, code, ...) (tp_error_set(error, code, __VA_ARGS__), false)
#define tp_invalid(error, ...) tp_fail(error, TP_ERROR_INVALID_ARGUMENT, __VA_ARGS__)
#define tp_out_of_memory(error) tp_fail(error, TP_ERROR_TOO_LARGE, "out of memory")

void tp_warn(tp_error *error, const char *format, ...) TP_PRINTF(2);

// Puts "place: " before the message, if there is one, and before each warning from index `first_warning` on.
void tp_error_locate(tp_error *error, uint32_t first_warning, const char *format, ...) TP_PRINTF(3);

void tp_error_clear(tp_error *error);
