#include "session/session.h"

#include <algorithm>

#include "base/ledger.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "eval/evaluator.h"
#include "session/builtins.h"
#include "session/data_statements.h"
#include "session/map_page.h"
#include "tdl/resolver.h"
#include "tdl/routines.h"

namespace galley {
namespace {

using tdl::Variables;

/// Procedures can call themselves, and each call takes stack.
constexpr std::size_t max_open_scopes = 1000;
/// So does each IF that a call stands in.
constexpr std::size_t max_open_blocks = 10'000;

/// A statement up to its first value, so that no password can show.
std::string_view opening_of(const Span& span) {
  const std::string_view text = span.text();
  return trimmed(text.substr(0, text.find_first_of("(='\r\n")));
}

}  // namespace

Value default_option(const std::string& name) {
  if (name == "loop_iteration_limit") return Value(32);
  if (name == "loop_nesting_limit") return Value(3);
  if (name == "usage_threshold") return Value(2);
  if (name == "storage_level") return Value("MEMORY_AND_DISK");
  if (name == "log_level") return Value("WARN");
  return name == "batch_verbose" ? Value(true) : Value();
}

class Session::Interpreter final : public tdl::Environment {
 public:
  Interpreter(const Settings& settings, Console& console, const Cancellation& cancellation,
              std::optional<ExplainOptions> explain)
      : console_(console),
        cancellation_(cancellation),
        explains_(explain.has_value()),
        is_on_cluster_(settings.cluster != nullptr),
        random_(settings.seed),
        engine_(settings, console, cancellation),
        data_(*this, definitions_, engine_, explain) {}

  const Registry& registry() const override { return registry_; }

  const Catalog<std::shared_ptr<const tdl::Routine>>& functions() const override { return definitions_.functions; }
  const std::shared_ptr<Variables>& scope() const override { return scope_; }
  Console& console() const override { return console_; }

  Value option(const std::string& name) const override {
    const auto found = options_.find(name);
    return found == options_.end() || found->second.is_null() ? default_option(name) : found->second;
  }

  std::vector<Value> evaluate(Body body) override { return engine_.call(std::move(body), random_.next()); }

  Value evaluate(const ExprPtr& expr) override { return galley::evaluate(expr, random_.next()); }

  void define(const std::string& name, Value value) { scope_->assign(name, std::move(value)); }

  void run(const tdl::Block& script) {
    for (const tdl::Statement& statement : script) {
      const auto* options = std::get_if<tdl::Options>(&statement.node);
      if (!options) continue;
      for (const auto& [name, value] : options->arguments)
        options_[tdl::expand(*this, name)] = tdl::parameter_value(*this, value);
    }
    if (is_on_cluster_)
      engine_.keep_on_cluster(std::max<std::int64_t>(limit("usage_threshold"), 1), text_of(option("storage_level")));
    execute_all(script);
  }

  DataStatements& data() { return data_; }
  Engine& engine() { return engine_; }
  const Definitions& definitions() const { return definitions_; }

  void only_check(Supervisor supervisor) {
    supervisor_ = std::move(supervisor);
    data_.only_check();
  }

  std::string map_of(std::span<const std::string> names) {
    const DataSets& data_sets = data_.data_sets();
    std::vector<Stream> streams;
    for (const std::string& name : names) {
      if (!data_sets.has(name))
        throw Error(Code::usage, "there is no data set {} to draw on a map", name)
            .hint(suggestion(name, data_sets.names()));
      streams.push_back(data_sets.at(name));
    }
    return map_page(streams, engine_);
  }

 private:
  /// Makes a child of the current scope the current one, for as long as it lives.
  class InnerScope {
   public:
    explicit InnerScope(std::shared_ptr<Variables>& current) : current_(current), outer_(current) {
      current = std::make_shared<Variables>(outer_);
    }
    InnerScope(const InnerScope&) = delete;
    ~InnerScope() { current_ = outer_; }

   private:
    std::shared_ptr<Variables>& current_;
    std::shared_ptr<Variables> outer_;
  };

  std::int64_t limit(const std::string& name) const {
    if (const std::optional<Number> number = number_of(option(name))) return number->to_long();
    throw Error(Code::script, "the option @{} must be a number, not {}", name, shown(option(name)));
  }

  void execute_all(const tdl::Block& block) {
    if (open_blocks_ == max_open_blocks) throw Error(Code::limit, "more than {} blocks are open", max_open_blocks);
    const std::unique_ptr<std::size_t, decltype([](std::size_t* open) { --*open; })> closing(&++open_blocks_);
    for (const tdl::Statement& statement : block) {
      cancellation_.check();
      // Only if the script itself asks, although the option is on from the start.
      if (options_.contains("batch_verbose") && truth(option("batch_verbose"))) {
        console_.note(formatted("{}: {}", statement.span.place(), opening_of(statement.span)));
      }
      supervisor_ ? supervisor_(statement, [&] { execute_one(statement); }) : execute_one(statement);
    }
  }

  void execute_one(const tdl::Statement& statement) try {
    engine_.begin_statement(statement.span);
    std::visit([&](const auto& node) { execute(node); }, statement.node);
    close_account(console_);
  } catch (Error& error) {
    error.at(statement.span);
    throw;
  }

  template <class Statement>
  void execute(const Statement& statement) {
    if constexpr (requires { data_.execute(statement); }) {
      data_.execute(statement);
    } else {
      throw Error(Code::internal, "internal error: a statement of a body stands outside one");
    }
  }

  // Those at the top level have run before all else, and nested ones never run.
  void execute(const tdl::Options& /*options*/) {}

  void execute(const tdl::Drop& drop) {
    for (const tdl::Name& written : drop.names) {
      const std::string name = tdl::expand(*this, written);
      if (drop.kind == tdl::Drop::Kind::procedure) definitions_.procedures.remove(name);
      if (drop.kind == tdl::Drop::Kind::function) definitions_.functions.remove(name);
      if (drop.kind == tdl::Drop::Kind::transform) definitions_.transforms.remove(name);
    }
  }

  template <class Defined>
  void add_definition(Catalog<std::shared_ptr<const Defined>>& catalog, const tdl::Definition& definition,
                      const std::function<Defined()>& make) {
    const std::string name = tdl::expand(*this, definition.name);
    if (std::is_same_v<Defined, tdl::Routine> ? tdl::is_builtin_function(*this, name) : data_.is_reserved(name)) {
      throw Error(Code::script, "{} is built in, and cannot be defined", name).at(definition.name.span);
    }
    if (catalog.find(name) && !definition.replace) {
      throw Error(Code::script, "{} is already defined", name)
          .at(definition.name.span)
          .hint("CREATE OR REPLACE defines it anew");
    }
    catalog.add(name, std::make_shared<const Defined>(make()));
  }

  void execute(const tdl::DefineProcedure& procedure) {
    add_definition<Procedure>(definitions_.procedures, procedure.definition, [&] {
      return Procedure{tdl::resolve_parameters(*this, procedure.definition), procedure.definition.body,
                       procedure.definition.comment.transform(tdl::content_of)};
    });
  }

  void execute(const tdl::DefineFunction& function) {
    add_definition<tdl::Routine>(definitions_.functions, function.definition,
                                 [&] { return tdl::define_function(*this, function); });
  }

  void execute(const tdl::DefineTransform& transform) {
    add_definition<DefinedTransform>(definitions_.transforms, transform.definition, [&] {
      return DefinedTransform{tdl::define_transform(*this, transform.definition), transform.from, transform.into,
                              data_.lists_of(transform.attributes)};
    });
  }

  void execute(const tdl::Call& call) {
    if (!call.inputs.empty() || !call.outputs.empty()) return data_.execute(call);
    const std::string name = tdl::expand(*this, call.verb.name);
    const auto* found = definitions_.procedures.find(name);
    if (!found) {
      throw Error(Code::script, "there is no procedure {}", name)
          .at(call.verb.name.span)
          .hint(data_.is_operation(name) ? "an operation needs INPUT and OUTPUT"
                                         : suggestion(name, definitions_.procedures.names()));
    }
    // It may drop or replace itself.
    const std::shared_ptr<const Procedure> procedure = *found;
    const std::vector<Argument> arguments = data_.arguments_of(call.verb);
    if (scope_->depth() >= max_open_scopes)
      throw Error(Code::limit, "more than {} calls and loops are open", max_open_scopes);
    const InnerScope inner(scope_);
    for (const Argument& argument : arguments) {
      if (!tdl::is_read_only(argument.name)) scope_->bind(argument.name, argument.value);
    }
    for (const auto& [parameter, fallback, comment, fallback_comment] : procedure->parameters) {
      const bool is_given = scope_->owner_of(parameter) == scope_.get();
      if (!is_given && !fallback) throw Error(Code::script, "{} needs the parameter @{}", name, parameter);
      if (fallback && (!is_given || scope_->get(parameter).is_null())) scope_->bind(parameter, *fallback);
    }
    try {
      execute_all(procedure->body);
    } catch (Error& error) {
      error.called_from(call.verb.name.span);
      throw;
    }
  }

  void execute(const tdl::Let& let) {
    const auto value = [&] { return tdl::parameter_value(*this, let.value); };
    if (let.variable) return assign(*let.variable, value);
    value();
  }

  void execute(const tdl::Subquery& subquery) {
    assign(subquery.variable, [&] { return data_.values_of(subquery.query); });
  }

  void assign(const tdl::Name& variable, const std::function<Value()>& compute) {
    const std::string name = tdl::expand(*this, variable);
    if (name == "CWD" || name == "NOTFOUND" || name.starts_with("ENV:")) return;
    Value value = compute();
    if (!name.starts_with(tdl::option_prefix)) scope_->assign(name, std::move(value));
  }

  void execute(const tdl::Raise& raise) {
    const std::string message = well_formed(text_of(tdl::loose_value(*this, raise.message)));
    if (raise.severity == tdl::Raise::Severity::error) throw Error(Code::raised, "{}", message);
    if (raise.severity == tdl::Raise::Severity::warning) return console_.note(message);
    if (!explains_) console_.print(message);
  }

  void execute(const tdl::If& branch) {
    execute_all(truth(tdl::loose_value(*this, branch.condition)) ? branch.then_body : branch.else_body);
  }

  void execute(const tdl::Loop& loop) {
    const Value whole = tdl::loose_value(*this, loop.elements);
    const std::span<const Value> elements = elements_of(whole);
    if (elements.empty()) return execute_all(loop.else_body);
    if (const std::int64_t most = limit("loop_iteration_limit"); std::ssize(elements) > most) {
      throw Error(Code::limit, "this LOOP has {} rounds, and the limit is {}", elements.size(), most)
          .at(loop.elements.span)
          .hint("raise it with OPTIONS @loop_iteration_limit");
    }
    if (const std::int64_t most = limit("loop_nesting_limit"); std::cmp_greater(scope_->depth(), most)) {
      throw Error(Code::limit, "this LOOP is inside {} others, and the limit is {}", scope_->depth(), most)
          .hint("raise it with OPTIONS @loop_nesting_limit");
    }
    const std::string name = tdl::expand(*this, loop.variable);
    const InnerScope inner(scope_);
    for (const Value& element : elements) {
      scope_->bind(name, element);
      execute_all(loop.body);
    }
  }

  Console& console_;
  const Cancellation& cancellation_;
  bool explains_;
  bool is_on_cluster_;
  Random random_;
  Registry registry_ = whole_registry();
  std::unordered_map<std::string, Value> options_;
  std::shared_ptr<Variables> scope_ = std::make_shared<Variables>();
  std::size_t open_blocks_ = 0;
  Supervisor supervisor_;
  Definitions definitions_;
  Engine engine_;
  DataStatements data_;
};

Session::Session(const Settings& settings, Console& console, const Cancellation& cancellation,
                 std::optional<ExplainOptions> explain)
    : interpreter_(std::make_unique<Interpreter>(settings, console, cancellation, explain)) {}

Session::~Session() = default;

void Session::define(const std::string& name, Value value) { interpreter_->define(name, std::move(value)); }

void Session::run(const tdl::Block& script) { interpreter_->run(script); }

void Session::rehearse(const tdl::Create& create, const tdl::Alter& alter, const tdl::Copy& copy) {
  interpreter_->data().rehearse(create, alter, copy);
}

void Session::only_check(Supervisor supervisor) { interpreter_->only_check(std::move(supervisor)); }

tdl::Environment& Session::environment() { return *interpreter_; }
DataStatements& Session::data() { return interpreter_->data(); }
Engine& Session::engine() { return interpreter_->engine(); }
const Definitions& Session::definitions() const { return interpreter_->definitions(); }

std::string Session::map_of(std::span<const std::string> data_sets) { return interpreter_->map_of(data_sets); }

}  // namespace galley
