/* `vklap doctor --verify`: tries known kernels in every mode, and prints a table that names no host, user or path. */
#ifndef VKLAP_CLI_VERIFY_H
#define VKLAP_CLI_VERIFY_H

enum {
    VERIFY_EACH_DEVICE = -1
};

/* Blocks. Returns the exit status. */
int verify_run(int device_index);

#endif
