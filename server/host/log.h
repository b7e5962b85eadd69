// The daemon's log: one line for each entry, on standard error.
#pragma once

#include "solver/core/error.h"

typedef enum tp_log_level { TP_LOG_ERROR, TP_LOG_WARNING, TP_LOG_INFO, TP_LOG_DEBUG } tp_log_level;

extern const char *const tp_log_level_names[]; // ends with NULL

// Set it before any thread starts.
void tp_log_set_level(tp_log_level level);

// From the first on, a log that is not being read holds nobody up: 1 MiB of lines wait, and further ones are dropped
// and counted. Call it while no other thread logs. The second waits a moment for the lines to be written.
void tp_log_start(void);
void tp_log_finish(void);

// Control characters become '?', so that users' text cannot forge a line.
void tp_log(tp_log_level level, const char *format, ...) TP_PRINTF(2);
