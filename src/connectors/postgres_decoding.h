#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "connectors/postgres_query.h"

namespace galley {

/// What binary COPY starts with: its signature, no flags and no extension.
inline constexpr std::string_view binary_copy_header{"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", 19};
/// In place of a row's count of fields.
inline constexpr std::string_view binary_copy_trailer = "\xff\xff";

/// The sign words of a `numeric`.
enum class NumericSign : std::uint16_t {
  plus = 0,
  minus = 0x4000,
  nan = 0xC000,
  infinity = 0xD000,
  minus_infinity = 0xF000
};

/// The rows of a query, by binary COPY.
class PostgresRows {
 public:
  /// Sends the query, and does not wait. `title` names the table in errors. All three outlive this.
  PostgresRows(PostgresConnection& connection, const PostgresSelect& select, const std::string& title);

  /// A column for each term. Nothing only once the server has confirmed the end.
  std::optional<Batch> next();

 private:
  /// Appends rows to `bytes`, and gives where each starts.
  std::vector<std::size_t> receive(std::string& bytes);

  PostgresConnection& connection_;
  const std::vector<PostgresTerm>& terms_;
  const std::string& title_;
  bool has_begun_ = false, has_ended_ = false;
  std::size_t usual_bytes_ = 0;
};

}  // namespace galley
