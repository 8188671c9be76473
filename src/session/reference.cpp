#include "session/reference.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.h"
#include "base/joined.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "operations/operation.h"
#include "session/additions.h"
#include "session/builtins.h"
#include "sql/lexer.h"
#include "tdl/record_functions.h"

namespace galley {
namespace {

struct Entry {
  std::string name;
  std::string text;
};

struct Section {
  std::string title;
  /// Stands before the entries, and before one that is shown alone.
  std::string head;
  std::vector<Entry> entries;
};

std::string join_each(auto&& items, std::string_view separator, const auto& text_for) {
  return joined(items | std::views::transform(text_for), separator);
}

std::string code(std::string_view text) { return formatted("`{}`", text); }

std::string table_row(std::initializer_list<std::string> cells) {
  const auto escaped = [](const std::string& cell) {
    return join_each(cell | std::views::split('|'), "\\|", [](auto piece) { return std::string_view(piece); });
  };
  return formatted("| {} |\n", join_each(cells, " | ", escaped));
}

std::string types_text(const std::vector<RecordType>& types) {
  return types.empty() ? "any type" : join_each(types, ", ", [](RecordType type) { return type_name(type); });
}

std::string options_table(const std::vector<OptionSpec>& options) {
  static constexpr std::array takes{"text", "Boolean", "", "whole number", "number", "list"};
  std::string table = options.empty() ? "" : "\n| parameter | takes | default | meaning |\n| --- | --- | --- | --- |\n";
  for (const OptionSpec& option : options) {
    const std::string fallback = text_of(option.fallback);
    table += table_row(
        {code(formatted("@{}{}", option.name, option.prefix ? "NAME" : "")),
         option.choices.empty() ? takes[std::to_underlying(option.takes)] : join_each(option.choices, ", ", code),
         option.mandatory            ? "required"
         : option.fallback.is_null() ? ""
         : fallback == "\t"          ? "a tab"
         : fallback.empty()          ? "empty"
                                     : code(fallback),
         option.doc});
  }
  return table;
}

std::string ports_table(const Operation& operation) {
  std::string table = "\n| data set | takes | meaning |\n| --- | --- | --- |\n";
  const auto name = [](std::string_view side, const Operation::Port& port) {
    return formatted("`{} {}`{}", side, port.name, port.is_optional ? ", optional" : "");
  };
  for (const auto& port : operation.inputs) table += table_row({name("INPUT", port), types_text(port.takes), port.doc});
  for (const auto& port : operation.outputs) table += table_row({name("OUTPUT", port), "", port.doc});
  return table;
}

Entry entry(const std::string& name, const std::string& doc, const std::string& rest) {
  return {name, formatted("\n### {}\n\n{}\n{}", name, doc, rest)};
}

Section operations_section() {
  static constexpr std::array uses{"ALTER or CALL", "ALTER", "CALL"};
  Section section{"Transforms and operations"};
  const Operations operations = all_operations();
  for (const std::string& name : operations.names()) {
    const Operation& operation = *operations.find(name);
    const std::string use = formatted("\nIn {}{}{}.{}\n", uses[std::to_underlying(operation.use)],
                                      operation.combine ? "" : ", on " + types_text(operation.takes),
                                      operation.needs_list ? ", with a VALUE list" : "",
                                      operation.is_addition ? " Only Galley has it." : "");
    section.entries.push_back(
        entry(name, operation.doc,
              use + (operation.combine ? ports_table(operation) : "") + options_table(operation.options)));
  }
  return section;
}

Section functions_section(const Registry& registry) {
  Section section{"Functions", "\n| function | gives | meaning | example |\n| --- | --- | --- | --- |\n"};
  const auto kind_name = [](Kind kind) { return type_name(Type{kind, false}); };
  for (const std::string& name : registry.functions.names()) {
    const Function& function = **registry.functions.find(name);
    const std::string parameters =
        join_each(function.parameters, ", ", [&](const Parameter& each) { return kind_name(each.kind); });
    section.entries.push_back(
        {name, table_row({code(formatted("{}({}{})", name, parameters, function.variadic ? "..." : "")),
                          kind_name(function.result.kind), function.doc,
                          formatted("`{}` is `{}`", function.example.expression, function.example.result)})});
  }
  return section;
}

Section record_functions_section() {
  Section section{"Functions of the current record", "\n| function | meaning |\n| --- | --- |\n"};
  for (const tdl::RecordFunctionEntry& function : tdl::record_functions) {
    section.entries.push_back(
        {std::string(function.name),
         table_row({code(formatted("{}({})", function.name, function.parameters)), std::string(function.doc)})});
  }
  return section;
}

Section added_functions_section() {
  static constexpr std::array sorts{"scalar", "aggregate, in SQL", "window function, in SQL", "table function, in SQL"};
  Section section{"Functions and operators of plug-ins",
                  "\n| name | sort | meaning | example |\n| --- | --- | --- | --- |\n"};
  const Registry& added = additions().registry;
  for (const std::string& name : added.sql_functions.names()) {
    const SqlFunction& function = **added.sql_functions.find(name);
    const bool is_operator = added.operators.find(upper_cased(name)) != nullptr;
    const std::string& example = function.example.expression;
    section.entries.push_back(
        {name, table_row({code(name),
                          is_operator ? "operator, and a function in SQL" : sorts[std::to_underlying(function.sort)],
                          function.doc, example.empty() ? "" : code(example)})});
  }
  return section;
}

std::vector<Section> sections() {
  const Registry registry = whole_registry();
  Section inputs{"Input adapters"};
  for (const std::string& name : registry.inputs.names()) {
    const InputAdapter& adapter = *registry.inputs.find(name);
    inputs.entries.push_back(entry(name, adapter.doc, options_table(adapter.options)));
  }
  Section outputs{"Output adapters"};
  for (const std::string& name : registry.outputs.names()) {
    const OutputAdapter& adapter = *registry.outputs.find(name);
    outputs.entries.push_back(entry(
        name, adapter.doc, formatted("\nIt takes {}.\n{}", types_text(adapter.takes), options_table(adapter.options))));
  }
  std::vector all{functions_section(builtin_registry()), record_functions_section(), operations_section(), inputs,
                  outputs};
  if (Section added = added_functions_section(); !added.entries.empty()) all.push_back(std::move(added));
  return all;
}

}  // namespace

std::string reference_page() {
  std::string page =
      "# The library of TDL\n\n"
      "`galley docs FOLDER` writes this page from the program's own declarations, and `galley help NAME` prints one "
      "entry.\n";
  for (const Section& section : sections()) {
    page += formatted("\n## {}\n{}", section.title, section.head);
    for (const Entry& each : section.entries) page += each.text;
  }
  return page;
}

std::string reference_of(std::string_view name) {
  std::string text;
  std::vector<std::string> names;
  for (const Section& section : sections()) {
    for (const Entry& each : section.entries) {
      names.push_back(each.name);
      if (equal_ignoring_case(each.name, name))
        text += formatted("\n## {}\n{}{}", section.title, section.head, each.text);
    }
  }
  if (!text.empty()) return text;
  throw Error(Code::usage, "TDL has no function, operation or adapter {}", shown(name)).hint(suggestion(name, names));
}

}  // namespace galley
