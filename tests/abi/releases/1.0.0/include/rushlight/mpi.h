/* Frozen at version 1.0.0, without its comments. DO NOT EDIT. */
#ifndef RUSHLIGHT_MPI_H
#define RUSHLIGHT_MPI_H

#include <mpi.h>

#include <rushlight/rushlight.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_mpi_group rush_mpi_group;

typedef struct rush_mpi_options {
    size_t size;
    size_t message_bytes;
    int32_t cuda_aware;
    int32_t allow_non_finite;
} rush_mpi_options;

RUSH_API rush_status rush_mpi_group_new(rush_context *ctx, MPI_Comm communicator,
                                        const rush_mpi_options *options, rush_mpi_group **out);

RUSH_API void rush_mpi_group_release(rush_mpi_group *group);

RUSH_API rush_status rush_mpi_broadcast(rush_context *ctx, rush_mpi_group *group,
                                        const rush_tensor *t, int32_t root, rush_tensor **out);

typedef int32_t rush_mpi_reduction;

#define RUSH_MPI_SUM 0
#define RUSH_MPI_MIN 1
#define RUSH_MPI_MAX 2

RUSH_API rush_status rush_mpi_all_reduce(rush_context *ctx, rush_mpi_group *group,
                                         const rush_tensor *t, rush_mpi_reduction reduction,
                                         rush_tensor **out);

RUSH_API rush_status rush_mpi_average_gradients(rush_context *ctx, rush_mpi_group *group,
                                                int32_t count, const rush_tensor *const *gradients,
                                                double weight, rush_tensor **averages);

RUSH_API rush_status rush_mpi_qr(rush_context *ctx, rush_mpi_group *group, const rush_tensor *a,
                                 rush_tensor **q, rush_tensor **r);

RUSH_API rush_status rush_mpi_svd(rush_context *ctx, rush_mpi_group *group, const rush_tensor *a,
                                  rush_tensor **u, rush_tensor **s, rush_tensor **vh);

RUSH_API rush_status rush_mpi_svd_top_k(rush_context *ctx, rush_mpi_group *group,
                                        const rush_tensor *a, int64_t k, rush_tensor **u,
                                        rush_tensor **s, rush_tensor **vh);

#ifdef __cplusplus
}
#endif

#endif
