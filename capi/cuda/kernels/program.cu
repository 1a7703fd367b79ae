/* The kernel of every elementwise program. cuda/program.c writes the function `process` between
 * these two parts. REAL is the program's integer type, or the real type of its precision. */

/* The words that kernel/operations.def is written in. A vector here is a single number. */
RUSH_CUDA_SOURCE(program_words_source,

typedef REAL VEC;
typedef bool MASK;
typedef choose_t<sizeof(REAL) == 8, u64, u32> BITS;
typedef choose_t<is_same<REAL, f64>, f64, f32> PART;
typedef complex<PART> SCALAR;
constexpr PART REAL_MAX = PART(is_same<PART, f32> ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);
constexpr PART REAL_MIN = smallest_normal<PART>, REAL_EPSILON = epsilon<PART>;

inline REAL vec_splat(REAL a) { return a; }
template <class A> A vec_select(bool mask, A a, A b) { return mask ? a : b; }
template <class A> A vec_min(A a, A b) { return a < b ? a : b; }
template <class A> A vec_max(A a, A b) { return a > b ? a : b; }
template <class A> bool vec_is_nan(A a) { return a != a; }
template <class A> A vec_abs(A a) { return fabs(a); }
template <class A> A vec_copy_sign(A a, A sign) { return copysign(a, sign); }
template <class A> A vec_floor(A a) { return floor(a); }
template <class A> A vec_round(A a) { return rint(a); }
template <class A> complex<A> vec_round(complex<A> a) { return {rint(a.re), rint(a.im)}; }
template <class A> A vec_sqrt(A a) { return sqrt(a); }
template <class A> A vec_exp(A a) { return exp(a); }
template <class A> A vec_expm1(A a) { return expm1(a); }
template <class A> A vec_log(A a) { return log(a); }
template <class A> A vec_log1p(A a) { return log1p(a); }
template <class A> A vec_sin(A a) { return sin(a); }
template <class A> A vec_cos(A a) { return cos(a); }
template <class A> A vec_tanh(A a) { return tanh(a); }
template <class A> A vec_erf(A a) { return erf(a); }
template <class A> A vec_normal_cdf(A a) { return A(0.5) + A(0.5) * erf(a * A(0.7071067811865476)); }
template <class A> A vec_sigmoid(A a) {
    const A small = exp(-fabs(a));
    return (a < 0 ? small : A(1)) / (small + 1);
}

inline SCALAR pair_of(PART re, PART im) { return {re, im}; }
template <class A> A scalar_scale(A a, PART factor) { return a * factor; }
template <class A> A scalar_mul(A a, A b) { return a * b; }
template <class A> A scalar_div(A a, A b) { return a / b; }
template <class A> A pairs_conj(A a) { return conjugate(a); }
template <class A> A pairs_multiply(A a, A b) { return a * b; }
template <class A> A pairs_divide(A a, A b) {
    return b.re == 0 && b.im == 0 ? a / fabs(b.re) : a / b;
}

/* As rush_cast(). */
template <class To, class From> To cast(From from) {
    if constexpr (is_integer<To> && is_float<From>) {
        constexpr bool is_signed = To(-1) < To(1);
        constexpr To most = To(~0ull >> (64 - 8 * sizeof(To) + is_signed));
        constexpr To least = is_signed ? To(~most) : To(0);
        const auto value = widen(from);
        typedef compute_t<From> wide;
        return value != value ? To(0) : value >= wide(most) ? most
                                      : value <= wide(least) ? least : To(value);
    } else if constexpr (is_same<To, bf16> && is_integer<From> && sizeof(From) == 8) {
        /* Rounding to odd keeps the step through f64 from deciding a tie. */
        const u64 bits = u64(from), odd = (bits | ((bits & 0x7ff) + 0x7ff)) & ~0x7ffull;
        return convert<To>(fabs(f64(from)) < 0x1p53 ? from : From(odd));
    } else {
        return convert<To>(from);
    }
}

/* Each constant is a rush_element. */
struct constant_list {
    u64 words[CONSTANTS][2];

    template <class A> A get(int number) const {
        A value;
        memcpy(&value, words[number], sizeof value);
        return value;
    }
};

/* N neighbouring elements, or one element N times. */
template <class A, int N> __forceinline__ pack<A, N> fetch(const char *data, bool repeated) {
    if (N == 1 || !repeated)
        return *(const pack<A, N> *)data;
    pack<A, N> copies;
    _Pragma("unroll") for (A &item : copies.items)
        item = *(const A *)data;
    return copies;
}

)

/* The first `packs` times WIDTH elements move in packs. Bit i of `repeated` says that operand i
 * stands still along the innermost dimension. */
RUSH_CUDA_SOURCE(program_kernel_source,

extern "C" __global__ void __launch_bounds__(256)
run_program(walk<OPERANDS> w, constant_list constants, i64 packs, u32 repeated,
            fault_recorder recorder) {
    int fault = 0;
    if constexpr (WIDTH > 1)
        for (i64 i = thread_number(); i < packs; i += thread_count())
            process<WIDTH>(w.at(i * WIDTH), repeated, constants, fault);
    for (i64 i = packs * WIDTH + thread_number(); i < w.count; i += thread_count())
        process<1>(w.at(i), 0, constants, fault);
    if (fault)
        recorder.note(fault, 0, 0);
}

)
