// What libFuzzer calls with each input.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A target may define these two, to make new inputs from one or from two. They return the new size.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t most, unsigned seed);

// libFuzzer's own change of bytes.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
