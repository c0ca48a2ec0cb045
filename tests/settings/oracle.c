/* Prints the value that Khronos's reader finds for each argument, a line each. It reads its file once a process. */
#include <stdio.h>

const char *getLayerOption(const char *option);

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        puts(getLayerOption(argv[i]));
    return 0;
}
