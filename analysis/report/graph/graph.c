#include "report/graph/graph.h"

#include "report/ledger/gap.h"

enum {
    MAX_LINKS = 1 << 14,
    MAX_TASK_NODES = 32,
    MAX_ROW_SUMS = 1 << 21, /* in all the nodes together */
    RECENT_SUBMISSIONS = 4096,
    RECENT_WAITS = 4,
};

/* One submission or wait. Links are numbered from 1 through the whole run, and 0 is none. */
struct reference {
    uint64_t link;
    int64_t end_ns;
    uint32_t node, thread;
};

struct link {
    uint64_t before;              /* the link that held it up */
    int64_t release_ns, start_ns; /* of a submission */
    int64_t end_ns;
    uint32_t node;
    enum report_edge_type edge; /* from `before` */
};

struct queue_state {
    struct reference latest;
    uint64_t pattern;
};

struct process_state {
    uint64_t latest_submission; /* its link */
    struct wait {
        struct reference reference;
        int64_t unseen_ns; /* from when its work was done, and not yet seen */
    } waits[RECENT_WAITS]; /* a ring */
    uint32_t wait_count;
    int64_t submit_ns; /* these two are of its latest submission */
    uint32_t thread;
};

struct graph {
    const struct timeline_run *run;
    struct graph_sums sums;
    struct map submission_nodes;
    ARRAY(uint32_t) task_nodes; /* by label */
    size_t task_node_count;
    size_t row_sum_count;
    ARRAY(struct queue_state) queues;
    ARRAY(struct process_state) processes;
    struct recent_submission {
        const struct timeline_process *process;
        uint64_t id;
        struct reference reference;
    } recent[RECENT_SUBMISSIONS];

    struct graph_path path; /* up to `floor_ns` */
    int64_t floor_ns;
    bool has_dispatch;     /* the path starts where a window does */
    struct reference last; /* of the submissions with work, the one that ends last */
    uint64_t first_link, next_link;
    struct link links[MAX_LINKS];
};

struct graph *graph_new(const struct timeline_run *run) {
    struct graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return NULL;
    graph->sums.nodes[GRAPH_OTHER_TASKS].figures.type = REPORT_NODE_TASK;
    graph->sums.node_count = GRAPH_OTHER_TASKS + 1;
    graph->first_link = graph->next_link = 1;
    graph->run = run;
    return graph;
}

void graph_free(struct graph *graph) {
    if (!graph)
        return;
    for (size_t i = 0; i < graph->sums.node_count; i++)
        ARRAY_FREE(&graph->sums.nodes[i].rows);
    map_free(&graph->submission_nodes);
    ARRAY_FREE(&graph->task_nodes);
    ARRAY_FREE(&graph->queues);
    ARRAY_FREE(&graph->processes);
    free(graph);
}

/* NULL if it is no longer in the log. */
static const struct link *find_link(const struct graph *graph, uint64_t number) {
    return number >= graph->first_link ? &graph->links[number - graph->first_link] : NULL;
}

/* Moves the cursor back to `time_ns`, if that is earlier, and returns how far. */
static int64_t step_back(int64_t *cursor_ns, int64_t time_ns) {
    const int64_t from_ns = *cursor_ns;
    *cursor_ns = min_of(from_ns, time_ns);
    return from_ns - *cursor_ns;
}

static __attribute__((noinline)) void trace_log(const struct graph *graph, struct graph_path *path) {
    const int64_t floor_ns = graph->floor_ns;
    int64_t cursor_ns = graph->last.end_ns;
    for (const struct link *link = find_link(graph, graph->last.link), *before; link; link = before) {
        before = find_link(graph, link->before);
        const int64_t from_ns = before ? max_of(before->end_ns, floor_ns) : floor_ns;
        if (before)
            path->edges[before->node][link->node][link->edge]++;
        if (link->edge == REPORT_EDGE_WAIT) {
            const int64_t wake_ns = step_back(&cursor_ns, from_ns);
            path->node_ns[link->node] += wake_ns;
            path->wake_ns += wake_ns;
            continue;
        }
        const int64_t own_ns = step_back(&cursor_ns, max_of(link->start_ns, from_ns));
        path->node_ns[link->node] += own_ns;
        path->device_ns += own_ns;
        path->launch_ns += step_back(&cursor_ns, max_of(link->release_ns, from_ns));
        path->host_ns += step_back(&cursor_ns, from_ns);
    }
}

void graph_trace(const struct graph *graph, struct graph_path *path) {
    /* Most of the table of edges is never touched. */
    memcpy(path, &graph->path, offsetof(struct graph_path, edges) + graph->sums.node_count * sizeof path->edges[0]);
    trace_log(graph, path);
}

const struct graph_sums *graph_sums(const struct graph *graph) {
    return &graph->sums;
}

static void empty_log(struct graph *graph) {
    if (graph->has_dispatch)
        trace_log(graph, &graph->path);
    graph->floor_ns = max_of(graph->floor_ns, graph->last.end_ns);
    graph->first_link = graph->next_link;
}

void graph_resume(struct graph *graph, const struct timeline_submission *submission) {
    empty_log(graph);
    graph->floor_ns = max_of(graph->floor_ns, submission->start_ns);
    graph->has_dispatch |= submission->dispatch_count > 0;
}

static struct reference add_link(struct graph *graph, const struct link *link, uint32_t thread) {
    if (graph->next_link - graph->first_link == MAX_LINKS)
        empty_log(graph);
    graph->links[graph->next_link - graph->first_link] = *link;
    return (struct reference){graph->next_link++, link->end_ns, link->node, thread};
}

static struct recent_submission *recent_slot(struct graph *graph, const struct timeline_process *process, uint64_t id) {
    return &graph->recent[(id + process->index * UINT64_C(1009)) % RECENT_SUBMISSIONS];
}

static struct reference find_submission(struct graph *graph, const struct timeline_process *process, uint64_t id) {
    const struct recent_submission *slot = recent_slot(graph, process, id);
    return slot->process == process && slot->id == id ? slot->reference : (struct reference){0};
}

static bool find_submission_node(struct graph *graph, const struct timeline_submission *submission, uint32_t *node) {
    const struct capture_queue *facts = &submission->queue->facts;
    const uint64_t key = map_key_number(map_key_number(submission->pattern, facts->family), facts->index);
    size_t place = GRAPH_OTHER_SUBMISSIONS;
    if (!map_find(&graph->submission_nodes, key, &place) &&
        graph->submission_nodes.count < GRAPH_MAX_NODES - MAX_TASK_NODES - GRAPH_OTHER_TASKS - 1) {
        place = graph->sums.node_count++;
        graph->sums.nodes[place].queue = submission->queue;
        graph->sums.nodes[place].dispatches = submission->dispatch_count;
        if (!map_put(&graph->submission_nodes, key, place))
            return false;
    }
    *node = (uint32_t)place;
    return true;
}

/* Counts the edge, and makes it the link's cause if it ended later than the cause so far. */
static void depend(struct graph *graph, struct link *link, int64_t *cause_ns, struct reference on,
                   enum report_edge_type edge) {
    if (!on.link)
        return;
    graph->sums.edges[on.node][link->node][edge]++;
    if (on.end_ns >= *cause_ns) {
        *cause_ns = on.end_ns;
        link->before = on.link;
        link->edge = edge;
    }
}

/* The wait after which the host released work: the latest on that thread, or else the latest. */
static struct reference find_wait(const struct process_state *process, const struct timeline_submission *submission) {
    const uint32_t thread = submission->thread;
    const int64_t own_ns = timeline_waited_by_ns(submission, thread);
    const struct reference *found = NULL;
    for (uint32_t back = 1; back <= RECENT_WAITS; back++) {
        const struct reference *wait = &process->waits[(process->wait_count - back) % RECENT_WAITS].reference;
        if (wait->link && wait->thread == thread && wait->end_ns <= own_ns)
            return *wait;
        if (wait->link && !found && wait->thread != thread && wait->end_ns <= submission->release_ns)
            found = wait;
    }
    return found ? *found : (struct reference){0};
}

/* A thread that submits more before it sees that work is done was not waiting for that work. */
static void forget_broken_waits(struct process_state *process, const struct timeline_submission *submission) {
    process->submit_ns = submission->submit_ns;
    process->thread = submission->thread;
    const int64_t own_ns = timeline_waited_by_ns(submission, submission->thread);
    for (struct wait *wait = process->waits; wait < process->waits + RECENT_WAITS; wait++)
        if (wait->reference.end_ns > own_ns && wait->reference.thread == submission->thread &&
            wait->unseen_ns < submission->submit_ns)
            wait->reference.link = 0;
}

static void remember(struct graph *graph, const struct timeline_submission *submission, struct reference reference) {
    const struct timeline_process *process = submission->queue->process;
    *recent_slot(graph, process, submission->id) = (struct recent_submission){process, submission->id, reference};
    if (submission->lap_count && (!graph->last.link || reference.end_ns >= graph->last.end_ns))
        graph->last = reference;
}

bool graph_add_submission(struct graph *graph, const struct timeline_submission *submission) {
    const struct timeline_process *owner = submission->queue->process;
    if (!ARRAY_REACH(&graph->queues, submission->queue->index) || !ARRAY_REACH(&graph->processes, owner->index))
        return false;
    struct queue_state *queue = &graph->queues.items[submission->queue->index];
    struct process_state *process = &graph->processes.items[owner->index];
    struct link link = {.release_ns = submission->release_ns,
                        .start_ns = submission->start_ns,
                        .end_ns = submission->end_ns,
                        .node = queue->latest.node,
                        .edge = REPORT_EDGE_HOST};
    if ((!queue->latest.link || queue->pattern != submission->pattern) &&
        !find_submission_node(graph, submission, &link.node))
        return false;
    graph->sums.nodes[link.node].figures.count++;
    if (!graph->has_dispatch)
        graph->floor_ns = max_of(graph->run->from_ns, submission->submit_ns);
    graph->has_dispatch |= submission->dispatch_count > 0;

    forget_broken_waits(process, submission);
    const struct reference wait = find_wait(process, submission);
    link.before = wait.link;
    const bool follows_wait = wait.link && wait.link > process->latest_submission;
    if (follows_wait)
        graph->sums.edges[wait.node][link.node][REPORT_EDGE_HOST]++;
    int64_t cause_ns = link.release_ns;
    if (!follows_wait || queue->latest.end_ns > link.release_ns)
        depend(graph, &link, &cause_ns, queue->latest, REPORT_EDGE_QUEUE);
    for (uint32_t i = 0; i < submission->wait_count; i++)
        depend(graph, &link, &cause_ns, find_submission(graph, owner, submission->waits[i]), REPORT_EDGE_SEMAPHORE);
    if (!submission->lap_count)
        link.start_ns = link.end_ns = cause_ns;

    *queue = (struct queue_state){add_link(graph, &link, submission->thread), submission->pattern};
    process->latest_submission = queue->latest.link;
    remember(graph, submission, queue->latest);
    return true;
}

/* A very long submission, or the last of a growing run, comes before all its laps have been read. */
static void prolong(struct graph *graph, const struct timeline_lap *lap, struct reference *latest) {
    latest->end_ns = lap->start_ns + lap->duration_ns;
    if (find_link(graph, latest->link))
        graph->links[latest->link - graph->first_link].end_ns = latest->end_ns;
    remember(graph, lap->submission, *latest);
}

bool graph_add_laps(struct graph *graph, const struct timeline_lap *laps, size_t count, const uint32_t *rows) {
    const struct timeline_lap *last = &laps[count - 1];
    if (!last->submission)
        return true;
    struct reference *latest = &graph->queues.items[last->queue->index].latest;
    if (last->start_ns + last->duration_ns > latest->end_ns)
        prolong(graph, last, latest);
    struct graph_node *node = &graph->sums.nodes[latest->node];
    node->figures.total_ns += last->start_ns + last->duration_ns - laps[0].start_ns;
    for (size_t i = 0; i < count; i++) {
        if (rows[i] >= node->rows.count) {
            const size_t added = rows[i] + 1 - node->rows.count;
            if (graph->row_sum_count + added > MAX_ROW_SUMS)
                continue;
            if (!ARRAY_REACH(&node->rows, rows[i]))
                return false;
            graph->row_sum_count += added;
        }
        node->rows.items[rows[i]].count++;
        node->rows.items[rows[i]].ns += laps[i].cost_ns;
    }
    return true;
}

static bool find_task_node(struct graph *graph, const struct timeline_label *name, uint32_t *node) {
    if (!ARRAY_REACH(&graph->task_nodes, name->index))
        return false;
    uint32_t *place = &graph->task_nodes.items[name->index];
    if (!*place && graph->task_node_count < MAX_TASK_NODES) {
        graph->task_node_count++;
        *place = (uint32_t)graph->sums.node_count++;
        graph->sums.nodes[*place] = (struct graph_node){.figures.type = REPORT_NODE_TASK, .name = name};
    }
    *node = *place ? *place : GRAPH_OTHER_TASKS;
    return true;
}

bool graph_add_task(struct graph *graph, const struct timeline_task *task) {
    const struct capture_task *facts = &task->facts;
    struct link link = {.end_ns = facts->end_ns};
    if (!find_task_node(graph, task->name, &link.node) || !ARRAY_REACH(&graph->processes, task->process->index))
        return false;
    struct report_node *figures = &graph->sums.nodes[link.node].figures;
    figures->count++;
    figures->poll_count += facts->poll_count;
    figures->yield_count += facts->yield_count;
    figures->total_ns += up_to((int64_t)facts->total_poll_ns, CAPTURE_MAX_DURATION_NS);

    const struct reference awaited = find_submission(graph, task->process, facts->submission);
    if (!awaited.link || (facts->flags & (CAPTURE_TASK_READY | CAPTURE_TASK_REPEAT)) != CAPTURE_TASK_READY)
        return true;
    /* A task that found the work done already held nothing up. */
    int64_t cause_ns = facts->start_ns;
    depend(graph, &link, &cause_ns, awaited, REPORT_EDGE_WAIT);
    struct process_state *process = &graph->processes.items[task->process->index];
    const bool is_broken =
        process->thread == facts->thread && process->submit_ns > awaited.end_ns && process->submit_ns < facts->end_ns;
    if (link.before && !is_broken && !gap_task_glances(facts))
        process->waits[process->wait_count++ % RECENT_WAITS] =
            (struct wait){add_link(graph, &link, facts->thread), awaited.end_ns};
    return true;
}
