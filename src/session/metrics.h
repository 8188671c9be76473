#pragma once

#include <functional>

#include "operations/stream.h"

namespace galley {

/// What ANALYZE finds out: how the records of a stream are spread over the values of an expression.
class Metrics {
 public:
  using Collect = std::function<std::vector<Batch>(const Rel&)>;

  explicit Metrics(Collect collect) : collect_(std::move(collect)) {}

  /// `_metrics`: a row for each call of `analyze` so far.
  Stream summary() const;

  /// `counter` is the text of `value`.
  void analyze(Stream stream, const ExprPtr& value, const std::string& counter);

  /// `_metrics_NAME`: a row for each partition.
  Stream analyze_partitions(Stream stream, const ExprPtr& value, const std::string& counter) const;

 private:
  /// For each partition, the columns from `_counter` on.
  std::vector<std::vector<Value>> measure(Stream stream, const ExprPtr& value, const std::string& counter) const;

  Collect collect_;
  std::vector<std::vector<Value>> rows_;
};

}  // namespace galley
