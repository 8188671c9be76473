#pragma once

#include <cstdio>
#include <mutex>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/ledger.h"
#include "cli/progress_bar.h"
#include "cli/report.h"

namespace galley {

/// Prints to standard output, and says all else on standard error.
class Terminal final : public Console {
 public:
  Terminal();

  void print(std::string_view line) override;
  void note(std::string_view line) override;
  void warn(std::string_view message) override;
  Ledger* ledger() override { return &ledger_; }
  Progress* progress() override { return bar_ ? &*bar_ : nullptr; }

  /// Shows the error that ends the run.
  void fail(const Error& error);

  void report_to(const std::string& path) { report_.emplace(path); }
  /// Saves the report, if one is wanted. Gives the exit code, which is not 0 if that fails.
  int finish(int exit_code);
  /// The same for a run that a signal ends while its threads go on. They may be stuck in writing to either stream.
  void finish_abruptly();

 private:
  /// Gives the error, if it fails.
  std::optional<std::string> save_report(const Report::Ending& ending);

  bool write_line(std::FILE* stream, std::string_view line);

  Ledger ledger_;
  std::optional<ProgressBar> bar_;
  std::mutex mutex_;
  std::optional<Report> report_;
  Report::Ending ending_;
};

}  // namespace galley
