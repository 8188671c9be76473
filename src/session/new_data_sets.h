#pragma once

#include "session/data_sets.h"
#include "session/lineage.h"

namespace galley {

/// The results of a statement. They get their names together, so that none is a source of the same statement.
class NewDataSets {
 public:
  /// `span` is where the name is written.
  void add(LineageStep step, Stream stream, const Span& span) {
    results_.push_back({std::move(step), std::move(stream), span});
  }
  void publish(DataSets& data_sets, Histories& histories);

 private:
  struct Result {
    LineageStep step;
    Stream stream;
    Span span;
  };

  std::vector<Result> results_;
};

}  // namespace galley
