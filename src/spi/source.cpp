#include "spi/source.h"

#include <algorithm>
#include <array>

namespace galley {

std::string_view type_name(RecordType type) { return type_name(tag_of(type)); }

Value::Tag tag_of(RecordType type) {
  using enum Value::Tag;
  static constexpr std::array tags{plain_text, columnar, structured, point, polygon, track};
  return tags[std::to_underlying(type)];
}

std::size_t PartSizes::parts_for(std::uint64_t bytes) const {
  const std::uint64_t rounds = (bytes + workers * most_bytes - 1) / (workers * most_bytes);
  return std::max<std::uint64_t>(std::min(rounds * workers, bytes / least_bytes), 1);
}

double Source::estimated_rows() const {
  constexpr double bytes_in_a_row = 80;
  return static_cast<double>(metadata().bytes) / bytes_in_a_row;
}

}  // namespace galley
