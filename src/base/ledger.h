#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/console.h"
#include "base/portable.h"
#include "base/source.h"

namespace galley {

/// What is counted while one plan runs. That of a cluster's task is sent to the driver.
struct Tally {
  /// The values that one place in a script has used as numbers, and that were none.
  struct NonNumbers {
    std::uint64_t count = 0;
    /// The label of the first one's morsel.
    std::uint64_t order = 0;
    /// As a message shows it.
    std::string first;
    /// A position in each input that was joined into its row. To find the line is slow, so that is done last.
    std::vector<std::pair<Portable<std::string(std::uint64_t)>, std::uint64_t>> origins;
  };

  struct Site {
    std::uint32_t offset = 0;
    /// `FILE:LINE:COLUMN`.
    std::string place;
    /// The attribute or the variable. Empty for any other operand.
    std::string name;

    auto operator<=>(const Site&) const = default;
  };

  /// What the records have shown of an attribute that only they can tell about.
  struct Search {
    bool is_found = false;
    /// Some of those that they have in its place.
    std::set<std::string> other_names;
  };

  /// By `ADAPTER PATH`, and then by the first split of each part.
  std::map<std::string, std::map<std::uint64_t, std::uint64_t>> rows_read;
  std::uint64_t rows_written = 0;
  std::map<Site, NonNumbers> non_numbers;
  /// By the numbers from `Ledger::seek`. One that met no record has no entry.
  std::map<std::size_t, Search> searches;
};

/// Counts what a run reads, writes and doubts. Any thread may call it, but not for each row.
class Ledger {
 public:
  struct Output {
    std::string adapter;
    std::string path;
    /// Empty for a query of SQL.
    std::string data_set;
    std::uint64_t rows = 0;
  };

  /// Of an input that passes over bad records.
  struct Rejects {
    /// Its path, as the script gives it.
    std::string input;
    /// The name in `@rejects`. It may be empty.
    std::string data_set;
    /// Those that were kept, and those that were rejected.
    std::uint64_t rows_read = 0;
    std::uint64_t rows_rejected = 0;
  };

  struct Totals {
    /// By `ADAPTER PATH`: the most that one plan has read.
    std::map<std::string, std::uint64_t> rows_read;
    std::vector<Output> outputs;
    std::uint64_t rows_printed = 0;
    std::vector<Rejects> rejects;
    std::vector<std::string> warnings;
  };

  void make_strict() { is_strict_ = true; }

  /// Adds to the tally of the plan that is running.
  void count(Tally more);
  /// That tally, for a task to send.
  Tally take_tally();

  /// Gives the number under which plans count their search for an attribute.
  std::size_t seek(std::string data_set, std::string attribute, Span span);
  /// Whether the running plan has found it.
  bool has_found(std::size_t search) const;

  /// Ends the tally of a plan, and warns of what it has raised. Gives the rows that it wrote.
  std::uint64_t settle(Console& console);
  /// Under `--strict`, throws if there has been a warning.
  void enforce() const;

  /// False if it was given before.
  bool add_warning(const std::string& message);
  /// Once it is committed.
  void add_output(Output output);
  void add_printed(std::uint64_t rows);
  /// It replaces an earlier entry with the same input and data set.
  void add_rejects(Rejects rejects);

  /// With the rows that the running plan has read so far.
  Totals totals() const;

 private:
  struct Sought {
    std::string data_set;
    std::string attribute;
    Span span;
    bool is_settled = false;
  };

  std::vector<std::string> doubts_of(const Tally& tally);

  bool is_strict_ = false;
  mutable std::mutex mutex_;
  Tally tally_;
  Totals totals_;
  std::set<std::string> warned_;
  std::vector<Sought> sought_;
  /// The count, the first value and its place, so that values that are used twice or computed again are told of once.
  std::set<std::tuple<std::uint64_t, std::string, std::string>> told_;
};

/// `settle` and `enforce`, if the console has a ledger. Gives the rows that were written.
std::uint64_t close_account(Console& console);

/// The warning for an attribute that no record has, with the nearest of the `known` names.
std::string absence_of(const std::string& data_set, const std::string& attribute, const Span& span,
                       const std::vector<std::string>& known);

}  // namespace galley
