#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "connectors/text_division.h"
#include "connectors/text_sample.h"
#include "data/recipes.h"
#include "formats/column_names.h"
#include "formats/exact_text.h"

namespace galley {

GALLEY_DECLARE_WIRE(ColumnNames);

/// What the sources of `csv` and `json` have in common: text files whose types come from a schema or a sample.
class FlatSource : public FileSource {
 public:
  /// Those that this class reads, after the format's own.
  static std::vector<OptionSpec> with_common_options(std::vector<OptionSpec> options);

  std::unique_ptr<Scan> scan(const ScanRequest& request) const final;
  double estimated_rows() const final { return rows_; }
  FieldStatistics statistics(std::size_t field) const final;

 protected:
  FlatSource(const SourceHandle& handle, InputFiles files, Console& console);

  /// The result does not depend on the life of the source.
  virtual Portable<ReadFields> reading() const = 0;
  /// Before each scan of these fields.
  virtual void warn_of_fields(const std::vector<std::size_t>& /*fields*/) const {}

  /// The columns that the VALUE list or else the schema asks for, with the schema's types. None if there is neither.
  const std::vector<SqlType::Member>& asked() const { return asked_; }
  /// The schema's, which are none without one.
  const ColumnNames& schema_names() const { return schema_names_; }

  /// Passes a sample to `take`, and estimates the rows from it.
  void sample(const StartReading& start, const std::function<void(const Batch&)>& take);
  /// Completes the metadata.
  void declare(const SourceHandle& handle, std::vector<Field> fields);

  Console& console_;
  std::vector<TextRanges> texts_;
  TextSampling sampling_;
  /// As far as the options say.
  Spelling spelling_;

 private:
  std::optional<DividedFiles> divide_files(const ScanRequest& request, const PartSizes& sizes) const final;
  void read_asked(const SourceHandle& handle);

  std::vector<SqlType::Member> asked_;
  ColumnNames schema_names_;
  double rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::optional<FieldStatistics>> statistics_;
};

}  // namespace galley
