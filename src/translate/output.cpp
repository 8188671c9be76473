#include "translate/output.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "sql/printer.h"
#include "translate/comments.h"

namespace galley::translate {
namespace {

using Comments = std::span<const sql::Comment>;

std::string set_statement(const Setting& setting) { return formatted("SET {}={};\n", setting.name, setting.value); }

std::string lines_of(Comments comments) {
  std::string text;
  for (const sql::Comment& comment : comments) text.append(comment.text).append("\n");
  return text;
}

std::size_t count_leading(Comments comments, const Outcome& outcome) {
  return static_cast<std::size_t>(
      std::ranges::count_if(comments, [&](auto& one) { return one.offset <= outcome.begin; }));
}

/// Of several statements the longest has the user's query, and so gets the comments that were inside.
std::string print_statements(const Outcome& outcome, Comments comments, std::string_view last_ending) {
  const std::vector<sql::Statement>& statements = outcome.translated.statements;
  if (statements.size() == 1) return sql::print(statements[0], comments, last_ending);
  const auto longest = std::ranges::max_element(statements, {}, [](auto& one) { return sql::print(one).size(); });
  const std::size_t leading = count_leading(comments, outcome);
  std::string text = lines_of(comments.first(leading));
  for (const sql::Statement& statement : statements) {
    const bool is_last = &statement == &statements.back();
    text += sql::print(statement, &statement == &*longest ? comments.subspan(leading) : Comments(),
                       is_last ? last_ending : ";");
    if (!is_last) text += '\n';
  }
  return text;
}

std::string with_suggestion(const Finding& finding) {
  return finding.suggestion.empty() ? finding.text : formatted("{}. Suggestion: {}", finding.text, finding.suggestion);
}

/// The user's comments, with the warnings above the statement and the remarks in their places.
std::vector<sql::Comment> all_comments(const Outcome& outcome) {
  std::vector<sql::Comment> all = outcome.comments;
  if (outcome.translated.statements.empty() && !outcome.written.empty()) all.resize(count_leading(all, outcome));
  const auto add_above = [&](std::string_view text) { all.push_back({outcome.begin, commented_out(text), true}); };
  if (const auto& refusal = outcome.refusal) {
    add_above(formatted("REFUSED at {}: {}", refusal->place, refusal->finding.text));
    add_above("Suggestion: " + refusal->finding.suggestion);
  }
  for (const Notice& warning : outcome.warnings)
    add_above(formatted("WARNING at {}: {}", warning.place, with_suggestion(warning.finding)));
  for (const sql::Comment& remark : outcome.remarks) {
    // It may quote a name, which may hold a line break.
    all.push_back({std::max(remark.offset, outcome.begin), commented_out(trimmed(remark.text.substr(2)))});
  }
  std::ranges::stable_sort(all, {}, &sql::Comment::offset);
  return all;
}

/// Whatever is put after the text must not become a part of its last comment.
void close_last_comment(std::string& text, Comments comments) {
  if (comments.empty() || !comments.back().text.starts_with("--") || !text.ends_with(comments.back().text)) return;
  text.resize(text.size() - comments.back().text.size());
  text += "/* ";
  for (const char c : trimmed(std::string_view(comments.back().text).substr(2))) {
    if ((c == '/' && text.back() == '*') || (c == '*' && text.back() == '/')) text += ' ';
    text += c;
  }
  text += " */";
}

}  // namespace

std::vector<Setting> basic_settings(const Target& target) {
  return {{"spark.sql.session.timeZone", "UTC"}, {"spark.sql.ansi.enabled", target.ansi ? "true" : "false"}};
}

void SparkScript::begin_file(std::string_view name, bool leaves_database) {
  body_ += formatted("\n{}\n{}", commented_out(formatted("File {}", name)), leaves_database ? "USE default;\n" : "");
}

void SparkScript::add(const Outcome& outcome) {
  const std::vector<sql::Comment> comments = all_comments(outcome);
  if (outcome.written.empty() && comments.empty()) return;
  body_ += '\n';
  if (outcome.translated.statements.empty()) {
    body_ += lines_of(comments);
    if (!outcome.written.empty()) body_ += commented_out(outcome.written) + '\n';
    return;
  }
  for (const Setting& setting : outcome.translated.settings) {
    const auto [known, is_new] = in_force_.emplace(setting.name, setting.value);
    // Only a change of value is stated below the top.
    if (is_new || known->second != setting.value) (is_new ? top_ : body_) += set_statement(setting);
    known->second = setting.value;
  }
  body_.append(print_statements(outcome, comments, ";")).append("\n");
}

std::string SparkScript::text() const {
  std::string text(first_line);
  for (const Setting& setting : basic_settings({})) text += set_statement(setting);
  return text + top_ + body_;
}

std::string json_line(const Outcome& outcome) {
  const auto told = [](const Notice& notice) {
    return formatted("{}: {}", notice.place, with_suggestion(notice.finding));
  };
  if (outcome.written.empty()) return {};
  if (outcome.refusal) return formatted("{{\"error\": {}}}\n", json_string(told(*outcome.refusal)));
  std::string text;
  if (!outcome.translated.statements.empty()) {
    for (const Setting& setting : outcome.translated.settings) text += set_statement(setting);
    text += print_statements(outcome, outcome.comments, "");
    close_last_comment(text, outcome.comments);
  }
  std::vector<std::string> warnings;
  warnings.reserve(outcome.warnings.size());
  for (const Notice& warning : outcome.warnings) warnings.push_back(told(warning));
  return formatted("{{\"sql\": {}, \"warnings\": {}}}\n", json_string(text), json_strings(warnings));
}

}  // namespace galley::translate
