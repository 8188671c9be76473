#pragma once

#include "exec/engine.h"
#include "operations/operation.h"
#include "session/builtins.h"
#include "session/data_sets.h"
#include "session/definitions.h"
#include "session/lineage.h"
#include "session/metrics.h"

namespace galley {

std::optional<NameList>& list_at(Lists& lists, tdl::Level level);

/// Executes the statements that make, change, measure and write data sets.
class DataStatements {
 public:
  /// With `explain`, each plan is printed, and COPY writes nothing.
  DataStatements(tdl::Environment& environment, const Definitions& definitions, Engine& engine,
                 std::optional<ExplainOptions> explain);

  void execute(const tdl::Create& create);
  void execute(const tdl::CreateAs& create);
  void execute(const tdl::Copy& copy);
  void execute(const tdl::Alter& alter);
  void execute(const tdl::Select& select);
  void execute(const tdl::Call& call);
  void execute(const tdl::Analyze& analyze);

  /// Checks the names, parameters and record types of a CREATE, and of the transforms and the COPY of what it makes.
  /// It touches no data.
  void rehearse(const tdl::Create& create, const tdl::Alter& alter, const tdl::Copy& copy);

  /// The array that a subquery gives.
  Value values_of(const tdl::Query& query);

  Lists lists_of(const std::vector<tdl::AttributeList>& lists);
  std::vector<Argument> arguments_of(const tdl::Verb& verb);
  bool is_operation(std::string_view name) const { return operations_.find(name) != nullptr; }
  /// Whether a script cannot define a procedure or a transform of this name.
  bool is_reserved(std::string_view name) const { return is_operation(name) && !operations_.find(name)->is_addition; }
  DataSets& data_sets() { return data_sets_; }
  Histories& histories() { return histories_; }

  /// From now on no plan runs. An input that is not a local file, or is not there, gets a stand-in.
  void only_check() { only_checks_ = true; }
  /// Whether the data set was made of one, whose columns may have other types than the real input's, or be unknown.
  bool rests_on_stand_in(const std::string& data_set);
  /// What CREATE throws if not even the names of its data sets, or their type, can be told without the input.
  struct UnknownInput {};

 private:
  Options options_for(const std::string& owner, const std::vector<OptionSpec>& specs, const tdl::Verb& verb);
  SourceHandle handle_for(const InputAdapter& adapter, const tdl::Create& create);
  void open_inputs(const tdl::Create& create, const InputAdapter& adapter, SourceHandle handle,
                   const std::string& path);
  void open_or_stand_in(const tdl::Create& create, const InputAdapter& adapter, const SourceHandle& handle,
                        const std::string& path);
  void add_to_history(const std::string& name, const std::vector<tdl::Change>& changes);
  std::int32_t partition_count(const tdl::Expression& count);

  void change(Stream& stream, const std::vector<tdl::Change>& changes);
  void transform(Stream& stream, const tdl::Verb& verb, const Lists& lists);
  Operation::Call call_of(const Operation& operation, const tdl::Verb& verb, const Lists& lists = {});
  void call_for_each(const Operation& operation, const tdl::Verb& verb, const tdl::Call::Input& input,
                     const tdl::Call::Output& output);
  void call_with_ports(const Operation& operation, const tdl::Verb& verb, const tdl::Call::Input& input,
                       const tdl::Call::Output& output);
  ExprPtr per_record(Stream& stream, const tdl::Expression& expression);

  std::vector<Batch> collect(const Rel& plan, std::string_view title);

  tdl::Environment& environment_;
  const Definitions& definitions_;
  Engine& engine_;
  Console& console_;
  std::optional<ExplainOptions> explain_;
  bool has_skipped_a_copy_ = false;
  bool only_checks_ = false;
  /// The paths of the COPYs that were only checked. What is there now is not what a run would read.
  std::vector<std::string> unwritten_paths_;
  Operations operations_ = all_operations();
  DataSets data_sets_;
  Histories histories_;
  Metrics metrics_;
};

}  // namespace galley
