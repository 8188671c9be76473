#include "session/session.h"

#include "base/unicode.h"
#include "connectors/adapters.h"
#include "data/value_text.h"
#include "eval/evaluator.h"
#include "functions/library.h"
#include "session/data_statements.h"
#include "session/variables.h"

namespace galley {
namespace {

constexpr std::string_view option_prefix = "OPT:";

Registry builtin_registry() {
  Registry registry;
  add_builtin_functions(registry);
  add_builtin_adapters(registry);
  return registry;
}

Value default_option(const std::string& name) {
  if (name == "loop_iteration_limit") return Value(32);
  if (name == "loop_nesting_limit") return Value(3);
  if (name == "usage_threshold") return Value(2);
  if (name == "storage_level") return Value("MEMORY_AND_DISK");
  if (name == "log_level") return Value("WARN");
  return name == "batch_verbose" ? Value(true) : Value();
}

/// A statement up to its first value, so that no password can show.
std::string_view opening_of(const Span& span) {
  const std::string_view text = std::string_view(span.source->text()).substr(span.begin, span.end - span.begin);
  return trimmed(text.substr(0, text.find_first_of("(='\r\n")));
}

}  // namespace

class Session::Interpreter final : public tdl::Environment {
 public:
  Interpreter(const Settings& settings, Console& console, const Cancellation& cancellation, Mode mode)
      : console_(console),
        cancellation_(cancellation),
        mode_(mode),
        random_(settings.seed),
        engine_(settings, cancellation),
        data_(*this, engine_, console, mode == Mode::explain) {}

  const Registry& registry() const override { return registry_; }

  Value variable(const std::string& name) const override {
    return name.starts_with(option_prefix) ? option(name.substr(option_prefix.size())) : scope_->get(name);
  }

  Value evaluate(const ExprPtr& expr) override { return galley::evaluate(expr, random_.next()); }

  void define(const std::string& name, Value value) { scope_->assign(name, std::move(value)); }

  void run(const tdl::Block& script) {
    for (const tdl::Statement& statement : script) {
      const auto* options = std::get_if<tdl::Options>(&statement.node);
      if (!options) continue;
      for (const auto& [name, value] : options->arguments)
        options_[tdl::expand(*this, name)] = tdl::parameter_value(*this, value);
    }
    execute_all(script);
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

  Value option(const std::string& name) const {
    const auto found = options_.find(name);
    return found == options_.end() || found->second.is_null() ? default_option(name) : found->second;
  }

  std::int64_t limit(const std::string& name) const {
    if (const std::optional<Number> number = number_of(option(name))) return number->to_long();
    throw Error(Code::script, "the option @{} must be a number, not {}", name, shown(option(name)));
  }

  void execute_all(const tdl::Block& block) {
    for (const tdl::Statement& statement : block) {
      cancellation_.check();
      // Only if the script itself asks, although the option is on from the start.
      if (options_.contains("batch_verbose") && truth(option("batch_verbose"))) {
        console_.note(formatted("{}: {}", statement.span.place(), opening_of(statement.span)));
      }
      try {
        std::visit([&](const auto& node) { execute(node); }, statement.node);
      } catch (Error& error) {
        error.at(statement.span);
        throw;
      }
    }
  }

  template <class Statement>
  void execute(const Statement& statement) {
    if constexpr (requires { data_.execute(statement); }) {
      data_.execute(statement);
    } else {
      throw Error(Code::script,
                  "this version of Galley cannot run procedures, functions or transforms that a script defines");
    }
  }

  // Those at the top level have run before all else, and nested ones never run.
  void execute(const tdl::Options& /*options*/) {}

  // There can be no definition to forget, and unknown names are ignored.
  void execute(const tdl::Drop& /*drop*/) {}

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
    if (!name.starts_with(option_prefix)) scope_->assign(name, std::move(value));
  }

  void execute(const tdl::Raise& raise) {
    const std::string message = well_formed(text_of(tdl::loose_value(*this, raise.message)));
    if (raise.severity == tdl::Raise::Severity::error) throw Error(Code::raised, "{}", message);
    if (raise.severity == tdl::Raise::Severity::warning) return console_.note(message);
    if (mode_ == Mode::run) console_.print(message);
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
  Mode mode_;
  Random random_;
  Registry registry_ = builtin_registry();
  std::unordered_map<std::string, Value> options_;
  std::shared_ptr<Variables> scope_ = std::make_shared<Variables>();
  Engine engine_;
  DataStatements data_;
};

Session::Session(const Settings& settings, Console& console, const Cancellation& cancellation, Mode mode)
    : interpreter_(std::make_unique<Interpreter>(settings, console, cancellation, mode)) {}

Session::~Session() = default;

void Session::define(const std::string& name, Value value) { interpreter_->define(name, std::move(value)); }

void Session::run(const tdl::Block& script) { interpreter_->run(script); }

}  // namespace galley
