// Products of β with chosen rows of a design matrix H, dense or sparse.
#pragma once

#include "lanes.h"

// A tile has this many rows of H, and as many outputs as leave its sums and operands in registers.
enum { ROWS_AT_ONCE = 4, OUTPUTS_AT_ONCE = LANES == 8 ? 5 : 2 };

SPECIALISED double sumOfLanes(Vector v) {
#if LANES == 8
  Narrow half = addHalves(v);
  return (half[0] + half[2]) + (half[1] + half[3]);
#elif LANES == 4
  return (v[0] + v[2]) + (v[1] + v[3]);
#else
  return v[0] + v[1];
#endif
}

// A row may end in the middle of a vector.
SPECIALISED Vector loadPart(const double *from, bool isWhole) {
  if (isWhole) return VECTOR(from);
  Vector part = {0};
  NARROW(&part) = NARROW(from);
  return part;
}

SPECIALISED void addToDots(int outputs, const double *rows[ROWS_AT_ONCE], Rows beta, Index j, bool isWhole,
                           Vector sums[OUTPUTS_AT_ONCE][ROWS_AT_ONCE]) {
  Vector h[ROWS_AT_ONCE];
  UNROLLED for (int i = 0; i < ROWS_AT_ONCE; i++) h[i] = loadPart(rows[i] + j, isWhole);
  UNROLLED for (int m = 0; m < outputs; m++) {
    Vector weights = loadPart(beta.values + m * beta.step + j, isWhole);
    UNROLLED for (int i = 0; i < ROWS_AT_ONCE; i++) sums[m][i] += weights * h[i];
  }
}

SPECIALISED void dotTile(int outputs, Index count, const double *rows[ROWS_AT_ONCE], Index width, Rows beta, Rows y) {
  Vector sums[OUTPUTS_AT_ONCE][ROWS_AT_ONCE] = {0};
  Index j = 0;
  for (; j + LANES <= width; j += LANES) addToDots(outputs, rows, beta, j, true, sums);
  if (LANES > 4 && j < width) addToDots(outputs, rows, beta, j, false, sums);
  UNROLLED for (int m = 0; m < outputs; m++) {
    UNROLLED for (int i = 0; i < ROWS_AT_ONCE; i++) {
      if (i < count) y.values[m * y.step + i] = sumOfLanes(sums[m][i]);
    }
  }
}

SPECIALISED void addToSums(int outputs, const double *rows[ROWS_AT_ONCE], Rows sum, Index j, bool isWhole,
                           double factors[OUTPUTS_AT_ONCE][ROWS_AT_ONCE]) {
  Vector h[ROWS_AT_ONCE];
  UNROLLED for (int i = 0; i < ROWS_AT_ONCE; i++) h[i] = loadPart(rows[i] + j, isWhole);
  UNROLLED for (int m = 0; m < outputs; m++) {
    double *place = sum.values + m * sum.step + j;
    Vector total = loadPart(place, isWhole);
    UNROLLED for (int i = 0; i < ROWS_AT_ONCE; i++) total += factors[m][i] * h[i];
    if (isWhole) VECTOR(place) = total;
    else NARROW(place) = NARROW(&total);
  }
}

SPECIALISED void sumTile(int outputs, Index count, const double *rows[ROWS_AT_ONCE], Index width, Rows sum, Rows y) {
  double factors[OUTPUTS_AT_ONCE][ROWS_AT_ONCE];
  UNROLLED for (int m = 0; m < outputs; m++) {
    UNROLLED for (int i = 0; i < ROWS_AT_ONCE; i++) factors[m][i] = i < count ? y.values[m * y.step + i] : 0;
  }
  Index j = 0;
  for (; j + LANES <= width; j += LANES) addToSums(outputs, rows, sum, j, true, factors);
  if (LANES > 4 && j < width) addToSums(outputs, rows, sum, j, false, factors);
}

SPECIALISED void forEachTile(bool adds, Picks picks, Index outputs, Rows weights, Rows y, Rows h) {
  for (Index top = 0; top < picks.count; top += ROWS_AT_ONCE) {
    // The last row stands in for those that the last tile lacks.
    const double *rows[ROWS_AT_ONCE];
    UNROLLED for (int i = 0; i < ROWS_AT_ONCE; i++) rows[i] = h.values + picks.rows[lesser(top + i, picks.count - 1)] * h.step;
    for (Index m = 0; m < outputs; m += OUTPUTS_AT_ONCE) {
      Rows ownWeights = {weights.values + m * weights.step, weights.step};
      Rows ownY = {y.values + m * y.step + top, y.step};
      UNROLLED for (int some = 1; some <= OUTPUTS_AT_ONCE; some++) {
        if (some != lesser(OUTPUTS_AT_ONCE, outputs - m)) continue;
        if (adds) sumTile(some, picks.count - top, rows, h.step, ownWeights, ownY);
        else dotTile(some, picks.count - top, rows, h.step, ownWeights, ownY);
      }
    }
  }
}

static void denseOutputs(Picks picks, Index outputs, Rows beta, Rows y, Rows h) {
  forEachTile(false, picks, outputs, beta, y, h);
}

static void addDenseRows(Picks picks, Index outputs, Rows sum, Rows y, Rows h) {
  forEachTile(true, picks, outputs, sum, y, h);
}

static void sparseOutputs(Picks picks, Index outputs, Rows beta, Rows y, Sparse h) {
  for (Index m = 0; m < outputs; m++) {
    const double *weights = beta.values + m * beta.step;
    for (Index i = 0; i < picks.count; i++) {
      Index k = h.offsets[picks.rows[i]], end = h.offsets[picks.rows[i] + 1];
      double even = 0, odd = 0;
      for (; k + 2 <= end; k += 2) {
        even += h.weights[k] * weights[h.sources[k]];
        odd += h.weights[k + 1] * weights[h.sources[k + 1]];
        IN_REGISTER(even);
      }
      if (k < end) even += h.weights[k] * weights[h.sources[k]];
      y.values[m * y.step + i] = even + odd;
    }
  }
}

static void addSparseRows(Picks picks, Index outputs, Rows sum, Rows y, Sparse h) {
  for (Index m = 0; m < outputs; m++) {
    double *totals = sum.values + m * sum.step;
    for (Index i = 0; i < picks.count; i++) {
      double factor = y.values[m * y.step + i];
      for (Index k = h.offsets[picks.rows[i]], end = h.offsets[picks.rows[i] + 1]; k < end; k++) {
        totals[h.sources[k]] += factor * h.weights[k];
      }
    }
  }
}

static void addSparseGram(Index rows, Sparse h, const double *factors, Rows sum, bool upperOnly) {
  for (Index row = 0; row < rows; row++) {
    for (Index start = h.offsets[row], end = h.offsets[row + 1], i = start; i < end; i++) {
      double factor = factors[row] * h.weights[i], *line = sum.values + h.sources[i] * sum.step;
      for (Index j = upperOnly ? i : start; j < end; j++) line[h.sources[j]] += factor * h.weights[j];
    }
  }
}

enum { JAGGED_ROWS = 4 };

SPECIALISED void addJaggedRows(bool areOnes, Index rows, const int32_t *heads, const int32_t *sources,
                               const double *weights, const double *x, double *out) {
  for (const int32_t *end = heads + 2 * rows; heads < end; heads += 2 * JAGGED_ROWS) {
    double sums[JAGGED_ROWS] = {0};
    Index step = 0;
    // The shortest row ends first, and the others go on without it.
    UNROLLED for (int left = JAGGED_ROWS; left > 0; left--) {
      for (; step < heads[2 * left - 1]; step++, sources += left, weights += areOnes ? 0 : left) {
        UNROLLED for (int i = 0; i < left; i++) {
          sums[i] += areOnes ? x[sources[i]] : weights[i] * x[sources[i]];
          // This keeps GCC from making gathers, which are slower than single loads.
          IN_REGISTER(sums[i]);
        }
      }
    }
    UNROLLED for (int i = 0; i < JAGGED_ROWS; i++) out[heads[2 * i]] += sums[i];
  }
}

static void addJagged(Index rows, const int32_t *heads, const int32_t *sources, const double *weights, bool areOnes,
                      const double *x, double *out) {
  if (areOnes) addJaggedRows(true, rows, heads, sources, weights, x, out);
  else addJaggedRows(false, rows, heads, sources, weights, x, out);
}
