/* Keeps the sanitizers to our own code. Nothing in the driver or the validation layer ever calls ours, so a report with
 * one of their frames in it is about their memory or their locks. The loader does call ours, and is not excused. */
#define HOOK __attribute__((visibility("default")))

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizers look for these names
HOOK const char *__asan_default_options(void);
HOOK const char *__lsan_default_suppressions(void);
HOOK const char *__tsan_default_options(void);
HOOK const char *__tsan_default_suppressions(void);

/* GCC 12's leak check crashes on the thread-local storage of a library that was loaded late. */
const char *__asan_default_options(void) {
    return "intercept_tls_get_addr=0:print_suppressions=0";
}

const char *__lsan_default_suppressions(void) {
    return "leak:libvulkan_lvp.so\n"
           "leak:libLLVM\n"
           "leak:libVkLayer_khronos_validation.so\n";
}

/* The same interceptor can hand this sanitizer a nonsensical range. */
const char *__tsan_default_options(void) {
    return "intercept_tls_get_addr=0";
}

const char *__tsan_default_suppressions(void) {
    return "race:libvulkan_lvp.so\n"
           "race:libLLVM\n"
           "race:libvk_swiftshader.so\n"
           "race:libVkLayer_khronos_validation.so\n"
           "mutex:libvulkan_lvp.so\n"
           "mutex:libvk_swiftshader.so\n"
           "mutex:libVkLayer_khronos_validation.so\n"
           "deadlock:libvulkan_lvp.so\n"
           "deadlock:libvk_swiftshader.so\n"
           "deadlock:libVkLayer_khronos_validation.so\n";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* The frames of a library that has been unloaded have no name to suppress them by. */
HOOK int dlclose(void *handle);
int dlclose(void *handle) {
    (void)handle;
    return 0;
}
