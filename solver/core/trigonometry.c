#include "solver/core/trigonometry.h"

// Taylor series by Horner's rule, exact to rounding for |x| <= pi/4. `first` is 1 for the cosine, 2 for sine / x.
static double series(double x, int first) {
  double sum = 1;
  for (int n = first + 16; n >= first; n -= 2) sum = 1 - sum * x * x / (n * (n + 1));
  return sum;
}

// The sine of `quarters` right angles plus `rest`.
static double sine_after(double quarters, double rest) {
  double quadrant = quarters - 4 * floor(quarters / 4);
  double value = quadrant == 0 || quadrant == 2 ? rest * series(rest, 2) : series(rest, 1);
  return quadrant >= 2 ? -value : value;
}

static double shifted_sine(double angle, double shift) {
  double quarters = floor(angle / (TP_PI / 2) + 0.5);
  return sine_after(quarters + shift, tp_dclamp(angle - quarters * (TP_PI / 2), -1, 1));
}

double tp_sin(double angle) { return shifted_sine(angle, 0); }
double tp_cos(double angle) { return shifted_sine(angle, 1); }

// For 0 <= x <= 1: halves the angle twice, then sums the Taylor series.
static double arctangent(double x) {
  x /= 1 + sqrt(1 + x * x);
  x /= 1 + sqrt(1 + x * x);
  double sum = 0;
#pragma GCC unroll 12
  for (int n = 23; n >= 1; n -= 2) sum = 1.0 / n - sum * x * x;
  return 4 * x * sum;
}

double tp_atan2(double y, double x) {
  double rise = fabs(y), run = fabs(x);
  if (rise == 0 && run == 0) return 0;
  double angle = rise <= run ? arctangent(rise / run) : TP_PI / 2 - arctangent(run / rise);
  if (x < 0) angle = TP_PI - angle;
  return y < 0 ? -angle : angle;
}

double tp_exp(double x) {
  const double ln2 = 0.69314718055994530942;
  x = tp_dclamp(x, -740, 709);
  double twos = floor(x / ln2 + 0.5), rest = x - twos * ln2, sum = 1;
  for (int n = 14; n >= 1; n--) sum = 1 + sum * rest / n;
  return ldexp(sum, (int)twos);
}

tp_dquat tp_dquat_from_degrees(tp_dvec3 degrees) {
  tp_dvec3 half = tp_dscale(degrees, TP_PI / 360);
  tp_dquat x = {tp_sin(half.x), 0, 0, tp_cos(half.x)};
  tp_dquat y = {0, tp_sin(half.y), 0, tp_cos(half.y)};
  tp_dquat z = {0, 0, tp_sin(half.z), tp_cos(half.z)};
  return tp_dquat_mul(z, tp_dquat_mul(y, x));
}

tp_dquat tp_dquat_from_turn(tp_dvec3 turn) {
  double angle = tp_dlength(turn);
  if (angle == 0) return TP_DQUAT_IDENTITY;
  tp_dvec3 axis = tp_dscale(turn, tp_sin(angle / 2) / angle);
  return (tp_dquat){axis.x, axis.y, axis.z, tp_cos(angle / 2)};
}

tp_dvec3 tp_dquat_turn(tp_dquat rotation) {
  tp_dvec3 axis = {rotation.x, rotation.y, rotation.z};
  double sine = tp_dlength(axis);
  if (sine == 0) return axis;
  double angle = 2 * tp_atan2(sine, fabs(rotation.w));
  return tp_dscale(axis, (rotation.w < 0 ? -angle : angle) / sine);
}

tp_dquat tp_dquat_slerp(tp_dquat from, tp_dquat to, double share) {
  tp_dvec3 turn = tp_dquat_turn(tp_dquat_mul(to, tp_dquat_inverse(from)));
  return tp_dquat_mul(tp_dquat_from_turn(tp_dscale(turn, share)), from);
}
