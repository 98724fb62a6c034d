/* A subcommand and its flags. The one table gives their parsing, help, man page and completion. */
#pragma once

#include "cli/memory.h"
#include "log/codes.h"
#include "model/gpu_names.h"

#define MOST_FLAGS 32
#define SWITCH_FORM "0|1" /* a flag with this form can also stand alone, for 1 */

struct flag {
    const char *name;
    const char *form; /* of its value, with | between choices; NULL if it takes none */
    const char *help;
    char letter;
    bool is_list; /* given again, it adds to its value */
};

struct arguments {
    const struct command *command;
    const char *values[MOST_FLAGS]; /* by row; NULL where it was not given */
    char **operands;                /* ends with NULL */
    int operand_count;
    struct arena arena;
};

struct command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *description; /* paragraphs, a line each */
    const char *examples;    /* commands, a line each */
    struct flag *flags;      /* ends with a row that has no name */
    void (*add_flags)(void); /* may be NULL */
    bool runs_operands;      /* the flags end at the first operand */
    int (*run)(struct arguments *arguments);
};

extern const struct command run_command, report_command, explain_command, scan_command,
    diff_command, gpus_command;
/* Ends with NULL. */
extern const struct command *const commands[];

/* `argv` begins with the subcommand. Answers --help itself. These all fail() on bad usage. */
void parse_arguments(struct arguments *arguments, const struct command *command, int argc,
                     char **argv);

/* NULL if it was not given. */
const char *flag_text(const struct arguments *arguments, const char *name);
/* The place of its value among the choices of its form; 0 if it was not given. */
int flag_choice(const struct arguments *arguments, const char *name);
int64_t flag_integer(const struct arguments *arguments, const char *name, int64_t least,
                     int64_t most, int64_t otherwise);
int64_t flag_size(const struct arguments *arguments, const char *name, int64_t otherwise);
smw_gpu_set flag_gpus(const struct arguments *arguments, const char *name);
smw_codes flag_codes(const struct arguments *arguments, const char *name);
