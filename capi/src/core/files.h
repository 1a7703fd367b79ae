/* The operating system's files and folders. */
#ifndef RUSH_CORE_FILES_H
#define RUSH_CORE_FILES_H

#include "core/text.h"

#define RUSH_PATH_BYTES 1024

#ifdef _WIN32
typedef void *rush_descriptor;
typedef wchar_t rush_path_letter;
#else
typedef int rush_descriptor;
typedef char rush_path_letter;
#endif

/* Calls `visit` on each existing path that is `root` followed by a match of the pattern, which
 * begins with a slash and may hold stars, until it returns true. Gives whether it did. */
bool rush_find_path(const char *root, const char *pattern,
                    bool (*visit)(void *user, const char *path), void *user);

/* Creates or replaces a file, and any missing folders above it, for this user alone. Others who
 * open the path meanwhile get the old file or the new, never a mixture. */
bool rush_file_replace(const char *path, const void *data, size_t bytes);

/* The functions below give 0, or an error of the system. */

/* In English, whatever the locale. */
rush_phrase rush_file_error_text(int error);
bool rush_file_is_absent(int error);

/* A regular file that is open for reading. */
typedef struct rush_file {
    rush_descriptor descriptor;
    int64_t bytes;
} rush_file;

int rush_file_open(const char *path, rush_file *file);
/* Any number of threads may read at once. */
int rush_file_read_at(const rush_file *file, int64_t offset, void *data, size_t bytes);
void rush_file_close(const rush_file *file);

#define RUSH_LONG_PATH_BYTES 4096
#define RUSH_DRAFT_NAME ".rushlight-%016llx.tmp"

/* The new content of a file, written beside it until it is whole. */
typedef struct rush_draft {
    rush_descriptor descriptor;
    uint64_t most_bytes;
    rush_path_letter path[RUSH_LONG_PATH_BYTES], target[RUSH_LONG_PATH_BYTES];
} rush_draft;

/* Follows symbolic links, and takes over the owner and permissions of a file that exists. If this
 * succeeds, rush_draft_commit or rush_draft_discard must follow. */
int rush_draft_begin(const char *path, rush_draft *draft);
int rush_draft_write_at(const rush_draft *draft, int64_t offset, const void *data, size_t bytes);
/* Waits for the disk, then puts the draft in the file's place. On failure it is discarded. */
int rush_draft_commit(rush_draft *draft);
void rush_draft_discard(const rush_draft *draft);

#endif
