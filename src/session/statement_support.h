#pragma once

#include "base/error.h"
#include "session/data_sets.h"
#include "session/lineage.h"

// What the files that execute data statements share.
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

/// Gives the bare names in a term the letter case of the attributes that they mean.
void respell_attributes(tdl::Term& term, const Stream& stream);

std::optional<NameList>& list_at(Lists& lists, tdl::Level level);

Number number_for(std::string_view what, const Value& value, const Span& span);

/// The results of a statement. They get their names together, so that none is a source of the same statement.
class Results {
 public:
  /// `span` is where the name is written.
  void add(LineageStep step, Stream stream, const Span& span) {
    results_.push_back({std::move(step), std::move(stream), span});
  }
  void publish(DataSets& data_sets, Histories& histories);

 private:
  struct Result {
    LineageStep step;
    Stream stream;
    Span span;
  };

  std::vector<Result> results_;
};

}  // namespace galley
