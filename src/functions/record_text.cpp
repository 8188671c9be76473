#include "functions/record_text.h"

#include <algorithm>

#include "data/recipes.h"
#include "data/value_text.h"
#include "formats/delimited_writer.h"
#include "spi/scalar.h"

namespace galley::kernels {
namespace {

using Texts = std::span<const std::string_view>;

class JsonTemplate {
 public:
  JsonTemplate(std::string_view json, const std::vector<std::string>& names) {
    bool quoted = false;
    bool escaped = false;
    for (std::size_t at = 0; at < json.size(); ++at) {
      const std::size_t end = json[at] == '$' ? json.find('$', at + 1) : std::string_view::npos;
      const auto name =
          end == std::string_view::npos ? names.end() : std::ranges::find(names, json.substr(at + 1, end - at - 1));
      if (name != names.end()) {
        holes_.push_back({std::exchange(tail_, {}), static_cast<std::size_t>(name - names.begin()), quoted});
        at = end;
        continue;
      }
      tail_ += json[at];
      quoted ^= json[at] == '"' && !escaped;
      escaped = json[at] == '\\' && !escaped;
    }
  }

  void fill(std::string& out, Texts values) const {
    for (const auto& [before, value, quoted] : holes_) {
      out += before;
      if (quoted) {
        append_json_escaped(out, values[value]);
      } else {
        out += values[value];
      }
    }
    out += tail_;
  }

 private:
  struct Hole {
    std::string before;
    std::size_t value;
    bool quoted;
  };

  std::vector<Hole> holes_;
  std::string tail_;
};

}  // namespace

FunctionPtr join_fields(std::string_view delimiter) {
  const auto made = scalar({.name = "join_fields"}, [delimiter = delimiter_of(delimiter), line = std::string()](
                                                        TextArena& arena, Texts fields) mutable {
    line.clear();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (i > 0) line += delimiter;
      append_field(line, fields[i], delimiter);
    }
    return arena.copy(line);
  });
  return with_recipe(made, join_fields, delimiter);
}

FunctionPtr fill_json_template(std::string_view json, const std::vector<std::string>& names) {
  const auto made = scalar({.name = "fill_template"}, [form = JsonTemplate(json, names), text = std::string()](
                                                          TextArena& arena, Texts values) mutable {
    text.clear();
    form.fill(text, values);
    return arena.copy(text);
  });
  return with_recipe(made, fill_json_template, json, names);
}

}  // namespace galley::kernels
