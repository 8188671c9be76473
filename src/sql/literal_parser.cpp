#include <limits>

#include "base/number_text.h"
#include "base/unicode.h"
#include "sql/grammar.h"

// Literals, and the names of types.
namespace galley::sql {
namespace {

using Form = Expr::Form;
using TokenKind = Token::Kind;

/// The singular of an interval's unit, or nothing for another word.
std::string_view unit_of(std::string_view word) {
  if (word.ends_with('S')) word.remove_suffix(1);
  const Words units{"YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"};
  return std::ranges::contains(units, word) ? word : std::string_view();
}

bool at_unit(const TokenReader& reader, std::size_t ahead = 0) { return !unit_of(reader.peek(ahead).word).empty(); }

/// `DAY`, or `DAY TO SECOND`.
std::string read_units(TokenReader& reader) {
  std::string units(unit_of(reader.take().word));
  if (at_unit(reader, 1) && reader.accept("TO")) units.append(" TO ").append(unit_of(reader.take().word));
  return units;
}

bool at_interval_part(const TokenReader& reader, std::size_t ahead = 0) {
  if (reader.at_any({"+", "-"}, ahead)) ++ahead;
  return (reader.at(TokenKind::number, ahead) || reader.at(TokenKind::string, ahead)) && at_unit(reader, ahead + 1);
}

std::string negated(std::string_view value) {
  if (value.starts_with('-')) return std::string(trimmed(value.substr(1)));
  return "-" + std::string(value.substr(value.starts_with('+') ? 1 : 0));
}

void add_interval_part(TokenReader& reader, Expr& interval) {
  const std::size_t first = reader.position();
  const bool is_negative = !reader.accept("+") && reader.accept("-");
  const std::string_view value = trimmed(reader.take().text);
  std::string units = read_units(reader);
  const Span span = reader.span_from(first);
  interval.args.push_back({Form::string, span, is_negative ? negated(value) : std::string(value)});
  interval.args.push_back({Form::string, span, std::move(units)});
}

void add_interval_parts(TokenReader& reader, Expr& interval) {
  while (at_interval_part(reader)) {
    add_interval_part(reader, interval);
    if (interval.args.size() > 2 && (interval.args[1].text.contains(' ') || interval.args.back().text.contains(' '))) {
      throw Error(Code::syntax, "an interval with TO can have no other part").at(interval.args.back().span);
    }
  }
}

Expr read_interval(TokenReader& reader) {
  const std::size_t first = reader.position();
  reader.expect("INTERVAL");
  Expr interval{.form = Form::interval};
  add_interval_parts(reader, interval);
  if (!interval.args.empty()) return interval;

  const std::string text = reader.expect_string();
  TokenReader inside(text, reader.span_from(first));
  inside.accept("INTERVAL");
  add_interval_parts(inside, interval);
  if (interval.args.empty() || inside.peek().begin != text.size()) {
    throw Error(Code::syntax, "{} is not an interval", shown(text))
        .at(reader.span_from(first))
        .hint("write INTERVAL '3 days 2 hours', INTERVAL 3 DAYS or INTERVAL '1-6' YEAR TO MONTH");
  }
  return interval;
}

int read_type_parameter(TokenReader& reader) {
  const std::optional<std::int64_t> value =
      reader.at(TokenKind::number) ? parse_long(reader.peek().text) : std::nullopt;
  if (!value || *value > std::numeric_limits<int>::max()) reader.fail("a length, a precision or a scale");
  reader.take();
  return static_cast<int>(*value);
}

}  // namespace

std::optional<Expr> accept_literal(TokenReader& reader) {
  if (reader.at(TokenKind::number)) return Expr{.form = Form::number, .text = reader.take().text};
  if (reader.at(TokenKind::number, 1) && reader.accept("-")) return Expr{Form::number, {}, "-" + reader.take().text};
  if (reader.at(TokenKind::string)) return Expr{.form = Form::string, .text = reader.expect_string()};
  if (reader.at(TokenKind::binary)) return Expr{.form = Form::binary, .text = reader.take().text};
  if (!reader.at(TokenKind::word)) return std::nullopt;
  if (reader.accept("NULL")) return Expr{.form = Form::null};
  if (reader.accept("TRUE")) return Expr{.form = Form::boolean, .text = "true"};
  if (reader.accept("FALSE")) return Expr{.form = Form::boolean, .text = "false"};
  if (reader.at("INTERVAL") && (reader.at(TokenKind::string, 1) || at_interval_part(reader, 1)))
    return read_interval(reader);
  if (reader.at(TokenKind::string, 1) && reader.at_any({"DATE", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ"})) {
    Expr literal{.form = Form::typed, .type = read_type(reader)};
    literal.text = reader.expect_string();
    return literal;
  }
  return std::nullopt;
}

TypeName read_type(TokenReader& reader) {
  const TokenReader::Nesting nesting(reader);
  const std::size_t first = reader.position();
  TypeName type{.name = upper_cased(reader.expect_name("a type").text)};
  if (type.name == "ARRAY" || type.name == "MAP") {
    reader.expect("<");
    type.members.push_back(read_type(reader));
    if (type.name == "MAP") {
      reader.expect(",");
      type.members.push_back(read_type(reader));
    }
    reader.expect(">");
  } else if (type.name == "STRUCT" && !reader.accept("<>")) {
    reader.expect("<");
    if (!reader.at(">")) type.members = reader.comma_list(read_field);
    reader.expect(">");
  } else if (type.name == "INTERVAL" && at_unit(reader)) {
    type.name += " " + read_units(reader);
  } else if (reader.at("(")) {
    type.parameters = reader.list_in_parentheses(read_type_parameter);
  }
  type.span = reader.span_from(first);
  return type;
}

TypeName read_field(TokenReader& reader) {
  Name name = reader.expect_name("a field's name");
  reader.accept(":");
  TypeName type = read_type(reader);
  type.field = std::move(name);
  reader.accept("NOT", "NULL");
  if (reader.accept("COMMENT")) type.comment = reader.expect_string();
  return type;
}

}  // namespace galley::sql
