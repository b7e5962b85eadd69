// Changes one value of an input and leaves it well-formed. Most changes of bytes get no further than the parser.
#pragma once

#include "tests/fuzz/target.h"

typedef enum input_syntax { SYNTAX_JSON, SYNTAX_JSON_LINES, SYNTAX_MSGPACK } input_syntax;

// The bodies of LLVMFuzzerCustomMutator and LLVMFuzzerCustomCrossOver. The first changes bytes some of the time, and
// whenever the input does not parse.
size_t mutate_input(input_syntax syntax, uint8_t *data, size_t size, size_t most, unsigned seed);
size_t cross_inputs(input_syntax syntax, const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                    uint8_t *out, size_t most, unsigned seed);

#define CROSS_INPUTS_AS(syntax) \
  size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size, \
                                   uint8_t *out, size_t most, unsigned seed) { \
    return cross_inputs(syntax, data, size, other, other_size, out, most, seed); \
  }

#define MUTATE_INPUTS_AS(syntax) \
  CROSS_INPUTS_AS(syntax) \
  size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) { \
    return mutate_input(syntax, data, size, most, seed); \
  }
