#include "eval/non_numbers.h"

#include "data/value_text.h"
#include "functions/number_uses.h"

namespace galley {
namespace {

Tally::Site site_of(const Span& use) {
  if (!use) return {.place = "galley"};
  return {use.begin, use.place(), std::string(use.text())};
}

}  // namespace

void NonNumbers::add(const Value& value, const Batch* batch, std::size_t row) {
  if (!kernels::is_doubtful_number(value) || values_.count++ > 0) return;
  values_.first = shown(value);
  if (!batch) return;
  values_.order = batch->label;
  for (const Vector& origins : batch->origins) {
    if (origins.is_null(row)) continue;
    const Origin origin = origins.cells<Origin>()[row];
    // The vector keeps its locators alive.
    Portable<std::string(std::uint64_t)> locate = [origins, origin](std::uint64_t position) {
      return origin.input->locate(position);
    };
    locate.recipe = origin.input->locate_elsewhere().recipe;
    values_.origins.emplace_back(std::move(locate), origin.position);
  }
}

void NonNumbers::enter() {
  if (values_.count == 0) return;
  if (!site_) site_ = site_of(use_);
  ledger_.count({.non_numbers = {{*site_, std::exchange(values_, {})}}});
}

}  // namespace galley
