/* core/files.h on Win32. Paths are UTF-8, whatever the code page. */
#include "core/files.h"

#ifdef _WIN32

#include <stdio.h>
#include <wchar.h>

#include "core/hash.h"
#include "core/platform.h"
#include "core/win32.h"

/* So that, as elsewhere, a file that is being read can be replaced or deleted. */
#define SHARED_WITH_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* Errors that the system has no number for. */
enum { FILE_NOT_REGULAR = -1, FILE_IS_FOLDER = -2 };

rush_phrase rush_file_error_text(int error) {
    static const struct {
        int error;
        char text[40];
    } known[] = {{FILE_NOT_REGULAR, "it is not a regular file"},
                 {FILE_IS_FOLDER, "it is a folder"},
                 {ERROR_HANDLE_EOF, "it became shorter while in use"},
                 {ERROR_FILE_NOT_FOUND, "no such file or folder"},
                 {ERROR_PATH_NOT_FOUND, "no such file or folder"},
                 {ERROR_INVALID_DRIVE, "no such drive"},
                 {ERROR_BAD_NETPATH, "no such computer"},
                 {ERROR_BAD_NET_NAME, "no such shared folder"},
                 {ERROR_INVALID_NAME, "Windows does not allow this name"},
                 {ERROR_NO_UNICODE_TRANSLATION, "the path is not UTF-8"},
                 {ERROR_ACCESS_DENIED, "permission denied"},
                 {ERROR_SHARING_VIOLATION, "another program has it open"},
                 {ERROR_LOCK_VIOLATION, "another program has locked it"},
                 {ERROR_WRITE_PROTECT, "the file system is read-only"},
                 {ERROR_DISK_FULL, "the disk is full"},
                 {ERROR_HANDLE_DISK_FULL, "the disk is full"},
                 {ERROR_FILE_TOO_LARGE, "the limit on a file's size is met"},
                 {ERROR_FILENAME_EXCED_RANGE, "the path is too long"},
                 {ERROR_CANT_RESOLVE_FILENAME, "its symbolic links form a loop"},
                 {ERROR_TOO_MANY_OPEN_FILES, "too many files are open"},
                 {ERROR_CRC, "the disk reported an error"}};
    rush_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "error %d of the system", error);
    for (int i = 0; i < RUSH_LENGTH(known); i++)
        if (known[i].error == error)
            memcpy(phrase.text, known[i].text, sizeof known[i].text);
    return phrase;
}

bool rush_file_is_absent(int error) {
    return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND ||
           error == ERROR_INVALID_DRIVE || error == ERROR_BAD_NETPATH ||
           error == ERROR_BAD_NET_NAME;
}

static int error_unless(bool succeeded) {
    return succeeded ? 0 : (int)GetLastError();
}

int rush_wide_path(const char *path, wchar_t wide[RUSH_LONG_PATH_BYTES]) {
    enum { CAPACITY = RUSH_LONG_PATH_BYTES - 8, DRAFT_NAME = 32 };
    wchar_t given[CAPACITY];
    if (!*path)
        return ERROR_PATH_NOT_FOUND;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, CAPACITY))
        return GetLastError() == ERROR_INSUFFICIENT_BUFFER ? ERROR_FILENAME_EXCED_RANGE
                                                           : ERROR_NO_UNICODE_TRANSLATION;
    const DWORD length = GetFullPathNameW(given, CAPACITY, wide, NULL);
    if (length == 0 || length >= CAPACITY)
        return length ? ERROR_FILENAME_EXCED_RANGE : ERROR_INVALID_NAME;
    /* A prefix lifts the limit on the length, which a draft beside the file must also be within. */
    const bool remote = wide[0] == L'\\';
    if (length + DRAFT_NAME < MAX_PATH || (remote && (wide[2] == L'?' || wide[2] == L'.')))
        return 0;
    const wchar_t *prefix = remote ? L"\\\\?\\UNC" : L"\\\\?\\";
    memmove(wide + wcslen(prefix), wide + remote, (length + 1 - remote) * sizeof *wide);
    memcpy(wide, prefix, wcslen(prefix) * sizeof *wide);
    return 0;
}

/* `path` ends before a name, and `pattern` begins with that name. */
static bool find_below(rush_text path, const char *pattern,
                       bool (*visit)(void *user, const char *path), void *user) {
    const size_t length = strcspn(pattern, "/");
    wchar_t wide[RUSH_LONG_PATH_BYTES];
    rush_text query = path;
    rush_text_add(&query, "%.*s", (int)length, pattern);
    if (query.length >= query.capacity || rush_wide_path(query.buffer, wide) != 0)
        return false;
    WIN32_FIND_DATAW match;
    HANDLE search = FindFirstFileW(wide, &match);
    if (search == INVALID_HANDLE_VALUE)
        return false;
    bool accepted = false;
    do {
        char name[3 * MAX_PATH];
        WideCharToMultiByte(CP_UTF8, 0, match.cFileName, -1, name, sizeof name, NULL, NULL);
        rush_text found = path;
        rush_text_add(&found, "%s%.1s", name, pattern + length);
        if (name[0] != '.' && found.length < found.capacity)
            accepted = pattern[length] ? find_below(found, pattern + length + 1, visit, user)
                                       : visit(user, found.buffer);
    } while (!accepted && FindNextFileW(search, &match));
    FindClose(search);
    return accepted;
}

bool rush_find_path(const char *root, const char *pattern,
                    bool (*visit)(void *user, const char *path), void *user) {
    char whole[RUSH_PATH_BYTES];
    rush_text path = rush_text_over(whole, sizeof whole);
    rush_text_add(&path, "%s/", root);
    return find_below(path, pattern + 1, visit, user);
}

static int open_regular_file(const wchar_t *path, DWORD access, rush_file *file) {
    /* The flag lets a folder be opened, and so be told from a file that is forbidden. */
    HANDLE handle = CreateFileW(path, access, SHARED_WITH_ALL, NULL, OPEN_EXISTING,
                                FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        return (int)GetLastError();
    BY_HANDLE_FILE_INFORMATION about = {0};
    int error = GetFileType(handle) == FILE_TYPE_DISK
                    ? error_unless(GetFileInformationByHandle(handle, &about))
                    : FILE_NOT_REGULAR;
    if (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        error = FILE_IS_FOLDER;
    if (error)
        CloseHandle(handle);
    *file = (rush_file){handle, (int64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow};
    return error;
}

static int move_all_bytes(HANDLE file, int64_t offset, char *data, size_t bytes, bool writing) {
    while (bytes > 0) {
        /* Some network drives refuse 64 MiB at once. */
        const DWORD piece = bytes < 16U << 20 ? (DWORD)bytes : 16U << 20;
        OVERLAPPED at = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
        DWORD moved;
        if (!(writing ? WriteFile(file, data, piece, &moved, &at)
                      : ReadFile(file, data, piece, &moved, &at)))
            return (int)GetLastError();
        if (moved == 0)
            return writing ? ERROR_DISK_FULL : ERROR_HANDLE_EOF;
        data += moved;
        offset += moved;
        bytes -= moved;
    }
    return 0;
}

int rush_file_open(const char *path, rush_file *file) {
    wchar_t wide[RUSH_LONG_PATH_BYTES];
    const int error = rush_wide_path(path, wide);
    return error ? error : open_regular_file(wide, GENERIC_READ, file);
}

int rush_file_read_at(const rush_file *file, int64_t offset, void *data, size_t bytes) {
    return move_all_bytes(file->descriptor, offset, data, bytes, false);
}

void rush_file_close(const rush_file *file) {
    CloseHandle(file->descriptor);
}

/* `permissions` is NULL for those that the folder gives. */
static int create_draft(rush_draft *draft, void *permissions) {
    const size_t kept = (size_t)(wcsrchr(draft->target, L'\\') + 1 - draft->target);
    SECURITY_ATTRIBUTES security = {sizeof security, permissions, FALSE};
    memcpy(draft->path, draft->target, kept * sizeof *draft->path);
    int error = ERROR_FILE_EXISTS;
    for (uint64_t attempt = 0; attempt < 100 && error == ERROR_FILE_EXISTS; attempt++) {
        const uint64_t unique[] = {(uint64_t)rush_monotonic_nanoseconds(), GetCurrentThreadId()};
        char name[40];
        snprintf(name, sizeof name, RUSH_DRAFT_NAME,
                 (unsigned long long)rush_hash(attempt, unique, sizeof unique));
        if (kept + sizeof name > RUSH_LONG_PATH_BYTES)
            return ERROR_FILENAME_EXCED_RANGE;
        MultiByteToWideChar(CP_UTF8, 0, name, -1, draft->path + kept, sizeof name);
        draft->descriptor = CreateFileW(draft->path, GENERIC_WRITE | DELETE, SHARED_WITH_ALL,
                                        &security, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
        error = error_unless(draft->descriptor != INVALID_HANDLE_VALUE);
    }
    return error;
}

static int create_draft_like(rush_draft *draft, HANDLE old) {
    /* Some virtual drives cannot say where a link leads; they have none either. */
    const DWORD length = GetFinalPathNameByHandleW(old, draft->path, RUSH_LONG_PATH_BYTES, 0);
    if (length > 0 && length < RUSH_LONG_PATH_BYTES)
        memcpy(draft->target, draft->path, (length + 1) * sizeof *draft->path);
    /* A file system without permissions asks for no bytes. */
    DWORD bytes = 0;
    GetKernelObjectSecurity(old, DACL_SECURITY_INFORMATION, NULL, 0, &bytes);
    if (bytes == 0)
        return create_draft(draft, NULL);
    void *permissions = rush_system_allocate(NULL, bytes, 16);
    if (!permissions)
        return ERROR_NOT_ENOUGH_MEMORY;
    const int error =
        GetKernelObjectSecurity(old, DACL_SECURITY_INFORMATION, permissions, bytes, &bytes)
            ? create_draft(draft, permissions)
            : (int)GetLastError();
    rush_system_deallocate(NULL, permissions, bytes);
    return error;
}

int rush_draft_begin(const char *path, rush_draft *draft) {
    rush_file old = {0};
    int error = rush_wide_path(path, draft->target);
    if (error)
        return error;
    /* Asking to write refuses a file that its owner has protected, before the work is done. */
    error = open_regular_file(draft->target, GENERIC_WRITE, &old);
    if (error)
        return error == ERROR_FILE_NOT_FOUND ? create_draft(draft, NULL) : error;
    error = create_draft_like(draft, old.descriptor);
    rush_file_close(&old);
    return error;
}

int rush_draft_write_at(const rush_draft *draft, int64_t offset, const void *data, size_t bytes) {
    return move_all_bytes(draft->descriptor, offset, (char *)data, bytes, true);
}

/* Only NTFS, from Windows 10 on, can replace a file that is open. Older headers lack the names. */
static bool rename_over_readers(const rush_draft *draft) {
    enum { RENAME_INFO_EX = 22, REPLACE_WITH_POSIX_SEMANTICS = 3 };
    struct {
        DWORD flags;
        HANDLE root;
        DWORD name_bytes;
        wchar_t name[RUSH_LONG_PATH_BYTES];
    } request = {.flags = REPLACE_WITH_POSIX_SEMANTICS,
                 .name_bytes = (DWORD)(wcslen(draft->target) * sizeof *draft->target)};
    memcpy(request.name, draft->target, request.name_bytes);
    return SetFileInformationByHandle(draft->descriptor, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX,
                                      &request, sizeof request);
}

static int rename_patiently(const rush_draft *draft) {
    /* Virus scanners and indexers hold files for a moment. */
    for (DWORD milliseconds = 1;; milliseconds *= 2) {
        const int error = error_unless(MoveFileExW(
            draft->path, draft->target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
        if (error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION)
            return error;
        /* The file was writable a moment ago, so a refusal is not for want of permission. */
        if (milliseconds > 512)
            return ERROR_SHARING_VIOLATION;
        Sleep(milliseconds);
    }
}

int rush_draft_commit(rush_draft *draft) {
    int error = error_unless(FlushFileBuffers(draft->descriptor));
    const bool renamed = !error && rename_over_readers(draft);
    CloseHandle(draft->descriptor);
    if (!error && !renamed)
        error = rename_patiently(draft);
    if (error)
        DeleteFileW(draft->path);
    return error;
}

void rush_draft_discard(const rush_draft *draft) {
    CloseHandle(draft->descriptor);
    DeleteFileW(draft->path);
}

/* The folders of a user's profile are private already. */
bool rush_file_replace(const char *path, const void *data, size_t bytes) {
    rush_draft draft;
    if (rush_wide_path(path, draft.target) != 0)
        return false;
    for (wchar_t *slash = draft.target; (slash = wcschr(slash + 1, L'\\'));) {
        *slash = L'\0';
        CreateDirectoryW(draft.target, NULL);
        *slash = L'\\';
    }
    if (create_draft(&draft, NULL) != 0)
        return false;
    if (rush_draft_write_at(&draft, 0, data, bytes) == 0)
        return rush_draft_commit(&draft) == 0;
    rush_draft_discard(&draft);
    return false;
}

#endif
