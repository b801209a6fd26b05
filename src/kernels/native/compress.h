// Each term is always written and sometimes kept, which beats a branch that cannot be predicted.
#pragma once

#include <string.h>

#include "lanes.h"

static void compress(Index rows, Index width, const uint8_t *bytes, Sparse out) {
  int32_t terms = 0;
  for (Index row = 1; row <= rows; row++, bytes += width) {
    for (int32_t left = 0; left < width; left += 8) {
      uint64_t eight;
      memcpy(&eight, bytes + left, sizeof eight);
      for (int32_t column = left; eight != 0 && column < left + 8; column++) {
        out.sources[terms] = column;
        out.weights[terms] = bytes[column];
        terms += bytes[column] != 0;
      }
    }
    out.offsets[row] = terms;
  }
}

// As in ../backend.ts.
enum { MOST_PATCH_SIDE = 8 };
typedef int32_t Taps __attribute__((vector_size(4 * MOST_PATCH_SIDE), aligned(4), may_alias));

// The non-zeros of a band of lines are listed once. Each line of a patch is then a run of that list, copied whole.
static void patches(Index side, Index patchSide, const double *image, Sparse out) {
  Index size = patchSide * side;
  int32_t before[size + 1], taps[size + MOST_PATCH_SIDE], terms = 0;
  double values[size + MOST_PATCH_SIDE];
  memset(taps, 0, sizeof taps);
  memset(values, 0, sizeof values);
  for (Index top = 0; top + patchSide <= side; top++, image += side) {
    int32_t count = 0;
    for (Index i = 0, at = 0; i < patchSide; i++) {
      for (Index column = 0; column < side; column++, at++) {
        before[at] = count;
        taps[count] = i * patchSide + column;
        values[count] = image[at];
        count += image[at] != 0;
      }
    }
    before[size] = count;

    for (int32_t left = 0; left + patchSide <= side; left++) {
      for (Index at = left; at < size; at += side) {
        int32_t first = before[at];
        *(Taps *)(out.sources + terms) = *(Taps *)(taps + first) - left;
        UNROLLED for (int j = 0; j < MOST_PATCH_SIDE; j += LANES) VECTOR(out.weights + terms + j) = VECTOR(values + first + j);
        terms += before[at + patchSide] - first;
      }
      *++out.offsets = terms;
    }
  }
}
