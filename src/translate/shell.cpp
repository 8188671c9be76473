#include "translate/shell.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/lexer.h"
#include "translate/script.h"

namespace galley::translate {
namespace {

using StretchForm = Stretch::Form;

constexpr auto commands = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"connect", "remove it: the Spark that runs the script is chosen when it is started"},
    {"source", "translate that file too, and run it at this point"},
    {"src", "translate that file too, and run it at this point"},
    {"shell", "run the command from the job that starts the script"},
    {"!", "run the command from the job that starts the script"},
    {"profile", "remove it, and look at Spark's pages"},
    {"summary", "remove it, and look at Spark's pages"},
    {"quit", "remove it, and all that follows it"},
    {"exit", "remove it, and all that follows it"},
    {"rerun", "write the statement again"},
    {"@", "write the statement again"},
    {"history", "remove it"},
    {"help", "remove it"},
    {"tip", "remove it"},
    {"version", "write SELECT version()"},
});

/// The length of the `var:` or `hivevar:` that the text begins with, else 0.
std::size_t prefix_length(std::string_view text) {
  for (const std::string_view prefix : {"var:", "hivevar:"}) {
    if (equal_ignoring_case(text.substr(0, prefix.size()), prefix)) return prefix.size();
  }
  return 0;
}

std::string without_comments(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const Stretch stretch = first_stretch(text);
    kept += stretch.form == StretchForm::comment ? " " : stretch.text;
    text.remove_prefix(stretch.text.size());
  }
  return kept;
}

}  // namespace

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, sql::is_word_character)};
}

std::size_t Expansion::written_offset(std::size_t offset) const {
  const auto after = std::ranges::upper_bound(edits, offset, {}, &Edit::begin);
  if (after == edits.begin()) return offset;
  const Edit& edit = *std::prev(after);
  return offset < edit.end ? edit.written_begin : edit.written_end + (offset - edit.end);
}

void Shell::define(std::string_view name, std::string_view value) {
  const Target target;
  const Options options;
  const Catalog catalog;
  Context context(target, options, catalog);
  Expansion expansion;
  expand(context, value, expansion);
  variables_[lower_cased(name)] = std::move(expansion.text);
}

std::string Shell::value_of(Context& context, const std::string& name) const {
  const auto found = variables_.find(name);
  std::string value = found != variables_.end() ? found->second : formatted("{}{}}}", sql::variable_start, name);
  for (std::size_t at = value.find(sql::variable_start); at != npos; at = value.find(sql::variable_start, at + 1)) {
    context.warn("variable",
                 formatted("the variable {0} has no value here: start Spark with --hivevar {0}=VALUE, where the value "
                           "is a name or a literal, as it is not translated; or translate with --var {0}=VALUE",
                           leading_word(std::string_view(value).substr(at + sql::variable_start.size()))));
  }
  return value;
}

/// `${` is at `at`. Gives the offset after what it has dealt with.
std::size_t Shell::expand_reference(Context& context, std::string_view written, std::size_t at, bool is_quoted,
                                    Expansion& into) const {
  context.offset = static_cast<std::uint32_t>(into.text.size());
  const std::size_t prefix = prefix_length(written.substr(at + 2));
  const std::string_view name = leading_word(written.substr(at + 2 + prefix));
  const std::size_t end = at + 2 + prefix + name.size() + 1;
  const bool is_whole = !name.empty() && written.substr(end - 1).starts_with('}');
  if (at > 0 && written[at - 1] == '\\') {
    if (sql::variable_length(written.substr(at)) > 0) {
      context.refuse("variable", "Spark would take this escaped text for a variable",
                     "write it in two parts: concat('$', '{hivevar:name}')");
    }
  } else if (is_whole && prefix > 0) {
    const std::size_t begin = into.text.size();
    into.text += value_of(context, lower_cased(name));
    into.edits.push_back({begin, into.text.size(), at, end});
    return end;
  } else if (!is_quoted) {
    context.refuse("variable", "this is not a variable of impala-shell", "write ${var:name}");
  } else if (is_whole && !is_digit(name[0])) {
    context.warn("variable", formatted("${{{0}}} stays plain text; if it is a variable, write ${{var:{0}}}", name));
  }
  into.text += '$';
  return at + 1;
}

void Shell::expand(Context& context, std::string_view written, Expansion& into) const {
  const auto check_size = [&](std::size_t bytes) {
    if (bytes <= max_statement_bytes) return;
    context.refuse("limit", formatted("the statement is longer than {} MiB", max_statement_bytes >> 20),
                   "divide it into several");
  };
  check_size(written.size());
  std::size_t done = 0;
  for (std::size_t at = written.contains("${") ? 0 : npos; at < written.size();) {
    const Stretch stretch = first_stretch(written.substr(at));
    const std::string_view searched = written.substr(0, at + stretch.text.size());
    while (stretch.form != StretchForm::comment && (at = searched.find("${", at)) != npos) {
      into.text += written.substr(done, at - done);
      at = done = expand_reference(context, written, at, stretch.form != StretchForm::code, into);
      check_size(into.text.size());
    }
    at = searched.size();
  }
  into.text += written.substr(done);
  check_size(into.text.size());
}

bool Shell::run_command(Context& context, std::string_view statement) {
  const std::string word = lower_cased(std::string(statement.substr(0, std::max(leading_word(statement).size(), 1UZ))));
  for (const auto& [name, suggestion] : commands) {
    if (word == name)
      context.refuse("shell command", formatted("{} is a command of impala-shell, and not SQL", name), suggestion);
  }
  if (word != "set" && word != "unset") return false;
  const std::string plain = without_comments(statement.substr(word.size()));
  std::string_view rest = trimmed(plain);
  if (prefix_length(rest) == 0) return false;
  rest.remove_prefix(prefix_length(rest));
  const std::string name = lower_cased(std::string(leading_word(rest)));
  rest = trimmed(rest.substr(name.size()));
  if (name.empty() || (word == "set" ? !rest.starts_with('=') : !rest.empty())) {
    context.refuse("syntax error", "impala-shell does not take this", "write SET VAR:name=value, or UNSET VAR:name");
  }
  if (word == "set") {
    variables_[name] = trimmed(rest.substr(1));
    context.remark("The value is written into the statements that use it.");
  } else {
    variables_.erase(name);
    context.remark("The variable has no value from here on.");
  }
  return true;
}

}  // namespace galley::translate
