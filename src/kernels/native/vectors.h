#pragma once

#include "lanes.h"

static void combine(Index count, double a, const double *x, double b, const double *y, double *out) {
  for (Index i = 0; i < count; i += NARROW_LANES) NARROW(out + i) = a * NARROW(x + i) + b * NARROW(y + i);
}

static void substitute(Index size, Index columns, Matrix triangle, double *x, Index xRow) {
  for (Index i = 0; i < size; i++) {
    const double *factors = triangle.values + i * triangle.rowStep;
    double *row = x + i * xRow;
    double scale = 1 / factors[i * triangle.columnStep];
    Index j = 0;
    for (; j + 4 * LANES <= columns; j += 4 * LANES) {
      Vector rest[4];
      UNROLLED for (int v = 0; v < 4; v++) rest[v] = VECTOR(row + j + v * LANES);
      for (Index k = 0; k < i; k++) {
        double factor = factors[k * triangle.columnStep];
        UNROLLED for (int v = 0; v < 4; v++) rest[v] -= factor * VECTOR(x + k * xRow + j + v * LANES);
      }
      UNROLLED for (int v = 0; v < 4; v++) VECTOR(row + j + v * LANES) = scale * rest[v];
    }
    // The same operations in the same order, so that a column's answer does not depend on its place.
    for (Index k = 0; k < i; k++) {
      double factor = factors[k * triangle.columnStep];
      for (Index last = j; last < columns; last++) row[last] -= factor * x[k * xRow + last];
    }
    for (; j < columns; j++) row[j] *= scale;
  }
}
