#pragma once

#include <array>

#include "tdl/syntax.h"

namespace galley::tdl {

enum class Grouping : std::uint8_t { left, right };

struct OperatorRule {
  std::string_view spelling;
  Operator op;
  int priority;
  Grouping grouping;
  int operands;
};

inline constexpr auto operator_rules = [] {
  using enum Operator;
  using enum Grouping;
  return std::to_array<OperatorRule>({
      {"INT", to_int, 150, right, 1},
      {"LONG", to_long, 150, right, 1},
      {"DOUBLE", to_double, 150, right, 1},
      {"BOOL", to_bool, 150, right, 1},
      {"STRING", to_string, 150, right, 1},
      {"RAW", to_raw, 150, right, 1},
      {"STRUCT", to_struct, 150, right, 1},
      {"HASHCODE", hashcode, 145, right, 1},
      {"RANDOM", random, 145, right, 1},
      {"~", complement, 140, right, 1},
      {"^", power, 135, right, 2},
      {"*", multiply, 130, left, 2},
      {"/", divide, 130, left, 2},
      {"%", remainder, 130, left, 2},
      {"+", add, 125, left, 2},
      {"-", subtract, 125, left, 2},
      {"||", concatenate, 125, left, 2},
      {"<<", shift_left, 120, right, 2},
      {">>", shift_right, 120, right, 2},
      {"&", bit_and, 115, left, 2},
      {"#", bit_xor, 110, left, 2},
      {"|", bit_or, 105, left, 2},
      {"<", less, 40, left, 2},
      {"<=", less_or_equal, 40, left, 2},
      {">", greater, 40, left, 2},
      {">=", greater_or_equal, 40, left, 2},
      {"=", equal, 40, left, 2},
      {"!=", not_equal, 40, left, 2},
      {"==", equal_or_null, 40, left, 2},
      {"<>", not_equal_or_null, 40, left, 2},
      {"LIKE", like, 40, right, 2},
      {"DIGEST", digest, 40, right, 2},
      {"IN", in, 35, right, 2},
      {"NOT IN", not_in, 35, right, 2},
      {"IS NULL", is_null, 35, right, 1},
      {"IS NOT NULL", is_not_null, 35, right, 1},
      {"BETWEEN", between, 35, right, 1},
      {"NOT BETWEEN", not_between, 35, right, 1},
      {"NOT", logical_not, 30, right, 1},
      {"AND", logical_and, 20, left, 2},
      {"OR", logical_or, 10, left, 2},
      {"XOR", logical_xor, 10, left, 2},
      {"?", when, 5, left, 2},
      {":", otherwise, 0, right, 2},
      {"DEFAULT", otherwise, 0, right, 2},
  });
}();

}  // namespace galley::tdl
