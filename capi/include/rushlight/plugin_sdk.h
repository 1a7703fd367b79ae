/* For writing a plugin. Include this in place of rushlight.h, and call the library as any program
 * does: each call goes through the table of the host, so nothing is linked. See docs/plugins.md.
 *
 *     static rush_status start(rush_context *ctx, rush_plugin *plugin) {
 *         return rush_plugin_register(ctx, plugin, &operation);
 *     }
 *     RUSH_PLUGIN(start)
 */
#ifndef RUSHLIGHT_PLUGIN_SDK_H
#define RUSHLIGHT_PLUGIN_SDK_H

#include "plugin_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Registers the plugin's operations. It runs for each rush_plugin_load(), perhaps on many threads
 * at once, and in a scope of its own. `ctx` is the loader's, and must not be kept. Any status but
 * RUSH_OK fails the loading; rush_context_fail() gives it a message. */
typedef rush_status (*rush_plugin_start_fn)(rush_context *ctx, rush_plugin *plugin);

/** What the entry point returns, in static memory. */
typedef struct rush_plugin_description {
    /** The RUSH_PLUGIN_ABI that the plugin was built with. A host whose own is lower refuses it. */
    size_t abi;
    /** The table that the plugin calls through: the first that it received which was new enough.
     * Any other copy of Rushlight in the process then refuses the plugin. */
    const rush_api *api;
    rush_plugin_start_fn start;
} rush_plugin_description;

/** The type of `rush_plugin_entry`, the one symbol that a plugin exports. It must call nothing.
 * RUSH_PLUGIN defines it; a plugin in another language does the same by hand. */
typedef const rush_plugin_description *(*rush_plugin_entry_fn)(const rush_api *api);

#ifndef RUSH_PLUGIN_HOST

#ifdef _WIN32
#define RUSH_PLUGIN_EXPORTED __declspec(dllexport)
#define RUSH_PLUGIN_PRIVATE
#else
#define RUSH_PLUGIN_EXPORTED __attribute__((visibility("default")))
#define RUSH_PLUGIN_PRIVATE __attribute__((visibility("hidden")))
#endif

extern RUSH_PLUGIN_PRIVATE rush_plugin_description rush_this_plugin;
RUSH_PLUGIN_EXPORTED const rush_plugin_description *rush_plugin_entry(const rush_api *api);

/** Defines the entry point. Write it once in a plugin, outside any function. */
#define RUSH_PLUGIN(start_function)                                                                \
    rush_plugin_description rush_this_plugin = {RUSH_PLUGIN_ABI, NULL, start_function};            \
    const rush_plugin_description *rush_plugin_entry(const rush_api *api) {                        \
        if (!rush_this_plugin.api && api->abi >= rush_this_plugin.abi)                             \
            rush_this_plugin.api = api;                                                            \
        return &rush_this_plugin;                                                                  \
    }

/** Returns from the function if `call` fails. In a plugin's scope, that leaks no tensor. */
#define RUSH_PLUGIN_TRY(call)                                                                      \
    do {                                                                                           \
        const rush_status rush_tried = (call);                                                     \
        if (rush_tried != RUSH_OK)                                                                 \
            return rush_tried;                                                                     \
    } while (0)

#endif

#ifdef __cplusplus
}
#endif

#endif
