#include "functions/geodesy.h"

#include <GeographicLib/Geodesic.hpp>
#include <GeographicLib/PolygonArea.hpp>

namespace galley {

using GeographicLib::Geodesic;

Course course_between(Position from, Position to) {
  Course course{};
  Geodesic::WGS84().Inverse(from.latitude, from.longitude, to.latitude, to.longitude, course.metres, course.leaving,
                            course.arriving);
  return course;
}

double metres_between(Position from, Position to) {
  double metres = 0;
  Geodesic::WGS84().Inverse(from.latitude, from.longitude, to.latitude, to.longitude, metres);
  return metres;
}

Position destination(Position from, double azimuth, double metres) {
  Position to;
  Geodesic::WGS84().Direct(from.latitude, from.longitude, azimuth, metres, to.latitude, to.longitude);
  return to;
}

RingSize size_of_ring(PathView ring) {
  GeographicLib::PolygonArea polygon(Geodesic::WGS84());
  for (std::size_t i = 0; i < ring.size; ++i) polygon.AddPoint(ring[i].latitude, ring[i].longitude);
  RingSize size{};
  polygon.Compute(false, true, size.perimeter, size.square_metres);
  size.square_metres = std::abs(size.square_metres);
  return size;
}

}  // namespace galley
