/* The sanitisers' options, which every program of a sanitised build carries. */

/* libMLIR is not instrumented, so it never undoes the poisoning that its headers do in our code. */
const char *__asan_default_options(void) { return "allow_user_poisoning=0"; }

const char *__ubsan_default_options(void) { return "print_stacktrace=1"; }

const char *__lsan_default_options(void) { return "print_suppressions=0"; }

#ifndef WAIOPS_LOADS_NO_DRIVER
/* Lavapipe leaks: in its own code, which has been unloaded by the time of the check, and in the
 * LLVM that it brings. */
const char *__lsan_default_suppressions(void) {
  return "leak:<unknown module>\n"
         "leak:" WAIOPS_VULKAN_PREFIX "/lib/libLLVM\n";
}
#endif

const char *__tsan_default_options(void) { return "halt_on_error=1"; }

/* Lavapipe is not instrumented, and its locks are futexes that ThreadSanitizer does not see. */
const char *__tsan_default_suppressions(void) {
  return "race:libvulkan_lvp.so\n"
         "race:libLLVM\n";
}
