#include "connectors/geometry_option.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"

namespace galley {

OptionSpec geometry_option() {
  return {.name = "geometry",
          .takes = OptionSpec::Takes::choice,
          .doc =
              "Which records TDL makes of the geometries; COLUMN leaves them in a column, as SQL has them. By "
              "default a POINT, POLYGON or TRACK list says so, or else the data.",
          .choices = {"POINT", "POLYGON", "TRACK", std::string(geometry_as_column)}};
}

bool takes_geometry_lists(const InputAdapter& adapter) {
  return std::ranges::contains(adapter.options, "geometry", &OptionSpec::name);
}

std::optional<RecordType> family_of(Geometry::Form form) {
  using enum Geometry::Form;
  if (form == point || form == multi_point) return RecordType::point;
  if (form == line || form == multi_line) return RecordType::track;
  return form == collection ? std::nullopt : std::optional(RecordType::polygon);
}

std::optional<SourceMetadata::Spatial> settle_geometry(const SourceHandle& handle, std::size_t field,
                                                       const std::set<RecordType>& found) {
  std::optional<RecordType> type = handle.listed_type;
  if (handle.options.has("geometry")) {
    const std::string word = handle.options.text("geometry");
    if (type && !equal_ignoring_case(word, type_name(*type))) {
      throw Error(Code::script, "@geometry is {}, but the list is for a {}", word, type_name(*type));
    }
    if (word == geometry_as_column) return std::nullopt;
    type = word == "POINT" ? RecordType::point : word == "POLYGON" ? RecordType::polygon : RecordType::track;
  }
  if (!type && found.size() == 1) type = *found.begin();
  if (type) return SourceMetadata::Spatial{field, *type};

  std::string kinds;
  for (const RecordType each : found) {
    kinds += kinds.empty() ? "" : each == *found.rbegin() ? " and " : ", ";
    kinds += each == RecordType::point ? "points" : each == RecordType::polygon ? "polygons" : "lines";
  }
  throw Error(Code::data, "{} {}", handle.path,
              found.empty() ? "does not show which type of geometry it is for"
                            : formatted("has {}, but a data set holds one type of geometry", kinds))
      .hint(
          "choose with @geometry='POINT', 'POLYGON' or 'TRACK', or with a list such as POLYGON (name); "
          "@geometry='COLUMN' keeps all in a column");
}

}  // namespace galley
