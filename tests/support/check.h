// cmocka, and the assertions that it lacks.
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// Unlike assert_float_equal, this fails on NaN and infinity.
#define assert_close(actual, expected, tolerance) \
  do { \
    double actual_ = (actual), expected_ = (expected); \
    if (!(fabs(actual_ - expected_) <= (tolerance))) \
      fail_msg("%s is %.9g, not within %g of %.9g", #actual, actual_, (double)(tolerance), expected_); \
  } while (0)
