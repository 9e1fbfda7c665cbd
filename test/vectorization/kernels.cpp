// Kernels whose loops must be vectorized. `check-vectorized` looks for packed arithmetic in the code of each.
#include <strata/algorithm/stencil.hpp>
#include <strata/strata.hpp>

using strata::Index;
using strata::Vec;
using strata::View;

struct ElementTriad {
    void operator()(Index i, View<float> a, View<const float> b) const { a[i] += 2 * b[i]; }
};

struct ElementStencil {
    void operator()(Vec<3> p, View<float, 3> v, View<const float, 3> u) const {
        v[p] = u[p - Vec{1, 0, 0}] + u[p + Vec{0, 1, 0}] + u[p - Vec{0, 0, 1}];
    }
};

struct ElementGather {
    void operator()(Index i, View<float> a, View<const float> b, View<const int> indices) const {
        a[i] = strata::exp(b[indices[i]]);
    }
};

inline float limit_slope(float left, float right) {
    return left * right <= 0 ? 0 : strata::abs(left) < strata::abs(right) ? left : right;
}

/// It has branches, and one iteration reads what the next reads too.
struct ElementLimiter {
    void operator()(Index i, View<float> a, View<const float> b) const {
        a[i] = b[i] > 0 ? b[i] + limit_slope(b[i] - b[i - 1], b[i + 1] - b[i]) : b[i + 1];
    }
};

struct StencilLimiter {
    float operator()(auto u) const { return u(0) + limit_slope(u(0) - u(-1), u(1) - u(0)); }
};

struct Coefficients {
    float scale[2];
    int shift;
};

/// Its members and its struct argument hold no pointer, so its views are still known to be disjoint.
struct ElementWithStruct {
    Coefficients members;

    void operator()(Index i, Coefficients argument, View<float> a, View<const float> b, View<const int> indices) const {
        a[i] = strata::exp(members.scale[0] * b[indices[i] + argument.shift]);
    }
};

/// A raw pointer may alias the view, so the compiler has to check at run time.
struct AliasedTriad {
    void operator()(Index i, View<float> a, const float* b) const { a[i] += 2 * b[i]; }
};

struct CapturedTriad {
    View<float> a;
    View<const float> b;

    void operator()(Index i) const { a[i] += 2 * b[i]; }
};

struct GenerateCapturedGather {
    View<const float> b;
    View<const int> indices;

    float operator()(Index i) const { return strata::exp(b[indices[i]]); }
};

/// It blocks its own work into a short loop with branches, which must not be unrolled.
struct ElementLanes {
    void operator()(Index i, View<float> a, View<const float> b) const {
        float sums[16] = {};
        for (Index j = 0; j < b.size(); ++j)
            for (int lane = 0; lane < 16; ++lane) {
                const float distance = strata::sqrt(strata::abs(a[16 * i + lane] - b[j]));
                const float weight = distance < 1 ? 3 : distance < 2 ? 1 - distance : 0;
                sums[lane] += (distance < b[j] ? weight : 1 / distance) * (distance < 5 ? b[j] : 2);
            }
        for (int lane = 0; lane < 16; ++lane) a[16 * i + lane] = sums[lane];
    }
};

// Kernels with an inner loop of run-time length, which are vectorized across indices.

template <class Count>
float convolve(Index i, Count tap_count, View<const float> taps, View<const float> in) {
    float sum = 0;
    for (Count k = 0; k < tap_count; ++k) sum += taps[k] * in[i + k];
    return sum;
}

struct LoopToIndex {
    void operator()(Index i, Index count, View<float> a, View<const float> b) const { a[i] = convolve(i, count, b, b); }
};

struct LoopToInt {
    void operator()(Index i, int count, View<float> a, View<const float> b) const { a[i] = convolve(i, count, b, b); }
};

struct LoopToViewSize {
    void operator()(Index i, View<float> a, View<const float> b) const { a[i] = convolve(i, b.size(), b, b); }
};

struct LoopOverRadius {
    void operator()(Index i, int radius, View<float> a, View<const float> b) const {
        float sum = 0;
        for (int k = -radius; k <= radius; ++k) sum += b[i + k];
        a[i] = sum;
    }
};

struct LoopWithBranch {
    void operator()(Index i, View<float> a, View<const float> b) const {
        float sum = 0;
        for (Index j = 0; j < b.size(); ++j)
            if (b[j] < b[i]) sum += b[i] * b[j];
        a[i] = sum;
    }
};

/// An n-body kernel, which stores to several rows of one view.
struct LoopWithRowStores {
    void operator()(Index i, View<float, 2> forces, View<const float, 2> bodies) const {
        float force_x = 0, force_y = 0;
        for (Index j = 0; j < bodies.extent(1); ++j) {
            force_x += bodies(0, i) * bodies(1, j);
            force_y += bodies(1, i) * bodies(0, j);
        }
        forces(0, i) = force_x;
        forces(1, i) = force_y;
    }
};

struct LoopInBlock {
    void operator()(auto block, int count, View<float> a, View<const float> b) const {
        block.for_threads([&](auto thread) { LoopToInt{}(thread.global_index(), count, a, b); });
    }
};

struct LoopInThread {
    void operator()(auto thread, int count, View<float> a, View<const float> b) const {
        LoopToInt{}(thread.global_index(), count, a, b);
    }
};

struct LoopInGenerate {
    float operator()(Index i, int count, View<const float> b) const { return convolve(i, count, b, b); }
};

/// It is reduced with Max, so that all additions are its own.
struct LoopInReduce : LoopInGenerate {};

struct ElementExp {
    void operator()(Index i, View<float> a) const { a[i] = a[i] > 20 ? a[i] : strata::log1p(strata::exp(a[i])); }
};

struct ElementPow {
    void operator()(Index i, View<float> a) const { a[i] = strata::pow(strata::cbrt(a[i]), strata::atan2(a[i], 2)); }
};

struct ElementErf {
    void operator()(Index i, View<float> a) const {
        a[i] = static_cast<float>(strata::erf(strata::tanh(static_cast<double>(a[i]))));
    }
};

struct ElementSin {
    void operator()(Index i, View<float> a) const { a[i] = strata::sin(a[i]) + strata::cos(a[i]); }
};

struct ElementNormal {
    void operator()(Index i, View<float> a) const { a[i] = strata::Random(1, i).normal(); }
};

/// Its loops must be unrolled before its array can go.
struct ElementSmallLoops {
    void operator()(Vec<2> p, View<float, 3> v, View<const float, 3> u) const {
        constexpr int steps[19] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
        float values[19];
        float sum = 0;
        for (int q = 0; q < 19; ++q) sum += values[q] = u(q, p[0] + steps[18 - q], p[1] + steps[q]);
        for (int q = 0; q < 19; ++q) v(q, p[0], p[1]) = values[q] * sum + values[18 - q] * static_cast<float>(steps[q]);
    }
};

struct ReduceDot {
    float operator()(Index i, View<const float> a, View<const float> b) const { return a[i] * b[i]; }
};

/// It is reduced with Max, so that all additions are its own.
struct ReduceAndStore {
    float operator()(Index i, View<float> a, View<const float> b) const { return a[i] += 2 * b[i]; }
};

struct BlockPhase {
    void operator()(auto block, View<float> a, View<const float> b) const {
        block.for_threads([&](auto thread) { ElementTriad{}(thread.global_index(), a, b); });
    }
};

struct BlockRange {
    void operator()(auto block, View<float> a, View<const float> b) const {
        block.for_grid_elements(a.size(), [&](Index i) { ElementTriad{}(i, a, b); });
    }
};

struct ThreadTriad {
    void operator()(auto thread, View<float> a, View<const float> b) const {
        if (thread.global_index() < a.size()) ElementTriad{}(thread.global_index(), a, b);
    }
};

struct ThreadStencil {
    void operator()(auto thread, View<float, 3> v, View<const float, 3> u) const {
        const Vec<3> p = thread.global_index();
        if (p[0] < v.extent(0) && p[1] < v.extent(1) && p[2] < v.extent(2)) ElementStencil{}(p, v, u);
    }
};

float launch_all(const strata::Queue<strata::Serial>& queue, strata::Grid<1> line, strata::Grid<3> box, View<float> a,
                 View<float> b, View<float, 3> u, View<float, 3> v, View<int> indices, int count,
                 Coefficients coefficients) {
    queue.for_elements(a.size(), ElementTriad{}, a, b);
    queue.for_elements(v.extent(), ElementStencil{}, v, u);
    queue.for_elements(a.size(), ElementGather{}, a, b, indices);
    queue.for_elements(a.size(), ElementLimiter{}, a, b);
    queue.for_elements(a.size(), ElementWithStruct{coefficients}, coefficients, a, b, indices);
    queue.for_elements(a.size(), AliasedTriad{}, a, b.data());
    queue.for_elements(a.size(), CapturedTriad{a, b});
    queue.for_elements(a.size(), ElementLanes{}, a, b);
    queue.for_elements(a.size(), LoopToIndex{}, Index{count}, a, b);
    queue.for_elements(a.size(), LoopToInt{}, count, a, b);
    queue.for_elements(a.size(), LoopToViewSize{}, a, b);
    queue.for_elements(a.size(), LoopOverRadius{}, count, a, b);
    queue.for_elements(a.size(), LoopWithBranch{}, a, b);
    queue.for_elements(a.size(), LoopWithRowStores{}, v.slice(0), u.slice(0));
    queue.for_blocks(line, LoopInBlock{}, count, a, b);
    queue.for_threads(line, LoopInThread{}, count, a, b);
    strata::generate(queue, a, LoopInGenerate{}, count, b);
    strata::generate(queue, a, GenerateCapturedGather{b, indices});
    strata::stencil<1>(queue, b, a, StencilLimiter{});
    queue.for_elements(a.size(), ElementExp{}, a);
    queue.for_elements(a.size(), ElementPow{}, a);
    queue.for_elements(a.size(), ElementErf{}, a);
    queue.for_elements(a.size(), ElementSin{}, a);
    queue.for_elements(a.size(), ElementNormal{}, a);
    queue.for_elements(Vec{v.extent(1), v.extent(2)}, ElementSmallLoops{}, v, u);
    queue.for_blocks(line, BlockPhase{}, a, b);
    queue.for_blocks(line, BlockRange{}, a, b);
    queue.for_threads(line, ThreadTriad{}, a, b);
    queue.for_threads(box, ThreadStencil{}, v, u);
    return strata::transform_reduce(queue, a.size(), strata::Sum{}, ReduceDot{}, a, b) +
           strata::transform_reduce(queue, a.size(), strata::Max{}, ReduceAndStore{}, a, b) +
           strata::transform_reduce(queue, a.size(), strata::Max{}, LoopInReduce{}, count, b);
}
