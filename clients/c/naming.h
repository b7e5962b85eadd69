// Whether a file's bytes name another file. A daemon is sent nothing else, whatever it asks for.
#pragma once

#include <stdbool.h>

typedef enum tp_file_kind { TP_FILE_OTHER, TP_FILE_MODEL, TP_FILE_BUFFER, TP_FILE_IMAGE } tp_file_kind;

// By the extension. Material files count as models: both may name others.
tp_file_kind tp_file_kind_of(const char *name);

// Whether the name, which is UTF-8 with forward slashes, stands whole between quotes or spaces. An image's may also be
// the end of a longer path. Each character may be as it is, in UTF-16, or as JSON or a URI escapes it. `text` is a
// file's bytes less their zeros, and then a terminator.
bool tp_name_stands_in(const char *text, const char *name);
