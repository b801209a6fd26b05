// Each term is always written and sometimes kept, which beats a branch that cannot be predicted.
#pragma once

#include <string.h>

#include "kernels.h"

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

static void patches(Index side, Index patchSide, const double *image, Sparse out) {
  int32_t terms = 0;
  for (Index top = 0; top + patchSide <= side; top++) {
    for (Index left = 0; left + patchSide <= side; left++) {
      const double *line = image + top * side + left;
      for (int32_t first = 0; first < patchSide * patchSide; first += patchSide, line += side) {
        for (int32_t j = 0; j < patchSide; j++) {
          uint64_t bits;
          memcpy(&bits, line + j, sizeof bits);
          out.sources[terms] = first + j;
          memcpy(out.weights + terms, &bits, sizeof bits);
          terms += bits != 0;
        }
      }
      *++out.offsets = terms;
    }
  }
}
