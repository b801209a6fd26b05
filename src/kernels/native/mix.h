#pragma once

#include "lanes.h"

// Columns whose sums are kept in registers at once, counted in narrow vectors.
enum { PANEL_STEPS = 14, STEPS_PER_VECTOR = LANES / NARROW_LANES };

// Whole vectors, then a narrow one if `steps` leaves one over.
SPECIALISED void mixPanel(int steps, Sparse w, Index row, const double *x, Index xRow, double *out) {
  int vectors = steps / STEPS_PER_VECTOR, hasTail = steps % STEPS_PER_VECTOR;
  Vector sums[PANEL_STEPS];
  Narrow tail = {0};
  UNROLLED for (int v = 0; v < vectors; v++) sums[v] = (Vector){0};
  for (Index term = w.offsets[row], end = w.offsets[row + 1]; term < end; term++) {
    const double *source = x + w.sources[term] * xRow;
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] += w.weights[term] * VECTOR(source + v * LANES);
    if (hasTail) tail += w.weights[term] * NARROW(source + vectors * LANES);
  }
  UNROLLED for (int v = 0; v < vectors; v++) VECTOR(out + v * LANES) = sums[v];
  if (hasTail) NARROW(out + vectors * LANES) = tail;
}

static void mix(Index rows, Index width, Sparse w, const double *x, Index xRow, double *out, Index outRow) {
  Index panel = NARROW_LANES * evenPart(width / NARROW_LANES, PANEL_STEPS);
  for (Index left = 0; left < width; left += panel) {
    Index steps = lesser(panel, width - left) / NARROW_LANES;
    UNROLLED for (int constant = 1; constant <= PANEL_STEPS; constant++) {
      for (Index row = 0; steps == constant && row < rows; row++) mixPanel(constant, w, row, x + left, xRow, out + row * outRow + left);
    }
  }
}
