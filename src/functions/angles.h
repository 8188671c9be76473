#pragma once

// One multiplication each, as in Java. Multiplying by 180 and dividing by pi would round differently.
namespace galley {

constexpr double to_radians(double degrees) { return degrees * 0.017453292519943295; }
constexpr double to_degrees(double radians) { return radians * 57.29577951308232; }

}  // namespace galley
