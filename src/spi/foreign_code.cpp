#include "spi/foreign_code.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "base/unicode.h"

namespace galley {
namespace {

std::string type_of_current_exception() {
  const std::type_info* const type = abi::__cxa_current_exception_type();
  if (!type) return "unknown";
  const std::unique_ptr<char, decltype(&std::free)> name(abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr),
                                                         std::free);
  return name ? name.get() : type->name();
}

}  // namespace

void rethrow_as_error(std::string_view what) {
  std::string cause;
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& exception) {
    cause = exception.what();
  } catch (const std::string& text) {
    cause = text;
  } catch (const char* text) {
    cause = text ? text : "";
  } catch (...) {
    cause = "it threw a value of the type " + type_of_current_exception();
  }
  throw Error(Code::data, "{} failed: {}", what, from_utf8_lossy(cause));
}

}  // namespace galley
