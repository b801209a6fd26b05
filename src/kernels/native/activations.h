// The same series as ../assembly/activations.ts, which explains them.
#pragma once

#include "lanes.h"

enum { SIGMOID, GAUSSIAN, TANH, RELU, FOURIER, CONV };

static const double EXP_RANGE = 230;
static const double ROUNDER = 0x1.8p52;
static const double LOG2_E = 1.4426950408889634;
static const double LN2_HIGH = 0.6931471803691238;
static const double LN2_LOW = 1.9082149292705877e-10;
static const double PI = 3.141592653589793;

static inline Vector zeroWhere(Bits condition, Vector x) { return (Vector)(~condition & (Bits)x); }

static inline Vector exponential(Vector x) {
  Bits tooLarge = x > EXP_RANGE;
  Vector capped = zeroWhere(tooLarge, x) + zeroWhere(~tooLarge, (Vector){0} + EXP_RANGE);
  Vector shifted = capped * LOG2_E + ROUNDER;
  Vector n = shifted - ROUNDER;
  Vector r = capped - n * LN2_HIGH - n * LN2_LOW;
  Vector r2 = r * r;
  Vector series = 1. / 479001600 + r * (1. / 6227020800);
  series = series * r2 + (1. / 3628800 + r * (1. / 39916800));
  series = series * r2 + (1. / 40320 + r * (1. / 362880));
  series = series * r2 + (1. / 720 + r * (1. / 5040));
  series = series * r2 + (1. / 24 + r * (1. / 120));
  series = series * r2 + (1. / 2 + r * (1. / 6));
  series = 1 + (series * r2 + r);
  return zeroWhere(x < -EXP_RANGE, (Vector)((Bits)series + ((Bits)shifted << 52)));
}

static inline Vector sigmoid(Vector z) { return zeroWhere(z < -EXP_RANGE, 1 / (1 + exponential(-z))); }

static inline Vector cosine(Vector z) {
  Vector turns = z * (0.5 / PI);
  // The cosine is even. Adding 2⁵² rounds any smaller positive number, and the larger ones are whole already.
  turns = (Vector)((Bits)turns & INT64_MAX);
  Vector rounder = zeroWhere(turns >= 0x1p52, (Vector){0} + 0x1p52);
  Vector fraction = turns - ((turns + rounder) - rounder);
  Vector r = PI / 2 - 2 * PI * (Vector)((Bits)fraction & INT64_MAX);
  Vector series = (Vector){0} + 1;
  UNROLLED for (int power = 21; power > 1; power -= 2) series = 1 - series * (r * r * (1. / (power * (power - 1))));
  return series * r;
}

static inline Vector squareRoot(Vector z) {
  UNROLLED for (int lane = 0; lane < LANES; lane++) z[lane] = __builtin_sqrt(z[lane]);
  return z;
}

SPECIALISED Vector activation(int kind, Vector z) {
  if (kind == SIGMOID) return sigmoid(z);
  if (kind == GAUSSIAN) return exponential(-z * z);
  if (kind == TANH) return 2 * sigmoid(z + z) - 1;
  if (kind == FOURIER) return cosine(z);
  return kind == RELU ? zeroWhere(z < 0, z) : squareRoot(zeroWhere(z < 0, z));
}

SPECIALISED void activateRows(int kind, Index rows, Index width, double *x, const double *bias) {
  for (double *row = x; row < x + rows * width; row += width) {
    Index j = 0;
    for (; j + LANES <= width; j += LANES) VECTOR(row + j) = activation(kind, VECTOR(row + j) + VECTOR(bias + j));
    if (LANES > 4 && j < width) {
      Vector last = {0};
      NARROW(&last) = NARROW(row + j) + NARROW(bias + j);
      last = activation(kind, last);
      NARROW(row + j) = NARROW(&last);
    }
  }
}

static void activate(int kind, Index rows, Index width, double *x, const double *bias) {
  UNROLLED for (int constant = SIGMOID; constant <= CONV; constant++) {
    if (kind == constant) activateRows(constant, rows, width, x, bias);
  }
}
