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
  for (const char c : value) {
    if (escaped.contains(c)) {
      text += {'\\', letters[escaped.find(c)]};
    } else if (static_cast<unsigned char>(c) < ' ') {
      text += formatted("\\u{:04X}", static_cast<int>(c));
    } else {
      text += c;
    }
  }
  return text + "'";
}

void TextWriter::put(const Name& name) {
  if (!name.quoted && !name.text.empty() && std::ranges::all_of(name.text, is_word_character)) return put(name.text);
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
}

void TextWriter::put_in_parentheses_if(bool needed, const Expr& expr) {
  write(needed ? "(" : "", expr, needed ? ")" : "");
}

void TextWriter::put_interval(const Expr& interval) {
  write("INTERVAL");
  for (std::size_t at = 0; at < interval.args.size(); at += 2)
    write(" ", interval.args[at], " ", interval.args[at + 1].text);
}

void TextWriter::put_operation(const Expr& operation) {
  const bool negated = is_negated_predicate(operation);
  const Expr& node = negated ? operation.args[0] : operation;
  const Binding own = binding(node);
  const auto put_operand = [&](const Expr& operand) { put_in_parentheses_if(binding(operand) <= own, operand); };
  const Expr& first = node.args[0];
  if (own == Binding::negation) {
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
    const bool would_merge = is_operation(first, node.text) && (own < Binding::negation || node.text == "||");
    put_in_parentheses_if(binding(first) < own || would_merge, first);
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
  const std::string word = upper_case(call.text);
  const bool has_unit = call.args.size() > 1 && call.args[0].form == Form::string;
  write(Name{call.text}, "(", call.clauses && call.clauses->distinct ? "DISTINCT " : "");
  if (has_unit && word == "EXTRACT" && call.args.size() == 2) {
    write(Name{call.args[0].text}, " FROM ");
    put_in_parentheses_if(binding(call.args[1]) <= Binding::predicate, call.args[1]);
  } else if (has_unit && (word == "TIMESTAMPADD" || word == "TIMESTAMPDIFF") && call.args.size() == 3) {
    write(Name{call.args[0].text}, ", ", call.args[1], ", ", call.args[2]);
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
  for (; rest.size() >= 2; rest = rest.subspan(2)) write(" WHEN ", rest[0], " THEN ", rest[1]);
  if (!rest.empty()) write(" ELSE ", rest[0]);
  write(" END");
}

void TextWriter::put(const Expr& expr) {
  switch (expr.form) {
    case Form::null:
      return write("NULL");
    case Form::boolean:
    case Form::number:
      return write(upper_case(expr.text));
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
      return put_path(expr.names);
    case Form::star:
      put_path(expr.names);
      return write(expr.names.empty() ? "*" : ".*");
    case Form::field:
      put_in_parentheses_if(!takes_suffix(expr.args[0]) || expr.args[0].form == Form::name, expr.args[0]);
      return write(".", Name{expr.text});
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
      return write(expr.text, "(", expr.args[0], " AS ", *expr.type, ")");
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
