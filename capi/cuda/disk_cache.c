/* One file an entry, named after the hash of its request: a header, the request, the image. The
 * request is compared in full, and the checksum keeps a damaged image from the driver, which takes
 * no length and trusts what it reads. tests/toolkit reads this format too. */
#include "cuda/disk_cache.h"

#include "core/files.h"
#include "core/hash.h"

#define DISK_CACHE_MAGIC "rushkrn1"
#define DISK_CACHE_MOST_BYTES ((size_t)256 << 20)

typedef struct disk_cache_header {
    char magic[8];
    uint64_t request_bytes, image_checksum;
} disk_cache_header;

bool rush_disk_cache_folder(rush_text *path) {
    const char *chosen = rush_environment("RUSHLIGHT_CACHE");
#ifdef _WIN32
    const char *caches = rush_environment("LOCALAPPDATA"), *home = rush_environment("USERPROFILE");
#else
    const char *caches = rush_environment("XDG_CACHE_HOME"), *home = rush_environment("HOME");
#endif
    if (chosen ? strcmp(chosen, "none") == 0 : !caches && !home)
        return false;
    if (chosen)
        rush_text_add(path, "%s", chosen);
    else if (caches)
        rush_text_add(path, "%s/rushlight", caches);
    else
        rush_text_add(path, "%s/.cache/rushlight", home);
    return true;
}

static bool disk_cache_path(rush_blob request, char path[RUSH_PATH_BYTES]) {
    rush_text text = rush_text_over(path, RUSH_PATH_BYTES);
    if (!rush_disk_cache_folder(&text))
        return false;
    rush_text_add(&text, "/%016llx.kernel",
                  (unsigned long long)rush_hash(0, request.data, request.bytes));
    return text.length < RUSH_PATH_BYTES;
}

static disk_cache_header disk_cache_header_of(rush_blob request, rush_blob image) {
    disk_cache_header header = {.request_bytes = request.bytes,
                                .image_checksum = rush_hash(0, image.data, image.bytes)};
    memcpy(header.magic, DISK_CACHE_MAGIC, sizeof header.magic);
    return header;
}

/* To free with rush_system_deallocate(); NULL if there is no such entry. */
static void *read_cache_entry(const char *path, size_t *bytes) {
    rush_file file;
    if (rush_file_open(path, &file) != 0)
        return NULL;
    char *data = NULL;
    if (file.bytes > 0 && (uint64_t)file.bytes <= DISK_CACHE_MOST_BYTES) {
        *bytes = (size_t)file.bytes;
        data = rush_system_allocate(NULL, *bytes, 16);
        if (data && rush_file_read_at(&file, 0, data, *bytes) != 0) {
            rush_system_deallocate(NULL, data, *bytes);
            data = NULL;
        }
    }
    rush_file_close(&file);
    return data;
}

rush_blob rush_disk_cache_find(rush_blob request) {
    char path[RUSH_PATH_BYTES];
    size_t bytes = 0;
    char *file = disk_cache_path(request, path) ? read_cache_entry(path, &bytes) : NULL;
    const size_t image_start = sizeof(disk_cache_header) + request.bytes;
    rush_blob image = {0};
    if (file && bytes > image_start) {
        const rush_blob stored = {file + image_start, bytes - image_start};
        const disk_cache_header header = disk_cache_header_of(request, stored);
        if (memcmp(file, &header, sizeof header) == 0 &&
            memcmp(file + sizeof header, request.data, request.bytes) == 0)
            image = rush_blob_new(stored.bytes);
        if (image.data)
            memcpy(image.data, stored.data, stored.bytes);
    }
    rush_system_deallocate(NULL, file, bytes);
    return image;
}

void rush_disk_cache_store(rush_blob request, rush_blob image) {
    char path[RUSH_PATH_BYTES];
    if (!disk_cache_path(request, path))
        return;
    const disk_cache_header header = disk_cache_header_of(request, image);
    const rush_blob file = rush_blob_new(sizeof header + request.bytes + image.bytes);
    if (!file.data)
        return;
    memcpy(file.data, &header, sizeof header);
    memcpy(file.data + sizeof header, request.data, request.bytes);
    memcpy(file.data + sizeof header + request.bytes, image.data, image.bytes);
    rush_file_replace(path, file.data, file.bytes);
    rush_blob_free(file);
}
