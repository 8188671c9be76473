#include "functions/spatial_predicates.h"

#include <algorithm>

#include "data/recipes.h"
#include "functions/chords.h"
#include "functions/geodesy.h"
#include "functions/operators.h"
#include "functions/region.h"
#include "spi/scalar.h"
#include "spi/sql_function.h"

bool galley::covers(std::string_view wkb, Position position) { return Region(wkb).covers(position); }

namespace galley::kernels {
namespace {

/// Prepares a geometry once for all the rows that point at the same bytes.
class CoversKernel final : public Kernel {
 public:
  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& /*random*/) override {
    hold_texts_of(arguments[0]);
    const auto* const shapes = arguments[0].cells<std::string_view>();
    const auto* const latitudes = arguments[1].cells<double>();
    const auto* const longitudes = arguments[2].cells<double>();
    VectorWriter<bool> out(rows);
    const char* last = nullptr;
    const Region* region = nullptr;
    for (std::size_t row = 0; row < rows; ++row) {
      if (std::ranges::any_of(arguments, [row](const Vector& argument) { return argument.is_null(row); })) {
        out.set_null(row);
        continue;
      }
      if (std::exchange(last, shapes[row].data()) != shapes[row].data() || !region) region = &region_of(shapes[row]);
      out[row] = region->covers({.longitude = longitudes[row], .latitude = latitudes[row]});
    }
    return out.finish();
  }

  Value apply(Operands arguments, Random& /*random*/) override {
    if (arguments[0].is_null() || arguments[1].is_null() || arguments[2].is_null()) return {};
    const Position position{.longitude = arguments[2].as_double(), .latitude = arguments[1].as_double()};
    return Value(covers(arguments[0].as_string(), position));
  }

 private:
  /// An address names a geometry only for as long as its memory is held.
  void hold_texts_of(const Vector& shapes) {
    if (held_.empty() || !std::ranges::equal(held_, shapes.backing())) large_.clear();
    held_.assign_range(shapes.backing());
  }

  const Region& region_of(std::string_view wkb) {
    if (wkb.size() <= Region::most_scanned_bytes) return small_ = Region(wkb);
    return large_.try_emplace(wkb.data(), wkb).first->second;
  }

  std::vector<Backing> held_;
  std::unordered_map<const char*, Region> large_;
  Region small_;
};

}  // namespace

const FunctionPtr& covers_point() {
  return once([] {
    return std::make_shared<const Function>(Function{.name = "covers",
                                                     .parameters = {{Kind::string}, {Kind::float64}, {Kind::float64}},
                                                     .result = Type::of(SqlType::Id::boolean, false),
                                                     .make_kernel = [] { return std::make_unique<CoversKernel>(); },
                                                     .meaning = Meaning::covers_point});
  });
}

const FunctionPtr& distance() {
  return once([] {
    const auto metres = [](double latitude, double longitude, double to_latitude, double to_longitude) {
      return metres_between({.longitude = longitude, .latitude = latitude},
                            {.longitude = to_longitude, .latitude = to_latitude});
    };
    return returning(scalar({.name = "distance"}, metres), SqlType::Id::double_precision);
  });
}

const FunctionPtr& within_distance() {
  return once([] {
    const auto is_within = [reach = Reach(0)](double latitude, double longitude, double to_latitude,
                                              double to_longitude, double metres) mutable {
      if (!(metres >= 0)) return false;
      if (metres != reach.metres) reach = Reach(metres);
      const Position from{.longitude = longitude, .latitude = latitude};
      const Position to{.longitude = to_longitude, .latitude = to_latitude};
      const std::optional<Geocentric> start = geocentric(from);
      const std::optional<Geocentric> end = geocentric(to);
      return start && end && reach.holds(squared_chord(*start, *end), [&] { return metres_between(from, to); });
    };
    return returning(with_recipe(scalar({.name = "within_distance"}, is_within), within_distance), SqlType::Id::boolean,
                     Meaning::within_distance);
  });
}

}  // namespace galley::kernels
