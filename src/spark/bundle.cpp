#include "spark/bundle.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "spark/programs.h"

namespace galley::spark {
namespace {

namespace fs = std::filesystem;

constexpr const char* certificates = "ssl/cacert.pem";

std::vector<fs::path> loaded_libraries() {
  std::vector<fs::path> paths;
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* all) {
    static_cast<std::vector<fs::path>*>(all)->push_back(fs::path(library->dlpi_name).lexically_normal());
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

}  // namespace

void make_bundle(const std::string& path) {
  const fs::path home = home_of_program();
  std::vector<std::string> arguments{path};
  const auto add = [&](const fs::path& folder, const fs::path& name) {
    if (!fs::exists(folder / name))
      throw Error(Code::io, "the bundle needs {}, which is missing", (folder / name).string());
    arguments.insert(arguments.end(), {name, folder / name});
  };
  for (const char* name : {"libgalley.so", "libgalley_loader.so", "libgalley_llvm.so"}) add(home, name);

  // The program has the same libraries as libgalley.so. Those of the C library are elsewhere, and each machine's own.
  const std::vector<fs::path> libraries = loaded_libraries();
  const auto standard = std::ranges::find(libraries, "libstdc++.so.6", &fs::path::filename);
  require(standard != libraries.end(), "libstdc++ is not loaded");
  const fs::path prefix = standard->parent_path().parent_path();
  for (const fs::path& library : libraries) {
    if (library.parent_path() == standard->parent_path()) add(prefix, "lib" / library.filename());
  }
  for (const char* name : {"share/zoneinfo/tzdata.zi", "share/zoneinfo/leapseconds", certificates}) add(prefix, name);
  run_java("galley.Bundle", arguments);
}

void use_data_of_bundle() {
  Dl_info own{};
  dladdr(reinterpret_cast<const void*>(&use_data_of_bundle), &own);
  // The program of an archive has the parts of a bundle in lib/galley.
  std::error_code ignored;
  const bool is_program = !std::string_view(own.dli_fname).ends_with(".so");
  const fs::path home = is_program
                            ? fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "lib/galley"
                            : fs::path(own.dli_fname).parent_path();
  const fs::path bundled = home / certificates;
  if (!fs::exists(bundled, ignored)) return;
  for (const char* name : {"AWS_CA_BUNDLE", "SSL_CERT_FILE"}) setenv(name, bundled.c_str(), 0);
}

}  // namespace galley::spark
