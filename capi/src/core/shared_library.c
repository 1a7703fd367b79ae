/* The part of core/platform.h that opens shared libraries. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#endif
#include "core/platform.h"

#ifdef _WIN32

#include "core/win32.h"

bool rush_path_has_folder(const char *path) {
    return strpbrk(path, "/\\:") != NULL;
}

static const char *loading_error_text(DWORD code) {
    switch (code) {
    case ERROR_MOD_NOT_FOUND:
        return "it, or a library that it needs, was not found";
    case ERROR_PROC_NOT_FOUND:
        return "a function that it needs was not found";
    case ERROR_BAD_EXE_FORMAT:
        return "it is not a library for this processor";
    case ERROR_ACCESS_DENIED:
        return "access is denied";
    default:
        return "Windows could not load it";
    }
}

void *rush_shared_library_open(const char *name, const char **reason) {
    wchar_t wide[RUSH_LONG_PATH_BYTES];
    /* Windows searches for any path that is not absolute. */
    const bool exact = rush_path_has_folder(name);
    if (exact ? rush_wide_path(name, wide) != 0
              : !MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name, -1, wide, MAX_PATH)) {
        *reason = "the path is too long, or is not UTF-8";
        return NULL;
    }
    /* Otherwise a damaged file opens a dialog. */
    DWORD mode;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    HMODULE library = LoadLibraryExW(wide, NULL, exact ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
    if (!library)
        *reason = loading_error_text(GetLastError());
    SetThreadErrorMode(mode, NULL);
    return library;
}

void *rush_shared_library_symbol(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

void rush_shared_library_close(void *library) {
    FreeLibrary(library);
}

void rush_shared_library_pin(const void *address) {
    HMODULE library;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       address, &library);
}

#else

#include <dlfcn.h>

bool rush_path_has_folder(const char *path) {
    return strchr(path, '/') != NULL;
}

void *rush_shared_library_open(const char *name, const char **reason) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library)
        return library;
    const char *text = dlerror();
    /* The system's text often begins with the name already. */
    const size_t length = strlen(name);
    if (text && strncmp(text, name, length) == 0 && strncmp(text + length, ": ", 2) == 0)
        text += length + 2;
    *reason = text ? text : "cannot be opened";
    return NULL;
}

void *rush_shared_library_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

void rush_shared_library_close(void *library) {
    dlclose(library);
}

void rush_shared_library_pin(const void *address) {
    Dl_info found;
    /* This may fail for the program itself, which is never unloaded anyway. */
    if (dladdr(address, &found) && !dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
        dlerror();
}

#endif
