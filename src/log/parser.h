/* Private to log/: turns the JSON of one line into parts. reader.c finds the lines. */
#pragma once

#include "log/reader.h"

struct smw_parser;

struct smw_parser *smw_parser_open(smw_part_handler *handler, void *data,
                                   struct smw_reading *reading);
void smw_parser_close(struct smw_parser *parser);
void smw_parser_feed(struct smw_parser *parser, const char *bytes, size_t length);

struct smw_line_outcome {
    bool had_record; /* of any type */
    bool had_other;  /* text that is none */
    bool is_cut;     /* it was good JSON as far as it went */
};

/* Ends a line, and makes ready for the next. */
struct smw_line_outcome smw_parser_end_line(struct smw_parser *parser);
