/* core/files.h on Linux, macOS and their kin. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier): likewise */
#endif
#include "core/files.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/hash.h"
#include "core/platform.h"

_Static_assert(sizeof(off_t) == 8, "compiled as one file, Rushlight needs -D_FILE_OFFSET_BITS=64");

bool rush_find_path(const char *root, const char *pattern,
                    bool (*visit)(void *user, const char *path), void *user) {
    char whole[RUSH_PATH_BYTES];
    rush_text text = rush_text_over(whole, sizeof whole);
    for (const char *letter = root; *letter; letter++)
        rush_text_add(&text, "%s%c", strchr("*?[\\", *letter) ? "\\" : "", *letter);
    rush_text_add(&text, "%s", pattern);
    if (text.length >= sizeof whole)
        return false;
    glob_t matches = {0};
    bool accepted = false;
    if (glob(whole, 0, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc && !accepted; i++)
            accepted = visit(user, matches.gl_pathv[i]);
    globfree(&matches);
    return accepted;
}

/* Errors that the system has no number for. */
enum { FILE_NOT_REGULAR = -1, FILE_SHRANK = -2 };

rush_phrase rush_file_error_text(int error) {
    static const struct {
        int error;
        char text[36];
    } known[] = {{FILE_NOT_REGULAR, "it is not a regular file"},
                 {FILE_SHRANK, "it became shorter while in use"},
                 {ENOENT, "no such file or folder"},
                 {ENOTDIR, "part of the path is not a folder"},
                 {EISDIR, "it is a folder"},
                 {EACCES, "permission denied"},
                 {EPERM, "not permitted"},
                 {EROFS, "the file system is read-only"},
                 {ENOSPC, "the disk is full"},
                 {EDQUOT, "the disk quota is used up"},
                 {EFBIG, "the limit on a file's size is met"},
                 {ENAMETOOLONG, "the path is too long"},
                 {ELOOP, "its symbolic links form a loop"},
                 {EMFILE, "too many files are open"},
                 {EBUSY, "it is busy, or is a mount point"},
                 {EIO, "the disk reported an error"}};
    rush_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "error %d of the system", error);
    for (int i = 0; i < RUSH_LENGTH(known); i++)
        if (known[i].error == error)
            memcpy(phrase.text, known[i].text, sizeof known[i].text);
    return phrase;
}

bool rush_file_is_absent(int error) {
    return error == ENOENT || error == ENOTDIR;
}

static int check_regular_file(const struct stat *status) {
    return S_ISREG(status->st_mode) ? 0 : S_ISDIR(status->st_mode) ? EISDIR : FILE_NOT_REGULAR;
}

static int move_all_bytes(int file, int64_t offset, char *data, size_t bytes, bool writing) {
    while (bytes > 0) {
        /* macOS refuses 2 GiB at once. */
        const size_t piece = bytes < 1U << 30 ? bytes : 1U << 30;
        const ssize_t moved = writing ? pwrite(file, data, piece, (off_t)offset)
                                      : pread(file, data, piece, (off_t)offset);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return moved < 0 ? errno : writing ? ENOSPC : FILE_SHRANK;
        data += moved;
        offset += moved;
        bytes -= (size_t)moved;
    }
    return 0;
}

int rush_file_open(const char *path, rush_file *file) {
    /* Opening a pipe would otherwise wait for a writer. */
    *file = (rush_file){open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), 0};
    if (file->descriptor < 0)
        return errno;
    struct stat status = {0};
    const int error = fstat(file->descriptor, &status) == 0 ? check_regular_file(&status) : errno;
    if (error)
        close(file->descriptor);
    file->bytes = status.st_size;
    return error;
}

int rush_file_read_at(const rush_file *file, int64_t offset, void *data, size_t bytes) {
    return move_all_bytes(file->descriptor, offset, data, bytes, false);
}

void rush_file_close(const rush_file *file) {
    close(file->descriptor);
}

static void make_parent_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

bool rush_file_replace(const char *path, const void *data, size_t bytes) {
    char draft[RUSH_PATH_BYTES];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft)
        return false;
    make_parent_folders(draft);
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return false;
    const bool written = move_all_bytes(file, 0, (char *)data, bytes, true) == 0;
    if (close(file) == 0 && written && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}

/* Puts `name` in the place of what follows the last slash of `path`, which has a draft's room. */
static int replace_last_name(char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    const size_t kept = slash && name[0] != '/' ? (size_t)(slash + 1 - path) : 0;
    const size_t bytes = strlen(name) + 1;
    if (kept + bytes > RUSH_LONG_PATH_BYTES)
        return ENAMETOOLONG;
    memcpy(path + kept, name, bytes);
    return 0;
}

/* Not realpath(), which fails on a link to a file that is still to be made. */
static int find_draft_target(const char *path, rush_draft *draft) {
    draft->target[0] = '\0';
    int error = replace_last_name(draft->target, path);
    for (int links = 0; !error; links++) {
        const ssize_t length = readlink(draft->target, draft->path, sizeof draft->path - 1);
        if (length < 0)
            break;
        draft->path[length] = '\0';
        error = links < 40 ? replace_last_name(draft->target, draft->path) : ELOOP;
    }
    return error;
}

/* Not mkstemp(), whose file ignores the umask and the folder's default permissions. */
static int create_draft(rush_draft *draft, mode_t mode) {
    int error = EEXIST;
    for (uint64_t attempt = 0; attempt < 100 && error == EEXIST; attempt++) {
        const uint64_t unique[] = {(uint64_t)rush_monotonic_nanoseconds(), (uint64_t)getpid()};
        char name[40];
        snprintf(name, sizeof name, RUSH_DRAFT_NAME,
                 (unsigned long long)rush_hash(attempt, unique, sizeof unique));
        memcpy(draft->path, draft->target, strlen(draft->target) + 1);
        if (replace_last_name(draft->path, name) != 0)
            return ENAMETOOLONG;
        draft->descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        error = draft->descriptor < 0 ? errno : 0;
    }
    return error;
}

/* As far as this user and the file system allow. Another group gets no more than everybody. */
static void inherit_permissions(int file, const struct stat *old) {
    mode_t mode = old->st_mode & 0777;
    if (fchown(file, old->st_uid, old->st_gid) != 0 && fchown(file, (uid_t)-1, old->st_gid) != 0)
        mode &= 0707 | mode << 3;
    fchmod(file, mode);
}

int rush_draft_begin(const char *path, rush_draft *draft) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    int error = exists ? check_regular_file(&old) : errno == ENOENT && *path ? 0 : errno;
    /* A rename would replace a file that its owner has protected. */
    if (!error && exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        error = errno;
    if (!error)
        error = find_draft_target(path, draft);
    if (!error)
        error = create_draft(draft, exists ? 0600 : 0666);
    if (!error && exists)
        inherit_permissions(draft->descriptor, &old);
    /* Writing past this limit raises a signal that ends the process. */
    struct rlimit limit;
    const bool limited = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    draft->most_bytes = limited ? limit.rlim_cur : UINT64_MAX;
    return error;
}

int rush_draft_write_at(const rush_draft *draft, int64_t offset, const void *data, size_t bytes) {
    if ((uint64_t)offset + bytes > draft->most_bytes)
        return EFBIG;
    return move_all_bytes(draft->descriptor, offset, (char *)data, bytes, true);
}

int rush_draft_commit(rush_draft *draft) {
    /* EINVAL is from a file system that has no way to wait. */
    int error = fsync(draft->descriptor) == 0 || errno == EINVAL ? 0 : errno;
    if (close(draft->descriptor) != 0 && !error)
        error = errno;
    if (!error && rename(draft->path, draft->target) != 0)
        error = errno;
    if (error) {
        unlink(draft->path);
        return error;
    }
    /* This makes the new name last. If it fails, a crash still leaves one whole file. */
    replace_last_name(draft->path, ".");
    const int folder = open(draft->path, O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return 0;
}

void rush_draft_discard(const rush_draft *draft) {
    close(draft->descriptor);
    unlink(draft->path);
}

#endif
