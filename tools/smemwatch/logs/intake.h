/* Takes the records of one file into a digest. Ids hold only within the file. */
#pragma once

#include "logs/digest.h"

struct intake;

struct intake *open_intake(struct digest *digest, const char *path);
smw_part_handler take_part;
void close_intake(struct intake *intake);
