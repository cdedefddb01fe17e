/* As much of cmocka as kernels_test.c uses, for a CPU that the library is not installed for. A failure ends the run. */
#ifndef TESTS_HARNESS_CROSS_CMOCKA_H
#define TESTS_HARNESS_CROSS_CMOCKA_H

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

struct CMUnitTest {
    void (*run)(void **state);
};

static inline int run_each(const struct CMUnitTest *tests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tests[i].run(NULL);
    return 0;
}

#define cmocka_unit_test(test) ((struct CMUnitTest){test})
#define cmocka_run_group_tests(tests, setup, teardown) run_each(tests, sizeof(tests) / sizeof *(tests))
#define assert_true assert
#define fail_msg(...) (fprintf(stderr, __VA_ARGS__), exit(1))

#endif
