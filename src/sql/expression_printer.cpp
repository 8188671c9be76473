#include <ranges>

#include "base/unicode.h"
#include "sql/grammar.h"
#include "sql/text_writer.h"

namespace galley::sql {
namespace {

using Form = Expr::Form;

bool is_operation(const Expr& expr, std::string_view name) { return expr.form == Form::operation && expr.text == name; }

bool is_predicate(const Expr& expr) {
  if (expr.form != Form::operation) return expr.form == Form::in_query;
  return expr.text != "NOT" && expr.text != "~" && !binding_of(expr.text);
}

/// Whether it is a NOT that is written inside its predicate, as in `x IS NOT NULL`.
bool is_negated_predicate(const Expr& expr) { return is_operation(expr, "NOT") && is_predicate(expr.args[0]); }

Binding binding(const Expr& expr) {
  if (expr.form == Form::lambda) return Binding::disjunction;
  if (is_predicate(expr) || is_negated_predicate(expr)) return Binding::predicate;
  if (expr.form != Form::operation) return Binding::primary;
  if (expr.args.size() == 1) return expr.text == "NOT" ? Binding::negation : Binding::sign;
  return *binding_of(expr.text);
}

/// Whether `.field` or `[index]` can follow it. A number would take in the point, or a sign before it.
bool takes_suffix(const Expr& expr) { return binding(expr) == Binding::primary && expr.form != Form::number; }

/// Dialects and readers disagree on how tightly these bind, so among other operators they get parentheses.
bool is_disputed(const Expr& expr) {
  const Binding own = binding(expr);
  return (own >= Binding::bit_or && own <= Binding::bit_and) || is_operation(expr, "||");
}

/// Takes about as much off `room` as the text is wide, but stops once there is none.
void take_room(const Expr& expr, int& room) {
  room -= static_cast<int>(expr.text.size()) + (expr.type ? 12 : 2);
  for (const Name& name : expr.names) room -= static_cast<int>(name.text.size());
  if (expr.form == Form::case_when || expr.form == Form::case_value) room -= 6 + 4 * static_cast<int>(expr.args.size());
  if (expr.query) room = -1;
  for (auto part = expr.args.begin(); part != expr.args.end() && room >= 0; ++part) take_room(*part, room);
}

bool needs_no_quotes(std::string_view name) {
  for (std::size_t at = 0; at < name.size(); at += std::max(variable_length(name.substr(at)), 1UZ)) {
    if (!is_word_character(name[at]) && variable_length(name.substr(at)) == 0) return false;
  }
  return !name.empty();
}

/// For a name of which the tree has only the text, and which might be read as a number.
Name name_for(const std::string& text) { return {.text = text, .quoted = text.find_first_of("0123456789") == 0}; }

/// Wherever a name stands, printing may put a parenthesis or a keyword beside it that makes one of these start a query.
bool could_start_query(std::string_view name) {
  constexpr std::array words{"SELECT", "FROM", "VALUES", "WITH", "TABLE", "LATERAL"};
  return std::ranges::any_of(words, [&](std::string_view word) { return equal_ignoring_case(word, name); });
}

/// In an expression these too are names only by the tokens around them.
bool could_be_keyword(const Expr& name) {
  if (name.names.size() > 1) return false;
  constexpr std::array words{"DISTINCT", "CASE",  "WHEN",   "THEN",      "ELSE",    "INTERVAL", "NOT",
                             "AND",      "OR",    "AS",     "IS",        "IN",      "BETWEEN",  "LIKE",
                             "ILIKE",    "RLIKE", "REGEXP", "BOTH",      "LEADING", "TRAILING", "WHERE",
                             "HAVING",   "JOIN",  "UNION",  "INTERSECT", "EXCEPT",  "MINUS"};
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return equal_ignoring_case(word, name.names[0].text); });
}

/// The words between a predicate's first operand and its others.
std::string predicate_words(std::string words, bool negated) {
  if (!negated) return words;
  if (words.starts_with("IS ")) return words.insert(3, "NOT ");
  if (words.ends_with(" ANY") || words.ends_with(" ALL")) {
    words.replace(words.size() - 3, 3, words.ends_with("ANY") ? "ALL" : "ANY");
  }
  return "NOT " + words;
}

}  // namespace

std::string quoted_string(std::string_view value) {
  constexpr std::string_view escaped = "\\'\n\r\t";
  constexpr std::string_view letters = "\\'nrt";
  std::string text = "'";
  for (const char& c : value) {
    const std::string_view rest(&c, value.data() + value.size());
    // Spark would take it for a variable.
    const bool looks_like_variable = rest.starts_with("${") && variable_length(rest) == 0;
    if (escaped.contains(c)) {
      text += {'\\', letters[escaped.find(c)]};
    } else if (static_cast<unsigned char>(c) < ' ' || looks_like_variable) {
      text += formatted("\\u{:04X}", static_cast<int>(c));
    } else {
      text += c;
    }
  }
  return text + "'";
}

bool TextWriter::is_long(const Expr& expr) const {
  constexpr int line_width = 100;
  constexpr std::size_t deepest_break = 20;
  if (!comments_.empty() && comments_.front().offset > expr.span.begin && comments_.front().offset < expr.span.end)
    return true;
  int room = line_width - 2 * static_cast<int>(depth_);
  take_room(expr, room);
  return room < 0 && depth_ < deepest_break;
}

void TextWriter::put(const Name& name) {
  if (!name.quoted && needs_no_quotes(name.text) && !could_start_query(name.text)) return put(name.text);
  text_ += '`';
  for (const char c : name.text) text_.append(c == '`' ? 2 : 1, c);
  text_ += '`';
}

void TextWriter::put_path(const std::vector<Name>& names) {
  for (const Name& name : names) write(&name == names.data() ? "" : ".", name);
}

void TextWriter::put(const TypeName& type) {
  if (type.field) write(type.field, " ");
  write(type.name);
  if (!type.members.empty() || type.name == "STRUCT") write("<", type.members, ">");
  if (!type.parameters.empty()) {
    write("(", type.parameters | std::views::transform([](int n) {
                 return std::to_string(n);
               }) | std::ranges::to<std::vector>(),
          ")");
  }
  if (type.comment) write(" COMMENT ", quoted_string(*type.comment));
}

void TextWriter::put_in_parentheses_if(bool needed, const Expr& expr) {
  write(needed ? "(" : "", expr, needed ? ")" : "");
}

void TextWriter::put_interval(const Expr& interval) {
  write("INTERVAL");
  for (std::size_t at = 0; at < interval.args.size(); at += 2)
    write(" ", interval.args[at], " ", interval.args[at + 1].text);
}

void TextWriter::put_connective(const Expr& operation) {
  const bool breaks = is_long(operation);
  for (const Expr& operand : operation.args) {
    const auto put_operand = [&] { put_in_parentheses_if(binding(operand) <= binding(operation), operand); };
    if (&operand == operation.args.data()) {
      put_operand();
    } else if (breaks) {
      indented([&] {
        start_line(operand.span.begin);
        write(operation.text, " ");
        put_operand();
      });
    } else {
      write(" ", operation.text, " ");
      put_operand();
    }
  }
}

void TextWriter::put_operation(const Expr& operation) {
  const bool negated = is_negated_predicate(operation);
  const Expr& node = negated ? operation.args[0] : operation;
  const Binding own = binding(node);
  const auto is_unclear = [&](const Expr& operand) {
    return binding(operand) < Binding::sign && operand.text != node.text && (is_disputed(node) || is_disputed(operand));
  };
  const auto put_operand = [&](const Expr& operand) {
    put_in_parentheses_if(binding(operand) <= own || is_unclear(operand), operand);
  };
  const Expr& first = node.args[0];
  if (own < Binding::negation) {
    put_connective(node);
  } else if (own == Binding::negation) {
    write("NOT ");
    put_in_parentheses_if(binding(first) < own, first);
  } else if (own == Binding::sign) {
    // Two minus signs would start a comment, and one would become a part of a number.
    write(node.text);
    put_in_parentheses_if(binding(first) <= own || first.form == Form::number, first);
  } else if (node.form == Form::in_query) {
    node.args.size() == 1 ? put_operand(first) : put_tuple(node.args);
    write(" ", predicate_words("IN", negated), " ", node.query);
  } else if (own != Binding::predicate) {
    const bool would_merge = is_operation(first, "||") && node.text == "||";
    put_in_parentheses_if(binding(first) < own || would_merge || is_unclear(first), first);
    for (const Expr& operand : node.args | std::views::drop(1)) {
      write(" ", node.text, " ");
      put_operand(operand);
    }
  } else {
    put_operand(first);
    write(" ", predicate_words(node.text, negated));
    const bool has_list = node.text == "IN" || node.text.ends_with(" ANY") || node.text.ends_with(" ALL");
    for (std::size_t at = 1; at < node.args.size(); ++at) {
      if (has_list) {
        write(at == 1 ? " (" : ", ", node.args[at], at + 1 == node.args.size() ? ")" : "");
        continue;
      }
      write(at == 1 ? " " : node.text == "BETWEEN" ? " AND " : " ESCAPE ");
      put_operand(node.args[at]);
    }
  }
}

void TextWriter::put_call(const Expr& call) {
  const std::string word = upper_cased(call.text);
  const bool has_unit = call.args.size() > 1 && call.args[0].form == Form::string;
  const bool trims_a_side = (word == "LTRIM" || word == "RTRIM") && call.args.size() == 2;
  const bool trims = (trims_a_side || (word == "BTRIM" && call.args.size() == 2)) && !call.clauses;
  write(name_for(trims ? "trim" : call.text), "(", call.clauses && call.clauses->distinct ? "DISTINCT " : "");
  if (trims) {
    // Dialects differ in the order of the plain arguments.
    const Expr& characters = call.args[trims_a_side ? 0 : 1];
    const Expr& subject = call.args[trims_a_side ? 1 : 0];
    write(word == "LTRIM" ? "LEADING " : word == "RTRIM" ? "TRAILING " : "BOTH ");
    put_in_parentheses_if(binding(characters) <= Binding::predicate, characters);
    write(" FROM ");
    put_in_parentheses_if(binding(subject) <= Binding::predicate, subject);
  } else if (has_unit && word == "EXTRACT" && call.args.size() == 2) {
    write(name_for(call.args[0].text), " FROM ");
    put_in_parentheses_if(binding(call.args[1]) <= Binding::predicate, call.args[1]);
  } else if (has_unit && (word == "TIMESTAMPADD" || word == "TIMESTAMPDIFF") && call.args.size() == 3) {
    write(name_for(call.args[0].text), ", ", call.args[1], ", ", call.args[2]);
  } else {
    write(call.args);
  }
  write(")");
  if (!call.clauses) return;
  const CallClauses& clauses = *call.clauses;
  if (!clauses.within_group.empty()) write(" WITHIN GROUP (ORDER BY ", clauses.within_group, ")");
  if (clauses.filter) write(" FILTER (WHERE ", *clauses.filter, ")");
  if (clauses.ignore_nulls) write(*clauses.ignore_nulls ? " IGNORE NULLS" : " RESPECT NULLS");
  if (clauses.over) write(" OVER ", *clauses.over);
}

void TextWriter::put_case(const Expr& choice) {
  std::span rest(choice.args);
  write("CASE");
  if (choice.form == Form::case_value) {
    write(" ", rest[0]);
    rest = rest.subspan(1);
  }
  const bool breaks = is_long(choice);
  const auto part = [&](const auto&... parts) { breaks ? line(parts...) : write(" ", parts...); };
  indented([&] {
    for (; rest.size() >= 2; rest = rest.subspan(2)) part("WHEN ", rest[0], " THEN ", rest[1]);
    if (!rest.empty()) part("ELSE ", rest[0]);
  });
  part("END");
}

void TextWriter::put(const Expr& expr) {
  switch (expr.form) {
    case Form::null:
      return write("NULL");
    case Form::boolean:
    case Form::number:
      return write(upper_cased(expr.text));
    case Form::string:
      return write(quoted_string(expr.text));
    case Form::binary:
      write("X'");
      for (const char c : expr.text) write(formatted("{:02X}", static_cast<unsigned char>(c)));
      return write("'");
    case Form::typed:
      return write(*expr.type, " ", quoted_string(expr.text));
    case Form::interval:
      return put_interval(expr);
    case Form::parameter:
      return write("$", Name{expr.text});
    case Form::name:
      return could_be_keyword(expr) ? put(Name{.text = expr.names[0].text, .quoted = true}) : put_path(expr.names);
    case Form::star:
      put_path(expr.names);
      return write(expr.names.empty() ? "*" : ".*");
    case Form::field:
      put_in_parentheses_if(!takes_suffix(expr.args[0]) || expr.args[0].form == Form::name, expr.args[0]);
      return write(".", name_for(expr.text));
    case Form::subscript:
      put_in_parentheses_if(!takes_suffix(expr.args[0]), expr.args[0]);
      write("[");
      put_in_parentheses_if(binding(expr.args[1]) <= Binding::predicate, expr.args[1]);
      return write("]");
    case Form::operation:
    case Form::in_query:
      return put_operation(expr);
    case Form::call:
      return put_call(expr);
    case Form::cast:
      write(expr.text, "(", expr.args[0], " AS ", *expr.type);
      if (expr.args.size() > 1) write(" FORMAT ", expr.args[1]);
      return write(")");
    case Form::case_when:
    case Form::case_value:
      return put_case(expr);
    case Form::row:
      return write("(", expr.args, ")");
    case Form::alias:
      write(expr.args[0], " AS ");
      return put_tuple(expr.names);
    case Form::lambda:
      put_tuple(expr.names);
      return write(" -> ", expr.args[0]);
    case Form::subquery:
      return write(expr.query);
    case Form::exists:
      return write("EXISTS ", expr.query);
  }
}

void TextWriter::put(const SortItem& item) {
  write(item.value, item.descending ? " DESC" : "");
  if (item.nulls_first) write(*item.nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

void TextWriter::put(const FrameBound& bound) {
  using enum FrameBound::Form;
  if (bound.form == current_row) return write("CURRENT ROW");
  bound.offset ? write(*bound.offset) : write("UNBOUNDED");
  write(bound.form < current_row ? " PRECEDING" : " FOLLOWING");
}

void TextWriter::put(const WindowSpec& window) {
  if (window.base) return write(window.base);
  write("(");
  const auto blank = [&] { return text_.ends_with('(') ? "" : " "; };
  if (!window.partition_by.empty()) write("PARTITION BY ", window.partition_by);
  if (!window.order_by.empty()) write(blank(), "ORDER BY ", window.order_by);
  if (const auto& frame = window.frame) {
    write(blank(), frame->rows ? "ROWS" : "RANGE", " BETWEEN ", frame->start, " AND ", frame->end);
  }
  write(")");
}

}  // namespace galley::sql
