#pragma once

#include <set>

#include "base/error.h"
#include "functions/library.h"
#include "optimizer/optimizer.h"
#include "plan/printer.h"
#include "sql/binder.h"
#include "sql/parser.h"

namespace galley {

/// A table that is only planned over: a unique `id`, a `k` with 100 values, and `v` and `s` with 1,000.
class ImaginedTable : public Source {
 public:
  ImaginedTable(double rows, bool is_sorted) : rows_(rows) {
    using enum SqlType::Id;
    metadata_.fields = {
        {"id", Type::of(integer)}, {"k", Type::of(integer)}, {"v", Type::of(integer)}, {"s", Type::of(string)}};
    if (is_sorted) metadata_.order = {{0}};
  }

  const SourceMetadata& metadata() const override { return metadata_; }
  std::unique_ptr<Scan> scan(const ScanRequest& /*request*/) const override { return nullptr; }
  double estimated_rows() const override { return rows_; }

  FieldStatistics statistics(std::size_t field) const override {
    const double distinct = std::min(rows_, std::array{rows_, 100.0, 1000.0, 1000.0}[field]);
    if (field == 3) return {distinct};
    return {distinct, 0, Value(1), Value(static_cast<std::int32_t>(distinct))};
  }

 private:
  double rows_;
  SourceMetadata metadata_;
};

/// It has an index on `id`, and takes any aggregation.
class ImaginedDatabase final : public ImaginedTable {
 public:
  explicit ImaginedDatabase(double rows) : ImaginedTable(rows, false) {}

  std::vector<OrderedScan> ordered_scans() const override { return {{{{0}}, 1}}; }
  std::shared_ptr<const Source> grouped(const PartialAggregation& /*aggregation*/) const override {
    return std::make_shared<ImaginedDatabase>(100);
  }
};

/// Has the tables `big` (a million rows), `mid` (100,000), `small` (100), `sorted` (a million, by `id`), and
/// `remote` (a million, in a database).
class ImaginedTables final : public sql::Environment {
 public:
  const Registry& registry() const override {
    static const Registry registry = [] {
      Registry all;
      add_builtin_functions(all);
      return all;
    }();
    return registry;
  }

  Table table(const std::string& name, const Sought& /*sought*/) override {
    const double rows = name == "small" ? 100 : name == "mid" ? 1e5 : 1e6;
    if (name == "remote") return scan_of(std::make_shared<ImaginedDatabase>(rows), name);
    return scan_of(std::make_shared<ImaginedTable>(rows, name == "sorted"), name);
  }

  Rel table_at(const std::string& /*path*/, const std::string& /*format*/, const Sought& /*sought*/) override {
    return nullptr;
  }
  std::vector<std::string> table_names() const override { return {}; }
  ExprPtr parameter(const std::string& /*name*/) override { return nullptr; }
  ExprPtr call_defined(const std::string&, std::span<const ExprPtr>, const Span&) override { return nullptr; }
  std::int64_t start_time() const override { return 0; }
};

inline Rel bound(const std::string& query) {
  const auto text = std::make_shared<SourceText>();
  text->append("test.sql", query);
  std::size_t offset = 0;
  ImaginedTables tables;
  return sql::bind(sql::parse_query(text, offset), tables);
}

struct Planned {
  explicit Planned(const std::string& query, std::size_t workers = 1,
                   const Knowledge& knowledge = Knowledge::standard())
      : result(optimize(bound(query),
                        {.workers = workers,
                         .prints_memo = true,
                         .on_rule = [this](std::string_view name) { fired.emplace(name); }},
                        knowledge)),
        text(print_plan(*result.plan)) {}

  /// The titles of the steps but for Projects, each followed by its inputs: `Filter k = 1 [big]`.
  std::string shape() const {
    ColumnNames names;
    return shape_of(*result.plan, names);
  }

  double rows() const { return result.forecasts.at(result.plan.get()).rows; }

  std::set<std::string, std::less<>> fired;
  Optimized result;
  std::string text;

 private:
  static std::string shape_of(const Node& node, ColumnNames& names) {
    std::string inputs;
    for (const Rel& input : node.inputs) inputs += (inputs.empty() ? "" : " | ") + shape_of(*input, names);
    names.add(node);
    if (const auto* scan = node.as<op::Scan>()) return scan->description;
    return node.as<op::Project>() || node.as<op::Sorted>() ? inputs
                                                           : formatted("{} [{}]", print_title(node.op, names), inputs);
  }
};

}  // namespace galley
