#include "plugins/registrar.h"

#include "base/unicode.h"
#include "data/recipes.h"
#include "galley/unstable/internals.h"
#include "plugins/connectors.h"
#include "plugins/functions.h"
#include "plugins/steps.h"
#include "plugins/values.h"
#include "session/additions.h"
#include "spi/foreign_code.h"
#include "sql/lexer.h"

namespace galley {
namespace {

using Sort = TakenNames::Sort;

/// Makes whatever the code throws an `Error` that names `owner`.
template <class Result, class... Parameters>
void guard(const std::string& owner, std::function<Result(Parameters...)>& code) {
  if (!code) return;
  code = [owner, plain = std::move(code)](Parameters... arguments) {
    return guarded(owner, [&] { return plain(std::forward<Parameters>(arguments)...); });
  };
}

class GuardedProvider final : public MetadataProvider {
 public:
  GuardedProvider(std::string owner, std::shared_ptr<const MetadataProvider> plain)
      : owner_(std::move(owner)), plain_(std::move(plain)) {}

  std::optional<Facts> facts(const Rel& node, Metadata& metadata) const override {
    return guarded(owner_, [&] { return plain_->facts(node, metadata); });
  }
  std::optional<double> rows(const Rel& node, Metadata& metadata) const override {
    return guarded(owner_, [&] { return plain_->rows(node, metadata); });
  }
  std::optional<ColumnEstimate> column(const Rel& node, ColumnId id, Metadata& metadata) const override {
    return guarded(owner_, [&] { return plain_->column(node, id, metadata); });
  }

 private:
  std::string owner_;
  std::shared_ptr<const MetadataProvider> plain_;
};

/// `STRING`, or for a table function `rows of word STRING, place INT`.
std::string result_text(const TableFunction& function) {
  std::string text;
  for (const auto& [name, type] : function.columns)
    text += formatted("{}{} {}", text.empty() ? "rows of " : ", ", name, type.sql.name());
  return text;
}
std::string result_text(const auto& function) { return function.result.sql.name(); }

/// Those of TDL's own operators, in tdl/operator_rules.h.
int priority_of(plugin::Priority priority) {
  return std::array{10, 20, 40, 125, 130, 150}.at(std::to_underlying(priority));
}

FunctionPtr operator_named(const Registry& registry, std::string_view word) {
  const Registry::WordOperator* const found = registry.operators.find(word);
  require(found != nullptr, "an executor lacks an operator");
  return found->function;
}

class Registrar final : public plugin::Plugin, public unstable::Internals {
 public:
  Registrar(const std::string& library, TakenNames& names) : library_(library), names_(names) {}

 private:
  void add(const plugin::Function& declared, plugin::detail::ScalarCode code) override {
    const std::string owner = take(Sort::function, "function", declared.name);
    const auto parameters = code.parameters;
    const FunctionPtr function = scalar_function(owner, declared, std::move(code));
    added_.registry.add(function);
    add_to_sql(declared, SqlFunction::Sort::scalar, parameters, function);
  }

  void add(const plugin::Operator& word, plugin::detail::ScalarCode code) override {
    const std::string owner = take(Sort::function, "operator", word.name);
    const auto parameters = code.parameters;
    if (parameters.empty() || parameters.size() > 2)
      throw Error(Code::usage, "{} has {} parameters, but an operator has one or two", owner, parameters.size());
    const FunctionPtr function =
        scalar_function(owner, {word.name, word.doc, word.example, word.bounds}, std::move(code));
    const std::string name = upper_cased(word.name);
    added_.registry.operators.add(
        name, {with_recipe(function, operator_named, added_.registry, name), priority_of(word.priority)});
    add_to_sql(word, SqlFunction::Sort::scalar, parameters, function);
  }

  void add(const plugin::Aggregate& declared, plugin::detail::AggregateCode code) override {
    const std::string owner = take(Sort::function, "aggregate", declared.name);
    const auto parameters = code.parameters;
    add_to_sql(declared, SqlFunction::Sort::aggregate, parameters,
               aggregate_function(owner, declared, std::move(code)));
  }

  void add(const plugin::WindowFunction& declared, plugin::detail::WindowCode code) override {
    const std::string owner = take(Sort::function, "window function", declared.name);
    const auto parameters = code.parameters;
    add_to_sql(declared, SqlFunction::Sort::window, parameters, window_function(owner, std::move(code)));
  }

  void add(const plugin::TableFunction& declared, plugin::detail::TableCode code) override {
    const std::string owner = take(Sort::function, "table function", declared.name);
    const auto parameters = code.parameters;
    add_to_sql(declared, SqlFunction::Sort::table, parameters, table_function(owner, declared, std::move(code)));
  }

  void add_input(const plugin::InputAdapter& adapter) override {
    added_.registry.add(input_adapter(take(Sort::input, "input adapter", adapter.name), adapter));
  }
  void add_file_output(const plugin::FileOutputAdapter& adapter) override {
    added_.registry.add(output_adapter(take(Sort::output, "output adapter", adapter.name), adapter));
  }
  void add_output(const plugin::OutputAdapter& adapter) override {
    added_.registry.add(output_adapter(take(Sort::output, "output adapter", adapter.name), adapter));
  }
  void add_transform(const plugin::Transform& transform) override {
    added_.operations.add(transform.name, operation_of(take(Sort::operation, "transform", transform.name), transform));
  }
  void add_operation(const plugin::Operation& operation) override {
    added_.operations.add(operation.name, operation_of(take(Sort::operation, "operation", operation.name), operation));
  }

  void add_operation(Operation operation) override {
    const std::string name = operation.name;
    const std::string owner = take(Sort::operation, "operation", name);
    guard(owner, operation.apply);
    guard(owner, operation.combine);
    added_.operations.add(name, std::move(operation));
  }

  void add_rule(Rule rule) override {
    guard("the rule " + rule.name, rule.apply);
    put_first(&Knowledge::rules, std::move(rule));
  }
  void add_exploration(Exploration exploration) override {
    guard("the exploration " + exploration.name, exploration.insert);
    put_first(&Knowledge::explorations, std::move(exploration));
  }
  void add_implementation(Implementation implementation) override {
    guard("the implementation " + implementation.name, implementation.offer);
    put_first(&Knowledge::implementations, std::move(implementation));
  }
  void add_cost_model(CostModel model) override {
    guard("a cost model of " + library_, model);
    put_first(&Knowledge::cost_models, std::move(model));
  }
  void add_metadata(std::shared_ptr<const MetadataProvider> provider) override {
    put_first(&Knowledge::providers, std::make_shared<const GuardedProvider>("the metadata of " + library_, provider));
  }

  void add_sql_function(SqlFunction function) override {
    for (std::string& name : function.names) {
      guard(take(Sort::function, "function", name), function.resolve);
      name = lower_cased(name);
    }
    added_.registry.add(std::move(function));
  }
  void add_input(InputAdapter adapter) override {
    guard(take(Sort::input, "input adapter", adapter.name), adapter.open);
    added_.registry.add(adapter);
  }
  void add_output(OutputAdapter adapter) override {
    guard(take(Sort::output, "output adapter", adapter.name), adapter.open);
    added_.registry.add(adapter);
  }

  /// Gives what errors call it.
  std::string take(Sort sort, std::string_view what, const std::string& name) {
    std::string owner = formatted("the {} {}", what, name);
    names_.take(sort, name, owner, library_);
    return owner;
  }

  void add_to_sql(const auto& declared, SqlFunction::Sort sort, std::span<const plugin::detail::Parameter> parameters,
                  const auto& function) {
    Signature signature{{}, function};
    std::string types;
    for (const auto& parameter : parameters) {
      signature.parameters.push_back(sql_type_of(parameter.type));
      types += (types.empty() ? "" : ", ") + signature.parameters.back().name();
    }
    const std::string doc =
        formatted("{}({}) gives {}. {}", declared.name, types, result_text(*function), declared.doc);
    added_.registry.add(SqlFunction{{lower_cased(declared.name)},
                                    std::string(trimmed(doc)),
                                    {declared.example},
                                    one_of({std::move(signature)}),
                                    sort});
  }

  /// Before Galley's own, and after those of plug-ins so far.
  void put_first(auto list, auto item) {
    if (!added_.knowledge) added_.knowledge = Knowledge::standard();
    auto& items = *added_.knowledge.*list;
    items.insert(items.end() - std::ssize(Knowledge::standard().*list), std::move(item));
  }

  const std::string& library_;
  TakenNames& names_;
  Additions& added_ = additions();
};

}  // namespace

unstable::Internals& unstable::internals_of(plugin::Plugin& plugin) { return static_cast<Registrar&>(plugin); }

void register_plugin(const std::string& library, void (&entry)(plugin::Plugin&), TakenNames& names) {
  Registrar registrar(library, names);
  guarded("its GALLEY_PLUGIN", [&] { entry(registrar); });
}

}  // namespace galley
