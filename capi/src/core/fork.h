/* For state that must be at rest when the process forks. Windows has no fork, and ignores this. */
#ifndef RUSH_CORE_FORK_H
#define RUSH_CORE_FORK_H

/* They run in the forking thread at every later fork. `before` runs ahead of the like functions of
 * the libraries that are already loaded. */
void rush_around_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
