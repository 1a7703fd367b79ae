/* Lists the unit tests, or runs the one that is named: unit_tests [SUITE TEST] */
#include "criterion/criterion.h"

test_entry *all_tests;

static const test_entry *find_test(const char *suite, const char *name) {
    const test_entry *test = all_tests;
    while (test && (strcmp(test->suite, suite) != 0 || strcmp(test->name, name) != 0))
        test = test->next;
    return test;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        for (const test_entry *test = all_tests; test; test = test->next)
            if (test->run)
                printf("%s %s\n", test->suite, test->name);
        return 0;
    }
    const test_entry *suite = find_test(argv[1], ""), *test = find_test(argv[1], argv[2]);
    cr_assert(test, "there is no such test");
    if (suite && suite->init)
        suite->init();
    if (test->init)
        test->init();
    test->run();
    printf("passed\n");
    return 0;
}
