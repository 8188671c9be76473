#pragma once

#include <expected>

#include "functions/date_pattern.h"

// Timestamps to and from text, by Spark's patterns. They are Java's, with fewer letters.
namespace galley {

class TimestampWriter : public Prepared {
 public:
  explicit TimestampWriter(std::string_view pattern);

  std::string_view write(std::int64_t micros, TextArena& arena);

 private:
  DateFormatter formatter_;
  Zone zone_;
};

class TimestampReader : public Prepared {
 public:
  explicit TimestampReader(std::string_view pattern);

  /// The fault is returned, as throwing it would make a column of bad texts slow for `try_to_timestamp`.
  std::expected<std::int64_t, std::string_view> try_read(std::string_view text, bool uses_zone = true);

  std::int64_t read(std::string_view text, bool uses_zone = true);

 private:
  std::string pattern_;
  std::vector<date_part::Part> parts_;
  /// Those that texts have named.
  std::map<std::string, Zone, std::less<>> zones_;
};

}  // namespace galley
