#include "connectors/flat_options.h"

#include "base/error.h"
#include "formats/field_names.h"
#include "formats/spellings.h"
#include "formats/sql_text.h"

namespace galley {

OptionSpec other_name(std::string name, std::string_view of, OptionSpec::Takes takes) {
  return {.name = std::move(name), .takes = takes, .doc = formatted("Another name for {}.", of)};
}

std::optional<std::string> text_option(const Options& options, std::string_view name, std::string_view other) {
  const bool has_name = !options.value(name).is_null();
  if (options.value(other).is_null()) return has_name ? std::optional(options.text(name)) : std::nullopt;
  if (has_name && options.text(name) != options.text(other)) {
    throw Error(Code::script, "{} is {}, but {} is {}", name, shown(options.text(name)), other,
                shown(options.text(other)))
        .hint("they are two names of one option");
  }
  return options.text(other);
}

std::optional<bool> flag_option(const Options& options, std::string_view name, std::string_view other) {
  return text_option(options, name, other).transform([&](const std::string& text) {
    const std::optional<bool> flag = truth_word(text);
    if (!flag) throw Error(Code::script, "the option {} is true or false, not {}", name, shown(text));
    return *flag;
  });
}

std::vector<SqlType::Member> columns_option(const Options& options, std::string_view name) {
  if (!options.has(name)) return {};
  const SqlType schema = parse_sql_schema(options.text(name));
  if (!schema.is(SqlType::Id::structure) || schema.members().empty()) {
    throw Error(Code::script, "the {} {} names no columns", name, shown(options.text(name)))
        .hint("it reads like 'id INT, name STRING'");
  }
  FieldNames names;
  for (const SqlType::Member& column : schema.members()) {
    if (names.find(column.name)) throw Error(Code::script, "the {} has two columns named {}", name, column.name);
    names.add(column.name);
  }
  return {std::from_range, schema.members()};
}

std::optional<std::string> delimiter_option(const Options& options, char quote) {
  // The extension .tsv gives a `delimiter`, which `sep` must be able to overrule.
  const bool has_only_sep = options.text("delimiter") == "\t" && !options.value("sep").is_null();
  std::optional<std::string> delimiter = has_only_sep ? options.text("sep") : text_option(options, "delimiter", "sep");
  if (delimiter == "\\t") return "\t";
  if (delimiter && (delimiter->empty() || delimiter->find_first_of({quote, '\r', '\n'}) != std::string::npos)) {
    throw Error(Code::script,
                "the delimiter cannot be {}: it is one or more characters, without a quote or a line break",
                shown(*delimiter));
  }
  return delimiter;
}

}  // namespace galley
