#include "cli/arguments.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "formats/base64.h"
#include "sql/lexer.h"

// Data Cooker's rules are no parsing library's: a name works after one dash or two, and a flag's first value counts.
namespace galley {
namespace {

using Mode = Arguments::Mode;

struct CommandWord {
  std::string_view word;
  Mode mode;
};

constexpr auto all_commands = std::to_array<CommandWord>({
    {"run", Mode::run},
    {"sql", Mode::sql},
    {"explain", Mode::explain},
    {"repl", Mode::repl},
    {"serve", Mode::serve},
    {"check", Mode::check},
    {"test", Mode::test},
    {"dist", Mode::dist},
    {"translate", Mode::translate},
    {"help", Mode::help},
    {"docs", Mode::docs},
    {"bundle", Mode::bundle},
    {"completion", Mode::completion},
});

constexpr std::string_view see_help = "galley --help lists the commands and flags";

/// One use of a flag.
struct Given {
  std::string_view spelling;
  std::string_view value;
};

/// The words sorted into flags and others, with no value looked at yet.
struct CommandLine {
  /// `dist` or `translate`, which have flags of their own. Else empty.
  std::string_view command;
  std::vector<Flag> known_flags;
  std::map<std::string_view, std::vector<Given>> uses;  ///< By the flag's name.
  std::vector<std::string_view> loose_words;
  /// Held back, since a request for help outranks it.
  std::optional<Error> first_error;

  const Given* first(std::string_view name) const {
    const auto found = uses.find(name);
    return found == uses.end() ? nullptr : &found->second.front();
  }

  std::span<const Given> all(std::string_view name) const {
    const auto found = uses.find(name);
    return found == uses.end() ? std::span<const Given>() : found->second;
  }

  std::optional<std::string> text(std::string_view name) const {
    const Given* given = first(name);
    return given ? std::optional<std::string>(given->value) : std::nullopt;
  }
};

const Flag* find_flag(std::span<const Flag> known, std::string_view name) {
  const auto found = std::ranges::find_if(
      known, [&](const Flag& flag) { return name == flag.letter || name == flag.name || name == flag.alias; });
  return name.empty() || found == known.end() ? nullptr : &*found;
}

std::string unknown_flag_hint(const CommandLine& line, std::string_view name) {
  std::vector<std::string> known;
  std::string_view prefix;
  for (const Flag& flag : line.known_flags) {
    for (const std::string_view candidate : {flag.name, flag.alias}) {
      if (candidate.empty()) continue;
      known.push_back(formatted("--{}", candidate));
      if (name.starts_with(candidate) || (name.size() > 2 && candidate.starts_with(name))) prefix = candidate;
    }
  }
  if (line.command.empty() && name.size() > 1 && name.starts_with('D'))
    return "a blank follows -D, as in -D name=value";
  if (std::string hint = suggestion(formatted("--{}", name), known); name.size() > 2 && !hint.empty()) return hint;
  if (!prefix.empty()) return formatted("did you mean --{}?", prefix);
  return line.command.empty() ? std::string(see_help) : formatted("galley {} --help lists its flags", line.command);
}

/// Reads the flag that `words` begins with, and removes it and its value.
void read_flag(std::span<const std::string_view>& words, CommandLine& line) {
  const std::string_view word = words.front();
  words = words.subspan(1);
  const std::size_t equals = word.find('=');
  Given given{.spelling = word.substr(0, equals)};
  const std::string_view name = given.spelling.substr(word.starts_with("--") ? 2 : 1);
  const Flag* flag = find_flag(line.known_flags, name);
  if (!flag) throw Error(Code::usage, "unknown flag {}", shown(given.spelling)).hint(unknown_flag_hint(line, name));
  if (equals != std::string_view::npos) {
    if (flag->value.empty())
      throw Error(Code::usage, "{} takes no value, but is given as {}", given.spelling, shown(word));
    given.value = word.substr(equals + 1);
  } else if (!flag->value.empty()) {
    if (words.empty()) {
      throw Error(Code::usage, "{0} needs a value: {0} {1}", word, flag->value)
          .hint("these are the commands and flags\n\n" + help_text(line.command));
    }
    given.value = words.front();
    words = words.subspan(1);
  }
  line.uses[flag->name].push_back(given);
}

CommandLine sort_words(std::span<const std::string_view> words) {
  CommandLine line;
  if (!words.empty() && has_own_flags(words.front())) line.command = words.front();
  line.known_flags = flags_of(line.command);
  while (!words.empty() && words.front() != "--") {
    if (words.front().size() < 2 || !words.front().starts_with('-')) {
      line.loose_words.push_back(words.front());
      words = words.subspan(1);
      continue;
    }
    try {
      read_flag(words, line);
    } catch (const Error& error) {
      if (!line.first_error) line.first_error = error;
    }
  }
  if (!words.empty()) line.loose_words.insert(line.loose_words.end(), words.begin() + 1, words.end());
  return line;
}

Error bad_value(const Given& given, std::string_view expected) {
  return {Code::usage, "{} takes {}, not {}", given.spelling, expected, shown(given.value)};
}

std::size_t count_up_to(std::size_t most, const Given& given) {
  const std::optional<std::int64_t> count = parse_long(given.value);
  if (!count || *count < 1 || std::cmp_greater(*count, most)) {
    throw bad_value(given, formatted("a whole number from 1 to {}", most));
  }
  return static_cast<std::size_t>(*count);
}

std::size_t size_in_bytes(const Given& given) {
  constexpr std::string_view units = "kmgt";
  const char* const end = given.value.data() + given.value.size();
  double amount = 0;
  const char* const unit = std::from_chars(given.value.data(), end, amount, std::chars_format::fixed).ptr;
  if (end - unit == 1 && units.contains(ascii_lower(*unit))) {
    const double bytes = std::ldexp(amount, 10 * static_cast<int>(units.find(ascii_lower(*unit)) + 1));
    if (bytes >= 1 && bytes < 0x1p63) return static_cast<std::size_t>(bytes);
  }
  throw bad_value(given, "a size with k, m, g or t, such as 512m");
}

std::string decoded_base64(const Given& given) try {
  TextArena arena;
  return std::string(decode_base64(given.value, arena));
} catch (const Error&) {
  // The value is not shown, as it may hold passwords.
  throw Error(Code::usage, "the value of {} is not Base64", given.spelling)
      .hint("it takes the standard alphabet with no line breaks, as from base64 -w0; -D takes a plain name=value");
}

std::vector<std::pair<std::string, std::string>> definitions_of(std::span<const Given> uses) {
  std::map<std::string_view, std::string_view> texts;
  for (const Given& given : uses) {
    const std::size_t equals = given.value.find('=');
    if (equals == 0 || equals == std::string_view::npos) throw bad_value(given, "name=value");
    if (find_invalid_utf8(given.value) != std::string_view::npos) {
      throw Error(Code::usage, "the value of {} is not valid UTF-8", given.spelling);
    }
    texts[given.value.substr(0, equals)] = given.value.substr(equals + 1);
  }
  return {texts.begin(), texts.end()};
}

/// Empty if the flag is not given.
std::string_view choice_of(const CommandLine& line, std::string_view flag,
                           std::initializer_list<std::string_view> known, std::string_view expected) {
  const Given* const given = line.first(flag);
  if (given && !std::ranges::contains(known, given->value)) throw bad_value(*given, expected);
  return given ? given->value : "";
}

/// The ending keeps a slip from replacing a file of data.
bool is_page(std::string_view path) { return path.ends_with(".html") || path.ends_with(".htm"); }

std::vector<Arguments::Map> maps_of(std::span<const Given> uses) {
  std::vector<Arguments::Map> maps;
  for (const Given& given : uses) {
    const std::size_t equals = given.value.find('=');
    if (equals == 0 || equals == std::string_view::npos || !is_page(given.value))
      throw bad_value(given, "a data set and a file of HTML, such as places=places.html");
    const std::string path(given.value.substr(equals + 1));
    const auto known = std::ranges::find(maps, path, &Arguments::Map::path);
    (known == maps.end() ? maps.emplace_back(path) : *known).data_sets.emplace_back(given.value.substr(0, equals));
  }
  return maps;
}

ResultFormat format_named(const Given& given) {
  if (given.value == "table") return ResultFormat::table;
  if (given.value == "csv") return ResultFormat::csv;
  if (given.value == "jsonl") return ResultFormat::jsonl;
  throw bad_value(given, "table, csv or jsonl");
}

void read_planning_values(const CommandLine& line, Arguments& arguments) {
  arguments.analyze = line.uses.contains("analyze");
  arguments.memo = line.uses.contains("memo");
  if (const Given* given = line.first("workers")) arguments.workers = count_up_to(max_workers, *given);
  if (const Given* given = line.first("shake-costs")) {
    arguments.shaken_costs = count_up_to(std::numeric_limits<std::int64_t>::max(), *given);
  }
  if (const Given* given = line.first("seed"))
    arguments.seed = count_up_to(std::numeric_limits<std::int64_t>::max(), *given);
  arguments.always_spills = choice_of(line, "spill", {"auto", "always"}, "auto or always") == "always";
}

void read_spark_values(const CommandLine& line, Arguments& arguments) {
  for (const Given& given : line.all("conf")) {
    const std::size_t equals = given.value.find('=');
    if (equals == std::string_view::npos || !given.value.starts_with("spark.")) {
      throw bad_value({given.spelling, given.value.substr(0, equals)}, "spark.NAME=VALUE");
    }
    arguments.spark_settings.emplace_back(given.value.substr(0, equals), given.value.substr(equals + 1));
  }
  const Given* const master = line.first("master");
  if (!master) return;
  if (master->value.empty()) throw bad_value(*master, "a master of Spark, such as yarn, spark://HOST:7077 or local[4]");
  for (const Given* other : {line.first("local"), line.first("workers")}) {
    if (other) throw Error(Code::usage, "{} and {} exclude one another", master->spelling, other->spelling);
  }
  arguments.has_master = true;
  arguments.spark_settings.emplace_back("spark.master", master->value);
}

void read_values(const CommandLine& line, Arguments& arguments) {
  arguments.scripts = line.text("script");
  arguments.command = line.text("command");
  const bool checks = !line.loose_words.empty() && line.loose_words.front() == "check";
  if (const Given* given = line.first("format"); given && !checks) arguments.format = format_named(*given);
  arguments.reports_json = checks && choice_of(line, "format", {"text", "json"}, "text or json") == "json";
  arguments.plan_page = line.text("html");
  if (arguments.plan_page && !is_page(*arguments.plan_page))
    throw bad_value(*line.first("html"), "a file whose name ends in .html");
  arguments.cases = {.only = line.text("only").value_or(""), .records = line.uses.contains("record")};
  arguments.variables_files = line.text("variablesFile");
  arguments.history_file = line.text("history");
  arguments.host = line.text("host");
  arguments.dry = line.uses.contains("dry");
  arguments.is_strict = line.uses.contains("strict");
  arguments.report = line.text("report");
  if (arguments.report == "") throw bad_value(*line.first("report"), "a file");
  arguments.local = line.uses.contains("local");
  arguments.spark_ui = line.uses.contains("sparkUI");
  arguments.definitions = definitions_of(line.all("define"));
  for (const Given& given : line.all("plugin")) arguments.plugins.emplace_back(given.value);
  arguments.maps = maps_of(line.all("map"));
  if (const Given* given = line.first("variables")) arguments.variables_text = decoded_base64(*given);
  if (const Given* given = line.first("driverMemory")) arguments.memory_limit = size_in_bytes(*given);
  if (const Given* given = line.first("batch-rows")) arguments.batch_rows = count_up_to(max_batch_rows, *given);
  if (const Given* given = line.first("port")) arguments.port = static_cast<std::uint16_t>(count_up_to(65535, *given));
  if (const Given* given = line.first("localCores"); given && given->value != "*") {
    arguments.threads = count_up_to(max_threads, *given);
  }
  const std::string_view jit = choice_of(line, "jit", {"auto", "off", "always"}, "auto, off or always");
  if (jit == "off") arguments.jit = JitPolicy::off();
  if (jit == "always") arguments.jit = JitPolicy::always();
  arguments.optimizer = choice_of(line, "optimizer", {"on", "off"}, "on or off") != "off";
  arguments.pushes_down = choice_of(line, "push-down", {"on", "off"}, "on or off") != "off";
}

void read_subject(std::span<const std::string_view> words, Arguments& arguments) {
  if (words.size() > 2) throw Error(Code::usage, "unexpected argument {}", shown(words[2]));
  if (words.size() == 2) arguments.subject = words[1];
  if (arguments.mode == Mode::docs && !arguments.subject)
    throw Error(Code::usage, "galley docs needs a folder to write into");
  // Spark goes by the ending, which also keeps a slip from replacing a script.
  if (arguments.mode == Mode::bundle && !arguments.subject.value_or(".jar").ends_with(".jar"))
    throw Error(Code::usage, "the bundle is a jar, so its name must end in .jar, unlike {}", shown(*arguments.subject));
}

/// Reads a command and what it works on, which are all that loose words may be.
void read_command(std::span<const std::string_view> words, Arguments& arguments) {
  const std::vector<std::string> commands = command_words();
  if (words[0] == "dist") throw Error(Code::usage, "dist comes before its flags: galley dist -c FILE");
  if (words[0] == "translate") throw Error(Code::usage, "translate comes before its flags: {}", translate_usage);
  if (!std::ranges::contains(commands, words[0])) {
    std::string hint = suggestion(words[0], commands);
    if (hint.empty()) hint = arguments.scripts ? see_help : "to run a script, write galley run SCRIPT";
    throw Error(Code::usage, "unexpected argument {}", shown(words[0])).hint(hint);
  }
  arguments.mode = std::ranges::find(all_commands, words[0], &CommandWord::word)->mode;
  if (std::ranges::contains(std::array{Mode::help, Mode::docs, Mode::bundle, Mode::completion}, arguments.mode))
    return read_subject(words, arguments);
  if (arguments.mode == Mode::test) {
    arguments.cases.paths.assign(words.begin() + 1, words.end());
    if (words.size() == 1) arguments.cases.paths.emplace_back(".");
    return;
  }
  for (const std::string_view script : words.subspan(1)) {
    if (arguments.scripts) {
      throw Error(Code::usage, "unexpected argument {}: the script is already given", shown(script))
          .hint("several scripts are one argument, with commas between: lib.tdl,job.tdl");
    }
    arguments.scripts = script;
  }
}

void read_mode(const CommandLine& line, Arguments& arguments) {
  std::string_view chosen_by;
  if (!line.loose_words.empty()) {
    read_command(line.loose_words, arguments);
    chosen_by = line.loose_words.front();
  }
  for (const auto& [name, mode] : {std::pair{"highlight", Mode::highlight},
                                   {"repl", Mode::repl},
                                   {"remoteRepl", Mode::remote_repl},
                                   {"serveRepl", Mode::serve}}) {
    const Given* given = line.first(name);
    if (!given) continue;
    if (!chosen_by.empty()) throw Error(Code::usage, "{} and {} exclude one another", chosen_by, given->spelling);
    chosen_by = given->spelling;
    arguments.mode = mode;
    // Highlighting switches the other modes off.
    if (mode == Mode::highlight) break;
  }
}

/// Refuses the flags that would be ignored.
void check_combination(const CommandLine& line, const Arguments& arguments) {
  const auto needs = [&](std::string_view flag, bool is_met, std::string_view commands) {
    const Given* given = line.first(flag);
    if (given && !is_met) throw Error(Code::usage, "{} is for {}", given->spelling, commands);
  };
  needs("command", arguments.mode == Mode::sql || arguments.mode == Mode::explain, "galley sql and galley explain");
  needs("map", arguments.mode == Mode::run, "galley run");
  const bool is_batch = arguments.mode >= Mode::run && arguments.mode <= Mode::dist;
  needs("strict", is_batch || arguments.mode == Mode::test, "galley run, sql, explain, test and dist");
  needs("report", is_batch, "galley run, sql, explain and dist");
  needs("format", arguments.is_sql() || arguments.mode == Mode::check, "galley sql and galley check");
  needs("html", arguments.mode == Mode::explain, "galley explain");
  for (const std::string_view flag : {"record", "only"}) needs(flag, arguments.mode == Mode::test, "galley test");
  needs("master", arguments.mode != Mode::check && arguments.mode != Mode::remote_repl, "the commands that run jobs");
  if (arguments.mode == Mode::check && arguments.scripts.value_or("").ends_with(".sql"))
    throw Error(Code::usage, "galley check is for TDL").hint("galley explain checks SQL, and runs none of it");
  needs("analyze", arguments.mode == Mode::explain, "galley explain");
  if (arguments.command && arguments.scripts) {
    throw Error(Code::usage, "{} and the file {} exclude one another", line.first("command")->spelling,
                shown(*arguments.scripts))
        .hint("the statements are one argument: put them in quotes");
  }
}

void read_dist(const CommandLine& line, Arguments& arguments) {
  if (line.loose_words.size() > 1) {
    throw Error(Code::usage, "unexpected argument {}", shown(line.loose_words[1])).hint("write galley dist -c FILE");
  }
  arguments.mode = Mode::dist;
  arguments.dist = {line.text("config").value_or(""), line.text("direction"), line.text("tmpDir")};
  if (arguments.dist.config.empty()) {
    throw Error(Code::usage, "no configuration file is given").hint("write galley dist -c FILE, or --config FILE");
  }
}

Arguments::Translate read_translate(const CommandLine& line) {
  if (choice_of(line, "from", {"impala"}, "impala").empty() || choice_of(line, "to", {"spark"}, "spark").empty())
    throw Error(Code::usage, "the dialects must be given with --from and --to")
        .hint(formatted("write {}", translate_usage));
  Arguments::Translate own{.inputs = {line.loose_words.begin() + 1, line.loose_words.end()},
                           .out = line.text("out"),
                           .is_jsonl = choice_of(line, "format", {"sql", "jsonl"}, "sql or jsonl") == "jsonl",
                           .verifies = line.uses.contains("verify")};
  if (own.inputs.empty()) own.inputs.emplace_back("-");
  if (own.out == "") throw bad_value(*line.first("out"), "a folder");
  if (line.first("spark")) own.spark = choice_of(line, "spark", {"3.1", "3.5", "4"}, "3.1, 3.5 or 4");
  for (const Given& given : line.all("schema")) own.schemas.emplace_back(given.value);
  for (const Given& given : line.all("var")) {
    const std::string_view name = given.value.substr(0, given.value.find('='));
    if (name.empty() || name == given.value || !std::ranges::all_of(name, sql::is_word_character))
      throw bad_value(given, "NAME=VALUE, with a name of letters, digits and underscores");
    own.variables.emplace_back(name, given.value.substr(name.size() + 1));
  }
  return own;
}

}  // namespace

std::vector<std::string> command_words() {
  return all_commands | std::views::transform([](const CommandWord& command) { return std::string(command.word); }) |
         std::ranges::to<std::vector>();
}

Arguments parse_arguments(std::span<const std::string_view> words) {
  const CommandLine line = sort_words(words);
  if (line.uses.contains("help")) {
    return {.mode = Mode::help,
            .subject = line.command.empty() ? std::nullopt : std::optional<std::string>(line.command)};
  }
  if (line.first_error) throw Error(*line.first_error);
  if (line.uses.contains("version")) return {.mode = Mode::version};
  if (line.command == "translate") return {.mode = Mode::translate, .translate = read_translate(line)};
  Arguments arguments;
  read_values(line, arguments);
  read_planning_values(line, arguments);
  read_spark_values(line, arguments);
  line.command == "dist" ? read_dist(line, arguments) : read_mode(line, arguments);
  check_combination(line, arguments);
  const bool needs_script =
      std::ranges::contains(std::array{Mode::run, Mode::explain, Mode::check, Mode::highlight}, arguments.mode);
  if (needs_script && !arguments.command && arguments.scripts.value_or("").empty()) {
    throw Error(Code::usage, "no script is given")
        .hint(formatted("write galley run SCRIPT, or -s SCRIPT; {}", see_help));
  }
  return arguments;
}

}  // namespace galley
