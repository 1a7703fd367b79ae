/* Written by tools/math-constants. Polynomials have their highest power first. */
#ifndef RUSH_CPU_SIMD_MATH_CONSTANTS_H
#define RUSH_CPU_SIMD_MATH_CONSTANTS_H

/* clang-format off */
/* (exp(r) - 1 - r) / r^2 */
static const float rush_exp_terms_f32[] = {
    0x1.6bebe8p-10F, 0x1.1227ecp-7F, 0x1.555676p-5F,
    0x1.5554bp-3F, 0x1.fffffep-2F,
};
/* (2 atanh(s) / s - 2) / z, where z = s^2 */
static const float rush_log_terms_f32[] = {
    0x1.31e2fep-2F, 0x1.995ebap-2F, 0x1.55557ap-1F,
};
/* (sin(r) / r - 1) / z, where z = r^2 */
static const float rush_sin_terms_f32[] = {
    -0x1.98fd46p-13F, 0x1.11066ap-7F, -0x1.555544p-3F,
};
/* (cos(r) - 1) / z */
static const float rush_cos_terms_f32[] = {
    0x1.98cd5p-16F, -0x1.6c06b4p-10F, 0x1.55553ap-5F,
    -0x1.p-1F,
};
/* erf(x) / x - 1, of x^2, up to x = 1 */
static const float rush_erf_terms_f32[] = {
    0x1.496bf8p-14F, -0x1.a3f7d2p-11F, 0x1.5405d6p-8F,
    -0x1.b7f912p-6F, 0x1.ce2cf8p-4F, -0x1.81273ep-2F,
    0x1.06eba8p-3F,
};
/* log(erfc(1 + t)), up to t = 3 */
static const float rush_erfc_terms_f32[] = {
    -0x1.25949cp-10F, 0x1.25838p-7F, -0x1.4faf5ap-5F,
    -0x1.afbd12p-1F, -0x1.51c95cp+1F, -0x1.d97fcp+0F,
};
/* log(erfc(t / sqrt(2))) / t, up to t = 5.5 */
static const float rush_normal_terms_f32[] = {
    -0x1.993b1p-20F, 0x1.7d5d1p-16F, -0x1.cfb9e8p-14F,
    -0x1.157cd8p-13F, 0x1.437b32p-8F, -0x1.2a441cp-5F,
    -0x1.45eeb8p-2F, -0x1.98847cp-1F,
};
/* log(2); the first part times any exponent is exact */
static const float rush_ln2_terms_f32[] = {
    0x1.62ep-1F, 0x1.0bfbe8p-15F,
};
/* pi / 2, in three parts */
static const float rush_half_pi_terms_f32[] = {
    0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F,
};
/* (exp(r) - 1 - r) / r^2 */
static const double rush_exp_terms_f64[] = {
    0x1.ae6a8cadc90dap-26, 0x1.28a23939c1905p-22, 0x1.71de88e69b4b4p-19,
    0x1.a019a71a6a7a7p-16, 0x1.a01a0174a016bp-13, 0x1.6c16c17ef5bfdp-10,
    0x1.1111111119135p-7, 0x1.555555555225fp-5, 0x1.5555555555539p-3,
    0x1.0000000000005p-1,
};
/* (2 atanh(s) / s - 2) / z, where z = s^2 */
static const double rush_log_terms_f64[] = {
    0x1.2f055b3fd8236p-3, 0x1.39a1bb9353fa5p-3, 0x1.74663edf3cacfp-3,
    0x1.c71c52098f26fp-3, 0x1.24924941f0dd4p-2, 0x1.999999997fdbep-2,
    0x1.5555555555592p-1,
};
/* (sin(r) / r - 1) / z, where z = r^2 */
static const double rush_sin_terms_f64[] = {
    0x1.5d6ae182b4c49p-33, -0x1.ae5ddc63553efp-26, 0x1.71de34c8a61d6p-19,
    -0x1.a01a019b49394p-13, 0x1.111111110f247p-7, -0x1.5555555555545p-3,
};
/* (cos(r) - 1) / z */
static const double rush_cos_terms_f64[] = {
    -0x1.8f4a359b0d6e9p-37, 0x1.1ee914aa28c85p-29, -0x1.27e4f69ef63e6p-22,
    0x1.a01a019a520c1p-16, -0x1.6c16c16c130dep-10, 0x1.5555555555531p-5,
    -0x1.p-1,
};
/* erf(x) / x - 1, of x^2, up to x = 1 */
static const double rush_erf_terms_f64[] = {
    -0x1.abae8d20044f3p-31, 0x1.d71b24b5739a4p-27, -0x1.5c0729df7d6ebp-23,
    0x1.b97fd44b79927p-20, -0x1.f4ca4d79c9d9ap-17, 0x1.f9a2baa99b6c7p-14,
    -0x1.c02db03ddcb21p-11, 0x1.565bccf92b4c7p-8, -0x1.b82ce311fa946p-6,
    0x1.ce2f21a040d16p-4, -0x1.812746b0379bdp-2, 0x1.06eba8214db68p-3,
};
/* log(erfc(1 + t)), up to t = 5 */
static const double rush_erfc_terms_f64[] = {
    0x1.37636c0431292p-36, -0x1.95245c846ec32p-32, 0x1.beae5b65e0db9p-29,
    -0x1.e462d00fd6a4p-27, 0x1.2bb6b2341c594p-27, 0x1.3d0083bc8a7fdp-22,
    -0x1.2e5ba0946ca3p-19, 0x1.4879eca2fb692p-17, -0x1.c9baac11136a7p-16,
    0x1.b9e5690a493bdp-16, 0x1.f1a815f3b321fp-13, -0x1.033f3a4c84fe5p-9,
    0x1.48c9d2443b435p-7, -0x1.5477f09281c17p-5, -0x1.afabc11a305cfp-1,
    -0x1.51c9b0006c1b8p+1, -0x1.d97fbf27aa2a2p+0,
};
/* log(erfc(t / sqrt(2))) / t, up to t = 8.5 */
static const double rush_normal_terms_f64[] = {
    -0x1.7d182149fad2bp-60, 0x1.528e8455621eep-54, -0x1.07df8cdb42ef4p-49,
    0x1.c6aaad49046ebp-46, -0x1.9788b995715d2p-43, -0x1.83c88e704928fp-45,
    0x1.2832b26191cacp-36, -0x1.db44e4fde3099p-33, 0x1.c5b9e961a362dp-30,
    -0x1.2b812582d3ba5p-27, 0x1.101700c57393fp-25, -0x1.1611e39457664p-24,
    -0x1.9f9fc3a353edfp-25, 0x1.e39b4e2796e58p-21, -0x1.7b7594d8e7212p-19,
    -0x1.b60e3e9eafe6ap-20, 0x1.b59bf788b53b4p-15, -0x1.bca7c2a40eb04p-13,
    0x1.3638c97e3b39cp-15, 0x1.3966852eb87c8p-8, -0x1.29a947f89353p-5,
    -0x1.45f306dc9e675p-2, -0x1.9884533d4361p-1,
};
/* log(2); the first part times any exponent is exact */
static const double rush_ln2_terms_f64[] = {
    0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45,
};
/* pi / 2, in three parts */
static const double rush_half_pi_terms_f64[] = {
    0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110,
};
/* clang-format on */

#endif
