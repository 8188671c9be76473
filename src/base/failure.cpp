#include "base/failure.h"

#include "base/process_memory.h"

namespace galley {

Error current_failure() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const MemoryExceeded& exceeded) {
    return exceeded.error();
  } catch (const std::bad_alloc&) {
    return {Code::limit, "out of memory"};
  } catch (const std::exception& error) {
    return {Code::internal, "{}", error.what()};
  } catch (...) {
    return {Code::internal, "a plug-in threw something that is no std::exception"};
  }
}

}  // namespace galley
