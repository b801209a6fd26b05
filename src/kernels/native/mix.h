#pragma once

#include "lanes.h"

// Sums kept in registers at once.
enum { PANEL_VECTORS = 14 };

SPECIALISED void mixPanel(int vectors, Sparse w, Index row, const double *x, Index xRow, double *out) {
  Narrow sums[PANEL_VECTORS];
  UNROLLED for (int v = 0; v < vectors; v++) sums[v] = (Narrow){0};
  for (Index term = w.offsets[row], end = w.offsets[row + 1]; term < end; term++) {
    const double *source = x + w.sources[term] * xRow;
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] += w.weights[term] * NARROW(source + v * NARROW_LANES);
  }
  UNROLLED for (int v = 0; v < vectors; v++) NARROW(out + v * NARROW_LANES) = sums[v];
}

static void mix(Index rows, Index width, Sparse w, const double *x, Index xRow, double *out, Index outRow) {
  Index panel = NARROW_LANES * evenPart(width / NARROW_LANES, PANEL_VECTORS);
  for (Index left = 0; left < width; left += panel) {
    Index vectors = lesser(panel, width - left) / NARROW_LANES;
    UNROLLED for (int constant = 1; constant <= PANEL_VECTORS; constant++) {
      for (Index row = 0; vectors == constant && row < rows; row++) mixPanel(constant, w, row, x + left, xRow, out + row * outRow + left);
    }
  }
}
