#include "exec/abrupt_end.h"

#include <list>

namespace galley {
namespace {

std::mutex gate;
std::list<std::function<void()>> clearings;

}  // namespace

EndPutOff::EndPutOff() : lock_(gate) {}

void EndPutOff::allow_during(const std::function<void()>& work, std::function<void()> clear_away) {
  const auto own = clearings.insert(clearings.end(), std::move(clear_away));
  const auto put_off_again = [&] {
    lock_.lock();
    clearings.erase(own);
  };
  lock_.unlock();
  try {
    work();
  } catch (...) {
    put_off_again();
    throw;
  }
  put_off_again();
}

void prepare_abrupt_end() {
  gate.lock();
  for (const auto& clear_away : clearings) clear_away();
}

}  // namespace galley
