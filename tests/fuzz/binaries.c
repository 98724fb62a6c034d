/* Fuzzes what scan reads. */
#include <stdlib.h>

#include "binaries/assessment.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    elf_version(EV_CURRENT);
    struct inventory inventory = {.file = "input", .library = "input"};
    bool is_json = size && bytes[0] == '{';
    char *copy = memcpy(must_have(calloc(size + (is_json || !size), 1)), bytes, size);
    bool is_read =
        is_json ? read_triton(&inventory, NULL, copy, NULL) : read_image(&inventory, copy, size);
    if (!is_read && !inventory.trouble.length)
        abort(); /* a refusal must say why */
    struct smw_goals goals = {.targets = UINT32_MAX, .has_budget = true, .min_blocks = 8};
    struct assessments all = assess_inventory(&inventory, (struct criteria){.goals = goals});
    free_assessments(&all);
    free_inventory(&inventory);
    free(copy);
    return 0;
}
