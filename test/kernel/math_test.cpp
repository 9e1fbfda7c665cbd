// Every function against the platform's long double version. `simd-<back-end> [errors]` prints the largest errors.
#include "support/support.hpp"

#include <bit>
#include <limits>

#if defined(__NVCC__)
#pragma nv_diag_suppress 20208 // The references run on the host, where long double is wider.
#endif

namespace {

long double exact_sinpi(long double x) {
    x = std::remainder(x, 2.0L);
    if (std::abs(x) > 0.5L) x = std::copysign(1.0L, x) - x;
    return std::sin(x * 3.141592653589793238462643383279502884L);
}

long double exact_cospi(long double x) { return exact_sinpi(0.5L - std::abs(std::remainder(x, 2.0L))); }

// Each row has the call, its reference, the range of ordinary arguments, and the bound in units in the last place.
// clang-format off
#define STANDARD(ROW, name, range, bound) ROW(name(x), std::name(x), range, bound)
#define STANDARD_2(ROW, name, range, bound) ROW(name(x, y), std::name(x, y), range, bound)
#define SMOOTH_FUNCTIONS(ROW) \
    STANDARD(ROW, exp, 110, 2) STANDARD(ROW, exp2, 160, 3) ROW(exp10(x), std::pow(10.0L, x), 50, 3) \
    STANDARD(ROW, expm1, 3, 2) STANDARD(ROW, log, 3, 2) STANDARD(ROW, log2, 3, 2) STANDARD(ROW, log10, 3, 3) \
    STANDARD(ROW, log1p, 2, 2) STANDARD_2(ROW, pow, 30, 4) STANDARD(ROW, cbrt, 30, 4) STANDARD_2(ROW, hypot, 9, 3) \
    ROW(rsqrt(x), 1 / std::sqrt(x), 9, 2) STANDARD(ROW, sin, 100, 4) STANDARD(ROW, cos, 100, 4) \
    STANDARD(ROW, tan, 100, 4) ROW(sincos(x).cos, std::cos(x), 1e5, 4) ROW(sinpi(x), exact_sinpi(x), 9, 2) \
    ROW(cospi(x), exact_cospi(x), 9, 2) STANDARD(ROW, asin, 1, 3) STANDARD(ROW, acos, 1, 2) STANDARD(ROW, atan, 4, 2) \
    STANDARD_2(ROW, atan2, 4, 3) STANDARD(ROW, sinh, 5, 3) STANDARD(ROW, cosh, 95, 3) STANDARD(ROW, tanh, 4, 3) \
    STANDARD(ROW, asinh, 4, 3) STANDARD(ROW, acosh, 4, 4) STANDARD(ROW, atanh, 1, 3) STANDARD(ROW, erf, 5, 2) \
    STANDARD(ROW, erfc, 12, 5)
#define EXACT_FUNCTIONS(ROW) \
    STANDARD(ROW, sqrt, 9, 0.5) STANDARD(ROW, floor, 9, 0) STANDARD(ROW, ceil, 9, 0) STANDARD(ROW, trunc, 9, 0) \
    STANDARD(ROW, round, 9, 0) STANDARD(ROW, rint, 9, 0) STANDARD(ROW, fabs, 9, 0) STANDARD_2(ROW, copysign, 9, 0) \
    STANDARD_2(ROW, fmin, 9, 0) STANDARD_2(ROW, fmax, 9, 0) STANDARD_2(ROW, fdim, 9, 0.501) \
    STANDARD_2(ROW, fmod, 9, 0) STANDARD_2(ROW, remainder, 9, 0) STANDARD(ROW, logb, 9, 0) \
    STANDARD(ROW, tgamma, 30, 10) ROW(lgamma(strata::fabs(x) + 3), std::lgamma(std::abs(x) + 3), 30, 10) \
    ROW(fma(x, y, x), std::fma(x, y, x), 9, 0.501) ROW(modf(x).whole, std::trunc(x), 9, 0) \
    ROW(ldexp(strata::frexp(x).fraction, strata::frexp(x).exponent), x, 9, 0) \
    ROW(select(strata::isnan(x), y, x), std::isnan(x) ? y : x, 9, 0) \
    ROW(select(strata::isinf(x) || strata::signbit(x), y, x), std::isinf(x) || std::signbit(x) ? y : x, 9, 0)
// Their arguments are between 0.01 and the range, and an error counts in last places of at least 1.
#define FAST_FUNCTIONS(ROW) \
    ROW(fast::exp(x), std::exp(x), 20, 128) ROW(fast::log(x), std::log(x), 100, 4) \
    ROW(fast::pow(x, y), std::pow(x, y), 5, 128) ROW(fast::rsqrt(x), 1 / std::sqrt(x), 1, 2) \
    ROW(fast::sin(x), std::sin(x), 3.14, 8) ROW(fast::sincos(x).cos, std::cos(x), 3.14, 8) \
    ROW(fast::divide(x, y), x / y, 9, 2)
// clang-format on

using Wide = long double;

struct Function {
    const char* call;
    Wide (*exact)(Wide, Wide);
    double range;
    double bound;
};

#define DESCRIBE(call, reference, range, bound)                                                                        \
    {#call, [](Wide x, [[maybe_unused]] Wide y) -> Wide { return reference; }, range, bound},
#define EVALUATE(call, reference, range, bound)                                                                        \
    {                                                                                                                  \
        const auto x = xs[at];                                                                                         \
        [[maybe_unused]] const auto y = ys[at];                                                                        \
        results[at] = strata::call;                                                                                    \
        at = at + count;                                                                                               \
    }
// One kernel for many functions compiles far faster than one for each.
#define FAMILY(Name, FUNCTIONS)                                                                                        \
    struct Name {                                                                                                      \
        static std::vector<Function> functions() { return {FUNCTIONS(DESCRIBE)}; }                                     \
        template <class Position, class T>                                                                             \
        STRATA_FN void operator()(Position at, Index count, View<const T> xs, View<const T> ys,                        \
                                  View<T> results) const {                                                             \
            FUNCTIONS(EVALUATE)                                                                                        \
        }                                                                                                              \
    };
FAMILY(Smooth, SMOOTH_FUNCTIONS)
FAMILY(Exact, EXACT_FUNCTIONS)
FAMILY(Fast, FAST_FUNCTIONS)

/// The first indices pair all special values; then ordinary values alternate with random bits and the whole range of
/// exp.
template <class T>
T argument(test::Random& random, Index special, Index i, double range) {
    using Limits = std::numeric_limits<T>;
    const T specials[] = {0,
                          1,
                          2,
                          3,
                          T(0.5),
                          T(2.5),
                          Limits::denorm_min(),
                          Limits::min(),
                          Limits::max(),
                          Limits::infinity(),
                          Limits::quiet_NaN(),
                          1 - Limits::epsilon() / 2};
    if (i < 24 * 24) return special % 2 == 0 ? specials[special / 2] : -specials[special / 2];
    if (i % 2 == 0) return static_cast<T>(random.uniform(-range, range));
    if (i % 8 == 1) return static_cast<T>(random.uniform(-750, 750));
    const auto any = std::bit_cast<T>(static_cast<strata::simd::Unsigned<sizeof(T)>>(random.bits()));
    return std::isnan(any) ? 0 : any;
}

template <class T>
double error_in_last_places(T value, long double exact, long double least) {
    using Limits = std::numeric_limits<T>;
    const auto wide = static_cast<Wide>(value);
    if (std::isnan(value) || std::isnan(exact)) return std::isnan(value) == std::isnan(exact) ? 0 : HUGE_VAL;
    if (std::isinf(value) || std::isinf(exact)) return value == static_cast<T>(exact) ? 0 : HUGE_VAL;
    const long double size = std::max({std::abs(exact), least, static_cast<long double>(Limits::min())});
    return static_cast<double>(std::abs(wide - exact) / std::ldexp(1.0L, std::ilogb(size) + 1 - Limits::digits));
}

template <class T, class Family>
void check_family(Index count, bool print) {
    constexpr bool fast = std::is_same_v<Family, Fast>;
    const Queue queue;
    const std::vector<Function> functions = Family::functions();
    test::Random random(31);
    std::vector<T> xs;
    std::vector<T> ys;
    for (const Function& function : functions) {
        for (Index i = 0; i < count; ++i) {
            xs.push_back(fast ? static_cast<T>(random.uniform(0.01, function.range))
                              : argument<T>(random, i % 24, i, function.range));
            ys.push_back(fast ? static_cast<T>(random.uniform(0.01, function.range))
                              : argument<T>(random, i / 24, i, function.range));
        }
    }
    const auto x = queue.upload(xs);
    const auto y = queue.upload(ys);
    auto results = queue.alloc<T>(x.size());
    queue.for_elements(count, Family{}, count, x, y, results);
    const std::vector<T> of_scalars = queue.download(results);
    queue.fill(results, 99);
    strata::for_packs<T>(queue, count, Family{}, count, x, y, results);
    const std::vector<T> of_packs = queue.download(results);

    std::size_t at = 0;
    for (const Function& function : functions) {
        const std::string call = function.call;
        // The standard leaves the sign of these zeros open.
        const bool any_zero = call.starts_with("fm") || call.find("pi(") != std::string::npos;
        double worst = 0;
        std::size_t worst_at = at;
        for (Index i = 0; i < count; ++i, ++at) {
            const long double exact = function.exact(static_cast<Wide>(xs[at]), static_cast<Wide>(ys[at]));
            for (const T value : {of_scalars[at], of_packs[at]}) {
                const bool wrong_zero = exact == 0 && !any_zero && std::signbit(exact) != std::signbit(value);
                const double error = wrong_zero ? HUGE_VAL : error_in_last_places(value, exact, fast ? 1 : 0);
                if (error > worst) worst = error, worst_at = at;
            }
        }
        if (print) std::printf("%-6s %-24.24s %.2f\n", sizeof(T) == 4 ? "float" : "double", function.call, worst);
        CAPTURE(call, sizeof(T), static_cast<double>(xs[worst_at]), static_cast<double>(ys[worst_at]));
        CHECK(worst <= function.bound);
    }
}

template <class T>
void check_math(Index count, bool print) {
    check_family<T, Smooth>(count, print);
    check_family<T, Exact>(count, print);
    check_family<T, Fast>(count, print);
}

} // namespace

TEST_CASE("math functions keep their error bounds and special values, for scalars and packs", "[math]") {
    check_math<float>(4001, false);
    check_math<double>(4001, false);
}

TEST_CASE("the largest errors", "[.errors]") {
    check_math<float>(1'000'001, true);
    check_math<double>(1'000'001, true);
}
