/* What the parts of the library that call Windows share. */
#ifndef RUSH_CORE_WIN32_H
#define RUSH_CORE_WIN32_H

/* Few macros, since other files may follow in the same translation unit. */
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef NOGDI
#define NOGDI
#endif
#include <windows.h>

#include "core/files.h"

/* Turns a UTF-8 path into an absolute one, which may be longer than MAX_PATH. Gives 0, or an error
 * of the system. */
int rush_wide_path(const char *path, wchar_t wide[RUSH_LONG_PATH_BYTES]);

#endif
