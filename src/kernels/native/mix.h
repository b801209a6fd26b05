#pragma once

#include "lanes.h"

// max(v, 0) for a vector of either width. NaN stays NaN.
#define RECTIFIED(v) ((__typeof__(v))(~((v) < 0) & (__typeof__((v) < 0))(v)))

// Columns whose sums are kept in registers at once, counted in narrow vectors.
enum { PANEL_STEPS = 14, STEPS_PER_VECTOR = LANES / NARROW_LANES };

// Whole vectors, then a narrow one if `steps` leaves one over. With `shares`, the row is rectified and added to the
// rows of `out` that they name.
SPECIALISED void mixPanel(int steps, Sparse w, Index row, const double *x, Index xRow, const Sparse *shares, double *out,
                          Index outRow) {
  int vectors = steps / STEPS_PER_VECTOR, hasTail = steps % STEPS_PER_VECTOR;
  if (shares && w.offsets[row] == w.offsets[row + 1]) return;
  Vector sums[PANEL_STEPS];
  Narrow tail = {0};
  UNROLLED for (int v = 0; v < vectors; v++) sums[v] = (Vector){0};
  for (Index term = w.offsets[row], end = w.offsets[row + 1]; term < end; term++) {
    const double *source = x + w.sources[term] * xRow;
    AS_BASE(source);
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] += w.weights[term] * VECTOR(source + v * LANES);
    if (hasTail) tail += w.weights[term] * NARROW(source + vectors * LANES);
  }
  if (!shares) {
    UNROLLED for (int v = 0; v < vectors; v++) VECTOR(out + row * outRow + v * LANES) = sums[v];
    if (hasTail) NARROW(out + row * outRow + vectors * LANES) = tail;
    return;
  }
  UNROLLED for (int v = 0; v < vectors; v++) sums[v] = RECTIFIED(sums[v]);
  if (hasTail) tail = RECTIFIED(tail);
  for (Index term = shares->offsets[row], end = shares->offsets[row + 1]; term < end; term++) {
    double *target = out + shares->sources[term] * outRow, share = shares->weights[term];
    AS_BASE(target);
    UNROLLED for (int v = 0; v < vectors; v++) VECTOR(target + v * LANES) += share * sums[v];
    if (hasTail) NARROW(target + vectors * LANES) += share * tail;
  }
}

SPECIALISED void mixPanels(Index rows, Index width, Sparse w, const double *x, Index xRow, const Sparse *shares, double *out,
                           Index outRow) {
  Index panel = NARROW_LANES * evenPart(width / NARROW_LANES, PANEL_STEPS);
  for (Index left = 0; left < width; left += panel) {
    Index steps = lesser(panel, width - left) / NARROW_LANES;
    UNROLLED for (int constant = 1; constant <= PANEL_STEPS; constant++) {
      for (Index row = 0; steps == constant && row < rows; row++) mixPanel(constant, w, row, x + left, xRow, shares, out + left, outRow);
    }
  }
}

static void mix(Index rows, Index width, Sparse w, const double *x, Index xRow, double *out, Index outRow) {
  mixPanels(rows, width, w, x, xRow, NULL, out, outRow);
}

static void pool(Index rows, Index width, Sparse w, const double *x, Sparse shares, double *out) {
  mixPanels(rows, width, w, x, width, &shares, out, width);
}
