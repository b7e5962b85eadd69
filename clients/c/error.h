// Fills in the caller's error.
#pragma once

#include "clients/c/topple.h"

void tp_client_error(topple_error *error, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Sets the error, and is NULL.
void *tp_client_no_memory(topple_error *error);

// These set the error and are false.
#define tp_client_fail(error, ...) (tp_client_error(error, __VA_ARGS__), false)
#define tp_client_out_of_memory(error) (tp_client_no_memory(error), false)
