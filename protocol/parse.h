// Parses MessagePack into values.
#pragma once

#include "protocol/value.h"

// The tree of the one value that fills `data`. It is one allocation, independent of `data`: pass it to free(). Without
// `limits`, only the depth is limited, to TP_MAX_DEPTH. NULL on a problem, whose message names the place.
tp_value *tp_parse_msgpack(const void *data, size_t size, const tp_parse_limits *limits, tp_problem *problem);

// The same for bytes that tp_scan_advance has found complete. The tree's size goes to `bytes`.
tp_value *tp_parse_scanned(const void *data, size_t size, size_t *bytes, tp_problem *problem);

// That in two steps, for a caller with room of its own: the bytes that the tree will take, and its making.
size_t tp_parsed_size(const void *data, size_t size);
bool tp_parse_into(tp_value *root, const void *data, size_t size, tp_problem *problem);
