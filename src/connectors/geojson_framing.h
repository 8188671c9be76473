#pragma once

#include "connectors/text_file.h"

// Finds the features of a GeoJSON file, without ever holding all of it.
namespace galley {

enum class GeoJsonFraming {
  collection,  ///< One FeatureCollection, whose features are the records.
  sequence,    ///< Documents that follow each other, each of which is a record.
};

/// Moves a window from the start of a file to its first record.
GeoJsonFraming start_geojson(TextWindow& window);

/// As `parse_json_block`.
CsvBlock parse_geojson_block(const CsvText& text, std::size_t limit, GeoJsonFraming framing);

}  // namespace galley
