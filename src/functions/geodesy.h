#pragma once

#include "data/geometry.h"

// Lengths and headings on the WGS 84 ellipsoid, in metres and in degrees clockwise from north. A latitude beyond 90
// gives NaN.
namespace galley {

struct Course {
  double metres;
  double leaving, arriving;
};

Course course_between(Position from, Position to);
double metres_between(Position from, Position to);

/// The longitude is from -180 to 180.
Position destination(Position from, double azimuth, double metres);

struct RingSize {
  double square_metres, perimeter;
};

RingSize size_of_ring(PathView ring);

}  // namespace galley
