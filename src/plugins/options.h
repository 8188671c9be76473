#pragma once

#include "data/value_text.h"
#include "galley/values.h"
#include "spi/options.h"

namespace galley {

std::vector<OptionSpec> specs_of(std::span<const plugin::Option> options);

/// Checked options, as `plugin::Options` or a class that adds to it.
template <class Interface>
class GivenOptions : public Interface {
 public:
  explicit GivenOptions(galley::Options options) : options_(std::move(options)) {}

  bool has(std::string_view name) const final { return options_.has(name); }
  std::string text(std::string_view name) const final { return text_of(options_.required(name)); }
  bool boolean(std::string_view name) const final { return truth(options_.required(name)); }
  std::int64_t integer(std::string_view name) const final { return required_number(options_.required(name)).to_long(); }
  double real(std::string_view name) const final { return options_.real(name); }
  std::vector<std::string> list(std::string_view name) const final { return options_.list(name); }

 private:
  galley::Options options_;
};

}  // namespace galley
