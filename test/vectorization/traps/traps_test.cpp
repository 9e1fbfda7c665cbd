// With STRATA_FLOATING_POINT_TRAPS, a kernel raises only the exceptions that its scalar source raises.
#include "support/support.hpp"

#include <cfenv>

namespace {

struct InvertNonzero {
    void operator()(Index i, View<double> x) const { x[i] = x[i] != 0 ? 1 / x[i] : 0; }
};

/// Each function is finite from 0 to 0.5.
struct SumFunctions {
    template <class T>
    void operator()(auto i, View<const T> in, View<T> out) const {
        using namespace strata;
        const auto x = in[i];
        out[i] = atan(x) + atan2(x, x) + asin(x) + acos(x) + sin(x) + tan(x) + tanh(x) + asinh(x) + atanh(x) + cbrt(x) +
                 hypot(x, x) + pow(x, x) + exp(x) + expm1(x) + log1p(x) + erf(x) + erfc(x) + sinpi(x);
    }
};

/// Enables the traps before the first launch, so that worker threads inherit them.
struct TrapScope {
    static constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    TrapScope() { feenableexcept(traps); }
    TrapScope(const TrapScope&) = delete;
    TrapScope& operator=(const TrapScope&) = delete;
    ~TrapScope() { fedisableexcept(traps); }
};

} // namespace

TEST_CASE("a guarded division does not trap", "[traps]") {
    const TrapScope scope;
    const Queue queue;
    std::vector<double> values(10'001, 0.0);
    values[17] = 4;
    auto x = queue.upload(values);
    queue.for_elements(x.size(), InvertNonzero{}, x);
    REQUIRE(strata::reduce(queue, x) == 0.25);
}

TEMPLATE_TEST_CASE("math functions do not trap inside their domains", "[traps]", float, double) {
    const TrapScope scope;
    const Queue queue;
    std::vector<TestType> values = test::Random(3).values<TestType>(10'001, 0, 0.5);
    values[0] = values.back() = 0;
    const auto in = queue.upload(values);
    auto out = queue.alloc<TestType>(in.size());
    // At zero, acos is pi / 2, and pow, exp and erfc are 1.
    const double expected = std::acos(0.0) + 3;
    queue.for_elements(in.size(), SumFunctions{}, in, out);
    REQUIRE(std::abs(static_cast<double>(queue.download(out).front()) - expected) < 1e-6);
    queue.fill(out, 0);
    strata::for_packs<TestType>(queue, in.size(), SumFunctions{}, in, out);
    REQUIRE(std::abs(static_cast<double>(queue.download(out).back()) - expected) < 1e-6);
}
