/* Runs the user's program as a shell would, and outlives it. */
#ifndef VKLAP_CLI_CHILD_H
#define VKLAP_CLI_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child_end {
    bool started; /* false after a message */
    int status;   /* its exit status; 128 + N after signal N; 127 if it was not found, 126 if it could not be run */
    int signal;   /* the signal that ended it, or 0 */
    uid_t user;   /* whose it was at its end */
};

/* Blocks until the program ends. Meanwhile, signals that ask to stop reach the program and not the caller, whose other
 * threads must have them blocked. The program inherits all descriptors, the environment and the signal state. */
struct child_end child_run(char *const *arguments);

#endif
