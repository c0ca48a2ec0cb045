/* The execution graph and its critical path, in bounded memory.
 *
 * Submissions with the same work on the same queue share a node, as do tasks of one name. Each submission and each wait
 * also goes into a log as a link, which points to the last thing that it had to wait for. The critical path is found by
 * following links back from the submission that ends last. When the log is full, the path through it is added to the
 * totals, and the log is emptied. */
#ifndef VKLAP_REPORT_GRAPH_GRAPH_H
#define VKLAP_REPORT_GRAPH_GRAPH_H

#include "base/map.h"
#include "base/pool.h"
#include "report/ledger/evidence.h"

enum {
    GRAPH_OTHER_SUBMISSIONS, /* the two nodes that take what finds no room */
    GRAPH_OTHER_TASKS,
    GRAPH_MAX_NODES = 160,
    GRAPH_EDGE_TYPES = REPORT_EDGE_HOST + 1,
};

typedef uint64_t graph_edge_counts[GRAPH_MAX_NODES][GRAPH_MAX_NODES][GRAPH_EDGE_TYPES]; /* from, to, type */

struct graph_node {
    struct report_node figures;         /* but for the name and `critical_ns` */
    const struct timeline_queue *queue; /* of a submission */
    uint64_t dispatches;
    const struct timeline_label *name; /* of a task */
    ARRAY(struct evidence_sum) rows;   /* its laps, by their row */
};

struct graph_path {
    int64_t device_ns, host_ns, launch_ns, wake_ns;
    int64_t node_ns[GRAPH_MAX_NODES];
    graph_edge_counts edges;
};

/* The nodes and edges, with their totals so far. */
struct graph_sums {
    size_t node_count;
    struct graph_node nodes[GRAPH_MAX_NODES];
    graph_edge_counts edges;
};

struct graph;

struct graph *graph_new(const struct timeline_run *run); /* NULL when memory runs out. */
void graph_free(struct graph *graph);                    /* takes NULL */

/* These return false when memory runs out. `rows` are the laps' rows by kernel. */
bool graph_add_submission(struct graph *graph, const struct timeline_submission *submission);
bool graph_add_laps(struct graph *graph, const struct timeline_lap *laps, size_t count, const uint32_t *rows);
bool graph_add_task(struct graph *graph, const struct timeline_task *task);

/* The path leaves out all before this submission's laps, which follow a pause. Call it before adding the submission. */
void graph_resume(struct graph *graph, const struct timeline_submission *submission);

const struct graph_sums *graph_sums(const struct graph *graph);
void graph_trace(const struct graph *graph, struct graph_path *path); /* the whole path so far, into a zeroed one */

/* Keeps the nodes that matter most, and folds the rest. `rows` are those by kernel. Check `pool` for failure. */
void graph_finish(const struct graph *graph, const struct report_row *rows, bool with_path, struct report_graph *result,
                  struct pool *pool);

#endif
