#include "translate/forms.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "sql/grammar.h"
#include "sql/printer.h"
#include "translate/nanoseconds.h"

namespace galley::translate {
namespace {

using sql::Expr;
using Form = Expr::Form;

/// The parts that `args` does not hold are those of an aggregate or a window function.
template <class Node>
void for_each_part(Node& expr, const auto& visit) {
  for (auto& part : expr.args) visit(part);
  if (!expr.clauses) return;
  if (expr.clauses->filter) visit(*expr.clauses->filter);
  if (!expr.clauses->over) return;
  for (auto& key : expr.clauses->over->partition_by) visit(key);
  for (auto& key : expr.clauses->over->order_by) visit(key.value);
}

Expr parsed(const char* text) {
  sql::TokenReader reader(text, {});
  Expr expr = sql::read_expression(reader);
  reader.expect_end();
  return expr;
}

void fill(Expr& expr, std::span<const Operand> operands) {
  if (expr.form != Form::parameter) return for_each_part(expr, [&](Expr& part) { fill(part, operands); });
  const auto number = static_cast<std::size_t>(std::atoi(expr.text.c_str()));  // NOLINT: a template is ours.
  require(number >= 1 && number <= operands.size(), "a template lacks an operand");
  expr = operands[number - 1].expr;
}

Value node(const Type& type, Form form, std::string_view text, std::vector<Operand> operands) {
  Expr expr{.form = form, .text = std::string(text)};
  expr.args.reserve(operands.size());
  for (Operand& operand : operands) expr.args.push_back(std::move(operand.expr));
  return {std::move(expr), type};
}

Value cast_by(std::string word, Value value, const Type& type) {
  if (value.held == in_spark(type)) return {std::move(value.expr), type};
  Expr cast = sql::around(std::move(value.expr), Form::cast, std::move(word));
  cast.type = spark_name(type);
  return {std::move(cast), type};
}

/// Counts no further than `most`.
int size_of(const Expr& expr, int most) {
  constexpr int bytes_per_node = 8;
  int size = expr.query ? static_cast<int>(sql::print(*expr.query).size() / bytes_per_node) : 1;
  for_each_part(expr, [&](const Expr& part) { size += size < most ? size_of(part, most - size) : 0; });
  return size;
}

/// The arguments of one rewrite, while parameters stand in for them.
class StandIns {
 public:
  StandIns(int depth, std::vector<Value>& arguments) : depth_(static_cast<char>(depth)) {
    for (Value& argument : arguments) {
      Expr& expr = unmarked(argument.expr);
      if (expr.args.empty() && expr.form != Form::call && !expr.query) continue;
      std::string mark = depth_ + std::to_string(parts_.size());
      const bool is_constant = argument.whole() || argument.text || argument.is_null;
      parts_.push_back({std::exchange(expr, {.form = Form::parameter, .text = std::move(mark)}), is_constant});
    }
  }

  void put_back_in(const Context& context, Expr& result) {
    if (parts_.empty()) return;
    find_uses(result, false);
    Expr named{.form = Form::call, .text = "struct"};
    const std::string variable = depth_ == 1 ? "v_" : formatted("v{:d}_", depth_);
    const auto is_variable = [](const Part& part) {
      return !part.uses.empty() && (!part.is_constant || needs_name(part));
    };
    const auto variables = std::ranges::any_of(parts_, needs_name) && can_be_named(context)
                               ? std::ranges::count_if(parts_, is_variable)
                               : 0;
    for (Part& part : parts_) {
      if (variables > 0 && is_variable(part)) {
        const sql::Name field{formatted("p{}", named.args.size() + 1)};
        Expr& item = named.args.emplace_back(sql::around(std::move(part.expr), Form::alias));
        item.names = {field};
        part.expr = {.form = Form::name, .names = {{variable}}};
        if (variables > 1) part.expr.names.push_back(field);
      }
      for (Expr* use : part.uses) *use = use == part.uses.back() ? std::move(part.expr) : part.expr;
    }
    if (variables == 0) return;
    Expr lambda = sql::around(std::move(result), Form::lambda);
    lambda.names = {{variable}};
    Expr only = sql::around(variables > 1 ? std::move(named) : std::move(named.args[0].args[0]), Form::call, "array");
    result = sql::around(sql::around(std::move(only), Form::call, "transform"), Form::subscript);
    result.args[0].args.push_back(std::move(lambda));
    result.args.push_back(literal(0).expr);
  }

 private:
  struct Part {
    Expr expr;
    bool is_constant = false;
    bool is_in_lambda = false;
    std::vector<Expr*> uses;
  };

  static bool needs_name(const Part& part) {
    // Up to this many nodes, copies are easier to read than a lambda.
    constexpr int most_repeated = 48;
    const int copies = static_cast<int>(part.uses.size()) - (part.is_in_lambda ? 0 : 1);
    return copies > 0 &&
           (size_of(part.expr, most_repeated) * copies >= most_repeated || any_part(part.expr, is_random));
  }

  /// Spark takes no subquery in or beside a lambda. It is repeated then, and Spark runs it once all the same.
  bool can_be_named(const Context& context) const {
    if (std::ranges::none_of(parts_, has_subquery, &Part::expr)) return true;
    constexpr int largest_copy = 20'000;
    for (const Part& part : parts_) {
      if (part.uses.size() < 2 || size_of(part.expr, largest_copy) < largest_copy) continue;
      context.refuse("size", "this expression grows too large, as its subquery has to be repeated",
                     "compute the subquery in FROM");
    }
    return false;
  }

  void find_uses(Expr& expr, bool is_in_lambda) {
    if (expr.form == Form::parameter && expr.text.starts_with(depth_)) {
      Part& part = parts_[std::stoul(expr.text.substr(1))];
      part.uses.push_back(&expr);
      part.is_in_lambda = part.is_in_lambda || is_in_lambda;
    }
    for_each_part(expr, [&](Expr& part) { find_uses(part, is_in_lambda || expr.form == Form::lambda); });
  }

  char depth_;
  std::vector<Part> parts_;
};

}  // namespace

Operand::Operand(Value value)
    : expr(value.type.is_integer() && value.held.is_integer() ? std::move(value.expr) : exact(std::move(value)).expr) {}

Expr filled(Template form, std::span<const Operand> operands) {
  thread_local std::unordered_map<const char*, Expr> trees;
  auto found = trees.find(form.text);
  if (found == trees.end()) found = trees.emplace(form.text, parsed(form.text)).first;
  Expr expr = found->second;
  fill(expr, operands);
  return expr;
}

Value spark_call(const Type& type, std::string_view name, std::vector<Operand> operands) {
  return node(type, Form::call, name, std::move(operands));
}

Value spark_operation(const Type& type, std::string_view operation, std::vector<Operand> operands) {
  return node(type, Form::operation, operation, std::move(operands));
}

Value spark_case(const Type& type, std::vector<Operand> operands) {
  return node(type, Form::case_when, {}, std::move(operands));
}

Value spark_cast(Value value, const Type& type) { return cast_by("CAST", std::move(value), type); }

Value cast_or_null(const Context& context, Value value, const Type& type) {
  return cast_by(context.target.ansi ? "TRY_CAST" : "CAST", std::move(value), type);
}

Value evaluating_once(Context& context, std::vector<Value> arguments,
                      const std::function<Value(std::vector<Value>&)>& rewrite) {
  StandIns stand_ins(++context.open_rewrites, arguments);
  Value result = rewrite(arguments);
  --context.open_rewrites;
  stand_ins.put_back_in(context, result.expr);
  return result;
}

bool has_subquery(const Expr& expr) {
  return any_part(expr, [](const Expr& part) { return static_cast<bool>(part.query); });
}

bool is_random(const Expr& expr) { return expr.form == Form::call && (expr.text == "rand" || expr.text == "uuid"); }

bool any_part(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  bool found = test(expr);
  for_each_part(expr, [&](const Expr& part) { found = found || any_part(part, test); });
  return found;
}

}  // namespace galley::translate
