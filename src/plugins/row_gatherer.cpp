#include "plugins/row_gatherer.h"

#include "base/error.h"

namespace galley {

void RowGatherer::add_row(plugin::Row row) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    store(row);
  } catch (...) {
    note_failure();
    throw;
  }
  if (sources_.size() < most_rows_) return;
  try {
    flush();
  } catch (...) {
    // It is about the rows of a later step, so it stays as it is.
    failure_ = std::current_exception();
    throw;
  }
}

void RowGatherer::flush() {
  if (sources_.empty()) return;
  std::vector<Vector> columns;
  columns.reserve(vectors_.size());
  for (ResultVector& vector : vectors_) columns.push_back(vector.finish(sources_.size()));
  vectors_.clear();
  emit_(std::move(columns), std::exchange(sources_, {}));
}

void RowGatherer::store(plugin::Row row) {
  if (row.size() != columns_.size())
    throw Error(Code::data, "{} gave a row of {} value(s), but has {} column(s)", owner_, row.size(), columns_.size());
  if (vectors_.empty()) {
    vectors_.reserve(columns_.size());
    for (const plugin::Column& column : columns_) vectors_.emplace_back(column.type, most_rows_);
  }
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::optional<Value> value = from_plugin(row[i], columns_[i].type);
    if (!value) {
      throw Error(Code::data, "{} gave {} for the column {}, which is {}", owner_, shown(plugin::to_text(row[i])),
                  columns_[i].name, sql_type_of(columns_[i].type).name());
    }
    vectors_[i].set(sources_.size(), *value);
  }
  sources_.push_back(source_.value_or(0));
}

void RowGatherer::note_failure() {
  if (failure_) return;
  try {
    rethrow_as_error(owner_);
  } catch (Error& error) {
    if (source_) error.on_row(*source_);
    failure_ = std::current_exception();
  } catch (const std::bad_alloc&) {
    failure_ = std::current_exception();
  }
}

}  // namespace galley
