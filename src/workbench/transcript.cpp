#include "workbench/transcript.h"

#include "base/error.h"
#include "base/ledger.h"
#include "base/progress.h"
#include "base/secrets.h"

namespace galley {

void Transcript::begin(bool keeps_lines) {
  const std::scoped_lock lock(mutex_);
  kept_ = keeps_lines ? std::optional(Lines()) : std::nullopt;
  kept_bytes_ = 0;
  warned_.clear();
}

Transcript::Lines Transcript::end() {
  // A plan that failed has left counts, which are not the next one's.
  if (Ledger* const counts = ledger()) counts->take_tally();
  if (Progress* const shown = progress()) shown->end_work();
  const std::scoped_lock lock(mutex_);
  return std::exchange(kept_, std::nullopt).value_or(Lines());
}

void Transcript::print(std::string_view line) {
  if (!keep(&Lines::printed, line)) outer_.print(line);
}

void Transcript::note(std::string_view line) {
  if (!keep(&Lines::noted, line)) outer_.note(line);
}

void Transcript::warn(std::string_view message) {
  const std::string line = "warning: " + without_secrets(message);
  if (const std::scoped_lock lock(mutex_); !warned_.insert(line).second) return;
  note(line);
}

bool Transcript::keep(std::vector<std::string> Lines::* stream, std::string_view line) {
  constexpr std::size_t most_bytes = 64 << 20;
  const std::scoped_lock lock(mutex_);
  if (!kept_) return false;
  kept_bytes_ += sizeof(std::string) + line.size();
  if (kept_bytes_ > most_bytes)
    throw Error(Code::limit, "the script has printed more than {} MiB", most_bytes >> 20)
        .hint("COPY writes any amount");
  ((*kept_).*stream).emplace_back(line);
  return true;
}

}  // namespace galley
