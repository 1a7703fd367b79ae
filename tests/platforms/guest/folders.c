/* The parts of the operating system's layer that otherwise only a GPU's context reaches. */
#include "core/files.h"
#include "criterion/criterion.h"

#define ROOT "кэш [1]"

static bool holds_second(void *visits, const char *path) {
    rush_file file;
    char text[7] = "";
    ++*(int *)visits;
    cr_assert_eq(rush_file_open(path, &file), 0, "%s", path);
    cr_assert_eq(rush_file_read_at(&file, 0, text, (size_t)file.bytes), 0);
    rush_file_close(&file);
    return strcmp(text, "second") == 0;
}

Test(folders, are_made_for_a_file_and_searched_by_pattern) {
    cr_assert(rush_file_replace(ROOT "/cuda-12/bin/a64_1.dll", "first", 5));
    cr_assert(rush_file_replace(ROOT "/cuda-13/bin/a64_2.dll", "first", 5));
    cr_assert(rush_file_replace(ROOT "/other/bin/a64_3.dll", "second", 6));
    int visits = 0;
    cr_assert_not(rush_find_path(ROOT, "/cuda-*/bin/a64_*.dll", holds_second, &visits));
    cr_assert_not(rush_find_path(ROOT, "/cuda-13/bin/absent.dll", holds_second, &visits));
    cr_assert_eq(visits, 2);
    cr_assert(rush_file_replace(ROOT "/cuda-13/bin/a64_2.dll", "second", 6));
    cr_assert(rush_find_path(ROOT, "/cuda-*/bin/a64_*.dll", holds_second, &visits));
    cr_assert_not(rush_file_replace(ROOT "/other/bin/a64_3.dll/below", "first", 5));
}
