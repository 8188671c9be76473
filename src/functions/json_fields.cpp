#include "functions/json_fields.h"

#include "formats/json.h"

namespace galley {
namespace {

class JsonFieldReader final : public FieldReader {
 public:
  explicit JsonFieldReader(const std::vector<std::string>& fields)
      : paths_(std::vector<Path>(fields.begin(), fields.end())) {}

  std::vector<Vector> read(const Vector& texts) override { return paths_.read(texts); }

 private:
  JsonPaths paths_;
};

}  // namespace

FieldParserPtr json_fields() {
  static const auto parser = std::make_shared<const FieldParser>(FieldParser{
      .name = "json",
      .type = {Kind::any},
      .make_reader = [](const std::vector<std::string>& fields) { return std::make_unique<JsonFieldReader>(fields); },
  });
  return parser;
}

}  // namespace galley
