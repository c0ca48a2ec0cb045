#include "cli/output.h"

#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guest.h"
#include "base/numbers.h"
#include "base/units.h"
#include "capture/read/folder.h"

enum {
    LEAST_COLUMNS = 30,
    MOST_COLUMNS = 1000,
};

#define PROGRESS_DELAY_NS (500 * NS_PER_MS)
#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)

static bool takes_escape_codes(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void cli_output_options(FILE *out, struct render_options *options) {
    const char *no_color = getenv("NO_COLOR"), *wanted = getenv("COLUMNS");
    options->color = takes_escape_codes(out) && !(no_color && *no_color);

    struct winsize size = {0};
    long columns = wanted ? strtol(wanted, NULL, 10) : 0;
    if (columns <= 0 && ioctl(fileno(out), TIOCGWINSZ, &size) == 0)
        columns = size.ws_col;
    options->columns = columns > 0 ? (int)clamped(columns, LEAST_COLUMNS, MOST_COLUMNS) : 0;

    const locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    options->ascii = !locale || strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") != 0;
    if (locale)
        freelocale(locale);
}

FILE *cli_output_open(const char *path) {
    if (!path || strcmp(path, "-") == 0)
        return stdout;
    char target[PATH_MAX];
    if (capture_has_suffix(realpath(path, target) ? target : path)) {
        guest_say("will not write to %s: that is a capture's name", path);
        return NULL;
    }
    FILE *out = fopen(path, "we");
    if (!out)
        guest_say("cannot write %s: %s", path, strerror(errno));
    return out;
}

bool cli_output_close(FILE *out, const char *path) {
    const bool written = fflush(out) == 0 && !ferror(out);
    if ((out == stdout || fclose(out) == 0) && written)
        return true;
    guest_say("cannot write %s: %s", out == stdout ? "the output" : path, strerror(errno));
    return false;
}

static int64_t next_progress_ns;
static bool progress_shows;

void cli_output_progress(uint64_t read_bytes, uint64_t total_bytes) {
    const int64_t now_ns = clock_now_ns();
    if (!next_progress_ns)
        next_progress_ns = takes_escape_codes(stderr) ? now_ns + PROGRESS_DELAY_NS : INT64_MAX;
    if (now_ns < next_progress_ns)
        return;
    next_progress_ns = now_ns + PROGRESS_INTERVAL_NS;
    progress_shows = true;
    fprintf(stderr, "\rReading %s of %s\033[K", units_bytes((double)read_bytes).text,
            units_bytes((double)(read_bytes > total_bytes ? read_bytes : total_bytes)).text);
}

void cli_output_clear_progress(void) {
    if (progress_shows)
        fputs("\r\033[K", stderr);
    progress_shows = false;
}
