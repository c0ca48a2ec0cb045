/* The execution graph, with all that repeats folded into one node or edge. */
#ifndef VKLAP_REPORT_MODEL_GRAPH_H
#define VKLAP_REPORT_MODEL_GRAPH_H

#include "base/numbers.h"
#include "report/list.h"

struct report_node {
    enum report_node_type {
        REPORT_NODE_SUBMISSION,
        REPORT_NODE_GROUP,
        REPORT_NODE_TASK,
    } type;
    const char *name;
    uint64_t count, poll_count, yield_count;
    int64_t total_ns;
    int64_t critical_ns; /* its time on the critical path */
};

struct report_edge {
    enum report_edge_type {
        REPORT_EDGE_CONTAINS,  /* submission to group */
        REPORT_EDGE_QUEUE,     /* submission to the next on its queue */
        REPORT_EDGE_SEMAPHORE, /* submission to one that waited for it */
        REPORT_EDGE_WAIT,      /* submission to the task that waited for it */
        REPORT_EDGE_HOST,      /* task to the submission that its thread made next */
    } type;
    uint32_t from, to; /* places among the nodes */
    uint64_t count;
    bool critical;
};

struct report_graph {
    REPORT_LIST(struct report_node) nodes;
    REPORT_LIST(struct report_edge) edges;
    /* The critical path: the chain of things, each waiting for the one before, that ends last. The parts add up.
     * All are 0 if much of the work has no record. */
    int64_t critical_ns;
    int64_t device_ns, host_ns, launch_ns, wake_ns;
};

#endif
