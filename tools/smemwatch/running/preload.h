/* Where the preload is, and whether a program can take it. */
#pragma once

/* An absolute path, found from this command's own. Fails if it is missing. */
const char *find_preload(void);
/* Adds it to LD_PRELOAD, after what is there already. */
void add_preload(void);
/* The file that execvp() would run; NULL if there is none. It lasts until the next call. */
const char *find_program(const char *program);
/* Why the loader would not preload into this program; NULL if it would, or that cannot be told. */
const char *why_no_preload(const char *program);
