#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <ranges>

#include "connectors/adapters.h"
#include "support/plain_folder.h"
#include "support/recording_console.h"
#include "support/scratch_folder.h"

namespace galley {

/// Writes and reads tables through the adapter `parquet`.
class TypedParquet : public testing::Test {
 protected:
  using Id = SqlType::Id;
  using Column = std::vector<Value>;

  struct Table {
    std::vector<Field> fields;
    std::vector<Column> columns;
  };

  TypedParquet() {
    add_typed_parquet_input(registry_);
    add_typed_parquet_output(registry_);
  }

  /// Returns the path of the file, which is in `folder`.
  std::string write(const Table& table, const std::string& folder, const char* codec = "none",
                    std::size_t chunk_rows = 1000) {
    const OutputAdapter& adapter = *registry_.outputs.find("parquet");
    const Options options("parquet", adapter.options, std::array{Argument{"compression", Value(codec)}}, console_);
    const auto sink = adapter.open({.path = scratch_.path(), .options = options, .columns = table.fields});
    std::filesystem::remove_all(scratch_.path(folder));
    std::filesystem::create_directories(scratch_.path(folder));
    PlainFolder files(scratch_.path(folder));
    const auto part = sink->open_part(files, 0);
    const std::size_t rows = table.columns.front().size();
    for (std::size_t done = 0; done < rows; done += chunk_rows) {
      Batch batch{.rows = std::min(chunk_rows, rows - done)};
      for (const auto& [field, column] : std::views::zip(table.fields, table.columns)) {
        batch.columns.push_back(vector_of(field.type.kind, std::span(column).subspan(done, batch.rows)));
      }
      const auto chunk = sink->make_chunk();
      chunk->add(batch);
      chunk->seal();
      part->append(*chunk);
    }
    part->finish(rows == 0);
    return std::filesystem::directory_iterator(scratch_.path(folder))->path();
  }

  std::shared_ptr<const Source> open(const std::string& path, const Value& sorted_by = {}) {
    const InputAdapter& adapter = *registry_.inputs.find("parquet");
    const Options options("parquet", adapter.options, std::array{Argument{"sorted_by", sorted_by}}, console_);
    return adapter.open({.path = path, .options = options}, console_);
  }

  /// With origins, a further column has the rows' numbers.
  std::vector<Column> read(const Source& source, const ScanRequest& request) {
    std::vector<Column> columns(request.fields.size() + request.wants_origins);
    const auto scan = source.scan(request);
    for (std::size_t split = 0; split < scan->splits().size(); ++split) {
      const auto reader = scan->open(split);
      while (const auto batch = reader->next()) {
        EXPECT_TRUE(batch->rows > 0 && batch->rows <= default_batch_rows);
        for (std::size_t row = 0; row < batch->rows; ++row) {
          for (std::size_t i = 0; i < request.fields.size(); ++i) {
            const Value borrowed = batch->columns[i].borrow(row);
            columns[i].push_back(borrowed);
          }
          if (!request.wants_origins) continue;
          columns.back().emplace_back(static_cast<std::int64_t>(batch->origins[0].cells<Origin>()[row].position));
        }
      }
    }
    report_ = scan->report();
    return columns;
  }

  Table read(const std::string& path) {
    const auto source = open(path);
    const std::vector<Field>& fields = source->metadata().fields;
    const auto all = std::views::iota(0uz, fields.size()) | std::ranges::to<std::vector>();
    return {fields, read(*source, {.fields = all, .wants_origins = false})};
  }

  static testing::AssertionResult are_same(const std::vector<Column>& found, const std::vector<Column>& expected) {
    if (found.size() != expected.size()) return testing::AssertionFailure() << found.size() << " columns";
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto [a, b] =
          std::ranges::mismatch(found[i], expected[i], [](auto& x, auto& y) { return same_value(x, y); });
      if (a == found[i].end() && b == expected[i].end()) continue;
      return testing::AssertionFailure() << "column " << i << " differs in row " << a - found[i].begin();
    }
    return testing::AssertionSuccess();
  }

  static std::string failure_of(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      return error.report();
    }
    return "";
  }

  Registry registry_;
  RecordingConsole console_;
  ScratchFolder scratch_;
  /// Of the last scan.
  std::string report_;
};

}  // namespace galley
