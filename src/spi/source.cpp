#include "spi/source.h"

namespace galley {

std::string_view type_name(RecordType type) {
  return type == RecordType::plain_text ? "PlainText" : type == RecordType::columnar ? "Columnar" : "Structured";
}

double Source::estimated_rows() const {
  constexpr double bytes_in_a_row = 80;
  return static_cast<double>(metadata().bytes) / bytes_in_a_row;
}

}  // namespace galley
