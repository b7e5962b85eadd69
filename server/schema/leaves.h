// Reads the kinds of field that hold no others: numbers, rotations, choices and names.
#pragma once

#include "server/schema/place.h"

bool tp_read_leaf(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                  void *field);

// How many bytes one such field takes in a packed list; 0 if it cannot be packed.
size_t tp_packed_size(const tp_parameter *row);

bool tp_read_packed(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const uint8_t *bytes,
                    void *field);

// Refuses what is no name: 1 to 255 bytes without control characters.
bool tp_check_name(const tp_reader *reader, const tp_place *place, const char *text, size_t length);
