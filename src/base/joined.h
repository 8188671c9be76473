#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace galley {

template <class Texts = std::vector<std::string>>
std::string joined(Texts&& texts, std::string_view separator = ", ") {
  std::string all;
  for (std::string_view before; const auto& text : texts) all.append(std::exchange(before, separator)).append(text);
  return all;
}

}  // namespace galley
