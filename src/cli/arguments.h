#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "eval/jit_policy.h"
#include "session/result_format.h"

namespace galley {

inline constexpr std::size_t max_threads = 1024;
inline constexpr std::size_t max_workers = 1024;
inline constexpr std::size_t max_batch_rows = 65536;

/// What the command line asks for. What it leaves open is empty, and gets its default where it is used.
struct Arguments {
  enum class Mode {
    help,
    version,
    docs,
    bundle,
    completion,
    run,
    sql,
    explain,
    dist,
    translate,
    check,
    test,
    highlight,
    repl,
    remote_repl,
    serve
  };

  Mode mode = Mode::run;
  /// Paths or globs, with commas between. Always there for `run` and `highlight`.
  std::optional<std::string> scripts;
  /// The SQL of `-c`. It excludes `scripts`.
  std::optional<std::string> command;
  ResultFormat format = ResultFormat::table;
  bool analyze = false;
  bool memo = false;
  /// The file of `--html`.
  std::optional<std::string> plan_page;
  /// Of `check`.
  bool reports_json = false;
  /// Only check the syntax.
  bool dry = false;
  /// The name that `help` is to explain, the folder of `docs`, the file of `bundle`, or the shell of `completion`.
  std::optional<std::string> subject;

  struct Dist {
    std::string config;
    std::optional<std::string> direction;
    std::optional<std::string> temporary_folder;
  };
  Dist dist;

  struct Translate {
    /// Files and folders, and `-` for standard input. There is at least one.
    std::vector<std::string> inputs;
    /// `3.1`, `3.5` or `4`.
    std::string spark = "3.5";
    std::vector<std::string> schemas;
    /// The names and values of `--var`, in their order.
    std::vector<std::pair<std::string, std::string>> variables;
    std::optional<std::string> out;
    bool is_jsonl = false;
    bool verifies = false;
  };
  Translate translate;

  struct Cases {
    /// Files and folders.
    std::vector<std::string> paths;
    std::string only;
    bool records = false;
  };
  Cases cases;

  struct Map {
    std::string path;
    std::vector<std::string> data_sets;
  };
  /// Each path comes once.
  std::vector<Map> maps;

  /// As `scripts`.
  std::optional<std::string> variables_files;
  /// The decoded text of `-V`.
  std::optional<std::string> variables_text;
  /// The names and untyped texts of `-D`. Each name comes once, with its last text.
  std::vector<std::pair<std::string, std::string>> definitions;

  /// The libraries of `--plugin`, in their order.
  std::vector<std::string> plugins;

  bool is_strict = false;
  /// The file of `--report`.
  std::optional<std::string> report;

  bool has_master = false;
  /// Those of `--conf` in their order, and then that of `--master`.
  std::vector<std::pair<std::string, std::string>> spark_settings;
  bool local = false;
  bool spark_ui = false;
  std::optional<std::size_t> threads;
  /// In bytes.
  std::optional<std::size_t> memory_limit;
  JitPolicy jit;
  bool optimizer = true;
  bool pushes_down = true;
  std::optional<std::size_t> batch_rows;
  std::size_t workers = 1;
  bool always_spills = false;
  std::uint64_t shaken_costs = 0;
  std::optional<std::uint64_t> seed;

  std::optional<std::string> history_file;
  std::optional<std::string> host;
  std::optional<std::uint16_t> port;

  /// Whether the statements are SQL, and not TDL.
  bool is_sql() const {
    return mode == Mode::sql || command || (mode == Mode::explain && scripts && scripts->ends_with(".sql"));
  }
};

std::vector<std::string> command_words();

/// `words` are the arguments after the program's name.
Arguments parse_arguments(std::span<const std::string_view> words);

}  // namespace galley
