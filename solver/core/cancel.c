#include "solver/core/cancel.h"

enum { WORK_BETWEEN_CHECKS = 4096 };

_Thread_local tp_cancellation tp_thread_cancellation;

bool tp_check_cancellation(void) {
  tp_cancellation *own = &tp_thread_cancellation;
  bool cancelled = own->check && own->check(own->context);
  own->credit = cancelled ? 0 : WORK_BETWEEN_CHECKS;
  return cancelled;
}
