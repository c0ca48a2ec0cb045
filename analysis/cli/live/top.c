/* `vklap top`: a live table of a growing run. */
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guest.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/live/follow.h"
#include "cli/output.h"
#include "render/live/live.h"

/* A busy program writes at least once a second. After this long with no news, it is idle. */
#define IDLE_NS (3 * NS_PER_S)

enum {
    OPTION_INTERVAL,
    OPTION_SORT,
    OPTION_ONCE,
    OPTION_NAMES,
    OPTION_SPIRV_DIR,
};

static const struct cli_option options[] = {
    [OPTION_INTERVAL] = {"interval", 0, "TIME", "the time between updates (default: 1s)"},
    [OPTION_SORT] = {"sort", 's', LIVE_ORDERS, "the order of the rows"},
    [OPTION_ONCE] = {"once", 0, NULL, "print the table once and exit, as when the output is no terminal"},
    [OPTION_NAMES] = {"names", 0, "FILE", "your own names for kernels"},
    [OPTION_SPIRV_DIR] = CLI_SPIRV_DIR_OPTION,
};

struct top {
    struct follower follower;
    struct timeline_options options;
    struct live_view view; /* owns both its reports */
    int64_t interval_ns, grew_ns;
};

static bool update(struct top *top) {
    const struct report *fresh = follower_next(&top->follower), *last = top->view.report;
    if (!fresh)
        return false;
    const bool grew = last && fresh->lap_count != last->lap_count;
    if (grew || !last)
        top->grew_ns = clock_now_ns();
    const bool is_running = report_running_count(fresh) > 0;
    const struct report *earlier = grew ? last : top->view.earlier;
    if (clock_now_ns() - top->grew_ns > IDLE_NS)
        earlier = fresh;
    earlier = earlier && is_running ? report_retain(earlier) : NULL;
    report_release(top->view.earlier);
    report_release(last);
    top->view.report = fresh;
    top->view.earlier = earlier;
    return true;
}

/* Draws what `write` gives from line `*line` on, the first line with `style`, and leaves the last line free. */
static bool draw_lines(bool (*write)(FILE *, const struct live_view *), const struct live_view *view, attr_t style,
                       int *line) {
    char *text = NULL;
    size_t bytes;
    FILE *stream = open_memstream(&text, &bytes);
    if (!stream)
        return false;
    const bool written = write(stream, view);
    const bool ok = fclose(stream) == 0 && written;
    for (char *rest = text; ok && rest && *rest && *line < LINES - 1; ++*line, style = A_NORMAL) {
        mvaddstr(*line, 0, strsep(&rest, "\n"));
        move(*line + 1, 0);
        clrtobot(); /* what a narrow terminal wrapped */
        mvchgat(*line, 0, -1, style, 0, NULL);
    }
    free(text);
    return ok;
}

static bool draw(struct live_view *view) {
    int line = 0;
    erase();
    view->options.columns = (int)max_of(COLS - 1, 20);
    if (!draw_lines(live_write_head, view, A_BOLD, &line))
        return false;
    const size_t count = live_row_count(view->report);
    view->options.top = max_of(LINES - line - 2, 1);
    view->first_row = up_to((int64_t)view->first_row, max_of((int64_t)count - (int64_t)view->options.top, 0));
    if (!draw_lines(live_write_table, view, A_REVERSE, &line))
        return false;
    mvprintw(LINES - 1, 0, "q quit   s sort (%s)", live_order_words(view->order));
    if (count > view->options.top)
        printw("   arrows scroll (%zu-%zu of %zu)", view->first_row + 1, view->first_row + view->options.top, count);
    refresh();
    return true;
}

/* False for a key that quits. draw() brings `first_row` back within the table. */
static bool take_key(struct live_view *view, int key) {
    if (key == 's') {
        view->order = (view->order + 1) % LIVE_ORDER_COUNT;
        view->first_row = 0;
    } else if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE) {
        view->first_row += key == KEY_NPAGE ? view->options.top : 1;
    } else if (key == KEY_UP || key == 'k' || key == KEY_PPAGE) {
        view->first_row -= key == KEY_PPAGE ? view->options.top : 1;
    } else if (key == KEY_HOME || key == KEY_END) {
        view->first_row = key == KEY_END ? live_row_count(view->report) : 0;
    }
    return key != 'q' && key != 'Q';
}

/* Sleeps until a key, a signal or `due_ns`. False once the user has quit or the terminal is gone. */
static bool take_keys(struct live_view *view, int64_t due_ns) {
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    const struct timespec wait = clock_timespec(max_of(due_ns - clock_now_ns(), 0));
    if (ppoll(&input, 1, &wait, NULL) > 0 && input.revents != POLLIN)
        return false;
    for (int key; (key = getch()) != ERR;)
        if (!take_key(view, key))
            return false;
    return true;
}

static bool watch(struct top *top, const char *folder) {
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    addstr("Reading the run...");
    refresh();
    top->options.follow = true;
    if (!follower_open(&top->follower, folder, &top->options))
        return false;
    int64_t due_ns = 0;
    do {
        if (clock_now_ns() >= due_ns) {
            if (!update(top))
                return false;
            due_ns = clock_now_ns() + top->interval_ns;
        }
        if (!draw(&top->view))
            return false;
    } while (take_keys(&top->view, due_ns));
    return true;
}

static bool print_once(struct top *top, const char *folder) {
    return follower_open(&top->follower, folder, &top->options) && update(top) && live_write_head(stdout, &top->view) &&
           live_write_table(stdout, &top->view);
}

/* NULL where there is no terminal that can move its cursor. */
static SCREEN *open_terminal(void) {
    setlocale(LC_CTYPE, "");
    SCREEN *terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? newterm(NULL, stdout, stdin) : NULL;
    if (terminal && !tigetstr("cup")) {
        endwin();
        delscreen(terminal);
        return NULL;
    }
    return terminal;
}

static int run_top(struct cli_parser *parser) {
    struct top top = {.options.uses_thread = true, .interval_ns = NS_PER_S};
    bool once = false;
    while (cli_next_option(parser)) {
        if (parser->option == OPTION_INTERVAL)
            top.interval_ns = follower_interval_ns(parser);
        else if (parser->option == OPTION_SORT)
            top.view.order = (enum live_order)cli_choice(parser);
        else if (parser->option == OPTION_ONCE)
            once = true;
        else
            cli_take_filter(parser, &top.options);
    }
    const char *folder = cli_run_operand(parser);
    cli_output_options(stdout, &top.view.options);
    /* With either set, ncurses would keep to that size when the terminal's changes. */
    unsetenv("COLUMNS");
    unsetenv("LINES");
    SCREEN *terminal = once ? NULL : open_terminal();
    top.view.options.color &= !terminal;
    const bool ok = terminal ? watch(&top, folder) : print_once(&top, folder);
    const int error = errno;
    if (terminal) {
        endwin();
        delscreen(terminal);
    }
    if (!ok)
        guest_say("cannot read %s: %s", folder, strerror(error));
    report_release(top.view.report);
    report_release(top.view.earlier);
    follower_close(&top.follower);
    return ok ? EXIT_SUCCESS : CLI_EXIT_ERROR;
}

const struct cli_command cli_top = {
    .name = "top",
    .operands = "[DIR]",
    .summary = "watch a running program's kernels, utilisation and findings",
    .details =
        "Follows the run in DIR, which need not exist yet, or else the newest run. The columns 'now' and 'calls/s' "
        "cover the latest records, and the others all that was read.\n"
        "Keys: q quits, s changes the order, and the arrow and page keys scroll.",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_top,
};
