#pragma once

#include <memory>

#include "data/geometry.h"

namespace galley {

/// A geometry that is ready to say which positions are in its interior, with longitude as x and latitude as y. A
/// polygon whose outline crosses the 180th meridian is read the short way round, and one with an open ring or a
/// coordinate that is not finite covers nothing. Threads may share it.
class Region {
 public:
  /// Polygons of more bytes get an index of their edges.
  static constexpr std::size_t most_scanned_bytes = 3 << 10;

  Region();
  /// The plain WKB must outlast it. To `boxes` it adds some that between them hold all that it covers.
  explicit Region(std::string_view wkb, std::vector<BoundingBox>* boxes = nullptr);
  Region(Region&& other) noexcept;
  Region& operator=(Region&& other) noexcept;
  ~Region();

  bool covers(Position position) const;

 private:
  enum class Method : std::uint8_t { never, scan, index, general };
  class Edges;

  bool scan(Position position) const;

  std::string_view wkb_;
  std::unique_ptr<const Edges> edges_;
  Method method_ = Method::never;
  /// Whether any of its polygons crosses the 180th meridian.
  bool may_cross_ = false;
};

}  // namespace galley
