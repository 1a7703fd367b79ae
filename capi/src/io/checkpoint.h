/* What torch.save() writes: a pickle whose tensors are views of storages that lie outside it. */
#ifndef RUSH_IO_CHECKPOINT_H
#define RUSH_IO_CHECKPOINT_H

#include "io/formats.h"
#include "io/pickle.h"

#define RUSH_CHECKPOINT_NAME_BYTES 4096

typedef struct rush_checkpoint {
    rush_reader *reader;
    /* By key. */
    rush_names storages;
    bool big_endian;

    /* Where the walk is. */
    char *name;
    size_t name_length;
    int depth;
    int64_t visits_left;
    /* The length of the name of the outermost torch.nn.Module around it, plus 1; else 0. */
    size_t module_end;
} rush_checkpoint;

/* Adds all that `value` holds to the reader's dict, under dotted names. */
rush_status rush_walk_checkpoint(rush_checkpoint *checkpoint, rush_pickled *value);

/* Adds a tensor, from the arguments of torch._utils._rebuild_tensor or a later version of it. */
rush_status rush_read_checkpoint_tensor(rush_checkpoint *checkpoint, const rush_pickled *arguments,
                                        bool names_type);

#endif
