#include "translate/manual.h"

#include "base/error.h"
#include "translate/function.h"

namespace galley::translate {
namespace {

constexpr std::string_view heading = "## Functions\n";

std::string with_each_replaced(std::string_view text, char old, std::string_view with) {
  std::string result;
  for (const char& c : text) result += c == old ? with : std::string_view(&c, 1);
  return result;
}

std::string row_of(const Function& function) {
  return formatted("| `{}` | {}{} |\n", with_each_replaced(function.names, ' ', "`, `"),
                   function.rewrite ? "" : "**Refused:** ", with_each_replaced(function.note, '|', "\\|"));
}

}  // namespace

std::string with_table_of_functions(std::string_view page) {
  std::string text(page.substr(0, page.starts_with(heading) ? 0 : page.rfind(formatted("\n{}", heading))));
  text += formatted("{}{}\n`galley docs` writes this section from the code.\n", text.empty() ? "" : "\n", heading);
  for (const Family& family : all_families()) {
    text += formatted("\n### {}\n\n| Impala | in Spark |\n| --- | --- |\n", family.title);
    for (const Function& function : family.functions) text += row_of(function);
  }
  return text;
}

}  // namespace galley::translate
