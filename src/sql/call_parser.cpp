#include "base/unicode.h"
#include "sql/grammar.h"

// Calls, with the special forms that stand for them, and windows.
namespace galley::sql {
namespace {

using Form = Expr::Form;
using TokenKind = Token::Kind;

/// A word such as the `day` of `EXTRACT(day FROM d)`, as a string.
Expr read_unit(TokenReader& reader) {
  const Name name = reader.expect_name("a unit of time");
  return {Form::string, name.span, name.text};
}

Expr read_argument(TokenReader& reader) {
  if (reader.at("=>", 1)) reader.refuse("a named argument", "give the arguments in their order");
  return read_expression(reader);
}

/// Whether the word comes among the arguments that are next, outside any further parentheses.
bool has_keyword(const TokenReader& reader, std::string_view word) {
  std::size_t ahead = 0;
  while (!reader.at_any({word, ")", ","}, ahead) && !reader.at(TokenKind::end, ahead)) {
    ahead = reader.at("(", ahead) ? reader.after_parentheses(ahead) : ahead + 1;
  }
  return reader.at(word, ahead);
}

void read_trim(TokenReader& reader, Expr& call) {
  const std::string side = reader.at_any({"BOTH", "LEADING", "TRAILING"}) ? reader.take().word : "BOTH";
  if (!reader.at("FROM")) call.args.push_back(read_value(reader));
  reader.expect("FROM");
  call.args.insert(side == "BOTH" ? call.args.begin() : call.args.end(), read_value(reader));
  call.text = side == "BOTH" ? "btrim" : side == "LEADING" ? "ltrim" : "rtrim";
}

/// Values with these words between them. The last word and its value may be left out if `last_is_optional`.
void read_with_keywords(TokenReader& reader, Expr& call, Words words, bool last_is_optional) {
  call.args.push_back(read_value(reader));
  for (const std::string_view word : words) {
    if (last_is_optional && word == *std::rbegin(words) && reader.at(")")) return;
    reader.expect(word);
    call.args.push_back(read_value(reader));
  }
}

bool at_unit_of_time(const TokenReader& reader) {
  return reader.at(",", 1) && reader.at_any({"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR", "MINUTE",
                                             "SECOND", "MILLISECOND", "MICROSECOND"});
}

void read_timestamp_arithmetic(TokenReader& reader, Expr& call, bool adds) {
  call.args.push_back(read_unit(reader));
  reader.expect(",");
  for (Expr& argument : reader.comma_list(read_argument)) call.args.push_back(std::move(argument));
  if (call.args.size() == 3) {
    call.text = adds ? "timestampadd" : "timestampdiff";
    call.args[0].text = upper_cased(call.args[0].text);
  } else {
    // In `datediff(day, start)` it is a column.
    Expr& first = call.args[0];
    first = {.form = Form::name, .span = first.span, .names = {{first.text, first.span}}};
  }
}

bool accept_special_form(TokenReader& reader, Expr& call, std::string_view word) {
  const auto is_any = [&](Words words) { return std::ranges::contains(words, word); };
  if (word == "EXTRACT" && reader.at("FROM", 1)) {
    call.args.push_back(reader.at(TokenKind::string) ? read_value(reader) : read_unit(reader));
    reader.expect("FROM");
    call.args.push_back(read_value(reader));
  } else if (is_any({"SUBSTRING", "SUBSTR"}) && has_keyword(reader, "FROM")) {
    read_with_keywords(reader, call, {"FROM", "FOR"}, true);
  } else if (word == "OVERLAY" && has_keyword(reader, "PLACING")) {
    read_with_keywords(reader, call, {"PLACING", "FROM", "FOR"}, true);
  } else if (word == "POSITION" && has_keyword(reader, "IN")) {
    read_with_keywords(reader, call, {"IN"}, false);
  } else if (word == "TRIM" && has_keyword(reader, "FROM")) {
    read_trim(reader, call);
  } else if (is_any({"TIMESTAMPADD", "DATEADD", "DATE_ADD", "TIMESTAMPDIFF", "DATEDIFF", "DATE_DIFF"}) &&
             at_unit_of_time(reader)) {
    read_timestamp_arithmetic(reader, call, word.ends_with("ADD"));
  } else if (word == "STRUCT" && !reader.at(")")) {
    call.args = reader.comma_list(read_named_expression);
  } else {
    return false;
  }
  return true;
}

CallClauses& clauses_of(Expr& call) {
  if (!call.clauses) call.clauses = CallClauses();
  return *call.clauses;
}

void accept_null_treatment(TokenReader& reader, Expr& call) {
  if (reader.accept("IGNORE", "NULLS")) {
    clauses_of(call).ignore_nulls = true;
  } else if (reader.accept("RESPECT", "NULLS")) {
    clauses_of(call).ignore_nulls = false;
  }
}

void read_arguments(TokenReader& reader, Expr& call) {
  if (reader.accept("DISTINCT")) {
    clauses_of(call).distinct = true;
  } else if (at_expression(reader, 1)) {
    reader.accept("ALL");
  }
  if (!reader.at(")")) call.args = reader.comma_list(read_argument);
  accept_null_treatment(reader, call);
  if (reader.at("ORDER")) reader.refuse("ORDER BY among a function's arguments");
}

void accept_clauses(TokenReader& reader, Expr& call) {
  if (reader.at("(", 2) && reader.accept("WITHIN", "GROUP")) {
    reader.expect("(");
    reader.expect("ORDER");
    reader.expect("BY");
    clauses_of(call).within_group = reader.comma_list(read_sort_item);
    reader.expect(")");
  }
  if (reader.accept("FILTER", "(")) {
    reader.expect("WHERE");
    clauses_of(call).filter = read_expression(reader);
    reader.expect(")");
  }
  accept_null_treatment(reader, call);
  const bool has_window = reader.at("(", 1) || (reader.at_name(1) && !at_clause(reader, 1));
  if (has_window && reader.accept("OVER")) clauses_of(call).over = read_window(reader);
}

FrameBound read_bound(TokenReader& reader) {
  using enum FrameBound::Form;
  if (reader.accept("CURRENT", "ROW")) return {current_row};
  if (reader.accept("UNBOUNDED", "PRECEDING")) return {unbounded_preceding};
  if (reader.accept("UNBOUNDED", "FOLLOWING")) return {unbounded_following};
  Expr offset = read_expression(reader);
  if (reader.accept("PRECEDING")) return {preceding, std::move(offset)};
  if (!reader.accept("FOLLOWING")) reader.fail("PRECEDING or FOLLOWING");
  return {following, std::move(offset)};
}

Frame read_frame(TokenReader& reader) {
  const std::size_t first = reader.position();
  Frame frame{.rows = reader.take().word == "ROWS"};
  const bool has_end = reader.accept("BETWEEN");
  frame.start = read_bound(reader);
  if (has_end) {
    reader.expect("AND");
    frame.end = read_bound(reader);
  }
  if (reader.at("EXCLUDE")) reader.refuse("EXCLUDE in a window's frame");
  frame.span = reader.span_from(first);
  return frame;
}

WindowSpec read_window_parts(TokenReader& reader) {
  WindowSpec window;
  if (reader.at_name() && reader.at(")", 1)) {
    // It is printed without its parentheses, where a word that begins a clause would be no name.
    window.base = reader.expect_name("a window's name");
    window.base.quoted = true;
    return window;
  }
  if (reader.at_name() && reader.at_any({"ORDER", "ROWS", "RANGE"}, 1)) reader.refuse("adding to a named window");
  if (reader.accept("PARTITION", "BY") || reader.accept("DISTRIBUTE", "BY") || reader.accept("CLUSTER", "BY")) {
    window.partition_by = reader.comma_list(read_expression);
  }
  if (reader.accept("ORDER", "BY") || reader.accept("SORT", "BY")) window.order_by = reader.comma_list(read_sort_item);
  if (reader.at("GROUPS")) reader.refuse("a GROUPS frame");
  if (reader.at_any({"ROWS", "RANGE"})) window.frame = read_frame(reader);
  return window;
}

}  // namespace

Expr read_call(TokenReader& reader) {
  const std::size_t first = reader.position();
  const std::string& word = reader.peek().word;
  Expr call{.form = Form::call, .text = reader.expect_name("a function's name").text};
  reader.expect("(");
  if (!accept_special_form(reader, call, word)) read_arguments(reader, call);
  reader.expect(")");
  accept_clauses(reader, call);
  call.span = reader.span_from(first);
  return call;
}

WindowSpec read_window(TokenReader& reader) {
  const std::size_t first = reader.position();
  WindowSpec window =
      reader.at("(") ? reader.in_parentheses(read_window_parts) : WindowSpec{.base = reader.expect_name("a window")};
  window.span = reader.span_from(first);
  return window;
}

SortItem read_sort_item(TokenReader& reader) {
  SortItem item{.value = read_expression(reader)};
  item.descending = !reader.accept("ASC") && reader.accept("DESC");
  if (reader.accept("NULLS")) {
    item.nulls_first = reader.accept("FIRST");
    if (!*item.nulls_first && !reader.accept("LAST")) reader.fail("FIRST or LAST");
  }
  return item;
}

}  // namespace galley::sql
