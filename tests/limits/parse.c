/* Parses one input, and prints the status, the entries that it has and any message.
 *
 *     parse file|formula PATH MEMORY_LIMIT [PREFIX]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rushlight/rushlight.h>

static rush_status parse_formula(rush_context *ctx, const char *path) {
    static char text[16 << 20];
    FILE *file = fopen(path, "rb");
    if (!file || fread(text, 1, sizeof text - 1, file) == 0 || fclose(file) != 0)
        exit(2);
    rush_formula *formula;
    const rush_status status = rush_formula_new(ctx, text, "x", NULL, "out", &formula);
    rush_formula_release(formula);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    const rush_context_options options = {sizeof options, strtoul(argv[3], NULL, 10), .threads = 1};
    rush_context *ctx;
    if (rush_context_new("cpu", &options, &ctx) != RUSH_OK)
        return 2;
    rush_dict *dict = NULL;
    const rush_load_options loading = {sizeof loading, .prefix = argv[4]};
    const rush_status status = strcmp(argv[1], "formula") == 0
                                   ? parse_formula(ctx, argv[2])
                                   : rush_load(ctx, argv[2], &loading, &dict);
    printf("%s %lld %s", rush_status_name(status),
           (long long)rush_dict_count(dict) + rush_dict_metadata_count(dict),
           rush_context_error(ctx));
    rush_dict_release(dict);
    rush_context_release(ctx);
    return 0;
}
