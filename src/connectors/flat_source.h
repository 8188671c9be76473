#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "connectors/sifting.h"
#include "connectors/text_sample.h"
#include "data/recipes.h"
#include "formats/exact_text.h"
#include "formats/field_names.h"

namespace galley {

GALLEY_DECLARE_WIRE(FieldNames);

/// What the sources of `csv` and `json` have in common: text files whose types come from a schema or a sample.
class FlatSource : public FileSource {
 public:
  /// Those that this class reads, after the format's own.
  static std::vector<OptionSpec> with_common_options(std::vector<OptionSpec> options);

  std::unique_ptr<Scan> scan(const ScanRequest& request) const final;
  double estimated_rows() const final { return rows_; }
  FieldStatistics statistics(std::size_t field) const final;
  std::shared_ptr<const Source> verdicts() const final;

 protected:
  FlatSource(const SourceHandle& handle, InputFiles files, Console& console);

  /// The result does not depend on the life of the source. With `sets_aside_`, it is that of a `Sieve`.
  virtual Portable<ReadFields> reading() const = 0;
  /// Before each scan of these fields.
  virtual void warn_of_fields(const std::vector<std::size_t>& /*fields*/) const {}

  /// The columns that the VALUE list or else the schema asks for, with the schema's types. None if there is neither.
  const std::vector<SqlType::Member>& asked() const { return asked_; }
  /// The schema's, which are none without one.
  const FieldNames& schema_names() const { return schema_names_; }

  /// Gives these columns the types that the option `column_types` has for them.
  static void apply_column_types(const Options& options, std::vector<SqlType::Member>& columns);

  /// The evidence of a sample, from which the rows are estimated too. Several threads may call `add(evidence, batch)`,
  /// each with a copy of the `blank` evidence.
  template <class Evidence>
  std::vector<Evidence> sample(const StartReading& start, const std::vector<Evidence>& blank, auto add) {
    std::vector<Evidence> all = blank;
    sample_pieces(start, [&] {
      const auto own = std::make_shared<std::vector<Evidence>>(blank);
      return SamplePiece{[&add, own](const Batch& batch) { add(*own, batch); },
                         [&all, own] {
                           for (std::size_t place = 0; place < all.size(); ++place) all[place].merge((*own)[place]);
                         }};
    });
    return all;
  }
  /// Completes the metadata.
  void declare(const SourceHandle& handle, std::vector<Field> fields);

  Console& console_;
  std::vector<TextRanges> texts_;
  TextSampling sampling_;
  /// Whether the sample is the whole input.
  bool samples_all_ = false;
  const bool sets_aside_;
  /// As far as the options say.
  Spelling spelling_;

 private:
  std::optional<DividedFiles> divide_files(const ScanRequest& request, const PartSizes& sizes) const final;
  void read_asked(const SourceHandle& handle);
  void sample_pieces(const StartReading& start, const std::function<SamplePiece()>& begin);
  void sample_statistics(const std::vector<std::size_t>& fields) const;
  Sieve sieve() const;
  Portable<ReadFields> reading_of_rows() const { return sets_aside_ ? kept_by(sieve()) : reading(); }

  std::vector<SqlType::Member> asked_;
  FieldNames schema_names_;
  double rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::optional<FieldStatistics>> statistics_;
  mutable std::size_t samples_for_statistics_ = 0;
};

}  // namespace galley
