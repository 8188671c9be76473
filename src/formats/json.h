#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "data/path.h"
#include "data/vector.h"

// JSON as TDL reads it: by simdjson, and by unusual_json.h where that declines. SQL keeps the digits of numbers, which
// simdjson does not, so its files are read by json_cursor.h and the arguments of its functions by json_document.h.
namespace galley {

/// Strict JSON as a Structured record. A document that is no object is stored under the empty name.
///
/// Text after the first value is ignored, the last of equal names wins, an integer beyond 64 bits is a String of its
/// digits, and a Double beyond the range is an infinity.
Value parse_structured(std::string_view text);

/// Gives what `parse_structured` and `Path::follow` would, without building the records. One thread uses it at a time.
class JsonPaths {
 public:
  explicit JsonPaths(std::span<const Path> paths);
  ~JsonPaths();

  /// `texts` are Strings without NULLs. Gives a vector of kind `any` for each path. An error knows its row.
  std::vector<Vector> read(const Vector& texts);

 private:
  class Walker;

  std::unique_ptr<Walker> walker_;
};

}  // namespace galley
