#include "spi/source.h"

#include <array>

namespace galley {

std::string_view type_name(RecordType type) { return type_name(tag_of(type)); }

Value::Tag tag_of(RecordType type) {
  using enum Value::Tag;
  static constexpr std::array tags{plain_text, columnar, structured, point, polygon, track};
  return tags[std::to_underlying(type)];
}

double Source::estimated_rows() const {
  constexpr double bytes_in_a_row = 80;
  return static_cast<double>(metadata().bytes) / bytes_in_a_row;
}

}  // namespace galley
