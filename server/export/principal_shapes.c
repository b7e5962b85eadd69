// Gram-Schmidt with pivoting finds a space that holds the frames more closely than is needed (Businger and Golub,
// 1965). The principal components within that space are then dropped from the least, while the tolerance holds. Each
// stage takes time in proportion to the frames.
#include "server/export/principal_shapes.h"

#include "solver/core/four.h"

enum { MAX_BASIS = 2 * TP_MAX_SHAPES, MAX_SWEEPS = 30 };

// The share of the tolerance that the first stage may leave.
static const float first_share = 0.4f;

// A row holds a shape as x, y and z of four points at a time.
typedef struct analysis {
  tp_four *residuals, *basis; // rows: for each frame, and for each shape
  float *coefficients;        // MAX_BASIS for each frame
  size_t width;               // of a row
  uint32_t frame_count, count;
  const tp_export_frames *frames;
  tp_arena arena;
} analysis;

static float sum_of(tp_four a) { return a[0] + a[1] + a[2] + a[3]; }

static float dot(const tp_four *a, const tp_four *b, size_t width) {
  tp_four x = {0}, y = {0}, z = {0};
  for (size_t i = 0; i < width; i += 3) {
    x += a[i] * b[i];
    y += a[i + 1] * b[i + 1];
    z += a[i + 2] * b[i + 2];
  }
  return sum_of(x + y + z);
}

typedef struct row_size {
  float total, farthest; // the sum and the largest of the points' squared lengths
} row_size;

static row_size add_scaled(tp_four *row, const tp_four *other, float factor, size_t width) {
  tp_four total = {0}, farthest = {0};
  for (size_t i = 0; i < width; i += 3) {
    tp_four x = row[i] + other[i] * factor, y = row[i + 1] + other[i + 1] * factor,
            z = row[i + 2] + other[i + 2] * factor;
    row[i] = x;
    row[i + 1] = y;
    row[i + 2] = z;
    tp_four square = x * x + y * y + z * z;
    total += square;
    farthest = tp_four_max(farthest, square);
  }
  return (row_size){sum_of(total), -tp_four_least(-farthest)};
}

// Takes a shape out of all frames. Gives the frame that has the most left, and the farthest that any point is.
static uint32_t deflate(analysis *work, const tp_four *shape, float *farthest) {
  uint32_t worst = 0;
  float most = 0;
  *farthest = 0;
  for (size_t frame = 0; frame < work->frame_count; frame++) {
    tp_four *row = work->residuals + frame * work->width;
    float share = shape ? dot(row, shape, work->width) : 0;
    row_size left = add_scaled(row, shape ? shape : row, -share, work->width);
    if (shape) work->coefficients[frame * MAX_BASIS + work->count] = share;
    *farthest = tp_max(*farthest, sqrtf(left.farthest));
    if (left.total > most) most = left.total, worst = (uint32_t)frame;
  }
  return worst;
}

static bool find_basis(analysis *work, uint32_t most, float tolerance, tp_error *error) {
  float farthest;
  uint32_t worst = deflate(work, NULL, &farthest);
  for (; work->count < most && farthest > tolerance; work->count++) {
    if (!tp_export_goes_on(work->frames, error)) return false;
    tp_four *shape = work->basis + work->count * work->width;
    const tp_four *row = work->residuals + worst * work->width;
    add_scaled(shape, row, 1 / sqrtf(dot(row, row, work->width)), work->width);
    worst = deflate(work, shape, &farthest);
  }
  return true;
}

static void rotate_pair(double *a, double *b, size_t stride, uint32_t count, double cosine, double sine) {
  for (size_t i = 0; i < count * stride; i += stride) {
    double first = a[i];
    a[i] = cosine * first - sine * b[i];
    b[i] = sine * first + cosine * b[i];
  }
}

// Jacobi's method (Golub and Van Loan, section 8.5). Leaves the eigenvalues on the diagonal, and the vectors in rows.
static void diagonalise(double *matrix, double *vectors, uint32_t size) {
  for (size_t i = 0; i < size; i++) vectors[i * size + i] = 1;
  bool turned = true;
  for (int sweep = 0; turned && sweep < MAX_SWEEPS; sweep++) {
    turned = false;
    for (size_t p = 0; p < size; p++)
      for (size_t q = p + 1; q < size; q++) {
        double pp = matrix[p * size + p], qq = matrix[q * size + q], pq = matrix[p * size + q];
        if (pq * pq <= 1e-14 * fabs(pp * qq)) continue;
        double tau = (qq - pp) / (2 * pq), tangent = copysign(1, tau) / (fabs(tau) + sqrt(1 + tau * tau));
        double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
        rotate_pair(matrix + p * size, matrix + q * size, 1, size, cosine, sine);
        rotate_pair(matrix + p, matrix + q, size, size, cosine, sine);
        rotate_pair(vectors + p * size, vectors + q * size, 1, size, cosine, sine);
        turned = true;
      }
  }
}

// Turns the basis and the coefficients to the eigenvectors of CᵀC, the largest first. False when memory runs out.
static bool make_principal(analysis *work) {
  size_t size = work->count;
  double *gram = TP_NEW(&work->arena, double, size *size), *vectors = TP_NEW(&work->arena, double, size *size);
  tp_four *basis = TP_NEW(&work->arena, tp_four, size * work->width);
  if (!gram || !vectors || !basis) return false;
  for (size_t frame = 0; frame < work->frame_count; frame++) {
    const float *own = work->coefficients + frame * MAX_BASIS;
    for (size_t i = 0; i < size; i++)
      for (size_t j = 0; j < size; j++) gram[i * size + j] += (double)own[i] * own[j];
  }
  diagonalise(gram, vectors, work->count);
  size_t order[MAX_BASIS];
  for (size_t i = 0; i < size; i++) {
    size_t at = i;
    for (; at && gram[order[at - 1] * (size + 1)] < gram[i * (size + 1)]; at--) order[at] = order[at - 1];
    order[at] = i;
  }
  for (size_t i = 0; i < size; i++)
    for (size_t j = 0; j < size; j++)
      add_scaled(basis + i * work->width, work->basis + j * work->width, (float)vectors[order[i] * size + j],
                 work->width);
  work->basis = basis;
  for (size_t frame = 0; frame < work->frame_count; frame++) {
    float *own = work->coefficients + frame * MAX_BASIS, before[MAX_BASIS];
    memcpy(before, own, sizeof before);
    for (size_t i = 0; i < size; i++) {
      double sum = 0;
      for (size_t j = 0; j < size; j++) sum += vectors[order[i] * size + j] * before[j];
      own[i] = (float)sum;
    }
  }
  return true;
}

// Gives back the shapes to each frame's residual, from the least, and notes how far the worst point is with each count.
static bool choose_count(analysis *work, tp_principal_shapes *result, float tolerance, tp_error *error) {
  float errors[MAX_BASIS + 1] = {0};
  uint32_t most = work->count < TP_MAX_SHAPES ? work->count : TP_MAX_SHAPES, needed = 0;
  for (size_t frame = 0; frame < work->frame_count; frame++) {
    if (!tp_export_goes_on(work->frames, error)) return false;
    tp_four *row = work->residuals + frame * work->width;
    row_size left = add_scaled(row, row, 0, work->width);
    for (uint32_t count = work->count;; count--) {
      errors[count] = tp_max(errors[count], sqrtf(left.farthest));
      if (count <= most && errors[count] > tolerance) needed = count < most ? count + 1 : most;
      if (count <= needed) break;
      left = add_scaled(row, work->basis + (count - 1) * work->width, work->coefficients[frame * MAX_BASIS + count - 1],
                        work->width);
    }
  }
  result->count = needed;
  result->error = errors[needed];
  return true;
}

static bool give_shapes(const analysis *work, tp_principal_shapes *result, size_t point_count) {
  size_t count = result->count;
  result->shapes = TP_NEW(&result->arena, tp_vec3, count * point_count);
  result->weights = TP_NEW(&result->arena, float, count * work->frame_count);
  if (!result->shapes || !result->weights) return false;
  for (size_t shape = 0; shape < count; shape++) {
    float peak = 1e-30f;
    for (size_t frame = 0; frame < work->frame_count; frame++)
      if (fabsf(work->coefficients[frame * MAX_BASIS + shape]) > fabsf(peak))
        peak = work->coefficients[frame * MAX_BASIS + shape];
    for (size_t frame = 0; frame < work->frame_count; frame++)
      result->weights[frame * count + shape] = work->coefficients[frame * MAX_BASIS + shape] / peak;
    for (size_t i = 0; i < point_count; i++) {
      const tp_four *block = work->basis + shape * work->width + i / 4 * 3;
      result->shapes[shape * point_count + i] =
          tp_scale(tp_four_lane((tp_four3){block[0], block[1], block[2]}, (int)(i % 4)), peak);
    }
  }
  return true;
}

bool tp_find_principal_shapes(tp_principal_shapes *result, const tp_vec3 *points, uint32_t point_count,
                              uint32_t frame_count, double tolerance, const tp_export_frames *frames, tp_error *error) {
  analysis work = {.width = ((size_t)point_count + 3) / 4 * 3, .frame_count = frame_count, .frames = frames};
  uint32_t most = frame_count < MAX_BASIS ? frame_count : MAX_BASIS;
  work.residuals = TP_NEW(&work.arena, tp_four, frame_count * work.width);
  work.basis = TP_NEW(&work.arena, tp_four, most * work.width);
  work.coefficients = TP_NEW(&work.arena, float, (size_t)frame_count *MAX_BASIS);
  bool sound = (work.residuals && work.basis && work.coefficients) || tp_out_of_memory(error);
  for (size_t frame = 0; sound && frame < frame_count; frame++)
    for (size_t i = 0; i < point_count; i++) {
      tp_vec3 move = tp_sub(points[frame * point_count + i], points[i]);
      for (int axis = 0; axis < 3; axis++)
        work.residuals[frame * work.width + i / 4 * 3 + axis][i % 4] = tp_component(move, axis);
    }
  sound = sound && find_basis(&work, most, first_share * (float)tolerance, error) &&
          (make_principal(&work) || tp_out_of_memory(error)) && choose_count(&work, result, (float)tolerance, error) &&
          (give_shapes(&work, result, point_count) || tp_out_of_memory(error));
  tp_arena_free(&work.arena);
  return sound;
}
