#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "plan/builder.h"

namespace galley {

inline bool has_column(const Node& node, ColumnId id) { return std::ranges::contains(node.columns, id, &Column::id); }

/// What is certain of a plan's rows. Rules may rely on it.
struct Facts {
  bool has_a_row = false;
  std::optional<std::uint64_t> most_rows;
  /// No two rows are the same in all the columns of one of these.
  std::vector<std::vector<ColumnId>> unique_keys;

  bool has_at_most(std::uint64_t rows) const { return most_rows && *most_rows <= rows; }
  bool is_unique_in(const ColumnSet& columns) const;
};

/// What is likely of a column's values. Only the choice between plans may depend on it.
struct ColumnEstimate {
  double distinct = 1;
  double null_share = 0;
  /// Of the cells, if they are numbers.
  std::optional<double> least, greatest;
};

class Metadata;

/// A source of knowledge. It answers for the nodes that it knows, and asks `Metadata` about their inputs.
class MetadataProvider {
 public:
  virtual ~MetadataProvider() = default;

  virtual std::optional<Facts> facts(const Rel& /*node*/, Metadata& /*metadata*/) const { return std::nullopt; }
  virtual std::optional<double> rows(const Rel& /*node*/, Metadata& /*metadata*/) const { return std::nullopt; }
  virtual std::optional<ColumnEstimate> column(const Rel& /*node*/, ColumnId /*id*/, Metadata& /*metadata*/) const {
    return std::nullopt;
  }
};

using MetadataProviders = std::vector<std::shared_ptr<const MetadataProvider>>;

/// Between them, these two answer everything.
std::shared_ptr<const MetadataProvider> standard_facts();
std::shared_ptr<const MetadataProvider> standard_estimates();

/// Asks the providers in turn, and remembers the first answer.
class Metadata {
 public:
  explicit Metadata(MetadataProviders providers) : providers_(std::move(providers)) {}

  const Facts& facts(const Rel& node);
  /// At least 1.
  double rows(const Rel& node);
  /// Of a column that the node has or reads.
  ColumnEstimate column(const Rel& node, ColumnId id);

  /// For a caller that has worked it out, so that all the orders of one join have the same size.
  void assume_rows(const Rel& node, double rows) { known(node).rows = std::max(rows, 1.0); }

 private:
  struct Known {
    /// Held so that its address is not used again.
    Rel node;
    std::optional<Facts> facts;
    std::optional<double> rows;
    std::map<ColumnId, ColumnEstimate> columns;
  };

  Known& known(const Rel& node) { return known_.try_emplace(node.get(), node).first->second; }
  auto first_answer(auto ask);

  MetadataProviders providers_;
  std::unordered_map<const Node*, Known> known_;
};

}  // namespace galley
