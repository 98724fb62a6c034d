/* Gives a fuzzer each file that is named, and then the file cut short and with bytes changed, the
 * same way on every run. Prints how many inputs that made. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"
#include "host/read_file.h"

enum {
    VARIANTS = 100,
};

static size_t random_below(uint64_t *seed, size_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % bound;
}

int main(int argc, char **argv)
{
    int inputs = 0;
    for (int i = 1; i < argc; i++) {
        struct smw_text file = {0};
        if (!smw_read_file(&file, argv[i], 1 << 20) || !file.length)
            return 1;
        for (uint64_t variant = 0, seed = 1; variant <= VARIANTS; variant++, inputs++) {
            size_t size = variant % 4 == 1 ? 1 + random_below(&seed, file.length) : file.length;
            uint8_t *bytes = memcpy(malloc(size), file.data, size);
            for (uint64_t change = 0; change < variant % 4 / 2 * 4; change++)
                bytes[random_below(&seed, size)] = (uint8_t)random_below(&seed, 256);
            LLVMFuzzerTestOneInput(bytes, size);
            free(bytes);
        }
        smw_text_free(&file);
    }
    printf("%d\n", inputs);
    return 0;
}
