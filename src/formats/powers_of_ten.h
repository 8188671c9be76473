#pragma once

#include <array>

#include "data/sql_type.h"

namespace galley {

inline constexpr auto long_powers_of_ten = [] {
  std::array<std::int64_t, SqlType::max_int64_precision + 1> list{1};
  for (std::size_t i = 1; i < list.size(); ++i) list[i] = list[i - 1] * 10;
  return list;
}();

}  // namespace galley
