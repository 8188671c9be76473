#pragma once

#include "exec/engine.h"
#include "operations/operation.h"
#include "session/data_sets.h"
#include "session/metrics.h"

namespace galley {

/// Executes the statements that make, change, measure and write data sets.
class DataStatements {
 public:
  /// When `explaining`, each plan is printed, and COPY writes nothing.
  DataStatements(tdl::Environment& environment, Engine& engine, Console& console, bool explaining);

  void execute(const tdl::Create& create);
  void execute(const tdl::Copy& copy);
  void execute(const tdl::Alter& alter);
  void execute(const tdl::Select& select);
  void execute(const tdl::Call& call);
  void execute(const tdl::Analyze& analyze);

  /// The array that a subquery gives.
  Value values_of(const tdl::Query& query);

 private:
  using Names = std::optional<std::vector<std::string>>;

  Options options_for(const std::string& owner, const std::vector<OptionSpec>& specs, const tdl::Verb& verb);
  Names value_list(const std::vector<tdl::AttributeList>& lists);
  std::int32_t partition_count(const tdl::Expression& count);

  void change(Stream& stream, const std::vector<tdl::Change>& changes);
  void transform(Stream& stream, const tdl::Verb& verb, const Names& list);
  ExprPtr per_record(Stream& stream, const tdl::Expression& expression);
  /// Applies WHERE, and gives the items.
  std::vector<NamedExpr> filter(Stream& stream, const tdl::Query& query);
  void narrow(Stream& stream, const tdl::Query& query);
  void select(Stream& stream, const tdl::Query& query);

  Rel prepare(const Rel& plan, std::string_view title);
  std::vector<Batch> collect(const Rel& plan, std::string_view title) { return engine_.collect(prepare(plan, title)); }

  tdl::Environment& environment_;
  Engine& engine_;
  Console& console_;
  bool explaining_;
  Catalog<Operation> operations_ = builtin_operations();
  DataSets data_sets_;
  Metrics metrics_;
};

}  // namespace galley
