// How a model's raw scores for one row become its final scores and its choice of a class.

#pragma once

#include <cstdint>
#include <optional>

namespace sluice::ml {

// In the order of TreeEnsemble's numbers for them.
enum class Transform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

// The score of the first class, where a model of two has one score, s.
enum class Mirror : uint8_t {
  kNone,
  kNegation,    // -s
  kComplement,  // 1 - s
};

struct Scoring {
  // Of the two classes, the second wins where a raw score is above a value.
  struct Threshold {
    int64_t column = 0;
    float value = 0;
  };

  // A lone score takes no transform but the probit.
  static Scoring OfColumns(int64_t columns, Transform transform) {
    if (columns == 1 && transform != Transform::kProbit) transform = Transform::kNone;
    return {.columns = columns, .transform = transform};
  }

  // Of one score for two classes. It takes no softmax.
  static Scoring Mirrored(Mirror mirror, Transform transform, float threshold = 0) {
    if (transform == Transform::kLogistic) {
      mirror = Mirror::kNegation;
    } else if (transform != Transform::kProbit) {
      transform = Transform::kNone;
    }
    return {.mirror = mirror, .transform = transform, .threshold = Threshold{0, threshold}};
  }

  int64_t final_columns() const { return mirror == Mirror::kNone ? columns : 2; }

  int64_t columns = 1;  // Of raw scores.
  Mirror mirror = Mirror::kNone;
  Transform transform = Transform::kNone;  // Comes after the mirror.
  std::optional<Threshold> threshold;      // Without one, the first of the highest scores wins.

  // A raw score of -0.0 marks a class that nothing spoke for, which cannot win.
  bool skips_unscored = false;
};

}  // namespace sluice::ml
