#include "base/ledger.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"

namespace galley {
namespace {

constexpr std::size_t most_other_names = 1000;

void add_rows_read(const Tally& tally, std::map<std::string, std::uint64_t>& totals) {
  for (const auto& [input, parts] : tally.rows_read) {
    totals[input] = std::max(totals[input], std::ranges::fold_left(parts | std::views::values, 0UZ, std::plus()));
  }
}

std::string place_of_first(const Tally::NonNumbers& values) {
  std::string place;
  for (const auto& [locate, position] : values.origins) {
    if (const std::string own = locate(position); !own.empty()) place += (place.empty() ? "" : ", joined with ") + own;
  }
  return place;
}

std::string warning_of(const Tally::Site& site, const Tally::NonNumbers& values, const std::string& place) {
  const std::string of = site.name.empty() ? "" : " of " + site.name;
  const std::string what =
      values.count == 1
          ? formatted("1 value{} is not a number, so it is NULL here:", of)
          : formatted("{} values{} are not numbers, so they are NULL here; the first is", values.count, of);
  return formatted("{}: {} {}{}", site.place, what, values.first, place.empty() ? "" : " at " + place);
}

}  // namespace

void Ledger::count(Tally more) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [input, parts] : more.rows_read) {
    for (const auto& [part, rows] : parts) {
      // A plan may read the same part several times.
      std::uint64_t& known = tally_.rows_read[input][part];
      known = std::max(known, rows);
    }
  }
  tally_.rows_written += more.rows_written;
  for (auto& [site, values] : more.non_numbers) {
    Tally::NonNumbers& known = tally_.non_numbers[site];
    const std::uint64_t count = known.count + values.count;
    if (known.count == 0 || values.order < known.order) known = std::move(values);
    known.count = count;
  }
  for (auto& [number, search] : more.searches) {
    Tally::Search& known = tally_.searches[number];
    known.is_found |= search.is_found;
    if (known.other_names.size() < most_other_names) known.other_names.merge(search.other_names);
  }
}

Tally Ledger::take_tally() {
  const std::scoped_lock lock(mutex_);
  add_rows_read(tally_, totals_.rows_read);
  return std::exchange(tally_, {});
}

std::size_t Ledger::seek(std::string data_set, std::string attribute, Span span) {
  const std::scoped_lock lock(mutex_);
  sought_.push_back({std::move(data_set), std::move(attribute), std::move(span)});
  return sought_.size() - 1;
}

bool Ledger::has_found(std::size_t search) const {
  const std::scoped_lock lock(mutex_);
  const auto known = tally_.searches.find(search);
  return known != tally_.searches.end() && known->second.is_found;
}

std::uint64_t Ledger::settle(Console& console) {
  const Tally tally = take_tally();
  for (const std::string& doubt : doubts_of(tally)) console.warn(doubt);
  return tally.rows_written;
}

std::vector<std::string> Ledger::doubts_of(const Tally& tally) {
  std::vector<std::string> doubts;
  for (const auto& [number, search] : tally.searches) {
    const std::scoped_lock lock(mutex_);
    Sought& sought = sought_[number];
    if (std::exchange(sought.is_settled, true) || search.is_found) continue;
    doubts.push_back(absence_of(sought.data_set, sought.attribute, sought.span, {std::from_range, search.other_names}));
  }
  for (const auto& [site, values] : tally.non_numbers) {
    const std::string place = place_of_first(values);
    const std::scoped_lock lock(mutex_);
    if (place.empty() || told_.emplace(values.count, values.first, place).second)
      doubts.push_back(warning_of(site, values, place));
  }
  return doubts;
}

void Ledger::enforce() const {
  const std::scoped_lock lock(mutex_);
  const std::vector<std::string>& warnings = totals_.warnings;
  if (!is_strict_ || warnings.empty()) return;
  if (warnings.size() == 1) throw Error(Code::data, "--strict makes an error of the warning above");
  throw Error(Code::data, "--strict makes errors of the {} warnings above", warnings.size());
}

bool Ledger::add_warning(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  if (!warned_.insert(message).second) return false;
  totals_.warnings.push_back(message);
  return true;
}

void Ledger::add_output(Output output) {
  const std::scoped_lock lock(mutex_);
  totals_.outputs.push_back(std::move(output));
}

void Ledger::add_printed(std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  totals_.rows_printed += rows;
}

void Ledger::add_rejects(Rejects rejects) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(totals_.rejects, [&](const Rejects& earlier) {
    return earlier.input == rejects.input && earlier.data_set == rejects.data_set;
  });
  totals_.rejects.push_back(std::move(rejects));
}

Ledger::Totals Ledger::totals() const {
  const std::scoped_lock lock(mutex_);
  Totals totals = totals_;
  add_rows_read(tally_, totals.rows_read);
  return totals;
}

std::uint64_t close_account(Console& console) {
  Ledger* const ledger = console.ledger();
  if (!ledger) return 0;
  const std::uint64_t rows_written = ledger->settle(console);
  ledger->enforce();
  return rows_written;
}

std::string absence_of(const std::string& data_set, const std::string& attribute, const Span& span,
                       const std::vector<std::string>& known) {
  const std::string hint = suggestion(attribute, known);
  return formatted("{}no record of {} has the attribute {}, so it is NULL{}", span ? span.place() + ": " : "", data_set,
                   attribute, hint.empty() ? "" : "; " + hint);
}

}  // namespace galley
