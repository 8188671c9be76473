#include "repl/commands.h"

#include <algorithm>

#include "base/joined.h"
#include "base/unicode.h"
#include "connectors/paths.h"
#include "data/value_text.h"
#include "repl/description_text.h"
#include "repl/input_text.h"
#include "repl/keyboard.h"
#include "session/documents.h"
#include "session/script_text.h"
#include "sql/lexer.h"
#include "tdl/lexer.h"
#include "workbench/shapes.h"

namespace galley {
namespace {

constexpr std::string_view help_on_keys = R"(
A statement of TDL, or a query of SQL over the data sets, runs when its last line ends in ;
Tab completes. Up, Down and Ctrl-R find earlier lines, and so do !!, !N, !-N and !prefix.
Ctrl-C drops what is typed, or stops what is running. Ctrl-D on an empty line quits.)";

/// The first word, which `text` loses. A sign is a word by itself.
std::string_view take_word(std::string_view& text) {
  const std::size_t length = std::ranges::find_if_not(text, is_ascii_letter) - text.begin();
  const std::string_view word = text.substr(0, std::max(length, 1UZ));
  text = trimmed(text.substr(word.size()));
  return word;
}

std::string without_quotes(std::string_view name) {
  const bool is_quoted = name.size() > 2 && name.starts_with('"') && name.ends_with('"');
  return is_quoted ? tdl::Token{.text = name}.content() : std::string(name);
}

/// The number after the last blank, which `text` loses.
std::optional<std::string> take_last_number(std::string_view& text) {
  const std::size_t blank = text.find_last_not_of("0123456789");
  if (blank == npos || blank + 1 == text.size() || text[blank] != ' ') return std::nullopt;
  std::string number(text.substr(blank + 1));
  text = trimmed(text.substr(0, blank));
  return number;
}

/// For a table, which in a pipe has all the room that it needs.
std::map<std::string, std::string> with_width(std::map<std::string, std::string> parameters) {
  if (const std::optional<std::size_t> columns = screen_columns()) parameters["width"] = std::to_string(*columns);
  return parameters;
}

}  // namespace

std::span<const Commands::Command> Commands::all() {
  static constexpr auto commands = std::to_array<Command>({
      {"QUIT", " EXIT ! Q ", "", "ends the session", &Commands::quit},
      {"HELP", " H ? ", "[COMMAND]", "explains a command, or lists them", &Commands::help},
      {"EVAL", " E = ", "expression", "prints its type and its value", &Commands::evaluate},
      {"PRINT", " P : ", "ds [[part] limit]", "prints random records, or a partition's first", &Commands::print},
      {"SUMMARIZE", " SUM ", "ds", "prints each column's NULLs, range and histogram", &Commands::summarize},
      {"EXPLAIN", " X ", "ds", "prints the plan of a data set", &Commands::explain},
      {"RENOUNCE", " N - ", "ds", "frees the name of a data set", &Commands::renounce},
      {"PERSIST", " CACHE C + ", "ds", "keeps its records from its next use", &Commands::persist},
      {"LINEAGE", " G ^ ", "ds", "prints how a data set came to be", &Commands::lineage},
      {"SHOW", " LIST L | ", "entity", "lists the names of one sort", &Commands::show},
      {"DESCRIBE", " DESC D ; ", "entity name", "explains one of those", &Commands::describe},
      {"SCRIPT", " SOURCE S < ", "'path' [-dry]", "runs script files, or only parses them", &Commands::script},
      {"RECORD", " START R [ ", "", "begins to keep the statements that succeed", &Commands::record},
      {"FLUSH", " STOP F ] ", "['path']", "saves those, or drops them, and stops", &Commands::flush},
      {"TIMING", " T ", "[ON | OFF]", "says whether the time of each input is printed", &Commands::timing},
  });
  return commands;
}

const Commands::Command* Commands::find(std::string_view word) {
  const std::string name = upper_cased(word);
  const auto found = std::ranges::find_if(all(), [&](const Command& command) {
    return command.name == name || command.aliases.contains(formatted(" {} ", name.starts_with('Q') ? "Q" : name));
  });
  return found == all().end() ? nullptr : &*found;
}

void Commands::execute(const std::string& input) {
  // As TDL these would be a text that nothing uses.
  for (const std::string_view word : {"QUIT;", "EXIT;", "HELP;"}) {
    if (equal_ignoring_case(input, word)) return run_command('\\' + input);
  }
  const InputKind kind = kind_of_input(input);
  if (kind == InputKind::command) run_command(input);
  if (kind == InputKind::script) run_script(input, "", false);
  if (kind == InputKind::sql) session_.text({"POST", "/exec/sql", with_width({}), input});
}

void Commands::run_command(std::string_view text) {
  std::string_view rest = text.substr(1, text.size() - 1 - text.ends_with(';'));
  const Command* const command = find(take_word(rest));
  if (!command) throw Complaint{formatted("Unrecognized command '{}'\n\\HELP; lists the commands", text)};
  if (rest.empty() && !command->arguments.empty() && !command->arguments.starts_with('[')) return help(command->name);
  (this->*command->run)(rest);
}

bool Commands::run_script(const std::string& text, const std::string& files, bool is_dry) {
  const Value errors = session_.json({"POST", "/exec/parse", {{"files", files}}, text});
  if (shape::at(errors, "errorCount").as_long() > 0) {
    console_.note(trimmed(syntax_errors_text(errors)));
    return false;
  }
  if (is_dry) return true;
  const std::vector<std::string> before = recording_ ? session_.names("/ds") : std::vector<std::string>();
  const auto new_data_sets = [&] {
    std::vector<std::string> names = session_.names("/ds");
    std::erase_if(names, [&](const std::string& name) { return std::ranges::contains(before, name); });
    return names;
  };
  try {
    session_.text({"POST", "/exec/script", {{"files", files}}, text});
  } catch (const Complaint&) {
    if (recording_ && !new_data_sets().empty())
      console_.note(formatted("warning: this input is not recorded, although it has made {}", joined(new_data_sets())));
    throw;
  }
  if (recording_) recording_->add(text, new_data_sets());
  return true;
}

bool Commands::run_files(const std::string& paths, bool is_dry) {
  std::string text;
  std::vector<std::string> files;
  for (const auto& [name, content] : read_files(paths, console_)) {
    const std::string own = std::string(without_byte_order_mark(content)) + (content.ends_with('\n') ? "" : "\n");
    text += own;
    files.push_back(formatted("{} {}", own.size(), name));
  }
  return run_script(text, joined(files, "\n"), is_dry);
}

void Commands::quit(std::string_view /*argument*/) { has_quit_ = true; }

void Commands::help(std::string_view argument) {
  const auto usage = [](const Command& command) {
    return formatted("\\{}{}{};", command.name, command.arguments.empty() ? "" : " ", command.arguments);
  };
  const Command* const command = find(argument.substr(argument.starts_with('\\')));
  if (!command) {
    for (const Command& each : all()) console_.print(formatted("{:<27}{}", usage(each), each.help));
    return console_.print(help_on_keys);
  }
  std::string aliases;
  for (const auto alias : trimmed(command->aliases) | std::views::split(' '))
    aliases += formatted(" \\{}", std::string_view(alias));
  console_.print(formatted("{}\n\t{}\n\tAlso:{}", usage(*command), command->help, aliases));
  if (!command->arguments.starts_with("entity")) return;
  console_.print("\tThe entity is any start of " +
                 joined(shape::texts(shape::list(entities, [](const Entity& entity) { return entity.word; }))));
}

void Commands::evaluate(std::string_view argument) { print_description("VARIABLES", value_of(argument)); }

void Commands::print(std::string_view argument) {
  const std::optional<std::string> limit = take_last_number(argument), part = take_last_number(argument);
  const Request request{"GET",
                        part ? "/ds/part" : "/ds/sample",
                        {{"name", data_set_in(argument)}, {"limit", limit.value_or("5")}, {"part", part.value_or("")}}};
  for (const std::string& line : shape::texts(session_.json(request))) print_lines(line + '\n');
}

void Commands::summarize(std::string_view argument) {
  session_.text({"GET", "/ds/summary", with_width({{"name", data_set_in(argument)}})});
}

void Commands::explain(std::string_view argument) { session_.description("/ds/explain", data_set_in(argument)); }

void Commands::renounce(std::string_view argument) {
  const std::string name = data_set_in(argument);
  session_.description("/ds/renounce", name);
  if (recording_ && !recording_->take_back(name))
    console_.note(
        formatted("warning: the recording still makes {}, so as a script it cannot use that name again", name));
}

void Commands::persist(std::string_view argument) {
  print_description("DS", session_.json({"POST", "/ds/persist", {}, data_set_in(argument)}));
}

void Commands::lineage(std::string_view argument) {
  print_lines(lineage_text(session_.description("/ds/lineage", data_set_in(argument))));
}

void Commands::show(std::string_view argument) {
  const Entity* const entity = entity_starting(argument);
  if (!entity) return help("SHOW");
  std::vector<std::string> names = session_.names(entity->path);
  if (entity->word != "DS") std::ranges::sort(names);
  print_lines(joined(names) + '\n');
}

void Commands::describe(std::string_view argument) {
  const Entity* const entity = entity_starting(take_word(argument));
  if (!entity || argument.empty()) return help("DESCRIBE");
  const std::string name = entity->word == "DS" ? data_set_in(argument) : without_quotes(argument);
  const Value description = session_.description(entity->path, name);
  if (!description.is_null()) return print_description(entity->word, description);
  if (const std::string hint = suggestion(name, session_.names(entity->path)); !hint.empty())
    console_.note("hint: " + hint);
}

void Commands::script(std::string_view argument) {
  constexpr std::string_view flag = " -dry";
  const bool is_dry = lower_cased(argument).ends_with(flag);
  run_files(path_in(argument.substr(0, argument.size() - (is_dry ? flag.size() : 0))), is_dry);
}

void Commands::record(std::string_view /*argument*/) { recording_ = recording_.value_or(Recording()); }

void Commands::flush(std::string_view argument) {
  if (!recording_) throw Error(Code::usage, "nothing is being recorded").hint("\\RECORD; begins");
  try {
    if (!argument.empty()) save_document(local_path(path_in(argument)), recording_->text());
  } catch (Error& error) {
    error.note("the recording goes on");
    throw;
  }
  recording_.reset();
}

void Commands::timing(std::string_view argument) {
  if (!argument.empty() && !equal_ignoring_case(argument, "ON") && !equal_ignoring_case(argument, "OFF"))
    return help("TIMING");
  wants_timing_ = argument.empty() ? !wants_timing_.value_or(false) : equal_ignoring_case(argument, "ON");
  console_.print(*wants_timing_ ? "Timing is on" : "Timing is off");
}

std::string Commands::data_set_in(std::string_view argument) const {
  std::string name = without_quotes(argument);
  if (session_.description("/ds", name).is_null()) throw Complaint{formatted("There is no DS named '{}'", name)};
  return name;
}

Value Commands::value_of(std::string_view expression) const {
  return session_.json({"PUT", "/exec/expr", {{"typed", "true"}}, std::string(expression)});
}

std::string Commands::path_in(std::string_view expression) const {
  const Value path = value_of(expression);
  if (shape::text_at(path, "className") == "NULL")
    throw Error(Code::usage, "the path is NULL").hint("write it in apostrophes");
  return shape::text_at(path, "value");
}

void Commands::print_description(std::string_view entity, const Value& description) {
  const std::string threshold =
      entity == "DS" ? shape::text_at(session_.description("/options", "usage_threshold"), "value") : "";
  print_lines(description_text(entity, description, threshold));
}

// Data must not steer the terminal.
void Commands::print_lines(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const bool is_control = static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t';
    shown += is_control ? formatted("\\u{:04X}", static_cast<int>(c)) : std::string(1, c);
  }
  if (!shown.empty()) console_.print(std::string_view(shown).substr(0, shown.size() - 1));
}

}  // namespace galley
