// Vectors are made and dropped batch by batch on every thread, which mimalloc does without locks or fresh pages.
// A sanitizer needs to see each allocation itself.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <mimalloc-new-delete.h>
#endif
