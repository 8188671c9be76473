#include "tdl/binder.h"

#include <algorithm>

#include "base/error.h"
#include "data/value_text.h"
#include "functions/arrays.h"
#include "functions/records.h"
#include "operations/coercions.h"
#include "tdl/interpolation.h"
#include "tdl/operators.h"
#include "tdl/parser.h"

namespace galley::tdl {
namespace {

/// A function of the current record. It is no kernel, but a view of the stream's columns.
struct RecordFunction {
  std::string_view name;
  std::size_t arguments;
  ExprPtr (*bind)(const Stream& stream, std::span<const ExprPtr> arguments, const Span& span);
};

constexpr std::array<RecordFunction, 6> record_functions{{
    {"REC_KEY", 0, [](const Stream& stream, auto, const Span&) { return reference(stream.key); }},
    {"REC_OBJECT", 0, [](const Stream& stream, auto, const Span& span) { return stream.whole_record(span); }},
    {"REC_HASHCODE", 0, [](const Stream& stream, auto, const Span& span) { return stream.record_hash(span); }},
    {"REC_ATTRS", 0,
     [](const Stream& stream, auto, const Span& span) {
       return call(kernels::attribute_names(), {stream.whole_record(span)}, span);
     }},
    {"REC_PIVOT", 0,
     [](const Stream& stream, auto, const Span& span) {
       return call(kernels::attribute_values(), {stream.whole_record(span)}, span);
     }},
    {"REC_ATTR", 1,
     [](const Stream& stream, auto arguments, const Span& span) {
       if (arguments[0]->is_constant()) return stream.attribute(text_of(arguments[0]->value), span);
       const bool member_first = stream.joined && stream.type == RecordType::structured;
       return call_converting(member_first ? kernels::member_or_path() : kernels::attribute(),
                              {stream.whole_record(span), arguments[0]}, span);
     }},
}};

/// Runs an expression's postfix program on a stack of typed expressions.
class StackMachine {
 public:
  /// Outside a record. Each operation is carried out as it comes, so the stack holds only constants.
  StackMachine(Environment& environment, bool names_are_strings)
      : environment_(environment), names_are_strings_(names_are_strings) {}

  StackMachine(Environment& environment, const Stream& stream, DeepCopier& snapshot)
      : environment_(environment), stream_(&stream), snapshot_(&snapshot) {}

  ExprPtr run(const Expression& expression) {
    for (const Piece& piece : expression.pieces) {
      try {
        const ExprPtr result = std::visit([&](const auto& node) { return bind(node, piece.span); }, piece.node);
        stack_.push_back(stream_ || result->is_constant() ? result : constant(environment_.evaluate(result)));
      } catch (Error& error) {
        error.at(piece.span);
        throw;
      }
    }
    if (stack_.size() == 1) return stack_.front();
    throw Error(Code::script, "this expression gives {} values instead of one", stack_.size())
        .at(expression.span)
        .hint("is an operator missing? A sign that touches a digit belongs to the number, so write a - 1, not a -1");
  }

 private:
  Value expanded(const std::string& text, const Span& span) {
    return Value(std::string_view(expand(environment_, {text, span})));
  }

  static ExprPtr bind(const Piece::Literal& literal, const Span&) { return constant(literal.value); }

  static ExprPtr bind(const Piece::Range& range, const Span&) { return constant(range_array(range.first, range.last)); }

  ExprPtr bind(const Piece::String& string, const Span& span) { return constant(expanded(string.text, span)); }

  ExprPtr bind(const Piece::LiteralArray& array, const Span& span) {
    std::vector<Value> items = array.items;
    for (Value& item : items) {
      if (item.is_string()) item = expanded(std::string(item.as_string()), span);
    }
    return constant(Value::array(std::move(items)));
  }

  ExprPtr bind(const Piece::NameArray& array, const Span&) {
    if (!names_are_strings_) {
      throw Error(Code::script, "an array of names, such as {}, is allowed only in LET and in parameters",
                  array.names.front().text)
          .hint("put texts in apostrophes, or use ARR_MAKE for the values of attributes");
    }
    std::vector<Value> items;
    items.reserve(array.names.size());
    for (const Name& name : array.names) items.push_back(expanded(name.text, name.span));
    return constant(Value::array(std::move(items)));
  }

  ExprPtr bind(const Piece::BareName& bare, const Span& span) {
    if (names_are_strings_) return constant(expanded(bare.name, span));
    const std::string name = expand(environment_, {bare.name, span});
    if (stream_) return stream_->attribute(name, span);
    throw Error(Code::script, "the attribute {} is used where there is no record", name)
        .hint(formatted("a variable is ${0}, and a text is '{0}'", name));
  }

  ExprPtr bind(const Piece::Variable& variable, const Span& span) {
    const std::string name = expand(environment_, {variable.name, span});
    const std::size_t dot = name.find('.');
    const Value value = environment_.variable(name.substr(0, dot));
    ExprPtr whole = constant(snapshot_ ? snapshot_->copy(value) : value);
    if (dot == std::string::npos) return whole;
    return call(kernels::at_path(),
                {widened(whole, Kind::any), constant(Value(std::string_view(name).substr(dot + 1)))}, span);
  }

  ExprPtr bind(const Piece::Operation& operation, const Span& span) {
    if (operation.op == Operator::unknown) {
      throw Error(Code::script, "there is no operator {}", operation.spelling)
          .hint(operation.spelling.size() > 1
                    ? "symbols in a row make one operator, even across blanks: use parentheses"
                    : "");
    }
    const std::size_t count = operand_count(operation.op);
    if (stack_.size() < count) {
      throw Error(Code::script, "the operator {} lacks an operand", operation.spelling)
          .hint(operation.op == Operator::subtract ? "there is no unary minus: write 0 - x" : "");
    }
    return apply_operator(operation, pop(count), span);
  }

  ExprPtr bind(const Piece::Call& written, const Span& span) {
    const std::string name = expand(environment_, {written.name, span});
    const std::size_t count = written.argument_count;
    for (const RecordFunction& function : record_functions) {
      if (function.name != name) continue;
      if (!stream_) throw Error(Code::script, "{} is used where there is no record", name);
      check_count(name, function.arguments, count, true);
      return function.bind(*stream_, pop(count), span);
    }
    const FunctionPtr* const function = environment_.registry().functions.find(name);
    if (!function) {
      std::vector<std::string> names = environment_.registry().functions.names();
      for (const RecordFunction& known : record_functions) names.emplace_back(known.name);
      throw Error(Code::script, "there is no function {}", name).hint(suggestion(name, names));
    }
    const bool variadic = (*function)->variadic;
    check_count(name, (*function)->parameters.size() - variadic, count, variadic);
    return call_converting(*function, pop(count), span);
  }

  void check_count(std::string_view name, std::size_t needed, std::size_t given, bool takes_more) const {
    if (given < needed || (given > needed && !takes_more)) {
      throw Error(Code::script, "{} takes {}{} argument(s), not {}", name, takes_more ? "at least " : "", needed,
                  given);
    }
    if (stack_.size() < given) throw Error(Code::script, "an argument of {} has no value", name);
  }

  std::vector<ExprPtr> pop(std::size_t count) {
    std::vector<ExprPtr> operands(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return operands;
  }

  Environment& environment_;
  bool names_are_strings_ = false;
  const Stream* stream_ = nullptr;
  DeepCopier* snapshot_ = nullptr;
  std::vector<ExprPtr> stack_;
};

}  // namespace

std::string expand(Environment& environment, const Text& text) {
  return interpolate(text.text, [&](std::string_view content) {
    try {
      return text_of(loose_value(environment, parse_expression(content, text.span)));
    } catch (Error& error) {
      if (error.code() == Code::syntax)
        error.hint("braces in a string hold an expression; write \\{ and \\} for braces themselves");
      throw;
    }
  });
}

Value loose_value(Environment& environment, const Expression& expression) {
  return StackMachine(environment, false).run(expression)->value;
}

Value parameter_value(Environment& environment, const Expression& expression) {
  return StackMachine(environment, true).run(expression)->value;
}

ExprPtr RecordBinder::bind(const Expression& expression) {
  return StackMachine(environment_, stream_, snapshot_).run(expression);
}

}  // namespace galley::tdl
