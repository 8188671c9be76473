#pragma once

#include <optional>
#include <span>

#include "base/console.h"
#include "repl/recording.h"
#include "repl/session_link.h"

namespace galley {

/// Carries out the inputs of a REPL: commands, scripts and queries.
class Commands {
 public:
  struct Command {
    std::string_view name;
    /// With blanks around each.
    std::string_view aliases;
    std::string_view arguments;
    std::string_view help;
    void (Commands::*run)(std::string_view argument);
  };

  Commands(const SessionLink& session, Console& console) : session_(session), console_(console) {}

  static std::span<const Command> all();
  /// By its name or an alias, in any letter case. Null if there is none.
  static const Command* find(std::string_view word);

  /// A failure is thrown, as an `Error` or a `Complaint`.
  void execute(const std::string& input);
  /// False after syntax errors, which it prints.
  bool run_files(const std::string& paths, bool is_dry);

  bool has_quit() const { return has_quit_; }
  bool is_recording() const { return recording_.has_value(); }
  /// Nothing until the user has said.
  std::optional<bool> wants_timing() const { return wants_timing_; }

 private:
  void run_command(std::string_view text);
  bool run_script(const std::string& text, const std::string& files, bool is_dry);

  void quit(std::string_view argument);
  void help(std::string_view argument);
  void evaluate(std::string_view argument);
  void print(std::string_view argument);
  void summarize(std::string_view argument);
  void explain(std::string_view argument);
  void renounce(std::string_view argument);
  void persist(std::string_view argument);
  void lineage(std::string_view argument);
  void show(std::string_view argument);
  void describe(std::string_view argument);
  void script(std::string_view argument);
  void record(std::string_view argument);
  void flush(std::string_view argument);
  void timing(std::string_view argument);

  std::string data_set_in(std::string_view argument) const;
  Value value_of(std::string_view expression) const;
  std::string path_in(std::string_view expression) const;
  void print_description(std::string_view entity, const Value& description);
  void print_lines(std::string_view text);

  const SessionLink& session_;
  Console& console_;
  bool has_quit_ = false;
  std::optional<bool> wants_timing_;
  std::optional<Recording> recording_;
};

}  // namespace galley
