#include "repl/completion.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/joined.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "repl/commands.h"
#include "sql/lexer.h"
#include "tdl/lexer.h"
#include "workbench/shapes.h"

namespace galley {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.append_range(second);
  return first;
}

std::string quoted_if_need_be(const std::string& name) {
  const std::vector<tdl::Token> tokens = tdl::tokenize(name);
  if (tokens.front().kind == tdl::Token::Kind::name && tokens.front().text == name && !name.starts_with('"'))
    return name;
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

Words each_as(Words words, std::string_view before, std::string_view after = "") {
  for (std::string& word : words) word = std::string(before).append(word).append(after);
  return words;
}

Words as_names(Words names) {
  std::ranges::transform(names, names.begin(), quoted_if_need_be);
  return names;
}

Words paths_starting(const std::string& start) {
  const std::string folder = start.substr(0, start.rfind('/') + 1);
  Words paths;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && !name.contains('\''))
      paths.push_back(formatted("'{}{}{}", folder, name, entry.is_directory(unreadable) ? "/" : "'"));
  }
  return paths;
}

Words command_names() {
  Words names;
  for (const Commands::Command& command : Commands::all()) names.emplace_back(command.name);
  return names;
}

/// Knows what may follow the tokens of a statement.
class Suggester {
 public:
  /// `text` ends where the word begins.
  Suggester(const SessionLink& session, std::string_view text, std::string word)
      : session_(session), word_(std::move(word)) {
    for (const tdl::Token& token : tdl::tokenize(text)) {
      if (token.word == ";" || token.word == "BEGIN" || token.word == "THEN" || token.word == "ELSE") {
        tokens_.clear();
      } else if (token.kind == tdl::Token::Kind::sql) {
        tokens_ = tdl::tokenize(token.text);
        tokens_.pop_back();
        is_in_sql_ = true;
      } else if (token.kind != tdl::Token::Kind::end && token.word != "DS") {
        tokens_.push_back(token);
      }
    }
  }

  Words in_statement() const {
    if (word_.starts_with('$')) return variables();
    if (word_.starts_with('\'')) return paths_starting(word_.substr(1));
    if (tokens_.empty())
      return is_in_sql_ ? Words{"SELECT", "WITH"}
                        : Words{"ALTER",   "ANALYZE", "CALL",    "COPY",   "CREATE", "DESCRIBE", "DROP",
                                "ELSE",    "END",     "EXPLAIN", "FETCH",  "IF",     "LET",      "LOOP",
                                "OPTIONS", "RAISE",   "RETURN",  "SELECT", "WITH",   "YIELD"};
    if (first() == "OPTIONS" && last() != "=") return each_as(session_.names("/options"), "@", " = ");
    if (!path_of_verbs().empty() && (word_.starts_with('@') || last() == "(" || last() == ",")) {
      if (Words parameters = parameters_of_open_verb(); !parameters.empty()) return parameters;
    }
    if (last() == "IN") return variables() + Words{"ARRAY[]"};
    if (last() == "=" && (first() == "LET" || first() == "$"))
      return variables() + Words{"ARRAY[]", "SELECT"} + functions_if_begun();
    if (last() == "=" || last() == "LET" || last() == "IF" || last() == "PARTITION") return in_expression();
    if (first() == "CREATE") return in_create();
    if (first() == "ALTER" || first() == "COPY" || first() == "ANALYZE") return after_data_set();
    if (first() == "CALL") return in_call();
    return has("SELECT") || upper_cased(tokens_.front().text) == "DESCRIBE" ? in_select() : in_expression();
  }

  Words in_expression() const { return variables() + (word_.empty() ? Words() : attributes() + functions_if_begun()); }
  Words data_sets() const { return as_names(session_.names("/ds")); }

 private:
  std::string_view first() const { return tokens_.front().word; }
  std::string_view last() const { return tokens_.back().word; }
  bool has(std::string_view word) const { return std::ranges::contains(tokens_, word, &tdl::Token::word); }

  Words variables() const { return each_as(as_names(session_.names("/variable")), "$"); }
  Words functions_if_begun() const {
    return word_.empty() ? Words() : each_as(as_names(session_.names("/function")), "", "(");
  }

  /// The levels and the attributes of the data sets that the statement names so far, or else of all.
  std::vector<Record::Member> lists() const {
    const Words known = session_.names("/ds");
    Words named;
    for (const tdl::Token& token : tokens_) {
      if (token.kind == tdl::Token::Kind::name && std::ranges::contains(known, token.content()))
        named.push_back(token.content());
    }
    std::vector<Record::Member> all;
    for (const std::string& name : named.empty() ? known : named)
      all.append_range(shape::members_at(session_.description("/ds", name), "attrs"));
    return all;
  }

  Words attributes() const {
    Words names;
    for (const Record::Member& list : lists()) names.append_range(as_names(shape::texts(list.value)));
    return names;
  }

  Words path_of_verbs() const {
    if (first() == "CALL") return {"/operation", "/exec/procedure"};
    return first() == "CREATE"  ? Words{"/input"}
           : first() == "COPY"  ? Words{"/output"}
           : first() == "ALTER" ? Words{"/transform"}
                                : Words();
  }

  Value verb_named(const tdl::Token& name) const {
    for (const std::string& path : path_of_verbs()) {
      if (Value description = session_.description(path, name.content()); !description.is_null()) return description;
    }
    return {};
  }

  /// The last one that the statement names.
  Value named_verb() const {
    for (const tdl::Token& token : tokens_ | std::views::reverse) {
      const bool is_word = token.kind == tdl::Token::Kind::name || token.kind == tdl::Token::Kind::keyword;
      if (Value verb = is_word ? verb_named(token) : Value(); !verb.is_null()) return verb;
    }
    return {};
  }

  Words parameters_of_open_verb() const {
    std::size_t open = tokens_.size();
    for (int depth = 0; depth >= 0 && --open > 0;) depth += (tokens_[open].word == ")") - (tokens_[open].word == "(");
    const Value verb = open == 0 ? Value() : verb_named(tokens_[open - 1]);
    Words names;
    for (const std::string_view member : {"definitions", "params"}) {
      for (const auto& parameter : shape::members_at(verb, member))
        names.push_back(formatted("@{} = ", parameter.name));
    }
    // A few can be filled in at once, but a long list is for choosing from.
    constexpr std::size_t longest_skeleton = 4;
    return word_.empty() && last() == "(" && !names.empty() && names.size() <= longest_skeleton
               ? Words{joined(names) + ")"}
               : names;
  }

  Words path_examples(std::string_view side) const {
    return each_as(shape::texts(shape::at(shape::at(named_verb(), side), "examples")), "'", "'");
  }

  Words in_create() const {
    if (tokens_.size() == 1) return {"FUNCTION", "PROCEDURE", "TRANSFORM", "OR REPLACE"};
    if (last() == "FROM" && has("TRANSFORM"))
      return {"PlainText", "Columnar", "Structured", "Point", "Polygon", "Track", "ANY"};
    if (last() == "FROM") return path_examples("input");
    if (last() == "BY") return {"HASHCODE", "SOURCE", "RANDOM"};
    if (tokens_.size() == 2 || last() == "*") return session_.names("/input") + Words{"AS"};
    return has("FROM") ? Words{"PARTITION", "BY"} : Words{"FROM", "VALUE"};
  }

  Words after_data_set() const {
    if (tokens_.size() == 1 || last() == "JOIN" || last() == "UNION") return data_sets();
    if (last() == "INTO") return first() == "COPY" ? path_examples("output") : Words();
    if (last() == "SET")
      return shape::texts(shape::list(lists(), [](const Record::Member& list) { return list.name; }));
    if (last() == "KEY" || last() == "(" || last() == ",") return attributes() + functions_if_begun();
    if (last() == "TRANSFORM") return as_names(session_.names("/transform"));
    const Words wildcard = tokens_.size() == 2 ? Words{"*"} : Words();
    if (first() == "ANALYZE") return wildcard + Words{"KEY", "BY PARTITION"};
    if (first() == "COPY")
      return wildcard + (tokens_.size() <= 3 && last() != ")" ? session_.names("/output") : Words{"INTO", "VALUE"});
    return wildcard + as_names(session_.names("/transform")) + Words{"TRANSFORM", "KEY", "PARTITION", "INTO", "VALUE"};
  }

  Words in_call() const {
    if (tokens_.size() == 1) return as_names(session_.names("/operation") + session_.names("/exec/procedure"));
    const Value operation = session_.description("/operation", tokens_[1].content());
    const auto skeleton = [&](std::string_view side, std::string_view link) {
      Words names;
      for (const auto& stream : shape::members_at(shape::at(operation, side), "streams"))
        names.push_back(formatted("{} {} ", stream.name, link));
      return joined(names);
    };
    const std::string inputs = skeleton("input", "FROM"), outputs = skeleton("output", "INTO");
    if (last() == ")" && !operation.is_null()) return {formatted("INPUT {} OUTPUT {}", inputs, outputs)};
    if (last() == "INPUT" && !inputs.empty()) return {inputs};
    if (last() == "OUTPUT") return outputs.empty() ? Words() : Words{outputs};
    return last() == "INPUT" || last() == "FROM" ? data_sets() : Words{"INPUT", "OUTPUT"};
  }

  Words in_select() const {
    if (last() == "SELECT" && word_.empty()) return {"* FROM", "DISTINCT * FROM"};
    if (last() == "FROM") {
      return data_sets() + (is_in_sql_ ? Words()
                                       : Words{"INNER JOIN", "LEFT JOIN", "RIGHT JOIN", "OUTER JOIN", "LEFT ANTI JOIN",
                                               "RIGHT ANTI JOIN", "UNION CONCAT", "UNION XOR", "UNION AND"});
    }
    const bool is_in_list = last() == "," && (has("JOIN") || has("UNION")) && !has("WHERE");
    const bool follows_union = tokens_.size() > 1 && tokens_[tokens_.size() - 2].word == "UNION";
    if (last() == "JOIN" || last() == "UNION" || follows_union || is_in_list || !has("SELECT")) return data_sets();
    return attributes() + functions_if_begun() +
           (word_.empty() ? Words() : Words{"DISTINCT", "FROM", "INTO", "WHERE", "GROUP BY", "ORDER BY", "LIMIT"});
  }

  const SessionLink& session_;
  std::string word_;
  std::vector<tdl::Token> tokens_;
  bool is_in_sql_ = false;
};

Words in_command(const SessionLink& session, std::string_view text, const std::string& word) {
  if (text.empty()) return each_as(command_names(), "\\");
  const std::vector<tdl::Token> tokens = tdl::tokenize(text.substr(1));
  const Commands::Command* const command = Commands::find(tokens.front().text);
  const Suggester suggester(session, "", word);
  if (!command) return {};
  if (command->name == "HELP") return command_names();
  if (command->name == "TIMING") return {"ON", "OFF"};
  if (command->arguments.starts_with("ds")) return suggester.data_sets();
  if (!command->arguments.starts_with("entity"))
    return word.starts_with('\'') ? suggester.in_statement() : suggester.in_expression();
  if (tokens.size() == 2) return shape::texts(shape::list(entities, [](const Entity& entity) { return entity.word; }));
  const Entity* const entity = entity_starting(tokens[1].text);
  if (!entity || command->name != "DESCRIBE") return {};
  return entity->word == "DS" ? suggester.data_sets() : session.names(entity->path);
}

bool is_in_word(char c) { return sql::is_word_character(c) || c == '.'; }

/// With its `$`, `@` or backslash, or from the quote that is still open.
std::size_t start_of_word(const std::string& line, std::size_t cursor) {
  const std::string_view typed(line.data(), cursor);
  const std::vector<tdl::Token> tokens = tdl::tokenize(typed);
  const tdl::Token& last = tokens[tokens.size() - std::min(tokens.size(), 2UZ)];
  std::size_t begin = cursor;
  if (last.kind == tdl::Token::Kind::unclosed) begin = last.text.data() - line.data();
  if (last.kind == tdl::Token::Kind::sql && std::ranges::count(last.text, '\'') % 2 == 1) return typed.rfind('\'');
  while (last.kind != tdl::Token::Kind::unclosed && begin > 0 && is_in_word(line[begin - 1])) --begin;
  return begin - (begin > 0 && std::string_view("$@\\").contains(line[begin - 1]));
}

std::string comparable_word(std::string word) {
  std::erase(word, '"');
  return lower_cased(word);
}

}  // namespace

Completions completions_for(const SessionLink& session, std::string_view before, const std::string& line,
                            std::size_t cursor) {
  const std::size_t begin = start_of_word(line, cursor);
  const std::string word = line.substr(begin, cursor - begin), text = std::string(before).append(line, 0, begin);
  const bool is_command = (text + word).starts_with('\\');
  Words words = is_command ? in_command(session, text, word) : Suggester(session, text, word).in_statement();
  // A variable can be sought without its sign, where nothing else fits.
  const auto fitting = [&](const std::string& start) {
    return std::set(std::from_range, words | std::views::filter([&](const std::string& own) {
                                       return comparable_word(own).starts_with(comparable_word(start));
                                     }));
  };
  std::set<std::string> found = fitting(word);
  if (found.empty()) found = fitting('$' + word);
  return {
      begin,
      static_cast<std::size_t>(
          std::find_if_not(line.begin() + static_cast<std::ptrdiff_t>(cursor), line.end(), is_in_word) - line.begin()),
      {found.begin(), found.end()}};
}

}  // namespace galley
