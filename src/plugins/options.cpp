#include "plugins/options.h"

namespace galley {

std::vector<OptionSpec> specs_of(std::span<const plugin::Option> options) {
  using enum OptionSpec::Takes;
  static constexpr std::array takes{text, boolean, integer, real, list};
  std::vector<OptionSpec> specs;
  for (const plugin::Option& option : options) {
    specs.push_back({.name = option.name,
                     .takes = takes.at(std::to_underlying(option.takes)),
                     .doc = option.doc,
                     .fallback = option.fallback ? Value(*option.fallback) : Value(),
                     .mandatory = option.is_required,
                     .secret = option.is_secret});
  }
  return specs;
}

}  // namespace galley
