#include "repl/repl.h"

#include <unistd.h>

#include <chrono>
#include <csignal>

#include "base/environment.h"
#include "base/failure.h"
#include "base/unicode.h"
#include "repl/commands.h"
#include "repl/completion.h"
#include "repl/history_file.h"
#include "repl/input_text.h"
#include "tdl/lexer.h"

namespace galley {
namespace {

constexpr std::string_view first_prompt = "galley> ", later_prompt = "      | ";
constexpr std::string_view banner =
    "================================================\n"
    "Galley REPL interactive (ver. " GALLEY_VERSION
    ")\n"
    "Type TDL or SQL, and end it with ;\n"
    "\\HELP; lists the commands, and \\QUIT; or Ctrl-D ends the session.";

std::atomic<Cancellation*> running_statement = nullptr;

class Repl {
 public:
  Repl(const ReplSetting& setting, Console& console, Cancellation& statement, const Cancellation& end)
      : session_(setting.answer),
        console_(console),
        statement_(statement),
        keyboard_(end),
        commands_(session_, console),
        history_(setting.history_file.value_or(is_typed_ ? environment_variable("HOME") + "/.datacooker.history" : ""),
                 console) {}

  int run(const ReplSetting& setting) {
    const bool has_begun = succeeds([&] {
      const std::string version = session_.text({"GET", "/version"});
      is_typed_ ? console_.print(banner) : console_.note(banner);
      if (version != GALLEY_VERSION) console_.warn(formatted("the server has the version {}", shown(version)));
      if (setting.scripts) commands_.run_files(*setting.scripts, setting.only_parses_scripts);
    });
    if (!has_begun) return 1;
    while (!commands_.has_quit()) {
      std::optional<std::string> line = next_line();
      if (!line) break;
      succeeds([&] { add_line(std::move(*line)); });
    }
    if (!gathered_.empty()) console_.warn("the last input has no end, and has not run");
    return 0;
  }

 private:
  bool succeeds(const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const Complaint& complaint) {
      console_.note(complaint.text);
    } catch (...) {
      console_.note(trimmed(current_failure().report()));
    }
    return false;
  }

  std::optional<std::string> next_line() {
    const std::string prompt(gathered_.empty() ? first_prompt : later_prompt);
    if (can_edit_) return edited_line(prompt);
    if (is_typed_) std::ignore = ::write(STDERR_FILENO, prompt.data(), prompt.size());
    std::string line;
    std::optional<char> byte;
    while ((byte = keyboard_.next_byte()) && *byte != '\n') line += *byte;
    return byte || !line.empty() ? std::optional(line) : std::nullopt;
  }

  std::optional<std::string> edited_line(const std::string& prompt) {
    const auto coloured = [&](const std::string& line) { return has_colours_ ? coloured_line(gathered_, line) : line; };
    const auto complete = [&](const std::string& line, std::size_t cursor) {
      Completions found;
      succeeds([&] { found = completions_for(session_, gathered_, line, cursor); });
      return found;
    };
    LineEditor editor(keyboard_, {prompt, commands_.is_recording() ? "[R]" : "", history_.all(), coloured, complete});
    const LineEditor::Ending ending = editor.read();
    if (ending == LineEditor::Ending::entered) return editor.line();
    gathered_.clear();
    return ending == LineEditor::Ending::dropped ? std::optional(std::string()) : std::nullopt;
  }

  void add_line(std::string line) {
    if (line.ends_with('\r')) line.pop_back();
    if (gathered_.empty()) {
      const std::string typed(trimmed(without_byte_order_mark(line)));
      line = history_.expanded(typed);
      if (line != typed) console_.print(line);
    }
    if (!trimmed(line).empty()) history_.add(std::string(trimmed(line)), gathered_);
    const bool goes_on = trimmed(line).ends_with('\\') && line != "\\";
    gathered_ += goes_on ? line.substr(0, line.rfind('\\')) : line;
    // Blanks and comments by themselves are no start of a statement.
    if (tdl::tokenize(gathered_).size() == 1) return gathered_.clear();
    const std::vector<std::string> parts = goes_on ? std::vector<std::string>() : parts_of_input(gathered_);
    if (parts.empty()) {
      gathered_ += '\n';
      return;
    }
    gathered_.clear();
    execute(parts);
  }

  void execute(const std::vector<std::string>& parts) {
    // Unless the user has said otherwise, only a time that is noticed is shown.
    constexpr std::chrono::duration<double> noticed{0.1};
    const std::optional<bool> wants_timing = commands_.wants_timing();
    const auto start = std::chrono::steady_clock::now();
    statement_.withdraw();
    succeeds([&] {
      for (const std::string& part : parts) commands_.execute(part);
    });
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (wants_timing == commands_.wants_timing() && !commands_.has_quit() &&
        wants_timing.value_or(is_typed_ && time >= noticed))
      console_.note(formatted("Time: {:.3f} s", time.count()));
  }

  const bool is_typed_ = ::isatty(STDIN_FILENO) == 1;
  const bool can_edit_ = is_typed_ && screen_columns() && environment_variable("TERM") != "dumb";
  const bool has_colours_ = environment_variable("NO_COLOR").empty();
  SessionLink session_;
  Console& console_;
  Cancellation& statement_;
  Keyboard keyboard_;
  Commands commands_;
  HistoryFile history_;
  std::string gathered_;
};

}  // namespace

int run_repl(const ReplSetting& setting, Console& console, Cancellation& statement, const Cancellation& end) {
  // Where nobody types, Ctrl-C ends the process, as it does a script.
  if (::isatty(STDIN_FILENO) == 1) {
    running_statement = &statement;
    std::signal(SIGINT, [](int /*signal*/) { running_statement.load()->request(); });
  }
  return Repl(setting, console, statement, end).run(setting);
}

}  // namespace galley
