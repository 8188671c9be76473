// The corners of the stable headers that the example leaves out, and plug-ins that misbehave.
#include <galley/plugin.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>

using namespace galley::plugin;

namespace {

struct Oddity {};

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value ? value : "";
}

/// Throws what PROBE_THROWS says, if PROBE_FAILS_IN names this place.
void pass(std::string_view place) {
  static const std::string failing = setting("PROBE_FAILS_IN");
  if (place != failing) return;
  const std::string what = setting("PROBE_THROWS");
  if (what == "text") throw "a bare text";
  if (what == "oddity") throw Oddity();
  throw std::runtime_error("as was asked");
}

const bool has_run = [] {
  if (!setting("PROBE_GREETS").empty()) std::puts("the probe runs");
  pass("initialization");
  return true;
}();

struct Joined {
  void add(std::string_view piece) {
    pass("add");
    text += piece;
  }
  std::string state() const { return text; }
  void merge(const std::string& later) { text += later; }
  std::string finish() const {
    pass("finish");
    return text;
  }
  std::size_t bytes() const { return text.size(); }

  std::string text;
};

struct Tally {
  using Counts = std::map<std::string, std::int64_t>;

  void add(const std::optional<std::string>& key, std::int64_t weight) { counts[key.value_or("none")] += weight; }
  std::pair<Counts, std::vector<bool>> state() const { return {counts, {true}}; }
  void merge(const std::pair<Counts, std::vector<bool>>& later) {
    for (const auto& [key, count] : later.first) counts[key] += later.second.at(0) ? count : 0;
  }
  std::string finish() const {
    std::string text;
    for (const auto& [key, count] : counts) text += key + '=' + std::to_string(count) + ';';
    return text;
  }

  Counts counts;
};

std::vector<std::int64_t> sum_to_end(const Series<std::int64_t>& values) {
  pass("window");
  std::vector<std::int64_t> sums(values.size() + (setting("PROBE_FAILS_IN") == "length" ? 1 : 0));
  std::int64_t sum = 0;
  for (std::size_t row = values.size(); row-- > 0;) sums[row] = sum += values[row].value_or(0);
  return sums;
}

void add_functions(Plugin& plugin) {
  plugin.add_function({.name = "NEGATED"}, [](bool truth) noexcept { return !truth; });
  plugin.add_function({.name = "OR_ZERO"}, [](std::optional<std::int64_t> x) noexcept { return x.value_or(0); });
  plugin.add_function({.name = "IF_EVEN"}, [](std::int32_t x) { return x % 2 ? std::nullopt : std::optional(x); });
  plugin.add_function({.name = "FIRST_BYTES"}, [](const std::string& text, std::int32_t count) {
    return std::string_view(text).substr(0, count);
  });
  plugin.add_function({.name = "BYTE_COUNT"}, [](Bytes bytes) { return static_cast<std::int32_t>(bytes.size()); });
  plugin.add_function({.name = "NEXT_DAY_AT"}, [](Date day, std::int32_t hour) {
    return Timestamp(day + std::chrono::days(1) + std::chrono::hours(hour));
  });
  plugin.add_function({.name = "ANSWER"}, [] { return 42; });
  plugin.add_function({.name = "CALLS", .is_volatile = true}, [count = 0]() mutable { return ++count; });
  // Compiled code has an instruction of this name.
  plugin.add_function({.name = "checked"}, [](double x) {
    pass("scalar");
    return -x;
  });
  plugin.add_function({.name = "AT_MOST_5", .bounds = {.greatest = 5}}, [](std::int64_t x) { return x; });
  plugin.add_operator({.name = "minus_of", .priority = Priority::addition}, [](double a, double b) { return a - b; });
  plugin.add_operator({.name = "HALF", .priority = Priority::conversion}, [](double x) { return x / 2; });
  plugin.add_aggregate<Joined>({.name = "joined"});
  plugin.add_aggregate<Tally>({.name = "tally", .ignores_order = true});
  plugin.add_window_function({.name = "sum_to_end"}, sum_to_end);
  plugin.add_table_function({.name = "upto", .columns = {{"n", Type::int64}}}, [](Rows& rows, std::int64_t last) {
    pass("table");
    for (std::int64_t n = 1; n <= last; ++n) rows.add(n);
  });
  plugin.add_table_function({.name = "careless", .columns = {{"n", Type::int32}}}, [](Rows& rows) {
    try {
      rows.add("seven");
    } catch (...) {
      std::puts("caught");
    }
  });
}

/// The numbers from 0, a thousand in each split.
Table open_numbers(const Input& input) {
  pass("open");
  Table table{.columns = {{"n", Type::int64}, {"name", Type::string}}};
  table.has_definite_order = input.boolean("ordered");
  static std::int64_t opened = 0;
  const std::int64_t splits = input.integer("splits") + (input.boolean("grows") ? opened++ : 0);
  for (std::int64_t i = 0; i < splits; ++i) table.splits.push_back("thousand " + std::to_string(i));
  table.read = [](const Split& split) -> Reader {
    const auto first = static_cast<std::int64_t>(1000 * split.index());
    if (!split.wants(0, {first, first + 999})) return nullptr;
    return [&split, first, n = first](Rows& rows) mutable {
      pass("read");
      rows.add(n, split.reads(1) ? std::optional("n" + std::to_string(n)) : std::nullopt);
      return ++n < first + 1000;
    };
  };
  return table;
}

/// Prints what happens to it.
Transaction begin_printing(const Output& output) {
  const auto step = [](const char* name) {
    return [name] {
      pass(name);
      std::puts(name);
    };
  };
  const auto write = [&output](Row row) {
    pass("write");
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += output.columns()[i].name + '#' + std::to_string(row[i].index()) + '=' + to_text(row[i]) + ' ';
    std::puts(line.c_str());
  };
  return {[=](std::size_t) { return Writer{write, step("close")}; }, step("prepare"), step("commit"), step("abort")};
}

/// Says where each record came from, as it comes, and at the end how many there were.
Operation::Work count_inputs(const Options& /*options*/) {
  pass("plan");
  const auto start = [] {
    const auto count = std::make_shared<std::int64_t>();
    const auto add = [count](std::size_t input, Row row, Rows& rows) {
      pass("operation");
      rows.add(++*count, std::to_string(input) + ':' + to_text(row[0]));
    };
    return Operation::Pass{add, [count](Rows& rows) { rows.add(*count, "all"); }};
  };
  return {{{{"n", Type::int64}}, {{"name", Type::string}}}, {{"place", Type::int64}, {"seen", Type::string}}, start};
}

Transform::Work measure_lines(const Options& /*options*/) {
  return {{{"_value", Type::string}}, {{"size", Type::int64}}, [](Row line, Rows& rows) {
            pass("transform");
            rows.add(static_cast<std::int64_t>(std::get<std::string_view>(line[0]).size()));
          }};
}

/// Gives the first of its items for each record. The column gets a new name each time, if it is asked to.
Transform::Work first_item(const Options& options) {
  static int uses = 0;
  const std::string name = options.boolean("wavers") ? "first" + std::to_string(uses++) : "first";
  return {{}, {{name, Type::string}}, [first = options.list("items").at(0)](Row, Rows& rows) { rows.add(first); }};
}

}  // namespace

GALLEY_PLUGIN(plugin) {
  if (has_run) pass("entry");
  if (const std::string name = setting("PROBE_ADDS"); !name.empty())
    plugin.add_function({name, setting("PROBE_SAYS"), setting("PROBE_SAYS")}, [] { return 1; });
  if (const std::string name = setting("PROBE_ADDS_INPUT"); !name.empty())
    plugin.add_input({.name = name, .open = open_numbers});
  add_functions(plugin);
  plugin.add_input({.name = "numbers",
                    .options = {{.name = "splits", .takes = Option::Takes::integer, .fallback = "1"},
                                {.name = "grows", .takes = Option::Takes::boolean, .fallback = "false"},
                                {.name = "ordered", .takes = Option::Takes::boolean, .fallback = "true"}},
                    .open = open_numbers,
                    .needs_path = false});
  plugin.add_output({.name = "printing", .begin = begin_printing});
  plugin.add_operation({.name = "countInputs", .inputs = {"one", "other"}, .prepare = count_inputs});
  plugin.add_transform({.name = "measureLines", .prepare = measure_lines});
  plugin.add_transform({.name = "firstItem",
                        .options = {{.name = "items", .takes = Option::Takes::list},
                                    {.name = "wavers", .takes = Option::Takes::boolean, .fallback = "false"}},
                        .prepare = first_item});
}
