/* The layer's spare memory: blocks are large enough, are used again, and are not hoarded. */
#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/spares.h"

static size_t kept_blocks(const struct spares *spares) {
    size_t count = 0;
    for (size_t i = 0; i < SPARE_SIZES; i++)
        count += spares->sizes[i].count;
    return count;
}

/* Arrays that grew by realloc() come back in any size. */
static void a_block_has_the_size_that_it_claims(void **state) {
    (void)state;
    struct spares spares = {0};
    for (size_t wanted = 1; wanted < 200000; wanted += 1 + wanted / 50) {
        spares_give(&spares, malloc(wanted));
        size_t bytes = wanted;
        void *block = spares_take(&spares, &bytes);
        assert_in_range(bytes, wanted, 64 + wanted * 3 / 2);
        assert_true(malloc_usable_size(block) >= bytes);
        spares_give(&spares, block);
    }
    spares_destroy(&spares);
    assert_int_equal(kept_blocks(&spares), 0);
}

static void a_megabyte_of_each_size_is_used_again(void **state) {
    (void)state;
    struct spares spares = {0};
    for (int i = 0; i < 1000; i++)
        spares_give(&spares, malloc(4096));
    spares_give(&spares, NULL);
    assert_int_equal(kept_blocks(&spares), SPARES_KEPT_BYTES / 4096);
    free(spares_take(&spares, &(size_t){4000}));
    assert_int_equal(kept_blocks(&spares), SPARES_KEPT_BYTES ? SPARES_KEPT_BYTES / 4096 - 1 : 0);
    spares_destroy(&spares);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_block_has_the_size_that_it_claims),
                                       cmocka_unit_test(a_megabyte_of_each_size_is_used_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
