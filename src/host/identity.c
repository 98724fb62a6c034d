#include "host/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "base/words.h"
#include "host/clock.h"
#include "host/loader.h"
#include "model/gpu.h"

static int read_rank(void)
{
    /* Innermost launcher first: torchrun is often started by srun. */
    static const char *const names[] = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                        "PMI_RANK", "MV2_COMM_WORLD_RANK",  "SLURM_PROCID"};
    for (size_t i = 0; i < SMW_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        int64_t rank;
        if (value && smw_parse_integer(smw_word_of(value), 0, INT32_MAX, &rank))
            return (int)rank;
    }
    return SMW_UNKNOWN;
}

struct smw_identity smw_read_identity(void)
{
    struct smw_identity identity = {.pid = getpid(), .rank = read_rank()};
    gethostname(identity.host, sizeof identity.host - 1);
    /* Not argv[0]: a program that sets its title puts arguments there. */
    identity.program = smw_base_name(smw_program_path());
    if (!identity.program[0])
        identity.program = program_invocation_short_name;
    return identity;
}

int64_t smw_process_birth_ns(void)
{
    char status[1024] = "";
    int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return INT64_MAX;
    const char *field = read(fd, status, sizeof status - 1) > 0 ? strrchr(status, ')') : NULL;
    close(fd);
    /* The start time is the 20th field after the name, in ticks since boot. */
    for (int i = 0; i < 20 && field; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return INT64_MAX;
    return smw_clock_ns(CLOCK_REALTIME) - smw_clock_ns(CLOCK_BOOTTIME) +
           strtoll(field, NULL, 10) * (SMW_SECOND_NS / sysconf(_SC_CLK_TCK));
}
