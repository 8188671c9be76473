// Vectors are made and dropped batch by batch on every thread, which mimalloc does without locks or fresh pages.
// Its own `operator new` aborts when memory runs out, so that a run could neither say why nor clear up.
// A sanitizer needs to see each allocation itself.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <mimalloc.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "base/process_memory.h"

namespace {

void* granted(void* memory) {
  if (memory == nullptr) [[unlikely]] {
    throw std::bad_alloc();
  }
  return memory;
}

void* guarded(std::size_t bytes) {
  galley::MemoryGuard::before_allocating(bytes, [] { mi_collect(true); });
  return granted(mi_malloc(bytes));
}

void* aligned(std::size_t bytes, std::align_val_t to) { return mi_malloc_aligned(bytes, static_cast<std::size_t>(to)); }

/// Memory can run out where nothing may be thrown, as in a library's destructor.
const std::terminate_handler usual_termination = std::set_terminate([] {
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    std::fputs("galley: error: out of memory\nhint: the next run clears away what this one has staged\n", stderr);
    std::_Exit(1);
  } catch (...) {
    usual_termination();
  }
  usual_termination();
});

}  // namespace

void* operator new(std::size_t bytes) { return guarded(bytes); }
void* operator new[](std::size_t bytes) { return guarded(bytes); }
void* operator new(std::size_t bytes, std::align_val_t to) { return granted(aligned(bytes, to)); }
void* operator new[](std::size_t bytes, std::align_val_t to) { return granted(aligned(bytes, to)); }

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return mi_malloc(bytes); }
void* operator new[](std::size_t bytes, const std::nothrow_t&) noexcept { return mi_malloc(bytes); }
void* operator new(std::size_t bytes, std::align_val_t to, const std::nothrow_t&) noexcept {
  return aligned(bytes, to);
}
void* operator new[](std::size_t bytes, std::align_val_t to, const std::nothrow_t&) noexcept {
  return aligned(bytes, to);
}

void operator delete(void* memory) noexcept { mi_free(memory); }
void operator delete[](void* memory) noexcept { mi_free(memory); }
void operator delete(void* memory, std::size_t) noexcept { mi_free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { mi_free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { mi_free(memory); }
void operator delete[](void* memory, std::align_val_t) noexcept { mi_free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { mi_free(memory); }
void operator delete[](void* memory, std::size_t, std::align_val_t) noexcept { mi_free(memory); }
void operator delete(void* memory, const std::nothrow_t&) noexcept { mi_free(memory); }
void operator delete[](void* memory, const std::nothrow_t&) noexcept { mi_free(memory); }
void operator delete(void* memory, std::align_val_t, const std::nothrow_t&) noexcept { mi_free(memory); }
void operator delete[](void* memory, std::align_val_t, const std::nothrow_t&) noexcept { mi_free(memory); }
#endif
