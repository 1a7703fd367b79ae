/* A loaded plugin. The handle is the whole registry: the process has no list of plugins. */
#ifndef RUSH_PLUGIN_PLUGIN_H
#define RUSH_PLUGIN_PLUGIN_H

#define RUSH_PLUGIN_HOST
#include <rushlight/plugin_sdk.h>

#include "core/context.h"

/* Only load.c names this, so a static link drops it, and all that it names, from other programs. */
extern const rush_api rush_plugin_table;

typedef struct rush_registered {
    struct rush_registered *next;
    rush_plugin_operation operation;
    char name[RUSH_PLUGIN_MAX_NAME + 1];
} rush_registered;

/* The first registration that failed, which fails the loading even if the plugin goes on. */
typedef struct rush_plugin_refusal {
    rush_status status;
    char message[256];
} rush_plugin_refusal;

struct rush_plugin {
    /* The caller's handle, and each call that is running or on a tape. */
    _Atomic int32_t references;
    rush_allocate_fn allocate;
    rush_deallocate_fn deallocate;
    void *allocator_user;
    /* In the order of registration. */
    rush_registered *operations;
    /* NULL once the start function has returned. */
    rush_plugin_refusal *refusal;
};

#endif
