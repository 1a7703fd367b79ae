/* Repeats any sequence of calls whose arguments are all pointers or integers. */
#include <string.h>

#include "loops.h"

#define MOST_ARGUMENTS 18
#define SIX_POINTERS void *, void *, void *, void *, void *, void *
#define SIX(from) (from)[0], (from)[1], (from)[2], (from)[3], (from)[4], (from)[5]

/* Arguments: the number of calls, then for each its function and MOST_ARGUMENTS arguments. In the
 * calling conventions that we time, a function ignores those past its own. So is what it returns
 * ignored: the caller checks the results instead. */
int sequence_loop(int64_t repeats, void *const *arguments) {
    for (int64_t i = 0; i < repeats; i++) {
        void *const *call = arguments + 1;
        for (int64_t left = integer_argument(arguments[0]); left > 0; left--) {
            void (*function)(SIX_POINTERS, SIX_POINTERS, SIX_POINTERS);
            memcpy(&function, call, sizeof function);
            function(SIX(call + 1), SIX(call + 7), SIX(call + 13));
            call += 1 + MOST_ARGUMENTS;
        }
    }
    return 0;
}

/* One call that makes tensors, and their release. Arguments: the function, six of its arguments
 * (a seventh is NULL), and the number and the array of the results, into which some point. */
int releasing_loop(int64_t repeats, void *const *arguments) {
    rush_status (*function)(SIX_POINTERS, void *);
    memcpy(&function, arguments, sizeof function);
    const int64_t count = integer_argument(arguments[7]);
    rush_tensor **results = arguments[8];
    for (int64_t i = 0; i < repeats; i++) {
        const rush_status status = function(SIX(arguments + 1), NULL);
        if (status != RUSH_OK)
            return status;
        for (int64_t k = 0; k < count; k++)
            rush_tensor_release(results[k]);
    }
    return 0;
}
