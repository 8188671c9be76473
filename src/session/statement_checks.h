#pragma once

#include "base/error.h"
#include "tdl/binder.h"

// The errors for names, types and values that several data statements share.
namespace galley {

template <class Entry>
const Entry& look_up(tdl::Environment& environment, const Catalog<Entry>& catalog, std::string_view what,
                     const tdl::Name& written) {
  const std::string name = tdl::expand(environment, written);
  if (const Entry* entry = catalog.find(name)) return *entry;
  throw Error(Code::script, "there is no {} {}", what, name).at(written.span).hint(suggestion(name, catalog.names()));
}

/// An error unless `takes` is empty or holds the stream's type.
void check_type(const Stream& stream, std::string_view taker, const std::vector<RecordType>& takes, const Span& span);

/// The same for a COPY, with a hint at how a geometry can be written.
void check_writable(const Stream& stream, const OutputAdapter& adapter, const Catalog<OutputAdapter>& all,
                    const Span& span);

Number number_for(std::string_view what, const Value& value, const Span& span);

}  // namespace galley
