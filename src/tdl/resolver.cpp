#include "tdl/resolver.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "functions/arrays.h"
#include "functions/records.h"
#include "tdl/binder.h"
#include "tdl/interpolation.h"
#include "tdl/operator_rules.h"
#include "tdl/parser.h"
#include "tdl/record_functions.h"

namespace galley::tdl {
namespace {

using Form = Term::Form;

constexpr std::string_view record_cell = record_functions.back().name;

Term literal(Value value) { return {.value = std::move(value)}; }
Term text_literal(std::string_view text) { return literal(Value(text)); }

std::size_t operand_count(Operator op) {
  return static_cast<std::size_t>(std::ranges::find(operator_rules, op, &OperatorRule::op)->operands);
}

Term with_arguments(Term term, std::vector<Term> arguments) {
  term.mutates = term.routine ? term.routine->mutates : term.builtin && term.builtin->effect == Effect::mutates;
  term.has_effects = term.mutates || (term.routine && !term.routine->is_formula);
  term.depth = term.routine ? term.routine->depth + 1 : 1;
  std::uint64_t size = 1;
  if (term.routine && term.routine->is_formula) size += term.routine->body[0].terms[0].size;
  for (const Term& argument : arguments) {
    size += argument.size;
    term.mutates |= argument.mutates;
    term.has_effects |= argument.has_effects;
    term.depth = std::max(term.depth, argument.depth + 1);
  }
  if (term.depth > max_expression_depth) {
    throw Error(Code::limit, "an expression is more than {} operations deep", max_expression_depth);
  }
  term.size = static_cast<std::uint32_t>(std::min<std::uint64_t>(size, UINT32_MAX));
  term.arguments = std::move(arguments);
  return term;
}

/// Runs an expression's postfix program on a stack of terms.
class TermResolver {
 public:
  TermResolver(Environment& environment, Context context, const std::set<std::string>& late_names)
      : environment_(environment), context_(context), late_names_(late_names) {}

  Term resolve(const Expression& expression) {
    for (const Piece& piece : expression.pieces) {
      try {
        Term term = std::visit([&](const auto& node) { return resolve(node, piece.span); }, piece.node);
        term.span = piece.span;
        stack_.push_back(std::move(term));
      } catch (Error& error) {
        error.at(piece.span);
        throw;
      }
    }
    if (stack_.size() == 1) return std::move(stack_.front());
    throw Error(Code::script, "this expression gives {} values instead of one", stack_.size())
        .at(expression.span)
        .hint("is an operator missing? A sign that touches a digit belongs to the number, so write a - 1, not a -1");
  }

 private:
  static Term resolve(const Piece::Literal& piece, const Span&) { return literal(piece.value); }

  static Term resolve(const Piece::Range& range, const Span&) { return literal(range_array(range.first, range.last)); }

  bool reads_late_name(const Expression& expression) const {
    return std::ranges::any_of(expression.pieces, [&](const Piece& piece) {
      const auto* variable = std::get_if<Piece::Variable>(&piece.node);
      return variable && late_names_.contains(variable->name.substr(0, variable->name.find('.')));
    });
  }

  Term resolve(const Piece::String& string, const Span& span) {
    // No UTF-8 text holds this byte, so it can keep the place of a part that has to wait for the run.
    constexpr char placeholder = '\xFF';
    std::vector<Term> late;
    const std::string text = interpolate(string.text, [&](std::string_view content) {
      const Expression inner = parse_interpolated(environment_, content, span);
      if (!reads_late_name(inner)) return text_of(loose_value(environment_, inner));
      late.push_back(TermResolver(environment_, Context::loose, late_names_).resolve(inner));
      return std::string(1, placeholder);
    });
    if (late.empty()) return text_literal(text);
    std::vector<Term> parts;
    for (std::size_t index = 0; const auto fixed : text | std::views::split(placeholder)) {
      if (!fixed.empty()) parts.push_back(text_literal(std::string_view(fixed)));
      if (index < late.size()) parts.push_back(std::move(late[index++]));
    }
    return with_arguments({.form = Form::text}, std::move(parts));
  }

  Term resolve(const Piece::LiteralArray& array, const Span& span) {
    std::vector<Term> items;
    items.reserve(array.items.size());
    for (const Value& item : array.items) {
      items.push_back(item.is_string() ? resolve(Piece::String{std::string(item.as_string())}, span) : literal(item));
    }
    if (std::ranges::contains(items, Form::text, &Term::form))
      return builtin_term(environment_, "ARR_MAKE", std::move(items));
    return literal(Value::array(items | std::views::transform(&Term::value) | std::ranges::to<std::vector>()));
  }

  Term resolve(const Piece::NameArray& array, const Span&) {
    if (context_ != Context::parameter) {
      throw Error(Code::script, "an array of names, such as {}, is allowed only in LET and in parameters",
                  array.names.front().text)
          .hint("put texts in apostrophes, or use ARR_MAKE for the values of attributes");
    }
    std::vector<Value> items;
    items.reserve(array.names.size());
    for (const Name& name : array.names) items.emplace_back(std::string_view(expand(environment_, name)));
    return literal(Value::array(std::move(items)));
  }

  /// `$ENV:HOME` looks like `$"ENV:HOME"`, but is `$ENV DEFAULT HOME`.
  void doubt_unquoted_variable(const std::string& name, const Span& span) const {
    if (stack_.empty() || stack_.back().form != Form::variable || stack_.back().name != "ENV") return;
    const Span written{span.source, stack_.back().span.begin, span.end};
    const Variables& scope = *environment_.scope();
    if (written.text() != "$ENV:" + name || !scope.get("ENV").is_null() || scope.get("ENV:" + name).is_null()) return;
    environment_.console().warn(formatted(
        R"({0}: $ENV:{1} means $ENV DEFAULT {1}; the environment variable is $"ENV:{1}")", written.place(), name));
  }

  Term resolve(const Piece::BareName& bare, const Span& span) {
    std::string name = expand(environment_, {bare.name, span});
    doubt_unquoted_variable(name, span);
    if (context_ == Context::parameter) return text_literal(name);
    if (context_ == Context::record) return {.form = Form::attribute, .name = std::move(name)};
    throw Error(Code::script, "the attribute {} is used where there is no record", name)
        .hint(formatted("a variable is ${0}, and a text is '{0}'", name));
  }

  Term resolve(const Piece::Variable& variable, const Span& span) {
    const std::string name = expand(environment_, {variable.name, span});
    const std::size_t dot = name.find('.');
    Term whole{.form = Form::variable, .span = span, .name = name.substr(0, dot)};
    if (dot == std::string::npos) return whole;
    return with_arguments({.form = Form::builtin, .builtin = kernels::at_path()},
                          {std::move(whole), text_literal(name.substr(dot + 1))});
  }

  Term resolve(const Piece::Operation& operation, const Span&) {
    const auto* added = environment_.registry().operators.find(operation.spelling);
    if (operation.op == Operator::unknown && !added) {
      throw Error(Code::script, "there is no operator {}", operation.spelling)
          .hint(operation.spelling.size() > 1
                    ? "symbols in a row make one operator, even across blanks: use parentheses"
                    : "");
    }
    const std::size_t count = added ? added->function->parameters.size() : operand_count(operation.op);
    if (stack_.size() < count) {
      throw Error(Code::script, "the operator {} lacks an operand", operation.spelling)
          .hint(operation.op == Operator::subtract ? "there is no unary minus: write 0 - x" : "")
          .hint(is_ascii_letter(operation.spelling[0]) ? "an attribute with the name of an operator needs double quotes"
                                                       : "");
    }
    if (added) return with_arguments({.form = Form::builtin, .builtin = added->function}, pop(count));
    return with_arguments({.form = Form::operation, .operation = operation}, pop(count));
  }

  Term resolve(const Piece::Call& written, const Span& span) {
    const std::string name = expand(environment_, {written.name, span});
    Term term;
    std::size_t needed = 0;
    bool takes_more = true;
    if (name == record_cell) {
      term = {.form = Form::record_function, .span = span, .record_function = RecordFunction::object};
      needed = 1;
    } else if (const auto* found = std::ranges::find(record_functions, name, &RecordFunctionEntry::name);
               found != record_functions.end()) {
      term = {.form = Form::record_function,
              .record_function = static_cast<RecordFunction>(found - record_functions.begin())};
      needed = term.record_function == RecordFunction::attribute;
    } else if (const FunctionPtr* builtin = environment_.registry().functions.find(name)) {
      term = {.form = Form::builtin, .builtin = *builtin};
      takes_more = term.builtin->variadic;
      needed = term.builtin->parameters.size() - takes_more;
    } else if (const auto* routine = environment_.functions().find(name)) {
      term = {.form = Form::call, .routine = *routine};
      needed = term.routine->parameters.size();
    } else {
      std::vector<std::string> names = environment_.registry().functions.names();
      names.append_range(environment_.functions().names());
      for (const RecordFunctionEntry& known : record_functions) names.emplace_back(known.name);
      throw Error(Code::script, "there is no function {}", name).hint(suggestion(name, names));
    }
    if (context_ != Context::record &&
        (term.form == Form::record_function || (term.routine && term.routine->needs_record))) {
      throw Error(Code::script, "{} is used where there is no record", name);
    }
    const std::size_t given = written.argument_count;
    if (given < needed || (given > needed && !takes_more)) {
      throw Error(Code::script, "{} takes {} argument(s), not {}", name, needed, given);
    }
    if (stack_.size() < given) throw Error(Code::script, "an argument of {} has no value", name);
    if (name != record_cell) return with_arguments(std::move(term), pop(given));
    Term record = with_arguments(std::move(term), pop(given - 1));
    return builtin_term(environment_, "GEO_H3", {std::move(record), std::move(pop(1).front())});
  }

  std::vector<Term> pop(std::size_t count) {
    const auto first = stack_.end() - static_cast<std::ptrdiff_t>(count);
    std::vector<Term> operands(std::make_move_iterator(first), std::make_move_iterator(stack_.end()));
    stack_.erase(first, stack_.end());
    return operands;
  }

  Environment& environment_;
  Context context_;
  const std::set<std::string>& late_names_;
  std::vector<Term> stack_;
};

}  // namespace

Term resolve(Environment& environment, const Expression& expression, Context context,
             const std::set<std::string>& late_names) {
  return TermResolver(environment, context, late_names).resolve(expression);
}

Term builtin_term(const Environment& environment, std::string_view name, std::vector<Term> arguments) {
  return with_arguments({.form = Form::builtin, .builtin = *environment.registry().functions.find(name)},
                        std::move(arguments));
}

bool is_builtin_function(const Environment& environment, std::string_view name) {
  return std::ranges::contains(record_functions, name, &RecordFunctionEntry::name) ||
         environment.registry().functions.find(name);
}

void add_assigned(const Term& term, std::set<std::string>& names) {
  if (!term.has_effects) return;
  if (term.routine) names.insert_range(term.routine->assigned);
  for (const Term& argument : term.arguments) add_assigned(argument, names);
}

}  // namespace galley::tdl
