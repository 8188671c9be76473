#include "spi/options.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/joined.h"
#include "base/unicode.h"
#include "data/value_text.h"

namespace galley {
namespace {

void check_choice(std::string_view owner, const OptionSpec& spec, const Argument& argument) {
  const std::string word = text_of(argument.value);
  if (spec.takes != OptionSpec::Takes::choice || std::ranges::contains(spec.choices, word)) return;
  throw Error(Code::script, "@{} of {} cannot be {}: it is one of {}", argument.name, owner, shown(word),
              joined(spec.choices))
      .at(argument.span)
      .hint(suggestion(word, spec.choices));
}

void check_number(std::string_view owner, const OptionSpec& spec, const Argument& argument) {
  if ((spec.takes != OptionSpec::Takes::integer && spec.takes != OptionSpec::Takes::real) || number_of(argument.value))
    return;
  throw Error(Code::script, "@{} of {} must be a number, not {}", argument.name, owner, shown(argument.value))
      .at(argument.span);
}

void warn_of_unknown(std::string_view owner, std::span<const OptionSpec> specs, const Argument& argument,
                     Console& console) {
  const auto names = specs | std::views::transform(&OptionSpec::name) | std::ranges::to<std::vector>();
  const std::string hint = suggestion(argument.name, names);
  console.warn(formatted("{}{} has no parameter @{}, so it is ignored{}",
                         argument.span ? argument.span.place() + ": " : "", owner, argument.name,
                         hint.empty() ? "" : "; " + hint));
}

}  // namespace

Options::Options(std::string_view owner, std::span<const OptionSpec> specs, std::span<const Argument> arguments,
                 Console& console)
    : owner_(owner) {
  for (const OptionSpec& spec : specs) {
    if (spec.mandatory && !std::ranges::contains(arguments, spec.name, &Argument::name)) {
      throw Error(Code::script, "{} needs the parameter @{}", owner, spec.name).hint(spec.doc);
    }
    if (!spec.prefix) values_.push_back({.name = spec.name, .value = spec.fallback});
  }
  for (const Argument& argument : arguments) {
    const auto spec = std::ranges::find_if(specs, [&](const OptionSpec& known) {
      return known.prefix ? argument.name.starts_with(known.name) : argument.name == known.name;
    });
    if (spec == specs.end()) {
      warn_of_unknown(owner, specs, argument, console);
      continue;
    }
    if (!argument.value.is_null()) {
      check_choice(owner, *spec, argument);
      check_number(owner, *spec, argument);
    }
    values_.push_back({.name = argument.name, .value = argument.value.is_null() ? spec->fallback : argument.value});
  }
}

const Value& Options::value(std::string_view name) const {
  static const Value absent;
  const auto last = std::ranges::find_last(values_, name, &Argument::name);
  return last.empty() ? absent : last.front().value;
}

std::string Options::text(std::string_view name) const { return text_of(value(name)); }

bool Options::flag(std::string_view name) const { return truth(value(name)); }

const Value& Options::required(std::string_view name) const {
  if (has(name)) return value(name);
  throw Error(Code::script, "{} needs a value for the parameter @{}", owner_, name);
}

std::int32_t Options::integer(std::string_view name) const {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(required_number(required(name)).to_long(), Limits::min(), Limits::max()));
}

double Options::real(std::string_view name) const { return required_number(required(name)).to_double(); }

std::vector<std::string> Options::list(std::string_view name) const {
  std::vector<std::string> items;
  if (required(name).is_array()) {
    for (const Value& item : value(name).items()) items.push_back(text_of(item));
    return items;
  }
  std::string all = text(name);
  all.erase(all.find_last_not_of(',') + 1);
  for (const auto& item : all | std::views::split(',')) items.emplace_back(trimmed(std::string_view(item)));
  return items;
}

}  // namespace galley
