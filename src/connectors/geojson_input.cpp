#include <algorithm>

#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/file_input.h"
#include "connectors/flat_source.h"
#include "connectors/geojson_framing.h"
#include "connectors/geometry_option.h"
#include "formats/geojson_reader.h"
#include "formats/json_evidence.h"

namespace galley {
namespace {

/// The three parts of a Feature, in the order of the columns of `split_features`.
enum FeaturePart : std::uint8_t { properties_part, id_part, geometry_part };

/// A row for each feature of the records. Its id is in an object of its own, so that it is read like a property.
Batch split_features(const Batch& records, GeoJsonFraming framing, bool wants_geometry) {
  const GeoJsonRules rules{.wants_geometry = wants_geometry, .wants_degrees = true, .takes_bare_geometry = true};
  const auto arena = std::make_shared<TextArena>();
  std::vector<std::array<std::string_view, 3>> rows;
  std::vector<Origin> origins;
  for (std::size_t record = 0; record < records.rows; ++record) {
    const std::string_view text = records.columns[0].cells<std::string_view>()[record];
    const Origin origin = records.origins[0].cells<Origin>()[record];
    const auto add = [&](const FeatureText& feature) {
      const bool has_properties = !feature.properties.empty();
      rows.push_back({has_properties ? feature.properties : "{}",
                      feature.id.empty() ? "{}" : arena->copy(formatted(R"({{"id":{}}})", feature.id)),
                      feature.geometry ? arena->copy(wkb_of(*feature.geometry)) : ""});
      origins.push_back({origin.input, origin.position + (has_properties ? feature.properties.data() - text.data()
                                                                         : feature.offset)});
    };
    JsonCursor cursor(text, *arena);
    try {
      framing == GeoJsonFraming::collection ? add(take_feature(cursor, rules)) : take_features(cursor, rules, add);
    } catch (Error& error) {
      // A file may be one line.
      const std::uint64_t position = origin.position + cursor.offset();
      error.in(origin.input->locate(position)).note(formatted("at byte {} of the text", position));
      throw;
    }
  }
  Batch batch{.rows = rows.size()};
  for (const FeaturePart part : {properties_part, id_part, geometry_part}) {
    VectorWriter<std::string_view> column(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      column[row] = rows[row][part];
      if (column[row].empty()) column.set_null(row);
    }
    column.keep_texts_of(records.columns[0]);
    column.keep(arena);
    batch.columns.push_back(column.finish());
  }
  VectorWriter<Origin> places(origins.size());
  std::ranges::copy(origins, places.cells());
  places.keep_texts_of(records.origins[0]);
  batch.origins = {places.finish()};
  return batch;
}

Batch only(const Batch& features, FeaturePart part) {
  return {features.rows, {features.columns[part]}, features.origins};
}

/// Where a field's values come from.
struct Provenance {
  FeaturePart part;
  /// Of the part's object.
  std::size_t member = 0;
};

/// Of the objects of `properties_part` and `id_part`.
using ObjectTypes = std::array<JsonType, 2>;

class GeoJsonParser final : public RecordParser {
 public:
  /// Without `types`, the batches are those of `split_features`.
  GeoJsonParser(GeoJsonFraming framing, std::shared_ptr<const ObjectTypes> types, std::vector<Provenance> wanted)
      : framing_(framing), types_(std::move(types)), wanted_(std::move(wanted)) {}

  CsvBlock parse(const CsvText& text, std::size_t limit) const override {
    // Even a feature without properties takes a cell in every column.
    constexpr std::size_t bytes_times_columns = 64 << 20;
    return parse_geojson_block(text, std::min(limit, bytes_times_columns / (wanted_.size() + 1) + 1), framing_);
  }

  bool spans_lines() const override { return true; }
  std::optional<std::uint64_t> find_record(const TextBoundary& boundary) const override {
    return find_json_record(boundary, *this);
  }

  Batch convert(Batch records) const override {
    Batch features =
        split_features(records, framing_, !types_ || std::ranges::contains(wanted_, geometry_part, &Provenance::part));
    if (!types_) return features;
    Batch batch{features.rows, std::vector(wanted_.size(), features.columns[geometry_part]), features.origins};
    for (const FeaturePart part : {properties_part, id_part}) {
      std::vector<std::size_t> members;
      for (const Provenance& field : wanted_) {
        if (field.part == part) members.push_back(field.member);
      }
      const Batch values = read_json_records(only(features, part), (*types_)[part], members);
      for (std::size_t place = 0, next = 0; place < wanted_.size(); ++place) {
        if (wanted_[place].part == part) batch.columns[place] = values.columns[next++];
      }
    }
    return batch;
  }

 private:
  GeoJsonFraming framing_;
  std::shared_ptr<const ObjectTypes> types_;
  std::vector<Provenance> wanted_;
};

StartReading geojson_reading(const std::shared_ptr<const ObjectTypes>& types,
                             const std::vector<Provenance>& provenances, const std::vector<std::size_t>& fields) {
  std::vector<Provenance> wanted;
  wanted.reserve(fields.size());
  for (const std::size_t field : fields) wanted.push_back(provenances[field]);
  return [types, wanted](TextWindow& window) {
    return std::make_shared<GeoJsonParser>(start_geojson(window), types, wanted);
  };
}

void add_families(std::set<RecordType>& families, const Geometry& geometry) {
  if (const std::optional<RecordType> family = family_of(geometry.form)) {
    families.insert(*family);
  } else {
    for (const Geometry& part : geometry.parts) add_families(families, part);
  }
}

class GeoJsonSource final : public FlatSource {
 public:
  GeoJsonSource(const SourceHandle& handle, InputFiles files, Console& console)
      : FlatSource(handle, std::move(files), console) {
    sampling_.notices_wrong_starts = false;
    std::mutex mutex;
    std::set<RecordType> families;
    const auto add = [&](std::vector<JsonEvidence>& evidence, const Batch& features) {
      TextArena arena;
      for (const FeaturePart part : {properties_part, id_part}) {
        for_each_json_object(only(features, part), arena, [&](JsonCursor& cursor) { evidence[part].add(cursor); });
      }
      const std::scoped_lock lock(mutex);
      for (const std::string_view wkb :
           std::span(features.columns[geometry_part].cells<std::string_view>(), features.rows)) {
        if (wkb.empty()) continue;
        add_families(families, family_of(form_of(wkb)) ? Geometry{form_of(wkb)} : parse_wkb(wkb));
      }
    };
    const auto evidence = sample(geojson_reading(nullptr, {}, {}), std::vector(2, JsonEvidence(spelling_)), add);
    if (asked().empty() && evidence[properties_part].has_too_many_keys()) {
      throw Error(Code::limit, "the features of {} have more than {} different properties", handle.path,
                  max_inferred_keys)
          .hint("name those that are wanted in a list, or in the option schema");
    }
    declare(handle, settle_fields(handle.path, evidence));
    const auto geometry = std::ranges::find(provenances_, geometry_part, &Provenance::part);
    metadata_.spatial = settle_geometry(handle, geometry - provenances_.begin(), families);
  }

 private:
  std::vector<Field> settle_fields(const std::string& path, const std::vector<JsonEvidence>& evidence) {
    ObjectTypes types;
    FieldNames names;
    std::vector<Provenance> known;
    const auto add_member = [&](FeaturePart part, const std::string& key, const std::string& name) {
      names.add(name);
      known.push_back({part, types[part].keys.add(key)});
      types[part].members.push_back(evidence[part].settle_member(key, {}, name));
    };
    // The geometry has its name before a property, and a property before the id.
    const auto free_name = [&](std::string name, bool is_taken) {
      if (!is_taken) return name;
      for (name += "_2"; evidence[properties_part].keys().find(name);) name += '_';
      return name;
    };
    if (evidence[id_part].keys().size() > 0) {
      add_member(id_part, "id", free_name("id", evidence[properties_part].keys().find("id").has_value()));
    }
    for (const std::string& key : evidence[properties_part].keys().list()) {
      add_member(properties_part, key, free_name(key, equal_ignoring_case(key, "geometry")));
    }
    names.add("geometry");
    known.push_back({geometry_part});

    std::vector<SqlType::Member> columns = asked();
    for (std::size_t place = 0; asked().empty() && place < names.size(); ++place)
      columns.push_back({names.list()[place]});
    const auto is_geometry = [](const SqlType::Member& column) { return equal_ignoring_case(column.name, "geometry"); };
    if (std::ranges::none_of(columns, is_geometry)) columns.push_back({"geometry"});

    std::vector<Field> fields;
    for (const auto& [name, declared] : columns) {
      if (!names.find(name)) {
        const std::string hint = suggestion(name, names.list());
        if (estimated_rows() > 0) {
          console_.warn(formatted("{}: no sampled feature has the property {}{}{}", path, shown(name),
                                  hint.empty() ? "" : "; ", hint));
        }
        add_member(properties_part, name, name);
      }
      const auto [part, member] = provenances_.emplace_back(known[*names.find(name)]);
      SqlType type = SqlType::Id::geometry;
      if (part != geometry_part) {
        types[part].members[member] = evidence[part].settle_member(types[part].keys.list()[member], declared, name);
        type = types[part].members[member].text.sql;
      } else if (declared && declared != type) {
        throw Error(Code::script, "the column {} is a GEOMETRY, and cannot be read as {}", name, declared.name());
      }
      fields.push_back({name, Type::of(type)});
    }
    for (JsonType& type : types) type.text.is_inferred = asked().empty();
    types_ = std::make_shared<const ObjectTypes>(std::move(types));
    return fields;
  }

  Portable<ReadFields> reading() const override { return portable<ReadFields>(geojson_reading, types_, provenances_); }

  std::shared_ptr<const ObjectTypes> types_;
  /// One for each field.
  std::vector<Provenance> provenances_;
};

std::vector<OptionSpec> input_options() {
  std::vector<OptionSpec> options = FlatSource::with_common_options({geometry_option()});
  for (const std::string_view name : {"multiLine", "mode", "column_types", "rejects", "max_rejects"}) {
    options.erase(std::ranges::find(options, name, &OptionSpec::name));
  }
  // A few large polygons fill a sample, and features often differ in their properties.
  OptionSpec& sample = *std::ranges::find(options, "sample", &OptionSpec::name);
  sample.fallback = Value("all");
  sample.doc = "Whether types are settled from all of the input, or from the starts of some of its files.";
  return options;
}

}  // namespace

void add_geojson_input(Registry& registry) {
  InputAdapter adapter{
      .name = "geojson",
      .doc =
          "Reads a GeoJSON FeatureCollection, or a sequence of Features, as Points, Polygons or Tracks whose "
          "attributes are the properties, with SQL's types.",
      .type = RecordType::columnar,
      .options = input_options(),
  };
  registry.add(reading_files(std::move(adapter), open_as<GeoJsonSource>));
}

}  // namespace galley
