/* Pacing Lua's collector by the memory of tensors, which it cannot see. */
#include "module.h"

/* If the device ran out of memory, collects the tensors that are garbage, for a second try. */
bool made_room(lua_State *L, rush_status status) {
    if (status != RUSH_ERR_NO_MEMORY || lua_gc(L, LUA_GCISRUNNING, 0) != 1)
        return false;
    lua_gc(L, LUA_GCCOLLECT, 0);
    return true;
}

static size_t live_bytes(device *d) {
    rush_memory_stats stats = {.size = sizeof stats};
    rush_memory_query(d->ctx, &stats);
    return stats.live_bytes + stats.live_tensors * 512;
}

/* Tells the collector of memory that it cannot see, a mebibyte or more at a time. Steps alone would
 * not do: a generational collector looks at old objects only when Lua's own heap has grown. So a
 * full collection also runs whenever the two kinds of memory together have doubled. */
void account(lua_State *L, device *d, const rush_tensor *made) {
    const size_t mebibyte = 1 << 20;
    d->unreported +=
        512 + (size_t)rush_tensor_count(made) * rush_dtype_size(rush_tensor_dtype(made));
    if (d->unreported < mebibyte || lua_gc(L, LUA_GCISRUNNING, 0) != 1)
        return;
    d->unreported = 0;
    size_t live = live_bytes(d);
    const size_t heap = (size_t)lua_gc(L, LUA_GCCOUNT, 0) * 1024;
    if (live > d->collect_above) {
        lua_gc(L, LUA_GCCOLLECT, 0);
        d->collect_above = SIZE_MAX;
    } else if (live > d->last_live) {
        const size_t kibibytes = (live - d->last_live) / 1024;
        lua_gc(L, LUA_GCSTEP, (int)(kibibytes < mebibyte ? kibibytes : mebibyte));
    }
    d->last_live = live = live_bytes(d);
    if (2 * live + heap + 8 * mebibyte < d->collect_above)
        d->collect_above = 2 * live + heap + 8 * mebibyte;
}
