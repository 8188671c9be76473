#include "plugins/loader.h"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "plugins/registrar.h"
#include "plugins/stamps.h"
#include "spi/foreign_code.h"

namespace galley {
namespace {

const std::string* being_opened = nullptr;

Error& about(Error& error, const std::string& path) { return error.in(formatted("--plugin {}", path)); }

/// No exception can pass through the system's loader, so one from a static object's constructor ends up here.
[[noreturn]] void fail_while_opening() {
  try {
    if (std::current_exception()) rethrow_as_error("the initialization of its static objects");
  } catch (Error& error) {
    std::fputs(about(error, *being_opened).report().c_str(), stderr);
    std::quick_exit(1);
  } catch (const std::bad_alloc&) {
    std::fputs("galley: error: out of memory\n", stderr);
    std::quick_exit(1);
  }
  std::abort();
}

void* open_library(const std::string& path) {
  std::error_code failure;
  if (!std::filesystem::is_regular_file(path, failure))
    throw Error(Code::usage, "cannot load it: {}", failure ? failure.message() : "it is not a file");
  check_stamps(File::open(path));
  // Without a slash it would be looked for among the system's libraries.
  const std::string absolute = std::filesystem::absolute(path);
  being_opened = &path;
  const std::terminate_handler usual = std::set_terminate(fail_while_opening);
  void* const library = dlopen(absolute.c_str(), RTLD_NOW | RTLD_LOCAL);
  std::set_terminate(usual);
  if (!library) throw Error(Code::usage, "cannot load it: {}", dlerror());
  return library;
}

}  // namespace

void load_plugins(std::span<const std::string> paths) {
  if (paths.empty()) return;
  TakenNames names;
  std::set<void*> loaded;
  for (const std::string& path : paths) {
    try {
      void* const library = open_library(path);
      if (!loaded.insert(library).second) continue;
      void* const entry = dlsym(library, "galley_plugin_entry");
      if (!entry) throw Error(Code::usage, "it has no GALLEY_PLUGIN");
      register_plugin(path, *reinterpret_cast<void (*)(plugin::Plugin&)>(entry), names);
    } catch (Error& error) {
      about(error, path);
      throw;
    }
  }
}

}  // namespace galley
