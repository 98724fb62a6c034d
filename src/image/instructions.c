#include "image/instructions.h"

#include <stdint.h>
#include <string.h>

/* NVIDIA does not document the encoding. This is what nvdisasm shows for sm_75 to sm_120. */
enum {
    OLDEST_MAJOR = 7,
    NEWEST_MAJOR = 12,
    INSTRUCTION_BYTES = 16,
    UNIFORM_CONSTANT_LOAD = 0x7ac,
    READ_SPECIAL = 0x919,
    READ_SPECIAL_UNIFORM = 0x9c3,
    TOTAL_SIZE_REGISTER = 0x32,
};

static uint64_t bits(uint64_t word, int first, int count)
{
    return word >> first & ((1ULL << count) - 1);
}

/* The dynamic size is a word of constant bank 0. */
static bool reads_own_size(const uint64_t words[2], int major)
{
    uint64_t opcode = bits(words[0], 0, 12);
    uint64_t form = opcode >> 9;
    uint64_t place = major >= 10 ? 0x2ac : 0x2c;
    if (opcode == READ_SPECIAL || opcode == READ_SPECIAL_UNIFORM)
        return bits(words[1], 8, 8) == TOTAL_SIZE_REGISTER;
    if (major >= 10 && opcode == UNIFORM_CONSTANT_LOAD)
        return bits(words[0], 37, 22) == place;
    return (form == 3 || form == 5) && bits(words[0], 38, 21) == place;
}

bool smw_code_reads_own_size(const void *code, size_t size, int major)
{
    bool reads = major < OLDEST_MAJOR || major > NEWEST_MAJOR;
    for (size_t at = 0; !reads && at + INSTRUCTION_BYTES <= size; at += INSTRUCTION_BYTES) {
        uint64_t words[2];
        memcpy(words, (const char *)code + at, sizeof words);
        reads = reads_own_size(words, major);
    }
    return reads;
}
