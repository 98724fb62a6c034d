#include "reports/destination.h"

#include <errno.h>

#include "cli/output_file.h"
#include "cli/terminal.h"
#include "logs/load.h"

void check_destination(const char *path)
{
    if (!is_stream(path) && holds_log(path))
        fail("--output %s is a smemwatch log, and the report would replace it; name another file",
             path);
    if (!can_write(path))
        fail("cannot write %s: %s", path, strerror(errno));
}

void refuse_to_replace(const char *path, const char *input, const char *what)
{
    if (input && is_same_file(path, input) && !is_stream(path))
        fail("--output %s is %s, and would be replaced", path, what);
}

void send_report(const struct report *report, const char *path, FILE *otherwise)
{
    if (!path) {
        write_report(otherwise, report);
        return;
    }
    /* The program of a `run` may have made a log there since the first check. */
    check_destination(path);
    struct output_file file;
    if (!open_output(&file, path))
        fail("cannot write %s: %s", path, strerror(errno));
    write_report(file.stream, report);
    if (!finish_output(&file))
        fail("cannot write %s: %s", path, strerror(errno));
}
