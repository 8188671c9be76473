#include "functions/planar.h"

#include <geos_c.h>

#include <functional>
#include <memory>

#include "base/error.h"

namespace galley {
namespace {

/// One thread's way into GEOS.
class Geos {
 public:
  using Shape = std::unique_ptr<GEOSGeometry, std::function<void(GEOSGeometry*)>>;

  Geos() {
    GEOSContext_setErrorMessageHandler_r(
        handle, [](const char* message, void* last) { *static_cast<std::string*>(last) = message; }, &message_);
  }
  Geos(const Geos&) = delete;
  ~Geos() {
    GEOSWKBReader_destroy_r(handle, reader_);
    GEOS_finish_r(handle);
  }

  static Geos& here() {
    thread_local Geos geos;
    return geos;
  }

  void check(bool succeeded) const {
    if (!succeeded) throw Error(Code::data, "a geometry is not valid: {}", message_);
  }

  Shape own(GEOSGeometry* made) const {
    check(made != nullptr);
    return {made, [handle = handle](GEOSGeometry* shape) { GEOSGeom_destroy_r(handle, shape); }};
  }

  Shape shape_of(const Geometry& geometry) const {
    const std::string wkb = wkb_of(geometry);
    return own(GEOSWKBReader_read_r(handle, reader_, reinterpret_cast<const unsigned char*>(wkb.data()), wkb.size()));
  }

  GEOSContextHandle_t handle = GEOS_init_r();

 private:
  GEOSWKBReader* reader_ = GEOSWKBReader_create_r(handle);
  std::string message_;
};

}  // namespace

std::optional<Position> planar_centroid(const Geometry& geometry) {
  if (geometry.form == Geometry::Form::point && !geometry.paths.empty()) return geometry.paths.front().front();
  const Geos& geos = Geos::here();
  const Geos::Shape point = geos.own(GEOSGetCentroid_r(geos.handle, geos.shape_of(geometry).get()));
  if (GEOSisEmpty_r(geos.handle, point.get()) != 0) return std::nullopt;
  Position centroid;
  GEOSGeomGetX_r(geos.handle, point.get(), &centroid.longitude);
  GEOSGeomGetY_r(geos.handle, point.get(), &centroid.latitude);
  return centroid;
}

bool planar_contains(const Geometry& outer, const Geometry& inner) {
  const Geos& geos = Geos::here();
  const char answer = GEOSContains_r(geos.handle, geos.shape_of(outer).get(), geos.shape_of(inner).get());
  geos.check(answer != 2);
  return answer == 1;
}

int side_of_line(Position a, Position b, Position position) {
  const int side = GEOSOrientationIndex_r(Geos::here().handle, a.longitude, a.latitude, b.longitude, b.latitude,
                                          position.longitude, position.latitude);
  return side == 2 ? 0 : side;
}

bool is_counter_clockwise(const Positions& ring) {
  const Geos& geos = Geos::here();
  const Geos::Shape line = geos.shape_of({Geometry::Form::line, {ring}});
  char answer = 0;
  geos.check(GEOSCoordSeq_isCCW_r(geos.handle, GEOSGeom_getCoordSeq_r(geos.handle, line.get()), &answer) == 1);
  return answer == 1;
}

}  // namespace galley
