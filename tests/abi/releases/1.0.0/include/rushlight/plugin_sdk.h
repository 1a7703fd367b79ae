/* Frozen at version 1.0.0, without its comments. DO NOT EDIT. */
#include "rushlight.h"
#ifndef RUSHLIGHT_PLUGIN_SDK_H
#define RUSHLIGHT_PLUGIN_SDK_H

#ifndef RUSHLIGHT_PLUGIN_TABLE_H
#define RUSHLIGHT_PLUGIN_TABLE_H

#ifdef __cplusplus
extern "C" {
#endif

#define RUSH_PLUGIN_ABI 257

typedef struct rush_api {
    size_t abi;
    int32_t (*rush_version)(void);
    const char *(*rush_version_string)(void);
    const char *(*rush_status_name)(rush_status);
    const char *(*rush_dtype_name)(rush_dtype);
    size_t (*rush_dtype_size)(rush_dtype);
    rush_status (*rush_from_host)(rush_context *, rush_dtype, int32_t, const int64_t *,
                                  const void *, size_t, rush_tensor **);
    rush_status (*rush_to_host)(rush_context *, const rush_tensor *, void *, size_t);
    rush_status (*rush_item)(rush_context *, const rush_tensor *, rush_scalar *);
    rush_status (*rush_transfer)(rush_context *, rush_context *, const rush_tensor *,
                                 rush_tensor **);
    rush_status (*rush_wrap)(rush_context *, rush_dtype, int32_t, const int64_t *, void *,
                             const rush_wrap_options *, rush_tensor **);
    rush_tensor *(*rush_tensor_retain)(const rush_tensor *);
    void (*rush_tensor_release)(rush_tensor *);
    rush_dtype (*rush_tensor_dtype)(const rush_tensor *);
    int32_t (*rush_tensor_rank)(const rush_tensor *);
    const int64_t *(*rush_tensor_shape)(const rush_tensor *);
    const int64_t *(*rush_tensor_strides)(const rush_tensor *);
    int64_t (*rush_tensor_count)(const rush_tensor *);
    const char *(*rush_tensor_device)(const rush_tensor *);
    void *(*rush_tensor_data)(const rush_tensor *);
    int32_t (*rush_tensor_is_contiguous)(const rush_tensor *);
    int32_t (*rush_tensor_is_read_only)(const rush_tensor *);
    int32_t (*rush_tensor_is_unique)(const rush_tensor *);
    rush_status (*rush_context_new)(const char *, const rush_context_options *, rush_context **);
    void (*rush_context_release)(rush_context *);
    const char *(*rush_context_error)(const rush_context *);
    const char *(*rush_context_device)(const rush_context *);
    rush_status (*rush_synchronize)(rush_context *);
    rush_status (*rush_memory_query)(rush_context *, rush_memory_stats *);
    rush_status (*rush_memory_trim)(rush_context *);
    rush_status (*rush_memory_set_limit)(rush_context *, size_t);
    rush_status (*rush_conv2d)(rush_context *, const rush_tensor *, const rush_tensor *,
                               const rush_tensor *, const rush_conv2d_options *, rush_tensor **);
    rush_status (*rush_contiguous)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_copy)(rush_context *, rush_tensor *, const rush_tensor *);
    rush_status (*rush_fill)(rush_context *, rush_tensor *, const rush_scalar *);
    rush_status (*rush_zeros)(rush_context *, rush_dtype, int32_t, const int64_t *, rush_tensor **);
    rush_status (*rush_ones)(rush_context *, rush_dtype, int32_t, const int64_t *, rush_tensor **);
    rush_status (*rush_full)(rush_context *, rush_dtype, int32_t, const int64_t *,
                             const rush_scalar *, rush_tensor **);
    rush_status (*rush_eye)(rush_context *, rush_dtype, int64_t, int64_t, int64_t, rush_tensor **);
    rush_status (*rush_arange)(rush_context *, rush_dtype, const rush_scalar *, const rush_scalar *,
                               const rush_scalar *, rush_tensor **);
    rush_status (*rush_linspace)(rush_context *, rush_dtype, const rush_scalar *,
                                 const rush_scalar *, int64_t, int32_t, rush_tensor **);
    rush_status (*rush_from_dlpack)(rush_context *, rush_dlpack *, const rush_dlpack_options *,
                                    rush_tensor **);
    rush_status (*rush_from_dlpack_legacy)(rush_context *, rush_dlpack_legacy *,
                                           const rush_dlpack_options *, rush_tensor **);
    rush_status (*rush_to_dlpack)(rush_context *, const rush_tensor *, const rush_dlpack_options *,
                                  rush_dlpack **);
    rush_status (*rush_to_dlpack_legacy)(rush_context *, const rush_tensor *,
                                         const rush_dlpack_options *, rush_dlpack_legacy **);
    rush_status (*rush_cast)(rush_context *, const rush_tensor *, rush_dtype, rush_tensor **);
    rush_status (*rush_add)(rush_context *, const rush_tensor *, const rush_tensor *,
                            rush_tensor **);
    rush_status (*rush_subtract)(rush_context *, const rush_tensor *, const rush_tensor *,
                                 rush_tensor **);
    rush_status (*rush_multiply)(rush_context *, const rush_tensor *, const rush_tensor *,
                                 rush_tensor **);
    rush_status (*rush_divide)(rush_context *, const rush_tensor *, const rush_tensor *,
                               rush_tensor **);
    rush_status (*rush_floor_divide)(rush_context *, const rush_tensor *, const rush_tensor *,
                                     rush_tensor **);
    rush_status (*rush_remainder)(rush_context *, const rush_tensor *, const rush_tensor *,
                                  rush_tensor **);
    rush_status (*rush_pow)(rush_context *, const rush_tensor *, const rush_tensor *,
                            rush_tensor **);
    rush_status (*rush_minimum)(rush_context *, const rush_tensor *, const rush_tensor *,
                                rush_tensor **);
    rush_status (*rush_maximum)(rush_context *, const rush_tensor *, const rush_tensor *,
                                rush_tensor **);
    rush_status (*rush_atan2)(rush_context *, const rush_tensor *, const rush_tensor *,
                              rush_tensor **);
    rush_status (*rush_axpy)(rush_context *, rush_tensor *, const rush_tensor *,
                             const rush_scalar *);
    rush_status (*rush_clamp)(rush_context *, const rush_tensor *, const rush_scalar *,
                              const rush_scalar *, rush_tensor **);
    rush_status (*rush_negative)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_abs)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_sign)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_floor)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_ceil)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_round)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_trunc)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_sqrt)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_exp)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_expm1)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_log)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_log1p)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_sin)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_cos)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_tanh)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_sigmoid)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_erf)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_complex)(rush_context *, const rush_tensor *, const rush_tensor *,
                                rush_tensor **);
    rush_status (*rush_real)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_imag)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_conj)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_angle)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_equal)(rush_context *, const rush_tensor *, const rush_tensor *,
                              rush_tensor **);
    rush_status (*rush_not_equal)(rush_context *, const rush_tensor *, const rush_tensor *,
                                  rush_tensor **);
    rush_status (*rush_less)(rush_context *, const rush_tensor *, const rush_tensor *,
                             rush_tensor **);
    rush_status (*rush_less_equal)(rush_context *, const rush_tensor *, const rush_tensor *,
                                   rush_tensor **);
    rush_status (*rush_greater)(rush_context *, const rush_tensor *, const rush_tensor *,
                                rush_tensor **);
    rush_status (*rush_greater_equal)(rush_context *, const rush_tensor *, const rush_tensor *,
                                      rush_tensor **);
    rush_status (*rush_isnan)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_isinf)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_isfinite)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_logical_and)(rush_context *, const rush_tensor *, const rush_tensor *,
                                    rush_tensor **);
    rush_status (*rush_logical_or)(rush_context *, const rush_tensor *, const rush_tensor *,
                                   rush_tensor **);
    rush_status (*rush_logical_xor)(rush_context *, const rush_tensor *, const rush_tensor *,
                                    rush_tensor **);
    rush_status (*rush_logical_not)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_where)(rush_context *, const rush_tensor *, const rush_tensor *,
                              const rush_tensor *, rush_tensor **);
    rush_status (*rush_add_scalar)(rush_context *, const rush_tensor *, const rush_scalar *,
                                   rush_tensor **);
    rush_status (*rush_multiply_scalar)(rush_context *, const rush_tensor *, const rush_scalar *,
                                        rush_tensor **);
    rush_status (*rush_apply_scalar_right)(rush_context *, const rush_tensor *,
                                           rush_binary_operation, const rush_scalar *,
                                           rush_tensor **);
    rush_status (*rush_apply_scalar_left)(rush_context *, const rush_tensor *,
                                          rush_binary_operation, const rush_scalar *,
                                          rush_tensor **);
    rush_status (*rush_qr)(rush_context *, const rush_tensor *, const rush_qr_options *,
                           rush_tensor **, rush_tensor **, rush_tensor **);
    rush_status (*rush_cholesky)(rush_context *, const rush_tensor *, int32_t, rush_tensor **,
                                 rush_tensor **);
    rush_status (*rush_lu)(rush_context *, const rush_tensor *, rush_tensor **, rush_tensor **,
                           rush_tensor **);
    rush_status (*rush_eigh)(rush_context *, const rush_tensor *, int32_t, rush_tensor **,
                             rush_tensor **, rush_tensor **);
    rush_status (*rush_fft)(rush_context *, const rush_tensor *, int64_t, int32_t, rush_fft_norm,
                            rush_tensor **);
    rush_status (*rush_ifft)(rush_context *, const rush_tensor *, int64_t, int32_t, rush_fft_norm,
                             rush_tensor **);
    rush_status (*rush_rfft)(rush_context *, const rush_tensor *, int64_t, int32_t, rush_fft_norm,
                             rush_tensor **);
    rush_status (*rush_irfft)(rush_context *, const rush_tensor *, int64_t, int32_t, rush_fft_norm,
                              rush_tensor **);
    rush_status (*rush_fftn)(rush_context *, const rush_tensor *, int32_t, const int64_t *, int32_t,
                             const int32_t *, rush_fft_norm, rush_tensor **);
    rush_status (*rush_ifftn)(rush_context *, const rush_tensor *, int32_t, const int64_t *,
                              int32_t, const int32_t *, rush_fft_norm, rush_tensor **);
    rush_status (*rush_rfftn)(rush_context *, const rush_tensor *, int32_t, const int64_t *,
                              int32_t, const int32_t *, rush_fft_norm, rush_tensor **);
    rush_status (*rush_irfftn)(rush_context *, const rush_tensor *, int32_t, const int64_t *,
                               int32_t, const int32_t *, rush_fft_norm, rush_tensor **);
    rush_status (*rush_format)(rush_context *, const rush_tensor *, const rush_format_options *,
                               char *, size_t, size_t *);
    rush_status (*rush_formula_new)(rush_context *, const char *, const char *, const char *,
                                    const char *, rush_formula **);
    void (*rush_formula_release)(rush_formula *);
    int32_t (*rush_formula_input_count)(const rush_formula *);
    int32_t (*rush_formula_parameter_count)(const rush_formula *);
    int32_t (*rush_formula_output_count)(const rush_formula *);
    rush_status (*rush_formula_apply)(rush_context *, const rush_formula *, int32_t,
                                      const rush_tensor *const *, int32_t, const rush_scalar *,
                                      int32_t, rush_tensor **);
    rush_status (*rush_formula_apply_into)(rush_context *, const rush_formula *, int32_t,
                                           const rush_tensor *const *, int32_t, const rush_scalar *,
                                           int32_t, rush_tensor *const *);
    rush_status (*rush_gather)(rush_context *, const rush_tensor *, const rush_tensor *, int32_t,
                               rush_tensor **);
    rush_status (*rush_index_select)(rush_context *, const rush_tensor *, const rush_tensor *,
                                     int32_t, rush_tensor **);
    rush_status (*rush_scatter_add)(rush_context *, rush_tensor *, const rush_tensor *,
                                    const rush_tensor *, int32_t);
    rush_status (*rush_random_uniform)(rush_context *, rush_generator *, rush_dtype, int32_t,
                                       const int64_t *, double, double, rush_tensor **);
    rush_status (*rush_random_normal)(rush_context *, rush_generator *, rush_dtype, int32_t,
                                      const int64_t *, double, double, rush_tensor **);
    rush_status (*rush_random_integers)(rush_context *, rush_generator *, rush_dtype, int32_t,
                                        const int64_t *, int64_t, int64_t, rush_tensor **);
    rush_status (*rush_random_bernoulli)(rush_context *, rush_generator *, rush_dtype, int32_t,
                                         const int64_t *, double, rush_tensor **);
    rush_status (*rush_random_permutation)(rush_context *, rush_generator *, int64_t,
                                           rush_tensor **);
    rush_status (*rush_initial_parameters)(rush_context *, rush_generator *, rush_dtype, int32_t,
                                           const int64_t *, rush_tensor **, rush_tensor **);
    rush_status (*rush_linear)(rush_context *, const rush_tensor *, const rush_tensor *,
                               const rush_tensor *, rush_tensor **);
    rush_status (*rush_relu)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_gelu)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_gelu_tanh)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_softmax)(rush_context *, const rush_tensor *, int32_t, rush_tensor **);
    rush_status (*rush_log_softmax)(rush_context *, const rush_tensor *, int32_t, rush_tensor **);
    rush_status (*rush_dropout)(rush_context *, rush_generator *, const rush_tensor *, double,
                                rush_tensor **);
    rush_status (*rush_dropout_channels)(rush_context *, rush_generator *, const rush_tensor *,
                                         double, rush_tensor **);
    rush_status (*rush_batch_norm)(rush_context *, const rush_tensor *, const rush_tensor *,
                                   const rush_tensor *, const rush_tensor *, const rush_tensor *,
                                   double, rush_tensor **);
    rush_status (*rush_batch_norm_training)(rush_context *, const rush_tensor *, rush_tensor *,
                                            rush_tensor *, const rush_tensor *, const rush_tensor *,
                                            double, double, rush_tensor **);
    rush_status (*rush_layer_norm)(rush_context *, const rush_tensor *, int32_t,
                                   const rush_tensor *, const rush_tensor *, double,
                                   rush_tensor **);
    rush_status (*rush_embedding)(rush_context *, const rush_tensor *, const rush_tensor *,
                                  const rush_embedding_options *, rush_tensor **);
    rush_status (*rush_lstsq)(rush_context *, const rush_tensor *, const rush_tensor *, double,
                              const rush_cutoff_options *, rush_tensor **, rush_tensor **,
                              rush_tensor **);
    rush_status (*rush_pinv)(rush_context *, const rush_tensor *, double,
                             const rush_cutoff_options *, rush_tensor **, rush_tensor **,
                             rush_tensor **);
    rush_status (*rush_matrix_rank)(rush_context *, const rush_tensor *,
                                    const rush_cutoff_options *, rush_tensor **, rush_tensor **);
    rush_status (*rush_nll_loss)(rush_context *, const rush_tensor *, const rush_tensor *,
                                 const rush_tensor *, const rush_class_loss_options *,
                                 rush_tensor **);
    rush_status (*rush_cross_entropy)(rush_context *, const rush_tensor *, const rush_tensor *,
                                      const rush_tensor *, const rush_class_loss_options *,
                                      rush_tensor **);
    rush_status (*rush_mse_loss)(rush_context *, const rush_tensor *, const rush_tensor *,
                                 rush_loss_reduction, rush_tensor **);
    rush_status (*rush_svd_top_k)(rush_context *, const rush_tensor *, int64_t,
                                  const rush_svd_top_k_options *, rush_tensor **, rush_tensor **,
                                  rush_tensor **, rush_tensor **, rush_tensor **);
    rush_status (*rush_svd_truncated)(rush_context *, const rush_tensor *, int64_t,
                                      const rush_svd_truncated_options *, rush_tensor **,
                                      rush_tensor **, rush_tensor **, rush_tensor **,
                                      rush_tensor **, rush_tensor **, rush_tensor **);
    rush_status (*rush_matmul)(rush_context *, const rush_tensor *, const rush_tensor *,
                               rush_tensor **);
    rush_status (*rush_gemm)(rush_context *, rush_tensor *, const rush_tensor *,
                             const rush_tensor *, const rush_scalar *, const rush_scalar *, int32_t,
                             int32_t);
    rush_status (*rush_tensordot)(rush_context *, const rush_tensor *, const rush_tensor *, int32_t,
                                  const int32_t *, int32_t, const int32_t *, rush_tensor **);
    rush_status (*rush_matrix_norm)(rush_context *, const rush_tensor *, rush_norm_kind,
                                    rush_tensor **, rush_tensor **);
    rush_status (*rush_cond)(rush_context *, const rush_tensor *, rush_norm_kind, rush_tensor **,
                             rush_tensor **);
    rush_status (*rush_trace)(rush_context *, const rush_tensor *, int64_t, rush_tensor **);
    rush_status (*rush_sgd_step)(rush_context *, int32_t, rush_tensor *const *,
                                 const rush_tensor *const *, rush_tensor *const *, int64_t, double,
                                 double, const rush_sgd_options *);
    rush_status (*rush_adam_step)(rush_context *, int32_t, rush_tensor *const *,
                                  const rush_tensor *const *, rush_tensor *const *,
                                  rush_tensor *const *, int64_t, double, double,
                                  const rush_adam_options *);
    rush_status (*rush_adamw_step)(rush_context *, int32_t, rush_tensor *const *,
                                   const rush_tensor *const *, rush_tensor *const *,
                                   rush_tensor *const *, int64_t, double, double,
                                   const rush_adam_options *);
    rush_status (*rush_plugin_load)(rush_context *, const char *, rush_plugin **);
    void (*rush_plugin_release)(rush_plugin *);
    int32_t (*rush_plugin_operation_count)(const rush_plugin *);
    const rush_plugin_operation *(*rush_plugin_operation_at)(const rush_plugin *, int32_t);
    const rush_plugin_operation *(*rush_plugin_find)(const rush_plugin *, const char *);
    rush_status (*rush_plugin_register)(rush_context *, rush_plugin *,
                                        const rush_plugin_operation *);
    rush_status (*rush_max_pool2d)(rush_context *, const rush_tensor *, int64_t, int64_t,
                                   const rush_max_pool2d_options *, rush_tensor **);
    rush_status (*rush_max_pool2d_indices)(rush_context *, const rush_tensor *, int64_t, int64_t,
                                           const rush_max_pool2d_options *, rush_tensor **);
    rush_status (*rush_avg_pool2d)(rush_context *, const rush_tensor *, int64_t, int64_t,
                                   const rush_avg_pool2d_options *, rush_tensor **);
    rush_status (*rush_adaptive_avg_pool2d)(rush_context *, const rush_tensor *, int64_t, int64_t,
                                            rush_tensor **);
    rush_status (*rush_cuda_compile)(rush_context *, const char *, int32_t, const char *const *,
                                     rush_cuda_module **);
    rush_status (*rush_cuda_load)(rush_context *, const void *, size_t, rush_cuda_module **);
    void (*rush_cuda_module_release)(rush_cuda_module *);
    rush_status (*rush_cuda_launch)(rush_context *, const rush_cuda_module *, const char *,
                                    const rush_cuda_launch_options *, int32_t,
                                    const rush_cuda_argument *);
    rush_status (*rush_cuda_stream)(rush_context *, void **);
    rush_status (*rush_sum)(rush_context *, const rush_tensor *, int32_t, const int32_t *, int32_t,
                            rush_tensor **);
    rush_status (*rush_prod)(rush_context *, const rush_tensor *, int32_t, const int32_t *, int32_t,
                             rush_tensor **);
    rush_status (*rush_mean)(rush_context *, const rush_tensor *, int32_t, const int32_t *, int32_t,
                             rush_tensor **);
    rush_status (*rush_min)(rush_context *, const rush_tensor *, int32_t, const int32_t *, int32_t,
                            rush_tensor **);
    rush_status (*rush_max)(rush_context *, const rush_tensor *, int32_t, const int32_t *, int32_t,
                            rush_tensor **);
    rush_status (*rush_argmin)(rush_context *, const rush_tensor *, int32_t, const int32_t *,
                               int32_t, rush_tensor **);
    rush_status (*rush_argmax)(rush_context *, const rush_tensor *, int32_t, const int32_t *,
                               int32_t, rush_tensor **);
    rush_status (*rush_var)(rush_context *, const rush_tensor *, int32_t, const int32_t *, int32_t,
                            double, rush_tensor **);
    rush_status (*rush_std)(rush_context *, const rush_tensor *, int32_t, const int32_t *, int32_t,
                            double, rush_tensor **);
    rush_status (*rush_vector_norm)(rush_context *, const rush_tensor *, int32_t, const int32_t *,
                                    int32_t, double, rush_tensor **);
    rush_status (*rush_logsumexp)(rush_context *, const rush_tensor *, int32_t, const int32_t *,
                                  int32_t, rush_tensor **);
    rush_status (*rush_any)(rush_context *, const rush_tensor *, int32_t, const int32_t *, int32_t,
                            rush_tensor **);
    rush_status (*rush_all)(rush_context *, const rush_tensor *, int32_t, const int32_t *, int32_t,
                            rush_tensor **);
    rush_status (*rush_cumsum)(rush_context *, const rush_tensor *, int32_t, rush_tensor **);
    rush_status (*rush_scope_begin)(rush_context *);
    rush_status (*rush_scope_end)(rush_context *);
    rush_status (*rush_scope_keep)(rush_context *, rush_tensor *);
    rush_status (*rush_concatenate)(rush_context *, int32_t, const rush_tensor *const *, int32_t,
                                    rush_tensor **);
    rush_status (*rush_stack)(rush_context *, int32_t, const rush_tensor *const *, int32_t,
                              rush_tensor **);
    rush_status (*rush_pad)(rush_context *, const rush_tensor *, int32_t, const int64_t *,
                            rush_pad_mode, const rush_scalar *, rush_tensor **);
    rush_status (*rush_tril)(rush_context *, const rush_tensor *, int64_t, rush_tensor **);
    rush_status (*rush_triu)(rush_context *, const rush_tensor *, int64_t, rush_tensor **);
    rush_status (*rush_solve)(rush_context *, const rush_tensor *, const rush_tensor *,
                              const rush_solve_options *, rush_tensor **, rush_tensor **);
    rush_status (*rush_lu_solve)(rush_context *, const rush_tensor *, const rush_tensor *,
                                 const rush_tensor *, const rush_solve_options *, rush_tensor **,
                                 rush_tensor **);
    rush_status (*rush_cholesky_solve)(rush_context *, const rush_tensor *, const rush_tensor *,
                                       int32_t, const rush_solve_options *, rush_tensor **,
                                       rush_tensor **);
    rush_status (*rush_triangular_solve)(rush_context *, const rush_tensor *, const rush_tensor *,
                                         int32_t, int32_t, const rush_solve_options *,
                                         rush_tensor **, rush_tensor **);
    rush_status (*rush_inverse)(rush_context *, const rush_tensor *, rush_tensor **,
                                rush_tensor **);
    rush_status (*rush_det)(rush_context *, const rush_tensor *, rush_tensor **, rush_tensor **);
    rush_status (*rush_slogdet)(rush_context *, const rush_tensor *, rush_tensor **, rush_tensor **,
                                rush_tensor **);
    rush_status (*rush_sort)(rush_context *, const rush_tensor *, int32_t, int32_t, rush_tensor **);
    rush_status (*rush_argsort)(rush_context *, const rush_tensor *, int32_t, int32_t,
                                rush_tensor **);
    rush_status (*rush_top_k)(rush_context *, const rush_tensor *, int64_t, int32_t, int32_t,
                              rush_tensor **, rush_tensor **);
    rush_status (*rush_svd)(rush_context *, const rush_tensor *, const rush_svd_options *,
                            rush_tensor **, rush_tensor **, rush_tensor **, rush_tensor **);
    rush_status (*rush_svd_accumulator_new)(rush_context *, rush_dtype, int64_t,
                                            rush_svd_accumulator **);
    void (*rush_svd_accumulator_release)(rush_svd_accumulator *);
    rush_status (*rush_svd_accumulator_add)(rush_context *, rush_svd_accumulator *,
                                            const rush_tensor *);
    rush_status (*rush_svd_accumulator_merge)(rush_context *, rush_svd_accumulator *,
                                              const rush_svd_accumulator *);
    rush_status (*rush_svd_accumulator_r)(rush_context *, const rush_svd_accumulator *,
                                          rush_tensor **);
    rush_status (*rush_svd_accumulator_svd)(rush_context *, const rush_svd_accumulator *,
                                            rush_tensor **, rush_tensor **);
    int64_t (*rush_svd_accumulator_rows)(const rush_svd_accumulator *);
    int64_t (*rush_svd_accumulator_columns)(const rush_svd_accumulator *);
    rush_dtype (*rush_svd_accumulator_dtype)(const rush_svd_accumulator *);
    rush_status (*rush_system_report)(char *, size_t, size_t *);
    const char *(*rush_context_simd)(const rush_context *);
    const char *(*rush_blas_name)(void);
    rush_status (*rush_reshape)(rush_context *, const rush_tensor *, int32_t, const int64_t *,
                                rush_tensor **);
    rush_status (*rush_view)(rush_context *, const rush_tensor *, int32_t, const int64_t *,
                             rush_tensor **);
    rush_status (*rush_transpose)(rush_context *, const rush_tensor *, int32_t, int32_t,
                                  rush_tensor **);
    rush_status (*rush_permute)(rush_context *, const rush_tensor *, int32_t, const int32_t *,
                                rush_tensor **);
    rush_status (*rush_slice)(rush_context *, const rush_tensor *, int32_t, int64_t, int64_t,
                              int64_t, rush_tensor **);
    rush_status (*rush_select)(rush_context *, const rush_tensor *, int32_t, int64_t,
                               rush_tensor **);
    rush_status (*rush_flip)(rush_context *, const rush_tensor *, int32_t, const int32_t *,
                             rush_tensor **);
    rush_status (*rush_squeeze)(rush_context *, const rush_tensor *, int32_t, const int32_t *,
                                rush_tensor **);
    rush_status (*rush_unsqueeze)(rush_context *, const rush_tensor *, int32_t, rush_tensor **);
    rush_status (*rush_broadcast_to)(rush_context *, const rush_tensor *, int32_t, const int64_t *,
                                     rush_tensor **);
    rush_status (*rush_diagonal)(rush_context *, const rush_tensor *, int64_t, int32_t, int32_t,
                                 rush_tensor **);
    rush_status (*rush_dict_new)(rush_context *, rush_dict **);
    void (*rush_dict_release)(rush_dict *);
    rush_status (*rush_dict_set)(rush_context *, rush_dict *, const char *, const rush_tensor *);
    rush_tensor *(*rush_dict_get)(const rush_dict *, const char *);
    int64_t (*rush_dict_count)(const rush_dict *);
    const char *(*rush_dict_name)(const rush_dict *, int64_t);
    rush_tensor *(*rush_dict_tensor)(const rush_dict *, int64_t);
    rush_status (*rush_dict_set_metadata)(rush_context *, rush_dict *, const char *, const char *);
    const char *(*rush_dict_metadata)(const rush_dict *, const char *);
    int64_t (*rush_dict_metadata_count)(const rush_dict *);
    const char *(*rush_dict_metadata_key)(const rush_dict *, int64_t);
    rush_status (*rush_dict_copy)(rush_context *, const rush_dict *, const rush_dict *,
                                  const rush_dict_copy_options *);
    rush_status (*rush_load)(rush_context *, const char *, const rush_load_options *, rush_dict **);
    rush_status (*rush_load_memory)(rush_context *, const void *, size_t, const rush_load_options *,
                                    rush_dict **);
    rush_status (*rush_load_tensor)(rush_context *, const char *, const rush_load_options *,
                                    rush_tensor **);
    rush_status (*rush_save)(rush_context *, const rush_dict *, const char *,
                             const rush_save_options *);
    rush_status (*rush_save_memory)(rush_context *, const rush_dict *, const rush_save_options *,
                                    void *, size_t, size_t *);
    rush_status (*rush_save_tensor)(rush_context *, const rush_tensor *, const char *,
                                    const rush_save_options *);
    rush_status (*rush_tape_begin)(rush_context *);
    rush_status (*rush_tape_end)(rush_context *);
    rush_status (*rush_tape_watch)(rush_context *, const rush_tensor *);
    rush_status (*rush_tape_pause)(rush_context *);
    rush_status (*rush_tape_resume)(rush_context *);
    int32_t (*rush_tape_is_open)(const rush_context *);
    int32_t (*rush_tape_is_recording)(const rush_context *);
    int32_t (*rush_tape_tracks)(const rush_context *, const rush_tensor *);
    rush_status (*rush_detach)(rush_context *, const rush_tensor *, rush_tensor **);
    rush_status (*rush_tape_gradients)(rush_context *, const rush_tensor *, const rush_tensor *,
                                       int32_t, const rush_tensor *const *,
                                       const rush_gradients_options *, rush_tensor **);
    rush_status (*rush_custom_apply)(rush_context *, const rush_custom_operation *, int32_t,
                                     const rush_tensor *const *, int32_t, rush_tensor **);
    rush_status (*rush_context_fail)(rush_context *, rush_status, const char *);
    rush_status (*rush_plugin_call)(rush_context *, const rush_plugin *, const char *, int32_t,
                                    const rush_tensor *const *, int32_t, const rush_scalar *,
                                    int32_t, rush_tensor **);
} rush_api;

#ifdef __cplusplus
}
#endif

#ifndef RUSH_PLUGIN_HOST
#define rush_version (rush_this_plugin.api->rush_version)
#define rush_version_string (rush_this_plugin.api->rush_version_string)
#define rush_status_name (rush_this_plugin.api->rush_status_name)
#define rush_dtype_name (rush_this_plugin.api->rush_dtype_name)
#define rush_dtype_size (rush_this_plugin.api->rush_dtype_size)
#define rush_from_host (rush_this_plugin.api->rush_from_host)
#define rush_to_host (rush_this_plugin.api->rush_to_host)
#define rush_item (rush_this_plugin.api->rush_item)
#define rush_transfer (rush_this_plugin.api->rush_transfer)
#define rush_wrap (rush_this_plugin.api->rush_wrap)
#define rush_tensor_retain (rush_this_plugin.api->rush_tensor_retain)
#define rush_tensor_release (rush_this_plugin.api->rush_tensor_release)
#define rush_tensor_dtype (rush_this_plugin.api->rush_tensor_dtype)
#define rush_tensor_rank (rush_this_plugin.api->rush_tensor_rank)
#define rush_tensor_shape (rush_this_plugin.api->rush_tensor_shape)
#define rush_tensor_strides (rush_this_plugin.api->rush_tensor_strides)
#define rush_tensor_count (rush_this_plugin.api->rush_tensor_count)
#define rush_tensor_device (rush_this_plugin.api->rush_tensor_device)
#define rush_tensor_data (rush_this_plugin.api->rush_tensor_data)
#define rush_tensor_is_contiguous (rush_this_plugin.api->rush_tensor_is_contiguous)
#define rush_tensor_is_read_only (rush_this_plugin.api->rush_tensor_is_read_only)
#define rush_tensor_is_unique (rush_this_plugin.api->rush_tensor_is_unique)
#define rush_context_new (rush_this_plugin.api->rush_context_new)
#define rush_context_release (rush_this_plugin.api->rush_context_release)
#define rush_context_error (rush_this_plugin.api->rush_context_error)
#define rush_context_device (rush_this_plugin.api->rush_context_device)
#define rush_synchronize (rush_this_plugin.api->rush_synchronize)
#define rush_memory_query (rush_this_plugin.api->rush_memory_query)
#define rush_memory_trim (rush_this_plugin.api->rush_memory_trim)
#define rush_memory_set_limit (rush_this_plugin.api->rush_memory_set_limit)
#define rush_conv2d (rush_this_plugin.api->rush_conv2d)
#define rush_contiguous (rush_this_plugin.api->rush_contiguous)
#define rush_copy (rush_this_plugin.api->rush_copy)
#define rush_fill (rush_this_plugin.api->rush_fill)
#define rush_zeros (rush_this_plugin.api->rush_zeros)
#define rush_ones (rush_this_plugin.api->rush_ones)
#define rush_full (rush_this_plugin.api->rush_full)
#define rush_eye (rush_this_plugin.api->rush_eye)
#define rush_arange (rush_this_plugin.api->rush_arange)
#define rush_linspace (rush_this_plugin.api->rush_linspace)
#define rush_from_dlpack (rush_this_plugin.api->rush_from_dlpack)
#define rush_from_dlpack_legacy (rush_this_plugin.api->rush_from_dlpack_legacy)
#define rush_to_dlpack (rush_this_plugin.api->rush_to_dlpack)
#define rush_to_dlpack_legacy (rush_this_plugin.api->rush_to_dlpack_legacy)
#define rush_cast (rush_this_plugin.api->rush_cast)
#define rush_add (rush_this_plugin.api->rush_add)
#define rush_subtract (rush_this_plugin.api->rush_subtract)
#define rush_multiply (rush_this_plugin.api->rush_multiply)
#define rush_divide (rush_this_plugin.api->rush_divide)
#define rush_floor_divide (rush_this_plugin.api->rush_floor_divide)
#define rush_remainder (rush_this_plugin.api->rush_remainder)
#define rush_pow (rush_this_plugin.api->rush_pow)
#define rush_minimum (rush_this_plugin.api->rush_minimum)
#define rush_maximum (rush_this_plugin.api->rush_maximum)
#define rush_atan2 (rush_this_plugin.api->rush_atan2)
#define rush_axpy (rush_this_plugin.api->rush_axpy)
#define rush_clamp (rush_this_plugin.api->rush_clamp)
#define rush_negative (rush_this_plugin.api->rush_negative)
#define rush_abs (rush_this_plugin.api->rush_abs)
#define rush_sign (rush_this_plugin.api->rush_sign)
#define rush_floor (rush_this_plugin.api->rush_floor)
#define rush_ceil (rush_this_plugin.api->rush_ceil)
#define rush_round (rush_this_plugin.api->rush_round)
#define rush_trunc (rush_this_plugin.api->rush_trunc)
#define rush_sqrt (rush_this_plugin.api->rush_sqrt)
#define rush_exp (rush_this_plugin.api->rush_exp)
#define rush_expm1 (rush_this_plugin.api->rush_expm1)
#define rush_log (rush_this_plugin.api->rush_log)
#define rush_log1p (rush_this_plugin.api->rush_log1p)
#define rush_sin (rush_this_plugin.api->rush_sin)
#define rush_cos (rush_this_plugin.api->rush_cos)
#define rush_tanh (rush_this_plugin.api->rush_tanh)
#define rush_sigmoid (rush_this_plugin.api->rush_sigmoid)
#define rush_erf (rush_this_plugin.api->rush_erf)
#define rush_complex (rush_this_plugin.api->rush_complex)
#define rush_real (rush_this_plugin.api->rush_real)
#define rush_imag (rush_this_plugin.api->rush_imag)
#define rush_conj (rush_this_plugin.api->rush_conj)
#define rush_angle (rush_this_plugin.api->rush_angle)
#define rush_equal (rush_this_plugin.api->rush_equal)
#define rush_not_equal (rush_this_plugin.api->rush_not_equal)
#define rush_less (rush_this_plugin.api->rush_less)
#define rush_less_equal (rush_this_plugin.api->rush_less_equal)
#define rush_greater (rush_this_plugin.api->rush_greater)
#define rush_greater_equal (rush_this_plugin.api->rush_greater_equal)
#define rush_isnan (rush_this_plugin.api->rush_isnan)
#define rush_isinf (rush_this_plugin.api->rush_isinf)
#define rush_isfinite (rush_this_plugin.api->rush_isfinite)
#define rush_logical_and (rush_this_plugin.api->rush_logical_and)
#define rush_logical_or (rush_this_plugin.api->rush_logical_or)
#define rush_logical_xor (rush_this_plugin.api->rush_logical_xor)
#define rush_logical_not (rush_this_plugin.api->rush_logical_not)
#define rush_where (rush_this_plugin.api->rush_where)
#define rush_add_scalar (rush_this_plugin.api->rush_add_scalar)
#define rush_multiply_scalar (rush_this_plugin.api->rush_multiply_scalar)
#define rush_apply_scalar_right (rush_this_plugin.api->rush_apply_scalar_right)
#define rush_apply_scalar_left (rush_this_plugin.api->rush_apply_scalar_left)
#define rush_qr (rush_this_plugin.api->rush_qr)
#define rush_cholesky (rush_this_plugin.api->rush_cholesky)
#define rush_lu (rush_this_plugin.api->rush_lu)
#define rush_eigh (rush_this_plugin.api->rush_eigh)
#define rush_fft (rush_this_plugin.api->rush_fft)
#define rush_ifft (rush_this_plugin.api->rush_ifft)
#define rush_rfft (rush_this_plugin.api->rush_rfft)
#define rush_irfft (rush_this_plugin.api->rush_irfft)
#define rush_fftn (rush_this_plugin.api->rush_fftn)
#define rush_ifftn (rush_this_plugin.api->rush_ifftn)
#define rush_rfftn (rush_this_plugin.api->rush_rfftn)
#define rush_irfftn (rush_this_plugin.api->rush_irfftn)
#define rush_format (rush_this_plugin.api->rush_format)
#define rush_formula_new (rush_this_plugin.api->rush_formula_new)
#define rush_formula_release (rush_this_plugin.api->rush_formula_release)
#define rush_formula_input_count (rush_this_plugin.api->rush_formula_input_count)
#define rush_formula_parameter_count (rush_this_plugin.api->rush_formula_parameter_count)
#define rush_formula_output_count (rush_this_plugin.api->rush_formula_output_count)
#define rush_formula_apply (rush_this_plugin.api->rush_formula_apply)
#define rush_formula_apply_into (rush_this_plugin.api->rush_formula_apply_into)
#define rush_gather (rush_this_plugin.api->rush_gather)
#define rush_index_select (rush_this_plugin.api->rush_index_select)
#define rush_scatter_add (rush_this_plugin.api->rush_scatter_add)
#define rush_random_uniform (rush_this_plugin.api->rush_random_uniform)
#define rush_random_normal (rush_this_plugin.api->rush_random_normal)
#define rush_random_integers (rush_this_plugin.api->rush_random_integers)
#define rush_random_bernoulli (rush_this_plugin.api->rush_random_bernoulli)
#define rush_random_permutation (rush_this_plugin.api->rush_random_permutation)
#define rush_initial_parameters (rush_this_plugin.api->rush_initial_parameters)
#define rush_linear (rush_this_plugin.api->rush_linear)
#define rush_relu (rush_this_plugin.api->rush_relu)
#define rush_gelu (rush_this_plugin.api->rush_gelu)
#define rush_gelu_tanh (rush_this_plugin.api->rush_gelu_tanh)
#define rush_softmax (rush_this_plugin.api->rush_softmax)
#define rush_log_softmax (rush_this_plugin.api->rush_log_softmax)
#define rush_dropout (rush_this_plugin.api->rush_dropout)
#define rush_dropout_channels (rush_this_plugin.api->rush_dropout_channels)
#define rush_batch_norm (rush_this_plugin.api->rush_batch_norm)
#define rush_batch_norm_training (rush_this_plugin.api->rush_batch_norm_training)
#define rush_layer_norm (rush_this_plugin.api->rush_layer_norm)
#define rush_embedding (rush_this_plugin.api->rush_embedding)
#define rush_lstsq (rush_this_plugin.api->rush_lstsq)
#define rush_pinv (rush_this_plugin.api->rush_pinv)
#define rush_matrix_rank (rush_this_plugin.api->rush_matrix_rank)
#define rush_nll_loss (rush_this_plugin.api->rush_nll_loss)
#define rush_cross_entropy (rush_this_plugin.api->rush_cross_entropy)
#define rush_mse_loss (rush_this_plugin.api->rush_mse_loss)
#define rush_svd_top_k (rush_this_plugin.api->rush_svd_top_k)
#define rush_svd_truncated (rush_this_plugin.api->rush_svd_truncated)
#define rush_matmul (rush_this_plugin.api->rush_matmul)
#define rush_gemm (rush_this_plugin.api->rush_gemm)
#define rush_tensordot (rush_this_plugin.api->rush_tensordot)
#define rush_matrix_norm (rush_this_plugin.api->rush_matrix_norm)
#define rush_cond (rush_this_plugin.api->rush_cond)
#define rush_trace (rush_this_plugin.api->rush_trace)
#define rush_sgd_step (rush_this_plugin.api->rush_sgd_step)
#define rush_adam_step (rush_this_plugin.api->rush_adam_step)
#define rush_adamw_step (rush_this_plugin.api->rush_adamw_step)
#define rush_plugin_load (rush_this_plugin.api->rush_plugin_load)
#define rush_plugin_release (rush_this_plugin.api->rush_plugin_release)
#define rush_plugin_operation_count (rush_this_plugin.api->rush_plugin_operation_count)
#define rush_plugin_operation_at (rush_this_plugin.api->rush_plugin_operation_at)
#define rush_plugin_find (rush_this_plugin.api->rush_plugin_find)
#define rush_plugin_register (rush_this_plugin.api->rush_plugin_register)
#define rush_max_pool2d (rush_this_plugin.api->rush_max_pool2d)
#define rush_max_pool2d_indices (rush_this_plugin.api->rush_max_pool2d_indices)
#define rush_avg_pool2d (rush_this_plugin.api->rush_avg_pool2d)
#define rush_adaptive_avg_pool2d (rush_this_plugin.api->rush_adaptive_avg_pool2d)
#define rush_cuda_compile (rush_this_plugin.api->rush_cuda_compile)
#define rush_cuda_load (rush_this_plugin.api->rush_cuda_load)
#define rush_cuda_module_release (rush_this_plugin.api->rush_cuda_module_release)
#define rush_cuda_launch (rush_this_plugin.api->rush_cuda_launch)
#define rush_cuda_stream (rush_this_plugin.api->rush_cuda_stream)
#define rush_sum (rush_this_plugin.api->rush_sum)
#define rush_prod (rush_this_plugin.api->rush_prod)
#define rush_mean (rush_this_plugin.api->rush_mean)
#define rush_min (rush_this_plugin.api->rush_min)
#define rush_max (rush_this_plugin.api->rush_max)
#define rush_argmin (rush_this_plugin.api->rush_argmin)
#define rush_argmax (rush_this_plugin.api->rush_argmax)
#define rush_var (rush_this_plugin.api->rush_var)
#define rush_std (rush_this_plugin.api->rush_std)
#define rush_vector_norm (rush_this_plugin.api->rush_vector_norm)
#define rush_logsumexp (rush_this_plugin.api->rush_logsumexp)
#define rush_any (rush_this_plugin.api->rush_any)
#define rush_all (rush_this_plugin.api->rush_all)
#define rush_cumsum (rush_this_plugin.api->rush_cumsum)
#define rush_scope_begin (rush_this_plugin.api->rush_scope_begin)
#define rush_scope_end (rush_this_plugin.api->rush_scope_end)
#define rush_scope_keep (rush_this_plugin.api->rush_scope_keep)
#define rush_concatenate (rush_this_plugin.api->rush_concatenate)
#define rush_stack (rush_this_plugin.api->rush_stack)
#define rush_pad (rush_this_plugin.api->rush_pad)
#define rush_tril (rush_this_plugin.api->rush_tril)
#define rush_triu (rush_this_plugin.api->rush_triu)
#define rush_solve (rush_this_plugin.api->rush_solve)
#define rush_lu_solve (rush_this_plugin.api->rush_lu_solve)
#define rush_cholesky_solve (rush_this_plugin.api->rush_cholesky_solve)
#define rush_triangular_solve (rush_this_plugin.api->rush_triangular_solve)
#define rush_inverse (rush_this_plugin.api->rush_inverse)
#define rush_det (rush_this_plugin.api->rush_det)
#define rush_slogdet (rush_this_plugin.api->rush_slogdet)
#define rush_sort (rush_this_plugin.api->rush_sort)
#define rush_argsort (rush_this_plugin.api->rush_argsort)
#define rush_top_k (rush_this_plugin.api->rush_top_k)
#define rush_svd (rush_this_plugin.api->rush_svd)
#define rush_svd_accumulator_new (rush_this_plugin.api->rush_svd_accumulator_new)
#define rush_svd_accumulator_release (rush_this_plugin.api->rush_svd_accumulator_release)
#define rush_svd_accumulator_add (rush_this_plugin.api->rush_svd_accumulator_add)
#define rush_svd_accumulator_merge (rush_this_plugin.api->rush_svd_accumulator_merge)
#define rush_svd_accumulator_r (rush_this_plugin.api->rush_svd_accumulator_r)
#define rush_svd_accumulator_svd (rush_this_plugin.api->rush_svd_accumulator_svd)
#define rush_svd_accumulator_rows (rush_this_plugin.api->rush_svd_accumulator_rows)
#define rush_svd_accumulator_columns (rush_this_plugin.api->rush_svd_accumulator_columns)
#define rush_svd_accumulator_dtype (rush_this_plugin.api->rush_svd_accumulator_dtype)
#define rush_system_report (rush_this_plugin.api->rush_system_report)
#define rush_context_simd (rush_this_plugin.api->rush_context_simd)
#define rush_blas_name (rush_this_plugin.api->rush_blas_name)
#define rush_reshape (rush_this_plugin.api->rush_reshape)
#define rush_view (rush_this_plugin.api->rush_view)
#define rush_transpose (rush_this_plugin.api->rush_transpose)
#define rush_permute (rush_this_plugin.api->rush_permute)
#define rush_slice (rush_this_plugin.api->rush_slice)
#define rush_select (rush_this_plugin.api->rush_select)
#define rush_flip (rush_this_plugin.api->rush_flip)
#define rush_squeeze (rush_this_plugin.api->rush_squeeze)
#define rush_unsqueeze (rush_this_plugin.api->rush_unsqueeze)
#define rush_broadcast_to (rush_this_plugin.api->rush_broadcast_to)
#define rush_diagonal (rush_this_plugin.api->rush_diagonal)
#define rush_dict_new (rush_this_plugin.api->rush_dict_new)
#define rush_dict_release (rush_this_plugin.api->rush_dict_release)
#define rush_dict_set (rush_this_plugin.api->rush_dict_set)
#define rush_dict_get (rush_this_plugin.api->rush_dict_get)
#define rush_dict_count (rush_this_plugin.api->rush_dict_count)
#define rush_dict_name (rush_this_plugin.api->rush_dict_name)
#define rush_dict_tensor (rush_this_plugin.api->rush_dict_tensor)
#define rush_dict_set_metadata (rush_this_plugin.api->rush_dict_set_metadata)
#define rush_dict_metadata (rush_this_plugin.api->rush_dict_metadata)
#define rush_dict_metadata_count (rush_this_plugin.api->rush_dict_metadata_count)
#define rush_dict_metadata_key (rush_this_plugin.api->rush_dict_metadata_key)
#define rush_dict_copy (rush_this_plugin.api->rush_dict_copy)
#define rush_load (rush_this_plugin.api->rush_load)
#define rush_load_memory (rush_this_plugin.api->rush_load_memory)
#define rush_load_tensor (rush_this_plugin.api->rush_load_tensor)
#define rush_save (rush_this_plugin.api->rush_save)
#define rush_save_memory (rush_this_plugin.api->rush_save_memory)
#define rush_save_tensor (rush_this_plugin.api->rush_save_tensor)
#define rush_tape_begin (rush_this_plugin.api->rush_tape_begin)
#define rush_tape_end (rush_this_plugin.api->rush_tape_end)
#define rush_tape_watch (rush_this_plugin.api->rush_tape_watch)
#define rush_tape_pause (rush_this_plugin.api->rush_tape_pause)
#define rush_tape_resume (rush_this_plugin.api->rush_tape_resume)
#define rush_tape_is_open (rush_this_plugin.api->rush_tape_is_open)
#define rush_tape_is_recording (rush_this_plugin.api->rush_tape_is_recording)
#define rush_tape_tracks (rush_this_plugin.api->rush_tape_tracks)
#define rush_detach (rush_this_plugin.api->rush_detach)
#define rush_tape_gradients (rush_this_plugin.api->rush_tape_gradients)
#define rush_custom_apply (rush_this_plugin.api->rush_custom_apply)
#define rush_context_fail (rush_this_plugin.api->rush_context_fail)
#define rush_plugin_call (rush_this_plugin.api->rush_plugin_call)
#endif

#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef rush_status (*rush_plugin_start_fn)(rush_context *ctx, rush_plugin *plugin);

typedef struct rush_plugin_description {
    size_t abi;
    const rush_api *api;
    rush_plugin_start_fn start;
} rush_plugin_description;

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

#define RUSH_PLUGIN(start_function)                                                                \
    rush_plugin_description rush_this_plugin = {RUSH_PLUGIN_ABI, NULL, start_function};            \
    const rush_plugin_description *rush_plugin_entry(const rush_api *api) {                        \
        if (!rush_this_plugin.api && api->abi >= rush_this_plugin.abi)                             \
            rush_this_plugin.api = api;                                                            \
        return &rush_this_plugin;                                                                  \
    }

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
