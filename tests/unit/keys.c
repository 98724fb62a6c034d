#include "suites.h"
#include "watch/launch_key.h"

/* Mostly what fits a key, and now and then the first value that does not. */
static uint32_t up_to(uint64_t *seed, int bound)
{
    return random_below(seed, 30) ? random_below(seed, bound) : bound;
}

START_TEST(key_gives_back_any_request_that_it_takes)
{
    uint64_t seed = 4;
    int packed = 0;
    for (int i = 0; i < 2000; i++) {
        struct smw_launch_request request = {
            .handle = &seed,
            .dynamic_bytes = (uint64_t)up_to(&seed, 1 << 30) * 4,
            .block = {up_to(&seed, 2048), up_to(&seed, 2048), up_to(&seed, 128)},
            .cluster = {up_to(&seed, 256), up_to(&seed, 256), up_to(&seed, 256)},
            .carveout_percent = up_to(&seed, 256),
            .has_cluster = i & 1,
            .has_carveout = i & 2,
        };
        struct smw_memo_key key;
        if (!smw_launch_key(&key, &request, &packed))
            continue;
        packed++;
        if (i & 4)
            smw_mark_key_captured(&key);
        struct smw_launch_request back = smw_request_of_key(&key);
        ck_assert_ptr_eq(back.handle, request.handle);
        ck_assert_uint_eq(back.dynamic_bytes, request.dynamic_bytes);
        ck_assert_mem_eq(&back.block, &request.block, sizeof back.block);
        ck_assert_mem_eq(&back.cluster, &request.cluster, sizeof back.cluster);
        ck_assert_int_eq(back.carveout_percent, request.carveout_percent);
        ck_assert_int_eq(back.has_cluster, request.has_cluster);
        ck_assert_int_eq(back.has_carveout, request.has_carveout);
    }
    ck_assert(packed > 1000 && packed < 2000);
}

void add_keys_tests(TCase *tests)
{
    tcase_add_test(tests, key_gives_back_any_request_that_it_takes);
}
