// The built-in losses and their derivatives, for a vector of rows at a time.
#pragma once

#include "activations.h"

// Numbered as in KERNEL_LOSSES and LOSS_TERMS of ../backend.ts.
enum { HUBER, LOGISTIC, SOFTMAX };
enum { VALUE, SLOPE, CURVATURE };

static inline Vector either(Bits condition, Vector yes, Vector no) {
  return (Vector)((condition & (Bits)yes) | (~condition & (Bits)no));
}

// log(1 + u) for u ≥ 0. With 1 + u = 2ⁿ m and m near 1, log m = 2 atanh((m − 1)/(m + 1)).
static inline Vector logOfOnePlus(Vector u) {
  const Vector zero = {0};
  Vector x = 1 + u;
  Bits n = ((Bits)x - (Bits)(zero + 0.7071067811865476)) >> 52;
  Vector m = (Vector)((Bits)x - (n << 52));
  Vector s = (m - 1) / (m + 1);
  Vector series = zero;
  UNROLLED for (int power = 21; power > 0; power -= 2) series = series * (s * s) + 2. / power;
  Vector twos = (Vector)(n + (Bits)(zero + ROUNDER)) - ROUNDER;
  // The last term restores what rounding took from 1 + u.
  return twos * LN2_HIGH + (s * series + (twos * LN2_LOW + (u - (x - 1)) / x));
}

// Up to LANES rows, of which each array has a row of numbers for each output.
typedef struct {
  Index count, outputs, step;
  const int32_t *picks;
  Rows targets;
  double *y;
  const double *direction;
} Group;

SPECIALISED Vector loadOutput(Group g, const double *from, Index m) {
  if (g.count == LANES) return VECTOR(from + m * g.step);
  Vector some = {0};
  for (Index i = 0; i < g.count; i++) some[i] = from[m * g.step + i];
  return some;
}

SPECIALISED void storeOutput(Group g, Index m, Vector values) {
  if (g.count == LANES) VECTOR(g.y + m * g.step) = values;
  else for (Index i = 0; i < g.count; i++) g.y[m * g.step + i] = values[i];
}

SPECIALISED Vector loadTarget(Group g, Index m) {
  Vector some = {0};
  UNROLLED for (int i = 0; i < LANES; i++) some[i] = g.targets.values[m * g.targets.step + g.picks[lesser(i, g.count - 1)]];
  return some;
}

SPECIALISED void huberTerms(Group g, int term, Vector weight, double delta) {
  Vector sum = {0}, limit = sum + delta;
  for (Index m = 0; m < g.outputs; m++) {
    Vector error = loadOutput(g, g.y, m) - loadTarget(g, m);
    Vector clipped = either(error > limit, limit, either(error < -limit, -limit, error));
    if (term == VALUE) sum += clipped * (error - clipped / 2);
    else if (term == SLOPE) storeOutput(g, m, weight * clipped);
    else storeOutput(g, m, zeroWhere(clipped != error, weight * loadOutput(g, g.direction, m)));
  }
  if (term == VALUE) storeOutput(g, 0, weight * sum);
}

SPECIALISED void logisticTerms(Group g, int term, Vector weight) {
  Vector sign = loadTarget(g, 0), margin = sign * loadOutput(g, g.y, 0);
  Vector odds = exponential(either(margin > 0, -margin, margin)), total = 1 + odds;
  if (term == VALUE) storeOutput(g, 0, weight * (logOfOnePlus(odds) - zeroWhere(margin > 0, margin)));
  else if (term == SLOPE) storeOutput(g, 0, -weight * sign * either(margin < 0, (Vector){0} + 1, odds) / total);
  else storeOutput(g, 0, weight * loadOutput(g, g.direction, 0) * odds / (total * total));
}

SPECIALISED void softmaxTerms(Group g, int term, Vector weight) {
  Vector largest = loadOutput(g, g.y, 0), total = {0}, own = {0}, mean = {0};
  for (Index m = 1; m < g.outputs; m++) {
    Vector output = loadOutput(g, g.y, m);
    largest = either(output > largest, output, largest);
  }
  for (Index m = 0; m < g.outputs; m++) {
    Vector gap = loadOutput(g, g.y, m) - largest, odds = exponential(gap);
    total += odds;
    storeOutput(g, m, odds);
    if (term == VALUE) own += zeroWhere(loadTarget(g, m) < 0, gap);
    if (term == CURVATURE) mean += odds * loadOutput(g, g.direction, m);
  }
  if (term == VALUE) return storeOutput(g, 0, weight * (logOfOnePlus(total - 1) - own));
  Vector share = 1 / total;
  for (Index m = 0; m < g.outputs; m++) {
    Vector chance = share * loadOutput(g, g.y, m);
    if (term == SLOPE) storeOutput(g, m, weight * either(loadTarget(g, m) > 0, chance - 1, chance));
    else storeOutput(g, m, weight * chance * (loadOutput(g, g.direction, m) - share * mean));
  }
}

SPECIALISED void groupTerms(Group g, int loss, double delta, int term, double scale) {
  Vector weight = scale * loadTarget(g, g.outputs);
  if (loss == HUBER) huberTerms(g, term, weight, delta);
  else if (loss == LOGISTIC) logisticTerms(g, term, weight);
  else softmaxTerms(g, term, weight);
}

static void lossTerms(Picks picks, Index outputs, Rows targets, Rows y, const double *direction, int loss,
                      double delta, int term, double scale) {
  for (Index top = 0; top < picks.count; top += LANES) {
    Group g = {LANES, outputs, y.step, picks.rows + top, targets, y.values + top, direction + top};
    // A whole group gets code of its own, with no loop over its lanes.
    if (top + LANES <= picks.count) groupTerms(g, loss, delta, term, scale);
    else {
      g.count = picks.count - top;
      groupTerms(g, loss, delta, term, scale);
    }
  }
}
