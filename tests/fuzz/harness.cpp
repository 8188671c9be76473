#include "fuzz/harness.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace galley::fuzz {

bool succeeds(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    // Making the report reads the place, which must lie in its text.
    expect(error.code() != Code::internal, "no input causes an internal error", error.report());
    return false;
  }
}

void expect(bool holds, std::string_view promise, std::string_view evidence) {
  if (holds) return;
  const std::string message = formatted("BROKEN: {}\n{}\n", promise, evidence);
  std::fwrite(message.data(), 1, message.size(), stderr);
  std::abort();
}

std::shared_ptr<const SourceText> source_of(std::string_view text) {
  const auto source = std::make_shared<SourceText>();
  source->append("input", text);
  return source;
}

unsigned take_choice(std::string_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return choice;
}

}  // namespace galley::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  // A run lasts until its limit on CPU time, and libFuzzer ends in good order on SIGUSR1.
  std::signal(SIGXCPU, [](int /*signal*/) { std::raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  galley::fuzz::succeeds([&] { galley::fuzz::try_input({reinterpret_cast<const char*>(bytes), size}); });
  return 0;
}
