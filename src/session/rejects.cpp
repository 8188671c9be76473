#include "session/rejects.h"

#include <algorithm>
#include <cmath>

#include "base/ledger.h"
#include "base/number_text.h"
#include "base/secrets.h"
#include "base/unicode.h"
#include "functions/aggregates.h"
#include "plan/builder.h"
#include "spi/rejects.h"

namespace galley {
namespace {

ExprPtr is_rejected(const Rel& verdicts) { return negation(is_null(reference(verdicts->columns[Verdict::reason]))); }

Batch first_batch(const Rel& plan, Engine& engine) {
  const std::vector<Batch> batches = engine.collect(engine.prepare(plan));
  const auto found = std::ranges::find_if(batches, [](const Batch& batch) { return batch.rows > 0; });
  if (found == batches.end()) throw Error(Code::io, "the input has changed while its rejects were counted");
  return *found;
}

}  // namespace

Rejects::Limit Rejects::Limit::parse(const std::string& text) {
  std::string_view number = trimmed(text);
  const bool is_percentage = number.ends_with('%');
  number.remove_suffix(is_percentage);
  // A count that TDL has computed is a Double.
  const double amount = parse_double(number).value_or(-1);
  if (amount >= 0 && (is_percentage ? amount <= 100 : std::fmod(amount, 1) == 0)) return {text, amount, is_percentage};
  throw Error(Code::script, "max_rejects is a count, or a percentage such as '0.5%', not {}", shown(text));
}

std::optional<Rejects> Rejects::of(const Source& source, const InputAdapter& adapter, const SourceHandle& handle) {
  const Options& options = handle.options;
  Rejects rejects;
  rejects.verdicts_ = source.verdicts();
  if (!rejects.verdicts_) return std::nullopt;
  rejects.adapter_ = adapter.name;
  rejects.path_ = without_secrets(handle.path);
  if (options.has("rejects")) rejects.name_ = options.text("rejects");
  if (rejects.name_ == "") throw Error(Code::script, "rejects is the name of a data set, and cannot be empty");
  if (options.has("max_rejects")) rejects.most_ = Limit::parse(options.text("max_rejects"));
  return rejects;
}

void Rejects::count(const std::string& input, Engine& engine, Console& console) {
  Rel verdicts = scan();
  const Column is_bad = column_for(verdicts, is_rejected(verdicts), "is_rejected");
  const AggregatePtr& count = kernels::count_rows();
  const op::Aggregate counting{.calls = {{new_column("read", count->result), count, {}},
                                         {new_column("rejected", count->result), count, {}, is_bad.id}}};
  const Batch counts = first_batch(aggregate(counting, verdicts), engine);
  const std::uint64_t read = counts.columns[0].borrow(0).as_long();
  const std::uint64_t rejected = counts.columns[1].borrow(0).as_long();
  if (Ledger* const ledger = console.ledger()) ledger->add_rejects({path_, name_.value_or(""), read, rejected});
  is_known_empty_ = rejected == 0;
  if (is_known_empty_) return;

  const std::string summary =
      formatted("{} of the {} records of {} {} rejected", rejected, read, input, rejected == 1 ? "is" : "are");
  const auto bad = static_cast<double>(rejected);
  if (most_ && (most_->is_percentage ? 100 * bad / static_cast<double>(read) : bad) > most_->amount) {
    const auto [place, reason] = first(engine);
    throw Error(Code::data, "{}, and max_rejects is {}; the first is here: {}", summary, most_->text, reason).in(place);
  }
  if (name_) return console.note(formatted("{}, into {}", summary, *name_));
  const auto [place, reason] = first(engine);
  console.warn(formatted("{}: {} and left out, which the option rejects would keep; the first is here: {}", place,
                         summary, reason));
}

Rel Rejects::scan() const { return scan_of(verdicts_, formatted("{} {}", adapter_, path_)); }

Rel Rejects::plan() const {
  const Rel verdicts = scan();
  return is_known_empty_ ? no_rows(verdicts->columns) : filter(verdicts, {is_rejected(verdicts)});
}

std::pair<std::string, std::string> Rejects::first(Engine& engine) const {
  const Batch batch = first_batch(extend(plan(), op::Limit{.count = 1}), engine);
  const auto cell = [&](std::size_t field) { return batch.columns[field].borrow(0); };
  return {formatted("{}:{}", cell(Verdict::file).as_string(), cell(Verdict::line).as_long()),
          std::string(cell(Verdict::reason).as_string())};
}

}  // namespace galley
