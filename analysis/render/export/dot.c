/* The execution graph, for Graphviz. */
#include "base/numbers.h"
#include "base/units.h"
#include "render/render.h"
#include "render/safe.h"

#define CRITICAL_COLOR "#c0392b"

enum {
    NAME_COLUMNS = 44
};

/* Within a quoted label, a backslash starts an escape and an ampersand an entity. */
static void write_name(FILE *out, const char *name) {
    const struct safe_text safe = safe_fitted(name, NAME_COLUMNS);
    for (const char *next = safe.text; *next; next++) {
        if (*next == '&')
            fputs("&amp;", out);
        else
            fprintf(out, "%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
    }
}

static void write_node(FILE *out, const struct report_graph *graph, const struct report_node *node) {
    static const char *const looks[] = {
        [REPORT_NODE_SUBMISSION] = "shape=box, style=filled, fillcolor=\"#dbe9f6\"",
        [REPORT_NODE_GROUP] = "shape=box, style=\"filled,rounded\", fillcolor=\"#e3f2dc\"",
        [REPORT_NODE_TASK] = "shape=ellipse, style=filled, fillcolor=\"#fdf0d5\"",
    };
    fprintf(out, "  n%td [%s, label=\"", node - graph->nodes.items, looks[node->type]);
    write_name(out, node->name);
    fprintf(out, "\\n%s ×, %s", units_count(node->count).text, units_duration(node->total_ns).text);
    if (node->type == REPORT_NODE_TASK)
        fprintf(out, "\\n%s polls, %s yields", units_count(node->poll_count).text, units_count(node->yield_count).text);
    const bool is_critical = node->critical_ns > graph->critical_ns / 1000;
    if (is_critical)
        fprintf(out, "\\n%s of the critical path",
                units_percent(share_of((double)node->critical_ns, (double)graph->critical_ns)).text);
    fprintf(out, "\"%s];\n", is_critical && node->type != REPORT_NODE_GROUP ? ", color=\"" CRITICAL_COLOR "\"" : "");
}

static void write_edge(FILE *out, const struct report_edge *edge) {
    fprintf(out, "  n%u -> n%u [", edge->from, edge->to);
    if (edge->type == REPORT_EDGE_CONTAINS)
        fputs("style=dashed, arrowhead=none, color=gray, weight=0", out);
    else
        fprintf(out, "weight=4, label=\" %s %s ×\"", report_edge_key(edge->type), units_count(edge->count).text);
    /* The host's edge closes the loop, and must not pull its first node to the bottom. */
    fprintf(out, "%s%s];\n", edge->type == REPORT_EDGE_HOST ? ", constraint=false" : "",
            edge->critical ? ", penwidth=2, color=\"" CRITICAL_COLOR "\"" : "");
}

bool render_dot(FILE *out, const struct render_input *input) {
    const struct report_graph *graph = &input->report->graph;
    fputs("digraph vklap {\n"
          "  graph [fontname=Helvetica, labelloc=t, ranksep=0.3];\n"
          "  node [fontname=Helvetica, fontsize=11];\n"
          "  edge [fontname=Helvetica, fontsize=10];\n",
          out);
    if (graph->critical_ns)
        fprintf(
            out,
            "  label=\"Critical path (red): %s\\n%s on the device, %s on the host, %s launching and %s waking up\";\n",
            units_duration(graph->critical_ns).text, units_duration(graph->device_ns).text,
            units_duration(graph->host_ns).text, units_duration(graph->launch_ns).text,
            units_duration(graph->wake_ns).text);
    ARRAY_EACH (node, &graph->nodes)
        write_node(out, graph, node);
    ARRAY_EACH (edge, &graph->edges)
        write_edge(out, edge);
    fputs("}\n", out);
    return true;
}
