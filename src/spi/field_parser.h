#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "data/vector.h"

namespace galley {

/// Reads several fields out of each text of a vector in one pass. One thread uses it at a time.
class FieldReader {
 public:
  virtual ~FieldReader() = default;
  /// `texts` are Strings without NULLs. Gives a vector for each field. A bad text is an `Error` that knows its row.
  virtual std::vector<Vector> read(const Vector& texts) = 0;
};

/// A format whose texts hold fields, such as JSON or a line of CSV. A plan asks only for those that it uses.
struct FieldParser {
  std::string name;
  /// The type of every field.
  Type type;
  Portable<std::unique_ptr<FieldReader>(const std::vector<std::string>& fields)> make_reader;

  static constexpr auto code = &FieldParser::make_reader;
};

using FieldParserPtr = std::shared_ptr<const FieldParser>;

}  // namespace galley
