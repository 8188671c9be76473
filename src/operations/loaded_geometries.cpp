#include "operations/loaded_geometries.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/error.h"
#include "connectors/geometry_option.h"
#include "data/recipes.h"
#include "data/spatial.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Form = Geometry::Form;

/// Whether a geometry is one record as it is, which nearly all are.
bool is_single(std::string_view wkb, RecordType type) {
  const Form form = form_of(wkb);
  if (type == RecordType::track) return form == Form::line || form == Form::multi_line;
  if (type == RecordType::polygon) return form == Form::polygon;
  return form == Form::point && !std::isnan(position_in(wkb).longitude);
}

/// Gives what is one record of any type, and an empty point or collection, which is none.
void for_each_member(const Geometry& geometry, const std::function<void(const Geometry&)>& visit) {
  if (geometry.parts.empty() || geometry.form == Form::multi_line) return visit(geometry);
  for (const Geometry& part : geometry.parts) for_each_member(part, visit);
}

bool is_nowhere(const Geometry& member) {
  return member.form != Form::polygon && family_of(member.form) != RecordType::track && member.paths.empty();
}

/// The WKB of each record of the type.
TableFunctionPtr member_finder(RecordType type) {
  const auto run = [type](std::span<const Vector> arguments, std::size_t rows, std::size_t most_rows,
                          const TableFunction::Emit& emit) {
    const auto arena = std::make_shared<TextArena>();
    std::vector<std::string_view> members;
    std::vector<std::uint32_t> sources;
    const auto add = [&](std::uint32_t row, std::string_view wkb) {
      members.push_back(wkb);
      sources.push_back(row);
    };
    for (std::uint32_t row = 0; row < rows; ++row) {
      if (arguments[0].is_null(row)) continue;
      const std::string_view wkb = arguments[0].cells<std::string_view>()[row];
      if (is_single(wkb, type)) {
        add(row, wkb);
        continue;
      }
      for_each_member(parse_wkb(wkb), [&](const Geometry& member) {
        if (family_of(member.form) == type && !is_nowhere(member)) add(row, arena->copy(wkb_of(member)));
      });
    }
    for (std::size_t first = 0; first < members.size(); first += most_rows) {
      const std::size_t count = std::min(most_rows, members.size() - first);
      VectorWriter<std::string_view> out(count);
      std::ranges::copy(std::span(members).subspan(first, count), out.cells());
      out.keep_texts_of(arguments[0]);
      out.keep(arena);
      emit({out.finish()}, std::span(sources).subspan(first, count));
    }
  };
  const auto made = std::make_shared<const TableFunction>(TableFunction{.name = formatted("{}s", type_name(type)),
                                                                        .columns = {{"member", {Kind::string, false}}},
                                                                        .usual_rows = 1,
                                                                        .run = run});
  return with_recipe(made, member_finder, type);
}

Value segments_of(std::string_view wkb) {
  const Geometry lines = parse_wkb(wkb);
  std::vector<Value> segments;
  for (const Geometry& line : lines.has_parts() ? std::span(lines.parts) : std::span(&lines, 1)) {
    std::vector<Value> points;
    for (const Positions& path : line.paths) {
      for (const Position position : path) points.push_back(make_point({position}));
    }
    segments.push_back(make_segment(std::move(points)));
  }
  return Value::array(std::move(segments));
}

/// What one scan has left out. Several threads add to it.
struct Skipped {
  std::atomic<std::uint64_t> nowhere = 0;
  std::atomic<std::uint64_t> others = 0;

  void count(const Vector& geometries, RecordType type) {
    for (std::size_t row = 0; row < geometries.size(); ++row) {
      const std::string_view wkb = geometries.cells<std::string_view>()[row];
      if (geometries.is_null(row)) {
        ++nowhere;
      } else if (!is_single(wkb, type)) {
        for_each_member(parse_wkb(wkb), [&](const Geometry& member) {
          if (is_nowhere(member)) {
            ++nowhere;
          } else if (family_of(member.form) != type) {
            ++others;
          }
        });
      }
    }
  }
};

class CountingReader final : public BatchReader {
 public:
  CountingReader(std::unique_ptr<BatchReader> reader, SourceMetadata::Spatial column, Skipped& skipped)
      : reader_(std::move(reader)), column_(column), skipped_(skipped) {}

  std::optional<Batch> next() override {
    std::optional<Batch> batch = reader_->next();
    if (batch) skipped_.count(batch->columns[column_.field], column_.type);
    return batch;
  }

 private:
  std::unique_ptr<BatchReader> reader_;
  SourceMetadata::Spatial column_;
  Skipped& skipped_;
};

/// What to warn of.
struct Watch {
  SourceMetadata::Spatial column;
  std::string path;
  /// Not in one of several tasks: each would give its own count, and equal ones would be shown once.
  bool gives_counts = true;

  std::string amount(std::uint64_t count) const { return gives_counts ? std::to_string(count) : "some"; }
};

class WarningScan final : public Scan {
 public:
  /// The field of the column is a place in the batches.
  WarningScan(std::unique_ptr<Scan> scan, Watch watch, Console& console)
      : scan_(std::move(scan)), watch_(std::move(watch)), console_(console) {}

  const std::vector<Split>& splits() const override { return scan_->splits(); }
  std::string report() const override { return scan_->report(); }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    return std::make_unique<CountingReader>(scan_->open(split), watch_.column, skipped_);
  }

  void finish() override {
    scan_->finish();
    if (const std::uint64_t count = skipped_.nowhere) {
      console_.warn(
          formatted("{}: skipped {} feature(s) whose geometry is null or empty; @geometry='COLUMN' keeps them",
                    watch_.path, watch_.amount(count)));
    }
    if (const std::uint64_t count = skipped_.others) {
      console_.warn(formatted("{}: skipped {} shape(s) that cannot be a {}; read them with another @geometry",
                              watch_.path, watch_.amount(count), type_name(watch_.column.type)));
    }
  }

 private:
  std::unique_ptr<Scan> scan_;
  Watch watch_;
  Console& console_;
  Skipped skipped_;
};

std::unique_ptr<Scan> watched(std::unique_ptr<Scan> scan, const ScanRequest& request, Watch watch, Console& console) {
  watch.column.field = std::ranges::find(request.fields, watch.column.field) - request.fields.begin();
  if (watch.column.field == request.fields.size()) return scan;
  return std::make_unique<WarningScan>(std::move(scan), std::move(watch), console);
}

std::unique_ptr<Scan> start_watched(const ScanPart& part, const Watch& watch, Console& console,
                                    const ScanRequest& request) {
  return watched(part.start(request), request, watch, console);
}

class WarningSource final : public Source {
 public:
  WarningSource(std::shared_ptr<const Source> source, std::string path, Console& console)
      : source_(std::move(source)), path_(std::move(path)), console_(console) {}

  const SourceMetadata& metadata() const override { return source_->metadata(); }
  double estimated_rows() const override { return source_->estimated_rows(); }
  FieldStatistics statistics(std::size_t field) const override { return source_->statistics(field); }
  void hold_files_in(const std::string& folder) const override { source_->hold_files_in(folder); }
  std::optional<std::vector<std::string>> folders() const override { return source_->folders(); }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    return watched(source_->scan(request), request, {*metadata().spatial, path_}, console_);
  }

  std::optional<DividedScan> divide(const ScanRequest& request, const PartSizes& sizes) const override {
    std::optional<DividedScan> divided = source_->divide(request, sizes);
    if (!divided) return divided;
    const Watch watch{*metadata().spatial, path_, divided->parts.size() == 1};
    for (ScanPart& part : divided->parts)
      part.start = portable<std::unique_ptr<Scan>(const ScanRequest&)>(start_watched, part, watch, console_);
    return divided;
  }

 private:
  std::shared_ptr<const Source> source_;
  std::string path_;
  Console& console_;
};

}  // namespace

void make_geometries(Stream& stream, SourceMetadata::Spatial spatial) {
  static const FunctionPtr latitude =
      scalar({.name = "latitude"}, [](std::string_view wkb) { return position_in(wkb).latitude; });
  static const FunctionPtr longitude =
      scalar({.name = "longitude"}, [](std::string_view wkb) { return position_in(wkb).longitude; });
  static const FunctionPtr segments =
      scalar({.name = "segments"}, [](std::string_view wkb) { return segments_of(wkb); });

  const auto place = stream.attributes->begin() + static_cast<std::ptrdiff_t>(spatial.field);
  const Stream::Attribute field = std::move(*place);
  stream.attributes->erase(place);
  std::erase(stream.declared, field.name);
  const ExprPtr member = reference(stream.generate(member_finder(spatial.type), {reference(field.column)}, {}).front());
  if (spatial.type == RecordType::point) {
    stream.set_geometry(spatial.type,
                        {call(latitude, {member}), call(longitude, {member}), constant(Value(no_radius))});
  } else {
    stream.set_geometry(spatial.type, {spatial.type == RecordType::polygon ? member : call(segments, {member})});
  }
}

std::shared_ptr<const Source> warning_of_skipped_geometries(std::shared_ptr<const Source> source, std::string path,
                                                            Console& console) {
  return std::make_shared<const WarningSource>(std::move(source), std::move(path), console);
}

}  // namespace galley
