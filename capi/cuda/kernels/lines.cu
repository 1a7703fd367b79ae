/* The work of core/lines.h on elements of T. A team of threads shares each line: a power of two up
 * to a warp, or the whole block. Passes after the first read the line from the cache. */
RUSH_CUDA_SOURCE(lines_source,
typedef compute_t<T> R;
enum { SOFTMAX, LOG_SOFTMAX, SOFTMAX_GRADIENT, LOG_SOFTMAX_GRADIENT, LAYER_NORM };

/* One thread's view of a line. A team with no line has length 0, and still joins the sums. */
struct line {
    int team;
    i64 start, length, stride;

    /* Calls f(position in the line, position in the array) for this thread's elements. */
    template <class F> __forceinline__ void each(F f) const {
        _Pragma("unroll 4") for (i64 i = threadIdx.x & (team - 1); i < length; i += team)
            f(i, start + i * stride);
    }
    template <class Combine> R reduce(R value, Combine combine) const {
        return team > 32 ? block_reduce(value, combine) : warp_reduce(value, combine, team);
    }
    /* Kahan's summation. */
    template <class F> __forceinline__ R sum(F term) const {
        R total = 0, error = 0;
        each([&](i64 i, i64 at) {
            const R added = term(i, at) + error, before = total;
            total += added;
            error = added - (total - before);
        });
        return reduce(total, plus());
    }
};

inline void softmax(line l, bool logarithm, const T *x, T *out) {
    R top = -infinity<R>();
    l.each([&](i64, i64 at) { top = larger()(top, load(x + at)); });
    top = l.reduce(top, larger());
    const R total = l.sum([&](i64, i64 at) { return exp(load(x + at) - top); });
    const R last = logarithm ? log(total) : 1 / total;
    l.each([&](i64, i64 at) {
        const R shifted = load(x + at) - top;
        store(out + at, logarithm ? shifted - last : exp(shifted) * last);
    });
}

inline void softmax_gradient(line l, bool logarithm, const T *y, const T *g, T *out) {
    const R total =
        l.sum([&](i64, i64 at) { return logarithm ? load(g + at) : load(g + at) * load(y + at); });
    l.each([&](i64, i64 at) {
        store(out + at, logarithm ? load(g + at) - exp(load(y + at)) * total
                                  : load(y + at) * (load(g + at) - total));
    });
}

/* Gives the gradient if there is `g`, by the formula in cpu/lines.inc. */
inline void layer_norm(line l, const T *x, const T *g, T *out, const R *weight, const R *bias,
                       R *products, R offset) {
    const R n = R(l.length), mean = l.sum([&](i64, i64 at) { return load(x + at); }) / n;
    const R variance = l.sum([&](i64, i64 at) { return abs2(load(x + at) - mean); }) / n;
    const R inverse = 1 / sqrt(variance + offset);
    const auto z = [&](i64 at) { return (load(x + at) - mean) * inverse; };
    const auto w = [&](i64 i) { return weight ? weight[i] : R(1); };
    if (!g) {
        l.each([&](i64 i, i64 at) { store(out + at, z(at) * w(i) + (bias ? bias[i] : R(0))); });
        return;
    }
    const R mean_h = l.sum([&](i64 i, i64 at) { return load(g + at) * w(i); }) / n;
    const R mean_hz = l.sum([&](i64 i, i64 at) { return load(g + at) * w(i) * z(at); }) / n;
    l.each([&](i64 i, i64 at) {
        store(out + at, (load(g + at) * w(i) - mean_h - z(at) * mean_hz) * inverse);
        if (products)
            products[at] = load(g + at) * z(at);
    });
}

extern "C" __global__ void __launch_bounds__(256, 1)
map_lines(int kind, int team, i64 count, i64 length, divisor inner, const T *__restrict__ x,
          const T *__restrict__ g, T *__restrict__ out, const R *weight, const R *bias, R *products,
          double offset) {
    const i64 teams = blockDim.x / team;
    for (i64 first = blockIdx.x * teams; first < count; first += gridDim.x * teams) {
        const i64 number = first + threadIdx.x / team, outer = inner.divide(number);
        const line l = {team, number + outer * (length - 1) * inner.value,
                        number < count ? length : 0, inner.value};
        if (kind <= LOG_SOFTMAX)
            softmax(l, kind == LOG_SOFTMAX, x, out);
        else if (kind <= LOG_SOFTMAX_GRADIENT)
            softmax_gradient(l, kind == LOG_SOFTMAX_GRADIENT, x, g, out);
        else
            layer_norm(l, x, g, out, weight, bias, products, R(offset));
    }
}
)
