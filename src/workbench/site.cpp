#include "workbench/site.h"

#include <array>

#include "base/joined.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "session/builtins.h"
#include "session/session.h"
#include "tdl/record_functions.h"
#include "workbench/descriptions.h"
#include "workbench/highlighting.h"
#include "workbench/html.h"
#include "workbench/shapes.h"

namespace galley {
namespace {

using TableRows = std::vector<std::vector<std::string>>;

std::string html_at(const Value& object, std::string_view name) { return html_text(shape::text_at(object, name)); }
std::string html_list_at(const Value& object, std::string_view name) {
  return html_text(joined(shape::texts(shape::at(object, name))));
}
std::string html_code(std::string_view text) { return formatted("<code>{}</code>", html_text(text)); }
std::string html_link(std::string_view path, std::string_view text) {
  return formatted(R"(<a href="{}">{}</a>)", path, html_text(text));
}

std::string example_html(const std::vector<StyledText>& expression, std::string_view result,
                         std::string_view setting = "") {
  if (expression.empty()) return {};
  return formatted(
      "<h3>Example</h3>{}<pre class=\"example\">{}</pre>\n{}", setting, styled_html(expression),
      result.empty() ? "" : formatted("<p>gives <code class=\"result\">{}</code></p>\n", html_text(result)));
}

std::string signature_html(const Value& function) {
  const bool is_operator = !shape::at(function, "priority").is_null();
  const std::string types =
      html_list_at(function, "argTypes") + (shape::at(function, "arity").as_long() == -1 ? "..." : "");
  std::vector<std::string> heading{"takes", "gives"},
      row{types.empty() ? "nothing" : types, html_at(function, "resultType")};
  if (is_operator) {
    heading.insert(heading.end(), {"priority", "groups to the", "a NULL operand"});
    row.insert(row.end(), {html_at(function, "priority"), truth(shape::at(function, "rightAssoc")) ? "right" : "left",
                           truth(shape::at(function, "handleNull")) ? "counts as a value" : "makes it NULL"});
  }
  return html_table(heading, {row});
}

std::string end_html(std::string_view title, const Value& end) {
  if (shape::text_at(end, "@type") == "path") {
    return formatted(
        "<h3>{}</h3><p>A path such as {}.{}</p>\n", title, html_code(shape::texts(shape::at(end, "examples")).front()),
        truth(shape::at(end, "wildcard")) ? " <code>CREATE name *</code> makes a data set of each folder in it." : "");
  }
  TableRows rows;
  const auto add = [&](const std::string& name, const Value& stream) {
    rows.push_back({name + (truth(shape::at(stream, "optional")) ? ", optional" : ""), html_list_at(stream, "type"),
                    html_at(stream, "descr")});
  };
  for (const auto& [name, stream] : shape::members_at(end, "streams")) add(html_code(name), stream);
  if (rows.empty()) add("any name", end);
  return formatted("<h3>{}</h3>{}", title, html_table({"data set", "types", "meaning"}, rows));
}

/// With the mandatory parameters and data sets.
std::string usage_of(const Value& pluggable) {
  std::vector<std::string> arguments;
  for (const auto& [name, parameter] : shape::members_at(pluggable, "definitions")) {
    if (!truth(shape::at(parameter, "optional"))) arguments.push_back(formatted("@{0} = ${0}", name));
  }
  const auto names_at = [&](std::string_view side, std::string_view link, const std::string& otherwise) {
    std::vector<std::string> names;
    for (const auto& stream : shape::members_at(shape::at(pluggable, side), "streams"))
      names.push_back(formatted("{0} {1} my_{0}", stream.name, link));
    return names.empty() ? otherwise : joined(names);
  };
  const std::string verb = formatted("{}({}){}", shape::text_at(pluggable, "verb"), joined(arguments),
                                     truth(shape::at(pluggable, "reqObjLvls")) ? " VALUE (a, b)" : "");
  const std::string use = shape::texts(shape::at(pluggable, "execFlags")).back();
  if (use == "INPUT") return formatted("CREATE t {} FROM $path;", verb);
  if (use == "OUTPUT") return formatted("COPY t {} INTO $path;", verb);
  if (use == "TRANSFORM") return formatted("ALTER t TRANSFORM {} INTO u;", verb);
  return formatted("CALL {}\n    INPUT {}\n    OUTPUT {};", verb, names_at("input", "FROM", "t"),
                   names_at("output", "INTO", "u"));
}

std::string pluggable_html(const Value& pluggable) {
  TableRows rows;
  for (const auto& [name, parameter] : shape::members_at(pluggable, "definitions")) {
    std::vector<std::string> choices;
    for (const auto& choice : shape::members_at(parameter, "enumValues")) choices.push_back(html_code(choice.name));
    const Value& fallback = shape::at(parameter, "defaults");
    rows.push_back({html_code(formatted("@{}{}", name, truth(shape::at(parameter, "dynamic")) ? "NAME" : "")),
                    choices.empty() ? html_at(parameter, "type") : joined(choices),
                    !truth(shape::at(parameter, "optional")) ? "required"
                    : fallback.is_null()                     ? ""
                                                             : html_code(shown(fallback)),
                    html_at(parameter, "descr")});
  }
  return formatted("<p>It is used as {}.{}</p><pre class=\"usage\">{}</pre>\n{}<h3>Parameters</h3>{}{}",
                   html_list_at(pluggable, "execFlags"),
                   truth(shape::at(pluggable, "reqObjLvls")) ? " It needs a VALUE list." : "",
                   styled_html(styled_script(usage_of(pluggable))), end_html("Input", shape::at(pluggable, "input")),
                   rows.empty() ? "<p>None.</p>" : html_table({"parameter", "takes", "default", "meaning"}, rows),
                   end_html("Output", shape::at(pluggable, "output")));
}

class SiteWriter {
 public:
  /// That of `galley dist` has only adapters and transforms.
  explicit SiteWriter(bool is_for_dist) : is_for_dist_(is_for_dist) {}

  std::map<std::string, std::string> write() && {
    TableRows rows;
    for (const std::string& name : descriptions().packages.names())
      add_package(name, *descriptions().packages.find(name), rows);
    const std::string title = is_for_dist_ ? "Reference of galley dist" : "Reference of Galley";
    std::string index =
        formatted("<h1>{}</h1><p>Version " GALLEY_VERSION ". {} has it all. {}</p>\n<h2>{}</h2>{}", title,
                  html_link("merged.html", "One page"),
                  is_for_dist_ ? "" : html_link("dist/index.html", "galley dist") + " has a part of its own.",
                  is_for_dist_ ? "Packages" : "Packages of TDL",
                  html_table({"package", "meaning", "pluggables", "functions", "operators"}, rows));
    if (!is_for_dist_) index += options_html() + sql_functions_html();
    pages_["index.html"] = html_page(title, index);
    pages_["merged.html"] = html_page(title, formatted("<nav>{}</nav>\n{}", html_link("index.html", "Index"), merged_));
    return std::move(pages_);
  }

 private:
  /// A name may be a sign, or differ from another only in letter case.
  std::string free_path(std::string_view folder, std::string_view name, bool is_numbered) {
    std::string stem;
    for (const char c : name) {
      if (is_ascii_letter(c) || is_digit(c) || c == '_' || (c == '.' && !stem.empty())) stem += c;
    }
    return formatted("{}/{}{}.html", folder, is_numbered || stem != name ? std::to_string(++last_number_) : "", stem);
  }

  /// Gives the row of a table that leads to it, from a page in a folder beside its own.
  std::vector<std::string> add_page(const std::string& path, const std::string& name, const std::string& doc,
                                    const std::string& rest) {
    const std::string body = formatted("<p>{}</p>\n{}", html_text(doc), rest);
    pages_[path] = html_page(name, formatted("<nav>{}{}</nav>\n<h1>{}</h1>\n{}", html_link("../index.html", "Index"),
                                             package_link_, html_text(name), body));
    merged_ += formatted("<h2>{}</h2>\n{}", html_text(name), body);
    return {html_link("../" + path, name), html_text(doc)};
  }

  std::string example_of(const std::string& name) const {
    if (const FunctionPtr* function = registry_.functions.find(name)) {
      const auto& [expression, result] = (*function)->example;
      const bool is_of_track = name.starts_with("TRK_") && expression.contains("REC_OBJECT");
      return example_html(styled_script(expression), result,
                          is_of_track ? "<p>For a Track of two segments and three points:</p>" : "");
    }
    const auto& function = *std::ranges::find(tdl::record_functions, name, &tdl::RecordFunctionEntry::name);
    return example_html(styled_script(function.example), function.example_result,
                        "<p>For a Point at 48.8584, 2.2945 with the key 7, whose one attribute <code>name</code> is "
                        "<code>tower</code>:</p>");
  }

  void add_package(const std::string& name, const Value& package, TableRows& index) {
    const std::string path = free_path("package", name, false);
    package_link_ = " › " + html_link("../" + path, name);
    const std::size_t start = merged_.size();
    TableRows pluggables, functions, operators;
    for (const Value& entry : shape::at(package, "pluggables").items()) {
      const Value& own = shape::at(entry, "meta");
      if (is_for_dist_ && shape::texts(shape::at(own, "execFlags")).back() == "OPERATION") continue;
      const std::string verb = shape::text_at(own, "verb");
      pluggables.push_back(
          add_page(free_path("pluggable", verb, true), verb, shape::text_at(own, "descr"), pluggable_html(own)));
      pluggables.back().push_back(html_list_at(own, "execFlags"));
    }
    for (const auto& [symbol, own] : shape::members_at(is_for_dist_ ? Value() : package, "functions"))
      functions.push_back(add_page(free_path("function", symbol, false), symbol, shape::text_at(own, "descr"),
                                   signature_html(own) + example_of(symbol)));
    for (const auto& [symbol, own] : shape::members_at(is_for_dist_ ? Value() : package, "operators"))
      operators.push_back(
          add_page(free_path("operator", "", true), symbol, shape::text_at(own, "descr"), signature_html(own)));
    if (merged_.size() == start) return;
    const std::string heading = formatted("<h1>{}</h1>\n<p>{}</p>\n", html_text(name), html_at(package, "descr"));
    merged_.insert(start, heading);
    pages_[path] = html_page(name, formatted("<nav>{}</nav>\n{}{}{}{}", html_link("../index.html", "Index"), heading,
                                             html_table({"pluggable", "meaning", "used as"}, pluggables),
                                             html_table({"function", "meaning"}, functions),
                                             html_table({"operator", "meaning"}, operators)));
    index.push_back({html_link(path, name.substr(name.contains("datacooker.") ? name.find("datacooker.") + 11 : 0)),
                     html_at(package, "descr"), std::to_string(pluggables.size()), std::to_string(functions.size()),
                     std::to_string(operators.size())});
  }

  static std::string options_html() {
    TableRows rows;
    for (const auto& [name, doc] : script_options())
      rows.push_back(
          {html_code(formatted("@{}", name)), html_code(text_of(default_option(std::string(name)))), html_text(doc)});
    return "<h2>Options</h2>" + html_table({"option", "default", "meaning"}, rows);
  }

  std::string sql_functions_html() {
    static constexpr std::array titles{"Scalar functions", "Aggregates", "Window functions", "Table functions"};
    std::array<std::vector<std::string>, titles.size()> links;
    package_link_ = " › SQL";
    merged_ += "<h1>Functions of SQL</h1>\n";
    for (const std::string& name : registry_.sql_functions.names()) {
      const SqlFunction& function = **registry_.sql_functions.find(name);
      const std::string path = free_path("sql", name, false);
      add_page(path, name, function.doc,
               example_html(styled_sql(function.example.expression), function.example.result));
      links[std::to_underlying(function.sort)].push_back(html_link(path, name));
    }
    std::string html = "<h2>Functions of SQL</h2>";
    for (const auto& [title, own] : std::views::zip(titles, links))
      html += formatted("<h3>{}</h3><p>{}</p>\n", title, joined(own, " &nbsp; "));
    return html;
  }

  bool is_for_dist_;
  Registry registry_ = whole_registry();
  std::map<std::string, std::string> pages_;
  std::string merged_;
  std::string package_link_;
  int last_number_ = 0;
};

}  // namespace

std::map<std::string, std::string> reference_site() {
  std::map<std::string, std::string> pages = SiteWriter(false).write();
  for (auto& [path, page] : SiteWriter(true).write()) pages["dist/" + path] = std::move(page);
  return pages;
}

}  // namespace galley
