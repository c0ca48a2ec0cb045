/* The commands of echo.h. */
#include <stdarg.h>
#include <string.h>

#include "mock.h"

static void echo_record(VkCommandBuffer buffer, const char *name, const char *parameters, bool works,
                        va_list arguments) {
    buffer->echo.name = name;
    buffer->echo.calls++;
    for (size_t i = 0; parameters[i]; i++)
        buffer->echo.arguments[i] = parameters[i] == 'W' ? va_arg(arguments, uint32_t) : va_arg(arguments, uint64_t);
    command_record(buffer, (struct command){.kind = works ? COMMAND_WORK : COMMAND_DELAY,
                                            .units = UNIT_COMPUTE,
                                            .duration_ns = MOCK_ECHO_NS});
}

/* On 64-bit Linux, integers and pointers reach a variadic function just as they reach any other. */
#define X(name, suffix, parameters, work)                                                                              \
    static void echo_##name(VkCommandBuffer buffer, ...) {                                                             \
        va_list arguments;                                                                                             \
        va_start(arguments, buffer);                                                                                   \
        echo_record(buffer, #name, parameters, sizeof(work) > 1, arguments);                                           \
        va_end(arguments);                                                                                             \
    }
ECHOED_COMMANDS(X)
#undef X

static struct mock_echo echo_take(VkCommandBuffer buffer) {
    const struct mock_echo echo = buffer->echo;
    buffer->echo = (struct mock_echo){0};
    return echo;
}

bool echo_find(const char *name, PFN_vkVoidFunction *found) {
    static const struct {
        const char *name, *alias;
        PFN_vkVoidFunction function;
    } echoed[] = {
#define X(name, suffix, parameters, work) {#name, #name suffix, (PFN_vkVoidFunction)echo_##name},
        ECHOED_COMMANDS(X)
#undef X
    };
    for (size_t i = 0; script.echo && i < COUNT_OF(echoed); i++) {
        const int64_t matches =
            (strcmp(name, echoed[i].name) ? 0 : ECHO_NAMES) | (strcmp(name, echoed[i].alias) ? 0 : ECHO_ALIASES);
        if (matches) {
            *found = matches & script.echo ? echoed[i].function : NULL;
            return true;
        }
    }
    return false;
}

const struct entry echo_entries[] = {
    ENTRY(vkTakeEchoMOCK, echo_take, 0),
    {0},
};
