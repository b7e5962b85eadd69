// Stops at every finding of clang's pointer-overflow check but NULL + 0, as for the end of an empty array. That sum is
// defined in C++ and in the next C (N3322), and gcc's check passes it too. The linker sends the findings here.
#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __ubsan_handle_pointer_overflow_abort(void *place, uintptr_t base, uintptr_t result);
void __wrap___ubsan_handle_pointer_overflow(void *place, uintptr_t base, uintptr_t result);

void __wrap___ubsan_handle_pointer_overflow(void *place, uintptr_t base, uintptr_t result) {
  if (base || result) __ubsan_handle_pointer_overflow_abort(place, base, result);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
