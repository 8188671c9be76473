#include "spi/source.h"

namespace galley {

std::string_view type_name(RecordType type) {
  return type == RecordType::plain_text ? "PlainText" : type == RecordType::columnar ? "Columnar" : "Structured";
}

}  // namespace galley
