#include "base/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <ranges>
#include <system_error>
#include <vector>

#include "base/secrets.h"
#include "base/unicode.h"

namespace galley {
namespace {

constexpr std::size_t most_calls_shown = 10;

/// Insertions, deletions, changes and swaps of neighbours, without regard to ASCII case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](char x, char y) { return ascii_lower(x) == ascii_lower(y); };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> current(b.size() + 1);
  std::ranges::iota(previous, 0UZ);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    current[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + !same(a[i - 1], b[j - 1])});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(current);
  }
  return previous.back();
}

}  // namespace

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

Error& Error::at(const Span& span) {
  if (!span_) span_ = span;
  return *this;
}

Error& Error::in(std::string place) {
  if (data_place_.empty()) data_place_ = std::move(place);
  return *this;
}

Error& Error::called_from(const Span& call) {
  calls_.push_back(call);
  return *this;
}

Error& Error::note(std::string_view line) {
  (notes_ += line) += '\n';
  return *this;
}

Error& Error::hint(std::string text) {
  if (!text.empty()) hint_ = std::move(text);
  return *this;
}

Error& Error::on_row(std::optional<std::size_t> row) {
  row_ = row;
  return *this;
}

std::string Error::report() const {
  std::string text = without_secrets(data_place_);
  if (text.empty()) text = span_ ? span_.place() : "galley";
  text += fmt::format(": error: {}\n", without_secrets(message_));
  if (span_ && !data_place_.empty()) text += fmt::format("{}: while running this\n", span_.place());
  if (span_) text += span_.excerpt() + '\n';
  std::vector<const Span*> calls;
  for (const Span* call = span_.caller.get(); call; call = call->caller.get()) calls.push_back(call);
  for (const Span& call : calls_) calls.push_back(&call);
  for (const Span* call : calls | std::views::take(most_calls_shown)) {
    text += fmt::format("{}: called from here\n{}\n", call->place(), call->excerpt());
  }
  if (calls.size() > most_calls_shown)
    text += fmt::format("and through {} more calls\n", calls.size() - most_calls_shown);
  text += without_secrets(notes_);
  if (!hint_.empty()) text += fmt::format("hint: {}\n", without_secrets(hint_));
  return text;
}

Error system_error(std::string_view action, std::string_view path) {
  const int reason = errno;
  return {Code::io, "cannot {} {}: {}", action, path, std::generic_category().message(reason)};
}

std::string shown(std::string_view value) {
  constexpr std::size_t longest = 200;
  // A password that is cut off could no longer be told from the rest.
  const std::string safe = value.size() > longest ? without_secrets(value.substr(0, 20 * longest)) : "";
  if (!safe.empty()) value = safe;
  std::size_t kept = std::min(value.size(), longest);
  while (kept > 0 && kept < value.size() && is_continuation(value[kept])) --kept;
  std::string text = "'";
  for (const char c : well_formed(value.substr(0, kept))) {
    if (static_cast<unsigned char>(c) >= ' ' && c != '\x7f') {
      text += c;
    } else if (c == '\n' || c == '\r' || c == '\t') {
      text += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    } else {
      text += fmt::format("\\x{:02x}", static_cast<int>(c));
    }
  }
  return text + (kept < value.size() ? "...'" : "'");
}

std::string suggestion(std::string_view name, std::span<const std::string> known) {
  constexpr std::size_t longest_name = 200;
  const std::string* closest = nullptr;
  std::size_t least = std::max(name.size() / 3, 1UZ) + 1;
  for (const std::string& candidate : known) {
    if (name.size() > longest_name || candidate.size() > longest_name) continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < std::min(least, name.size())) {
      least = distance;
      closest = &candidate;
    }
  }
  return closest ? fmt::format("did you mean {}?", *closest) : "";
}

}  // namespace galley
