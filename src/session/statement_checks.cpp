#include "session/statement_checks.h"

#include <algorithm>
#include <ranges>

#include "base/joined.h"
#include "data/value_text.h"

namespace galley {
namespace {

std::string either_of(auto&& names) { return joined(names, " or "); }

std::string how_to_write(const Stream& stream, const Catalog<OutputAdapter>& adapters) {
  const std::string_view conversions = stream.type == RecordType::point     ? "pointToColumnar or pointToGeoJson"
                                       : stream.type == RecordType::polygon ? "polygonToGeoJson"
                                                                            : "trackToPoint or trackToGpx";
  std::vector<std::string> takers = adapters.names();
  std::erase_if(
      takers, [&](const std::string& name) { return !std::ranges::contains(adapters.find(name)->takes, stream.type); });
  return formatted("first ALTER {} with {}{}", stream.name, conversions,
                   takers.empty() ? "" : ", or write it with " + either_of(takers));
}

}  // namespace

void check_type(const Stream& stream, std::string_view taker, const std::vector<RecordType>& takes, const Span& span) {
  if (takes.empty() || std::ranges::contains(takes, stream.type)) return;
  const std::string names = either_of(takes | std::views::transform([](RecordType type) { return type_name(type); }));
  throw Error(Code::script, "{} takes {} records, but {} is {}", taker, names, stream.name, type_name(stream.type))
      .at(span);
}

void check_writable(const Stream& stream, const OutputAdapter& adapter, const Catalog<OutputAdapter>& all,
                    const Span& span) {
  try {
    check_type(stream, adapter.name, adapter.takes, span);
  } catch (Error& error) {
    if (is_spatial(stream.type)) error.hint(how_to_write(stream, all));
    throw;
  }
}

Number number_for(std::string_view what, const Value& value, const Span& span) {
  if (const std::optional<Number> number = number_of(value)) return *number;
  throw Error(Code::script, "{} must be a number, not {}", what, shown(value)).at(span);
}

}  // namespace galley
