#include "cli/verify/crew.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"
#include "base/numbers.h"
#include "cli/launch/layer_env.h"
#include "cli/launch/probe.h"

enum {
    PATIENCE_S = 60, /* for one reply */
    LEAST_PASSES = 4,
    MOST_PASSES = 16,
    MOST_TURNS = 500,
    CPU_MOST_ROUNDS = 60000, /* lavapipe leaves any loop after 65,535 */
    GPU_MOST_ROUNDS = 1 << 20,
};

#define PASSES_NS (30 * NS_PER_S) /* none begins after this */
#define GPU_CHAIN_NS (12 * NS_PER_MS)
#define CPU_CHAIN_NS (3 * NS_PER_MS) /* short enough to keep its core now and then */

const char *const CREW_ROLE_NAMES[] = {"unprofiled", "control", "auto", "isolate", "inside", "inspect"};
volatile sig_atomic_t crew_stop_signal;

static _Noreturn void become_worker(const struct crew *crew, enum crew_role role, int socket, uint32_t device_index) {
    const char *folder = crew->members[role].folder;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* What drivers and layers print has paths in it. */
    if (!freopen("/dev/null", "w", stdout) || !freopen("/dev/null", "w", stderr))
        _exit(EXIT_FAILURE);
    probe_reset_settings(folder);
    layer_env_set(SETTING_MODE, role == CREW_ISOLATE || role == CREW_INSIDE ? CREW_ROLE_NAMES[role] : "auto");
    layer_env_set(SETTING_INSPECT, role == CREW_INSPECT ? "true" : "false");
    if (crew->members[CREW_UNPROFILED].reply.is_cpu)
        layer_env_set(SETTING_ROOFS, "off");
    if (role < CREW_AUTO)
        setenv("VKLAP_DISABLE", "1", true);
    else
        layer_env_enable(); /* if it fails, there is no capture */
    worker_serve(socket, device_index);
}

/* Kills a worker that has not ended, and notes any end but a good one. One that is stuck in the kernel is left. */
static void end_worker(struct crew_member *member, bool has_ended, bool was_asked) {
    char *problem = member->reply.problem;
    const size_t room = sizeof member->reply.problem;
    int status = 0;
    if (has_ended)
        TEMP_FAILURE_RETRY(waitpid(member->pid, &status, 0));
    else
        kill(member->pid, SIGKILL);
    if (!has_ended && poll(&(struct pollfd){.fd = member->socket}, 1, 1000) > 0)
        waitpid(member->pid, NULL, 0);
    close(member->socket);
    member->pid = 0;
    if (*problem)
        return;
    if (!has_ended)
        snprintf(problem, room, "hung for %d s", PATIENCE_S);
    else if (WIFSIGNALED(status))
        snprintf(problem, room, "crashed (%s)", strsignal(WTERMSIG(status)));
    else if (status || !was_asked)
        snprintf(problem, room, "exited with status %d", WEXITSTATUS(status));
}

/* Waits for a reply, or with `is_last` for the worker's end. False if the worker is gone. */
static bool await_reply(struct crew_member *member, bool is_last) {
    if (!member->pid)
        return false;
    const bool spoke =
        !crew_stop_signal && poll(&(struct pollfd){.fd = member->socket, .events = POLLIN}, 1, PATIENCE_S * 1000) > 0;
    if (spoke && read(member->socket, &member->reply, sizeof member->reply) > 0 && !*member->reply.problem)
        return true;
    end_worker(member, spoke, is_last);
    return false;
}

/* Returns when its device is open, so that no other worker disturbs its self-check. */
static void start_worker(struct crew *crew, enum crew_role role, uint32_t device_index, const char *scratch) {
    struct crew_member *member = &crew->members[role];
    int ends[2] = {-1, -1};
    fflush(NULL);
    const bool is_ready = folder_join(scratch, CREW_ROLE_NAMES[role], member->folder) &&
                          socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    const pid_t pid = is_ready ? fork() : -1;
    if (pid == 0) {
        setenv("XDG_CACHE_HOME", scratch, true); /* so the self-check and the roofs are run, and leave nothing */
        become_worker(crew, role, ends[1], device_index);
    }
    if (pid < 0) {
        snprintf(member->reply.problem, sizeof member->reply.problem, "did not start: %s", strerror(errno));
        close(ends[0]);
    }
    close(ends[1]);
    member->pid = pid > 0 ? pid : 0;
    member->socket = ends[0];
    await_reply(member, false);
    await_reply(member, false);
}

static bool ask(struct crew_member *member, const struct worker_order *order) {
    if (member->pid)
        send(member->socket, order, sizeof *order, MSG_NOSIGNAL);
    return await_reply(member, false);
}

/* The least of a few tries. */
static int64_t time_chain(struct crew_member *member, uint32_t turns, uint32_t rounds) {
    int64_t least_ns = INT64_MAX / 2;
    for (int i = 0; i < 5 && ask(member, &(struct worker_order){turns, {rounds}}); i++)
        least_ns = min_of(least_ns, member->reply.took_ns);
    return least_ns;
}

/* Sizes the kernels so that the longest dwarfs a launch, and the chains so that they dwarf a submission. */
static void size_chains(struct crew *crew) {
    enum {
        TURNS = 16
    };
    struct crew_member *member = &crew->members[CREW_UNPROFILED];
    const bool is_cpu = member->reply.is_cpu;
    const int64_t most_rounds = is_cpu ? CPU_MOST_ROUNDS : GPU_MOST_ROUNDS;
    const int64_t empty_ns = time_chain(member, 1, 1);
    const int64_t brief_ns = max_of((time_chain(member, 4 * TURNS + 1, 1) - empty_ns) / (4 * TURNS), NS_PER_US);
    const int64_t aim_ns = is_cpu ? NS_PER_MS / 2 : clamped(30 * brief_ns, 90 * NS_PER_US, 3 * NS_PER_MS);
    int64_t rounds = 6, long_ns = 0;
    while (member->pid && long_ns < aim_ns / 2 && rounds < most_rounds) {
        rounds = min_of(4 * rounds, most_rounds);
        long_ns = max_of((time_chain(member, TURNS, (uint32_t)rounds) - empty_ns) / TURNS, 1);
    }
    /* The two long kernels have two and three fifths of their rounds together. */
    const uint32_t fifth =
        (uint32_t)clamped(rounds * aim_ns / max_of(long_ns - brief_ns, aim_ns / 4), 6, most_rounds) / 3;
    const int64_t chain_ns = is_cpu ? CPU_CHAIN_NS : GPU_CHAIN_NS;
    const uint32_t turns = (uint32_t)max_of(chain_ns / aim_ns, 6);
    crew->orders[WORKER_FORTY] = (struct worker_order){turns, {[WORKER_FORTY] = 2 * fifth}};
    crew->orders[WORKER_SIXTY] = (struct worker_order){turns, {[WORKER_SIXTY] = 3 * fifth}};
    crew->orders[WORKER_BRIEF] =
        (struct worker_order){(uint32_t)clamped(chain_ns / brief_ns, turns, MOST_TURNS), {[WORKER_BRIEF] = 1}};
    crew->orders[CREW_MIXED] = (struct worker_order){
        turns * 2 / 3, {[WORKER_FORTY] = 2 * fifth, [WORKER_BRIEF] = 1, [WORKER_SIXTY] = 3 * fifth}};
    crew->orders[CREW_LEAST] = (struct worker_order){1, {[WORKER_BRIEF] = 1}};
}

static void take_turn(struct crew *crew, enum crew_role role, enum crew_chain chain, uint64_t *result) {
    struct crew_member *member = &crew->members[role];
    if ((role >= CREW_AUTO && chain < CREW_MIXED) || !ask(member, &crew->orders[chain]))
        return;
    distribution_add(&member->times[chain], member->reply.took_ns);
    if (chain != CREW_MIXED)
        return;
    *result = *result ? *result : member->reply.result;
    member->wrong_count += member->reply.result != *result ||
                           member->reply.ordered_count != crew->orders[chain].turns * WORKER_KERNEL_COUNT;
}

void crew_run(struct crew *crew, uint32_t device_index, const char *scratch) {
    const struct crew_member *first = &crew->members[CREW_UNPROFILED];
    *crew = (struct crew){0};
    start_worker(crew, CREW_UNPROFILED, device_index, scratch);
    if (first->pid)
        size_chains(crew);
    for (enum crew_role role = CREW_CONTROL; role < CREW_ROLE_COUNT && first->pid && !crew_stop_signal; role++)
        start_worker(crew, role, device_index, scratch);
    const int64_t end_ns = clock_now_ns() + PASSES_NS;
    uint64_t result = 0;
    for (int pass = 0; first->pid && pass < (clock_now_ns() < end_ns ? MOST_PASSES : LEAST_PASSES); pass++)
        for (enum crew_chain chain = 0; chain < CREW_CHAIN_COUNT; chain++)
            for (enum crew_role role = 0; role < CREW_ROLE_COUNT; role++)
                take_turn(crew, role, chain, &result);
    for (struct crew_member *member = crew->members; member < crew->members + CREW_ROLE_COUNT; member++) {
        if (member->pid)
            shutdown(member->socket, SHUT_WR);
        await_reply(member, true);
    }
}

void crew_free(struct crew *crew) {
    for (enum crew_role role = 0; role < CREW_ROLE_COUNT; role++)
        for (enum crew_chain chain = 0; chain < CREW_CHAIN_COUNT; chain++)
            distribution_free(&crew->members[role].times[chain]);
}
