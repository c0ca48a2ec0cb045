/* What the tests of this folder share. */
#ifndef VKLAP_TESTS_COMPILER_SUPPORT_H
#define VKLAP_TESTS_COMPILER_SUPPORT_H

#include "on_mock.h"

#define UNKNOWN CAPTURE_UNKNOWN_FIGURE
#define INSPECT GPU_NAMES("VK_VKLAP_PROFILER_INSPECT=1", "VK_VKLAP_PROFILER_ROOFS=off")

/* Scripts for the mock. The numbers of compilers are those of VkDriverId. */
#define H100 "compiler=4 device_id=9008 cores=132 core_subgroups=64"
#define RADV "compiler=3"

/* NVIDIA's statistics, as it gives them. `local_bytes` are three hexadecimal digits. */
#define NVIDIA_SAYS(registers, local_bytes, shared_bytes)                                                              \
    "Register Count=" #registers ",Binary Size=1280,Stack Size=0,Local Memory Size=0x1000000" #local_bytes             \
    ",Shared Memory Size=" #shared_bytes

/* The compiler's record of the kernel with this debug name, or NULL. Fails the test if there are two. */
const struct capture_compiler *compiler_of(const struct harness_run *run, const char *name);

/* The kernel's assembly, which the caller frees. Fails the test if it has none. */
char *assembly_of(const struct harness_run *run, const struct capture_compiler *compiler);

#endif
