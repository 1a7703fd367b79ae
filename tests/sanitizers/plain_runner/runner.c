/* Runs each test in a process of its own, as Criterion does, unless its name has LEFT_OUT in it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "criterion/criterion.h"

static struct {
    const char *name;
    void (*run)(void);
} tests[100];
static int test_count;

void check_that(int holds, const char *what, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, what);
    _exit(1);
}

void register_test(const char *name, void (*test)(void)) {
    cr_assert_lt(test_count, (int)(sizeof tests / sizeof *tests));
    tests[test_count].name = name;
    tests[test_count++].run = test;
}

int main(void) {
    const char *left_out = getenv("LEFT_OUT");
    int passing = 0;
    for (int i = 0; i < test_count; i++) {
        if (left_out && strstr(tests[i].name, left_out))
            continue;
        fprintf(stderr, "%s\n", tests[i].name);
        const pid_t child = fork();
        if (child == 0) {
            tests[i].run();
            exit(0);
        }
        int status;
        cr_assert(waitpid(child, &status, 0) == child && status == 0);
        passing++;
    }
    fprintf(stderr, "Passing: %d\n", passing);
    return 0;
}
