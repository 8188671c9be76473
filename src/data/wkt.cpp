#include "data/wkt.h"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/number_text.h"

namespace galley {
namespace {

using Form = Geometry::Form;

class WktWriter {
 public:
  WktWriter(std::string& out, std::optional<int> most_decimals) : out_(out), most_decimals_(most_decimals) {}

  void write(const Geometry& geometry) {
    for (const char letter : form_name(geometry.form)) out_ += static_cast<char>(letter & ~0x20);
    out_ += ' ';
    write_content(geometry);
  }

 private:
  void write_list(const auto& items, const auto& write_item) {
    for (const auto& item : items) {
      out_ += &item == items.data() ? "(" : ", ";
      write_item(item);
    }
    out_ += items.empty() ? "EMPTY" : ")";
  }

  void write_content(const Geometry& geometry) {
    if (geometry.form == Form::collection) return write_list(geometry.parts, [&](const auto& part) { write(part); });
    if (geometry.has_parts()) return write_list(geometry.parts, [&](const auto& part) { write_content(part); });
    if (geometry.form != Form::polygon && !geometry.paths.empty()) return write_path(geometry.paths.front());
    write_list(geometry.paths, [&](const Positions& ring) { write_path(ring); });
  }

  void write_path(const Positions& path) {
    write_list(path, [&](Position position) {
      write_number(position.longitude);
      out_ += ' ';
      write_number(position.latitude);
    });
  }

  void write_number(double number) {
    if (!std::isfinite(number)) {
      out_ += number_text(number);
      return;
    }
    // The least double has 324 decimals.
    std::array<char, 352> room;
    const auto written = [&](auto... decimals) {
      return std::string_view(
          room.data(), std::to_chars(room.begin(), room.end(), number, std::chars_format::fixed, decimals...).ptr);
    };
    std::string_view text = written();
    if (most_decimals_ && text.contains('.') && std::cmp_greater(text.size() - text.find('.') - 1, *most_decimals_)) {
      text = written(*most_decimals_);
      text = text.substr(0, text.find_last_not_of('0') + 1);
      text.remove_suffix(text.ends_with('.'));
    }
    out_ += text;
  }

  std::string& out_;
  std::optional<int> most_decimals_;
};

}  // namespace

void append_wkt(std::string& out, const Geometry& geometry, std::optional<int> most_decimals) {
  WktWriter(out, most_decimals).write(geometry);
}

}  // namespace galley
