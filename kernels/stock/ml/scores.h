// Carries out a Scoring, on one row of raw scores.

#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <span>

#include "core/ops/ml/scoring.h"
#include "core/threading/team.h"

namespace sluice::ml {

inline Cost CostOfRow(const Scoring& scoring) {
  return Cost{scoring.transform == Transform::kNone ? 4.0 : 30.0, 8} * scoring.final_columns();
}

// A label is an int64 or a Text, which are moved alike.
inline void CopyLabel(const std::byte* labels, int64_t chosen, std::byte* results, int64_t row) {
  std::memcpy(results + row * sizeof(int64_t), labels + chosen * sizeof(int64_t), sizeof(int64_t));
}

template <class T>
int64_t ChooseClass(const Scoring& scoring, const T* raw) {
  if (scoring.threshold) return raw[scoring.threshold->column] > scoring.threshold->value ? 1 : 0;
  int64_t best = -1;
  for (int64_t i = 0; i < scoring.columns; ++i) {
    if (scoring.skips_unscored && raw[i] == 0 && std::signbit(raw[i])) continue;
    if (best < 0 || raw[i] > raw[best]) best = i;
  }
  return std::max<int64_t>(best, 0);
}

template <class T>
T Logistic(T x) {
  return 1 / (1 + std::exp(-x));
}

// By Winitzki's inverse of erf. It is good to three digits, but ONNX's reference and ONNX Runtime
// both use it.
inline double Probit(double probability) {
  constexpr double kShape = 0.147;
  const double x = 2 * probability - 1;
  const double logarithm = std::log((1 - x) * (1 + x));
  const double middle = 2 / (std::numbers::pi * kShape) + logarithm / 2;
  return std::copysign(std::sqrt(2 * (std::sqrt(middle * middle - logarithm / kShape) - middle)),
                       x);
}

template <class T>
void Softmax(std::span<T> scores, bool keeps_zeros) {
  constexpr float kNearlyZero = 1e-7F;
  const T highest = std::ranges::max(scores);
  T sum = 0;
  for (T& score : scores) {
    score = keeps_zeros && std::abs(score) <= kNearlyZero ? 0 : std::exp(score - highest);
    sum += score;
  }
  for (T& score : scores) score /= sum;
}

template <class T>
void WriteScores(const Scoring& scoring, const T* raw, T* row) {
  const std::span<T> scores(row, scoring.final_columns());
  if (scoring.mirror == Mirror::kNone) {
    for (T& score : scores) score = *raw++ + T{0};  // No -0.0.
  } else {
    scores[0] = scoring.mirror == Mirror::kNegation ? -*raw : 1 - *raw;
    scores[1] = *raw;
  }
  switch (scoring.transform) {
    case Transform::kNone:
      break;
    case Transform::kSoftmax:
    case Transform::kSoftmaxZero:
      Softmax(scores, scoring.transform == Transform::kSoftmaxZero);
      break;
    case Transform::kLogistic:
      for (T& score : scores) score = Logistic(score);
      break;
    case Transform::kProbit:
      for (T& score : scores) score = static_cast<T>(Probit(score));
      break;
  }
}

}  // namespace sluice::ml
