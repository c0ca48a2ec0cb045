/* Cuts the execution graph down to a size that can be read. */
#include "base/units.h"
#include "report/graph/graph.h"

enum {
    SHOWN_SUBMISSIONS = 16,
    SHOWN_TASKS = 8,
    SHOWN_GROUPS = 6,
    RARE = 100,     /* what is this many times smaller and rarer than the usual is not drawn */
    SOMETIMES = 10, /* an edge is critical if the path takes it once in this many times */
    MAX_NODES = SHOWN_SUBMISSIONS + SHOWN_TASKS + SHOWN_GROUPS + 2,
    MAX_EDGES = MAX_NODES * MAX_NODES * GRAPH_EDGE_TYPES,
};

struct fold {
    const struct graph_sums *sums;
    struct graph_path path;
    uint32_t places[GRAPH_MAX_NODES]; /* among the result's nodes */
    uint32_t group_rows[MAX_NODES];   /* of the result's group nodes */
    size_t first_group;
    uint64_t usual_count; /* of the most frequent submission */
    struct report_graph *result;
    struct pool *pool;
};

static bool is_shown(const struct fold *fold, size_t place) {
    const struct graph_sums *sums = fold->sums;
    const struct report_node *node = &sums->nodes[place].figures;
    size_t larger = 0;
    bool is_small = false;
    for (size_t other = GRAPH_OTHER_TASKS + 1; other < sums->node_count; other++) {
        const struct report_node *rival = &sums->nodes[other].figures;
        if (rival->type == node->type) {
            larger += rival->total_ns > node->total_ns || (rival->total_ns == node->total_ns && other < place);
            is_small |= rival->total_ns / RARE > node->total_ns;
        }
    }
    if (node->type == REPORT_NODE_TASK)
        return place > GRAPH_OTHER_TASKS && larger < SHOWN_TASKS;
    return place > GRAPH_OTHER_TASKS && larger < SHOWN_SUBMISSIONS &&
           !(is_small && node->count < fold->usual_count / RARE);
}

static const char *name_node(const struct fold *fold, const struct graph_node *node) {
    if (!node->queue)
        return pool_text(fold->pool, node->name->path);
    return pool_format(fold->pool, "%s: %s dispatch%s", node->queue->name, units_count(node->dispatches).text,
                       node->dispatches == 1 ? "" : "es");
}

static void fold_nodes(struct fold *fold) {
    uint32_t others[] = {[REPORT_NODE_SUBMISSION] = REPORT_NO_INDEX, [REPORT_NODE_TASK] = REPORT_NO_INDEX};
    for (size_t i = 0; i < fold->sums->node_count; i++)
        if (fold->sums->nodes[i].queue)
            fold->usual_count = max_of(fold->usual_count, fold->sums->nodes[i].figures.count);
    for (size_t i = 0; i < fold->sums->node_count; i++) {
        const struct graph_node *node = &fold->sums->nodes[i];
        const enum report_node_type type = node->figures.type;
        if (!node->figures.count)
            continue;
        const bool shown = is_shown(fold, i);
        fold->places[i] = others[type];
        if (shown || others[type] == REPORT_NO_INDEX) {
            fold->places[i] = (uint32_t)fold->result->nodes.count++;
            const char *rest = type == REPORT_NODE_TASK ? "other tasks" : "other submissions";
            fold->result->nodes.items[fold->places[i]] =
                (struct report_node){.type = type, .name = shown ? name_node(fold, node) : rest};
            others[type] = shown ? others[type] : fold->places[i];
        }
        struct report_node *folded = &fold->result->nodes.items[fold->places[i]];
        folded->count += node->figures.count;
        folded->poll_count += node->figures.poll_count;
        folded->yield_count += node->figures.yield_count;
        folded->total_ns += node->figures.total_ns;
        folded->critical_ns += fold->path.node_ns[i];
    }
}

static void add_edge(struct fold *fold, struct report_edge edge) {
    ARRAY_EACH (known, &fold->result->edges) {
        if (known->from == edge.from && known->to == edge.to && known->type == edge.type) {
            known->count += edge.count;
            known->critical |= edge.critical;
            return;
        }
    }
    fold->result->edges.items[fold->result->edges.count++] = edge;
}

static void fold_edge(struct fold *fold, size_t from, size_t to, enum report_edge_type type) {
    const uint64_t taken = fold->path.edges[from][to][type], count = max_of(fold->sums->edges[from][to][type], taken);
    const bool critical = taken && taken >= fold->sums->nodes[to].figures.count / SOMETIMES;
    /* The path can lead from a wait to any later submission that the host was slow with, which is no edge by itself. */
    if ((fold->sums->edges[from][to][type] || critical) && count >= fold->usual_count / RARE)
        add_edge(fold, (struct report_edge){type, fold->places[from], fold->places[to], count, critical});
}

static void fold_edges(struct fold *fold) {
    for (size_t from = 0; from < fold->sums->node_count; from++)
        for (size_t to = 0; to < fold->sums->node_count; to++)
            for (enum report_edge_type type = 0; type <= REPORT_EDGE_HOST; type++)
                fold_edge(fold, from, to, type);
}

static bool has_group(const struct fold *fold, uint32_t row) {
    for (size_t i = fold->first_group; i < fold->result->nodes.count; i++)
        if (fold->group_rows[i] == row)
            return true;
    return false;
}

/* Adds the largest group that has no node yet. False if there is none. */
static bool add_group(struct fold *fold, const int64_t *row_ns, size_t row_count, const struct report_row *rows) {
    uint32_t best = REPORT_NO_INDEX;
    for (uint32_t row = 0; row < row_count; row++)
        if (row_ns[row] > (best == REPORT_NO_INDEX ? 0 : row_ns[best]) && !has_group(fold, row))
            best = row;
    if (best == REPORT_NO_INDEX)
        return false;
    fold->group_rows[fold->result->nodes.count] = best;
    fold->result->nodes.items[fold->result->nodes.count++] =
        (struct report_node){.type = REPORT_NODE_GROUP, .name = rows[best].name};
    return true;
}

static struct evidence_sum laps_in(const struct graph_node *node, uint32_t row) {
    return row < node->rows.count ? node->rows.items[row] : (struct evidence_sum){0};
}

/* A submission's time on the path goes to its groups in proportion. The one that holds most of a group points to it. */
static void link_group(struct fold *fold, size_t place) {
    struct report_node *group = &fold->result->nodes.items[place];
    struct report_edge edge = {.type = REPORT_EDGE_CONTAINS, .to = (uint32_t)place};
    int64_t most_ns = 0;
    for (size_t i = 0; i < fold->sums->node_count; i++) {
        const struct graph_node *node = &fold->sums->nodes[i];
        const double critical = share_of((double)fold->path.node_ns[i], (double)node->figures.total_ns);
        const struct evidence_sum laps = laps_in(node, fold->group_rows[place]);
        group->count += laps.count;
        group->total_ns += laps.ns;
        group->critical_ns += critical < 1 ? (int64_t)((double)laps.ns * critical) : laps.ns;
        if (laps.ns > most_ns) {
            most_ns = laps.ns;
            edge.from = fold->places[i];
            edge.count = laps.count;
        }
    }
    add_edge(fold, edge);
}

static void fold_groups(struct fold *fold, const struct report_row *rows) {
    size_t row_count = 0;
    for (size_t i = 0; i < fold->sums->node_count; i++)
        row_count = max_of(row_count, fold->sums->nodes[i].rows.count);
    int64_t *row_ns = pool_zeroed(fold->pool, row_count, sizeof *row_ns);
    if (!row_ns)
        return;
    for (size_t i = 0; i < fold->sums->node_count; i++)
        for (uint32_t row = 0; row < row_count; row++)
            row_ns[row] += laps_in(&fold->sums->nodes[i], row).ns;
    fold->first_group = fold->result->nodes.count;
    for (size_t added = 0; added < SHOWN_GROUPS && add_group(fold, row_ns, row_count, rows); added++)
        link_group(fold, fold->first_group + added);
}

void graph_finish(const struct graph *graph, const struct report_row *rows, bool with_path, struct report_graph *result,
                  struct pool *pool) {
    struct fold *fold = pool_zeroed(pool, 1, sizeof *fold);
    if (!fold || !POOL_LIST(pool, &result->nodes, MAX_NODES) || !POOL_LIST(pool, &result->edges, MAX_EDGES))
        return;
    fold->sums = graph_sums(graph);
    fold->result = result;
    fold->pool = pool;
    if (with_path)
        graph_trace(graph, &fold->path);
    fold_nodes(fold);
    fold_edges(fold);
    fold_groups(fold, rows);
    result->device_ns = fold->path.device_ns;
    result->host_ns = fold->path.host_ns;
    result->launch_ns = fold->path.launch_ns;
    result->wake_ns = fold->path.wake_ns;
    result->critical_ns = result->device_ns + result->host_ns + result->launch_ns + result->wake_ns;
}
