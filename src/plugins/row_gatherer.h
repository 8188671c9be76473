#pragma once

#include <exception>

#include "plugins/values.h"
#include "spi/foreign_code.h"
#include "spi/table_function.h"

namespace galley {

/// Checks the rows that a plug-in makes, and passes them on in batches.
class RowGatherer final : public plugin::Rows {
 public:
  /// `owner` and `columns` must outlive it. `emit` gets each row's `source`.
  RowGatherer(std::string_view owner, std::span<const plugin::Column> columns, std::size_t most_rows,
              TableFunction::Emit emit)
      : owner_(owner), columns_(columns), most_rows_(most_rows), emit_(std::move(emit)) {}

  void add_row(plugin::Row row) override;
  void flush();

  /// Runs code that adds rows, which it makes of the row `source`. A failure to take them stands even if the code
  /// catches it, or rows would be lost.
  void call(std::optional<std::uint32_t> source, const auto& code) {
    source_ = source;
    try {
      code();
    } catch (...) {
      note_failure();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void store(plugin::Row row);
  void note_failure();

  std::string_view owner_;
  std::span<const plugin::Column> columns_;
  std::size_t most_rows_;
  TableFunction::Emit emit_;
  std::vector<ResultVector> vectors_;
  std::vector<std::uint32_t> sources_;
  std::optional<std::uint32_t> source_;
  std::exception_ptr failure_;
};

}  // namespace galley
